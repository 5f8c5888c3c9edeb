"""scikit-learn's regression functions."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.formulas import mean
from .._errors import InvalidParameterError, require, require_choice, require_flag, warn
from .._inputs.arguments import value_rows
from .._inputs.faults import NUMBERS, SKLEARN_WEIGHTS
from .._inputs.headings import column_order, frame_headings
from .._inputs.numbers import read_numbers
from .._inputs.rows import Rows, no_rows
from .._kernels.regression.entries import score
from .._kernels.regression.sums import SKLEARN_RULES, UNFORCED
from .._regression.causes import LOG_DOMAIN, RESCALE, first_cause
from .._regression.median import absolute_errors, median
from .._regression.request import request_for, rows_in

_UNIFORM = "uniform_average"
_WAYS = ("raw_values", _UNIFORM)


class StreamedMetric:
    """One formula, with the conventions around it. Further `names` are computed along with it."""

    def __init__(self, *names: str, flags: int = 0) -> None:
        self.request = request_for(names, SKLEARN_RULES | flags)
        self.number, self.plan, self.most_rows = self.request.kernel_arguments

    def of(self, y_true: Any, y_pred: Any, sample_weight: Any, multioutput: Any, parameter: float = 0.0) -> Any:
        if type(multioutput) is str and multioutput == _UNIFORM:
            value = score.call(y_true, y_pred, sample_weight, self.number, self.plan, parameter, self.most_rows)
            if value - value == 0:
                return value
        request = self.request._replace(parameter=parameter) if parameter else self.request
        name, rows = request.metrics[0], value_rows(y_true, y_pred, sample_weight, 0, SKLEARN_WEIGHTS)
        explained = "ss_tot" in request.metrics
        weights = _output_weights(multioutput, rows, (*_WAYS, "variance_weighted") if explained else _WAYS)
        sums = request.add(None, rows)
        if sums is None or not rows_in(sums):
            raise no_rows()
        values, *others = sums.evaluate(request.numbers, request.plan, n=rows.n).T
        if name == "r2" and rows.n < 2:
            warn("r2 is undefined: it needs at least two rows.")
            return math.nan
        if name == "max_error" and len(values) > 1:
            raise ValueError("max_error takes a single output. fm.regression gives one value for each.")
        if cause := first_cause(name, values.tolist(), request, sums):
            if cause.startswith(LOG_DOMAIN):
                raise ValueError(f"{name} is undefined: {LOG_DOMAIN}. Clip the values first.")
            if request.plan & UNFORCED and not others[0].all():
                warn(f"{name} divides by zero, since y_true is constant.", RuntimeWarning)
            else:
                warn(f"{name} is undefined: {RESCALE}.")
        if name == "floored_mape" and others[0].any():
            warn(
                "y_true is 0 in some row, so MAPE divides by machine epsilon there. "
                'fm.regression offers wape and zero_actual="skip".'
            )
        if isinstance(multioutput, str) and multioutput == "variance_weighted" and others[0].any():
            weights = others[0]
        return _averaged(values, multioutput, weights)


def _output_weights(multioutput: Any, rows: Rows, ways: tuple[str, ...]) -> NDArray[Any] | None:
    if multioutput is None or isinstance(multioutput, str):
        require_choice("multioutput", multioutput, ways)
        return None
    outputs = rows.width
    given = read_numbers(multioutput, "multioutput")
    weights = Rows([given], [NUMBERS]).whole(omit=False)[0].values.astype(np.float64)
    if given.indexes and given.indexes[0] is not None:
        outputs_named = rows.actual.headings.or_else(rows.predicted.headings)
        order = column_order(outputs_named, frame_headings(given.indexes[0]), "y_true and multioutput")
        weights = weights if order is None else weights[order]
    if outputs == 1:
        raise InvalidParameterError("multioutput holds weights, but there is a single output. Leave it unset.")
    if weights.shape != (outputs,):
        raise InvalidParameterError(
            f"multioutput holds {len(weights)} weights for {outputs} outputs. Pass one for each."
        )
    require(weights.min() >= 0 and weights.any(), "multioutput", multioutput, "weights of zero or more, not all zero")
    return weights


def _averaged(values: NDArray[np.float64], multioutput: Any, weights: NDArray[Any] | None) -> Any:
    if isinstance(multioutput, str) and multioutput == "raw_values":
        return values.copy()
    if len(values) == 1:
        return values.item()
    if not (np.isfinite(values).all() and (weights is None or np.isfinite(weights).all())):
        with np.errstate(invalid="ignore"):
            return float(np.average(values, weights=weights))
    # Scaling first keeps the sum of large values from overflowing; powers of two change no bits.
    shift = math.frexp(np.abs(values).max())[1]
    return math.ldexp(
        mean(np.ldexp(values, -shift), None if weights is None else np.ldexp(weights, -math.frexp(weights.max())[1])),
        shift,
    )


MAE, MSE, RMSE, MSLE, RMSLE, MAX_ERROR, PINBALL = map(
    StreamedMetric, ("mae", "mse", "rmse", "msle", "rmsle", "max_error", "pinball")
)
MAPE = StreamedMetric("floored_mape", "below_floor")
R2, EXPLAINED_VARIANCE = (
    {True: StreamedMetric(name, "ss_tot"), False: StreamedMetric(name, "ss_tot", flags=UNFORCED)}
    for name in ("r2", "explained_variance")
)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of abs(y_true - y_pred)."""
    return MAE.of(y_true, y_pred, sample_weight, multioutput)


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of (y_true - y_pred)**2.

    >>> mean_squared_error([1, 2, 4], [1, 2, 1])
    3.0
    """
    return MSE.of(y_true, y_pred, sample_weight, multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of the mean of (y_true - y_pred)**2."""
    return RMSE.of(y_true, y_pred, sample_weight, multioutput)


