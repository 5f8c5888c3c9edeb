"""Metrics of predicted values. With y the actual value and p the prediction, the error is e = y - p."""

import math

import numpy as np

from .._errors import require, require_number
from .._inputs.rows import no_rows
from .._kernels.sums import bases
from .._states.expressions import Expression, Operand, sqrt, where
from .._states.protocol import Cause
from .._states.ranked.errors import ErrorFormula
from .._states.ranked.segments import sort_pairs
from .._states.sums.state import Condition, SumFormula
from .._states.sums.terms import (
    ACTUAL,
    ERROR,
    LARGEST_ERROR,
    ROWS,
    WEIGHT,
    Term,
    about_mean,
    absolute,
    has_infinite_row,
    has_undefined_row,
    mean,
    quotient,
    squared,
    term,
    total,
    underflow_bound,
)
from .._states.sums.totals import running_totals
from .._types import FloatArray, Numbers, ZeroActual
from .kinds import VALUES
from .registry import declare

ZERO_ACTUAL = Cause(
    'y_true is 0 in some row; pass zero_actual="skip" to leave such rows out, or use wape', in_actuals=True
)
ALL_ZERO = Cause("every y_true is 0", in_actuals=True)
LOG_DOMAIN = Cause("a value is -1 or less, where log(1 + value) does not exist")
ONE_ROW = Cause("it needs at least two rows", in_actuals=True)
CONSTANT = Cause(
    "y_true is constant, so there is no variance to explain; a perfect fit is given 1 and any other 0", in_actuals=True
)

_FEW_VALUES = 512  # a sort of fewer is quicker than a selection and a maximum

SS_TOT = total(about_mean(ACTUAL))
IS_ONE_ROW, IS_CONSTANT = (ROWS < 2, ONE_ROW), (SS_TOT.equals(0), CONSTANT)


def any_actual_within(least: float, most: float, cause: Cause) -> Condition:
    return ~total(term(bases.actual_within, least, most)).equals(0), cause._replace(in_actuals=True)


@declare(VALUES, "less", reported=True, other_names=("mean_absolute_error", "l1"))
def mae() -> SumFormula:
    """The mean of |e|."""
    return SumFormula(mean(absolute(ERROR)))


@declare(VALUES, "less", reported=True, other_names=("mean_squared_error", "l2"))
def mse() -> SumFormula:
    """The mean of e²."""
    return SumFormula(mean(squared(ERROR)))


@declare(VALUES, "less", reported=True, other_names=("root_mean_squared_error", "rmsd"))
def rmse() -> SumFormula:
    """The root of the mean of e²."""
    return SumFormula(sqrt(mean(squared(ERROR))))


@declare(VALUES, "less", reported=True, other_names=("max_absolute_error",))
def max_error() -> SumFormula:
    """The largest |e|."""
    return SumFormula(LARGEST_ERROR)


@declare(VALUES, None, reported=True, other_names=("bias", "mean_error", "me", "mbe"))
def mean_residual() -> SumFormula:
    """The mean of e."""
    magnitude = total(absolute(ERROR))  # only this shows whether underflow matters, since errors may cancel
    return SumFormula(where(magnitude.equals(magnitude) & ~has_infinite_row(ERROR), mean(ERROR), math.nan))


def _of_ratios(zero_actual: ZeroActual, is_squared: bool, factor: float = 1.0) -> SumFormula:
    skips = zero_actual == "skip"
    ratios = (squared if is_squared else absolute)(term(bases.ratio, skips))
    weight = total(term(bases.nonzero_actual)) if skips else WEIGHT
    average = quotient(where(has_undefined_row(ratios), math.inf, total(ratios)), weight)
    value = sqrt(average) if is_squared else factor * average
    if skips:
        return SumFormula(value, (weight.equals(0), ALL_ZERO))
    return SumFormula(
        value, (has_undefined_row(ratios), ZERO_ACTUAL), flawed_actuals=[any_actual_within(0, 0, ZERO_ACTUAL)]
    )


@declare(VALUES, "less", reported=True, other_names=("mean_absolute_percentage_error",))
def mape(zero_actual: ZeroActual = "inf") -> SumFormula:
    """The mean of |e / y|."""
    return _of_ratios(zero_actual, is_squared=False)


@declare(VALUES, "less", reported=True)
def mape_percent(zero_actual: ZeroActual = "inf") -> SumFormula:
    """100 times the mean of |e / y|."""
    return _of_ratios(zero_actual, is_squared=False, factor=100)


@declare(VALUES, "less", reported=True, other_names=("root_mean_squared_percentage_error",))
def rmspe(zero_actual: ZeroActual = "inf") -> SumFormula:
    """The root of the mean of (e / y)²."""
    return _of_ratios(zero_actual, is_squared=True)


@declare(VALUES, "less", reported=True, other_names=("symmetric_mean_absolute_percentage_error",))
def smape() -> SumFormula:
    """The mean of 2|e| / (|y| + |p|), where 0/0 is 0."""
    return SumFormula(mean(term(bases.symmetric_ratio)))


@declare(VALUES, "less", reported=True, other_names=("wmape", "weighted_mean_absolute_percentage_error", "nd"))
def wape() -> SumFormula:
    """The sum of |e| over the sum of |y|."""
    errors, actuals = total(absolute(ERROR)), total(absolute(ACTUAL))
    is_perfect_zero = errors.equals(0) & actuals.equals(0)
    return SumFormula(
        where(is_perfect_zero, 0, quotient(errors, actuals)),
        (is_perfect_zero, ALL_ZERO._replace(silent=True)),
        (actuals.equals(0), ALL_ZERO),
    )