def mean_absolute_percentage_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of abs(y_true - y_pred) / abs(y_true), as a fraction. It warns if it floors y_true at epsilon."""
    return MAPE.of(y_true, y_pred, sample_weight, multioutput)


def mean_squared_log_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The mean of (log1p(y_true) - log1p(y_pred))**2."""
    return MSLE.of(y_true, y_pred, sample_weight, multioutput)


def root_mean_squared_log_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """The root of the mean of (log1p(y_true) - log1p(y_pred))**2."""
    return RMSLE.of(y_true, y_pred, sample_weight, multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """The coefficient of determination. With `force_finite`, a constant `y_true` gives 1 if fitted exactly, else 0."""
    require_flag("force_finite", force_finite)
    return R2[force_finite].of(y_true, y_pred, sample_weight, _UNIFORM if multioutput is None else multioutput)


def explained_variance_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """1 - var(y_true - y_pred) / var(y_true)."""
    require_flag("force_finite", force_finite)
    return EXPLAINED_VARIANCE[force_finite].of(y_true, y_pred, sample_weight, multioutput)


def max_error(y_true: Any, y_pred: Any) -> float:
    """The largest abs(y_true - y_pred)."""
    return MAX_ERROR.of(y_true, y_pred, None, _UNIFORM)


def mean_pinball_loss(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, alpha: float = 0.5, multioutput: Any = "uniform_average"
) -> Any:
    """The loss that the `alpha` quantile minimises."""
    require(isinstance(alpha, float | numbers.Real) and 0 <= alpha <= 1, "alpha", alpha, "a number from 0 to 1")
    return PINBALL.of(y_true, y_pred, sample_weight, multioutput, float(alpha))


def median_absolute_error(
    y_true: Any, y_pred: Any, *, multioutput: Any = "uniform_average", sample_weight: Any = None
) -> Any:
    """The median of abs(y_true - y_pred). It is a selection, so it holds all the errors in memory."""
    rows = value_rows(y_true, y_pred, sample_weight, 0, SKLEARN_WEIGHTS)
    output_weights = _output_weights(multioutput, rows, _WAYS)
    errors, weights = absolute_errors(rows)
    return _averaged(np.array([median(output, weights) for output in errors]), multioutput, output_weights)