def _of_log_errors(is_root: bool) -> SumFormula:
    squares = squared(term(bases.log_error))
    return SumFormula(
        sqrt(mean(squares)) if is_root else mean(squares),
        (has_undefined_row(squares), LOG_DOMAIN),
        flawed_actuals=[any_actual_within(-math.inf, -1, LOG_DOMAIN)],
    )


@declare(VALUES, "less", reported=True, other_names=("mean_squared_log_error",))
def msle() -> SumFormula:
    """The mean of (log(1 + y) - log(1 + p))²."""
    return _of_log_errors(is_root=False)


@declare(VALUES, "less", reported=True, other_names=("root_mean_squared_log_error",))
def rmsle() -> SumFormula:
    """The root of the mean of (log(1 + y) - log(1 + p))²."""
    return _of_log_errors(is_root=True)


@declare(VALUES, "less", reported=True, other_names=("sse", "rss"))
def ss_res() -> SumFormula:
    """The sum of e²."""
    return SumFormula(total(squared(ERROR)))


@declare(VALUES, None, reported=True, other_names=("sst", "tss"))
def ss_tot() -> SumFormula:
    """The sum of (y - mean y)²."""
    return SumFormula(SS_TOT)


def share_explained(squares: Term, perfect: Operand = 1.0, imperfect: Operand = 0.0) -> Expression:
    """1 - the sum of the squares / ss_tot. For a constant y it is one of the other two."""
    bound = underflow_bound(squares)  # squares that underflow do no harm beside a far larger variance
    unexplained = where(bound > 0, where(bound * 2.0**56 > SS_TOT, math.nan, 0), total(squares) / SS_TOT)
    if_constant = where(total(squares).equals(0), perfect, imperfect)
    return where(math.inf > SS_TOT, where(SS_TOT.equals(0), if_constant, 1 - unexplained), math.nan)


@declare(VALUES, "greater", reported=True, other_names=("nse", "nash_sutcliffe", "r_squared", "rsq", "r^2"))
def r2() -> SumFormula:
    """1 - ss_res / ss_tot."""
    return SumFormula(where(ROWS < 2, math.nan, share_explained(squared(ERROR))), IS_ONE_ROW, IS_CONSTANT)


@declare(VALUES, "greater", reported=True)
def adjusted_r2(n_features: int) -> SumFormula:
    """1 - (1 - r2)(n - 1) / (n - n_features - 1)."""
    freedom = ROWS - n_features - 1
    too_few = Cause(f"it needs more than n_features + 1 = {n_features + 1} rows", in_actuals=True)
    value = where(freedom < 1, math.nan, 1 - (1 - r2().value) * (ROWS - 1) / freedom)
    return SumFormula(value, IS_ONE_ROW, (freedom < 1, too_few), IS_CONSTANT)


@declare(VALUES, "greater", reported=True)
def explained_variance() -> SumFormula:
    """1 - var e / var y."""
    return SumFormula(where(ROWS < 2, math.nan, share_explained(about_mean(ERROR))), IS_ONE_ROW, IS_CONSTANT)


@declare(VALUES, "less", other_names=("mean_pinball_loss", "pinball_loss", "quantile"))
def pinball(alpha: float = 0.5) -> SumFormula:
    """The mean of alpha·e where e ≥ 0, and of (alpha - 1)·e elsewhere: the loss that the alpha quantile minimises."""
    return SumFormula(mean(term(bases.pinball, require_number("alpha", alpha, 0, 1))))


@declare(VALUES, "less", other_names=("huber_loss", "smooth_l1"))
def huber(delta: float = 1.0) -> SumFormula:
    """The mean of e²/2 where |e| is at most delta, and of delta·(|e| - delta/2) elsewhere."""
    require(require_number("delta", delta, 0, math.inf) > 0, "delta", delta, "above 0")
    return SumFormula(mean(term(bases.huber, delta)))


def median(values: FloatArray, weights: Numbers | None) -> float:
    """Where half the weight lies on each side of a gap, its middle. This reorders `values`."""
    if weights is None:
        middle = len(values) // 2
        if len(values) < _FEW_VALUES:
            values.sort()
            low, high = values.item((len(values) - 1) // 2), values.item(middle)
        else:
            values.partition(middle)
            low, high = values[middle] if len(values) % 2 else values[:middle].max(), values[middle]
    else:
        values, weights = (values.copy(), weights) if weights.all() else (values[weights > 0], weights[weights > 0])
        weights = weights.astype(np.float64)
        if not len(values):
            raise no_rows()
        sort_pairs(values, weights)
        below = running_totals(weights * 2.0**-64 if weights.max() > 1e280 else weights)  # so that the total is finite
        # Decimal weights such as 0.1 and 0.2 against 0.3 balance only to rounding.
        half, slack = below[-1] / 2, below[-1] * 2.0**-53
        low, high = (values[np.searchsorted(below, half + side * slack) - 1] for side in (-1, 2))
    return float(low if low == high else low / 2 + high / 2)


@declare(VALUES, "less", other_names=("median_absolute_error", "medae", "mdae"))
def median_ae() -> ErrorFormula:
    """The median of |e|."""
    return ErrorFormula(median)
