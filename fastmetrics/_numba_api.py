"""Let users' `@njit` code call the scikit-learn functions. It runs the very kernels that Python does."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import overload, register_jitable

from ._kernels.classification import entries as label_entries
from ._kernels.classification.entries import ACCURACY, HITS
from ._kernels.classification.ratios import FBETA, PRECISION, RECALL
from ._kernels.lowlevel.arrays import view_of
from ._kernels.lowlevel.vectors import to_bits
from ._kernels.regression import entries as value_entries
from ._kernels.regression.formulas import NUMBER, plan_for
from ._kernels.regression.sums import SKLEARN_RULES, UNFORCED
from ._sklearn_api import agreement, regression, setwise

# Left unset, fastmath would come from the caller, and let LLVM drop the checks for NaN.
_STRICT = {"fastmath": False}
_ANY_LENGTH = 2**62
_score_values, _score_labels, _REFUSED = value_entries.score, label_entries.score, value_entries.REFUSED
_MSLE, _RMSLE = NUMBER["msle"], NUMBER["rmsle"]


def _require_arrays(y_true: Any, y_pred: Any, sample_weight: Any) -> None:
    absent = sample_weight is None or isinstance(sample_weight, types.NoneType | types.Omitted)
    for array in (y_true, y_pred) if absent else (y_true, y_pred, getattr(sample_weight, "type", sample_weight)):
        if not (
            isinstance(array, types.Array)
            and array.ndim == 1
            and isinstance(array.dtype, types.Integer | types.Float | types.Boolean)
        ):
            raise TypingError(f"Inside @njit, fastmetrics takes 1-D arrays of real numbers or bools, not {array}.")


@register_jitable(**_STRICT)
def _is_finite(array: Any) -> bool:
    finite = True
    for value in array:
        finite &= np.isfinite(value)
    return finite


@register_jitable(**_STRICT)
def _explain(y_true: Any, y_pred: Any, sample_weight: Any) -> None:
    """Raise for the faults that all metrics share."""
    if len(y_true) != len(y_pred):
        raise ValueError("y_true and y_pred must have the same length.")
    if len(y_true) == 0:
        raise ValueError("There are no rows to score: y_true is empty.")
    if not _is_finite(y_true):
        raise ValueError("Input y_true contains NaN or infinity. Fill or drop such rows.")
    if not _is_finite(y_pred):
        raise ValueError("Input y_pred contains NaN or infinity. Fill or drop such rows.")
    if sample_weight is not None:
        if len(sample_weight) != len(y_true):
            raise ValueError("sample_weight must have the same length as y_true.")
        total = 0.0
        for weight in sample_weight:
            total += weight if weight >= 0 else np.nan
        if not 0 < total < 1e200:
            raise ValueError("sample_weight must be finite, not negative, not all zero, and less than 1e200 in total.")


@register_jitable(**_STRICT)
def _value_metric(y_true: Any, y_pred: Any, sample_weight: Any, metric: int, plan: int, parameter: float) -> float:
    value: float = _score_values(
        view_of(y_true), view_of(y_pred), view_of(sample_weight), metric, plan, parameter, _ANY_LENGTH
    )
    if to_bits(value) == _REFUSED:
        _explain(y_true, y_pred, sample_weight)
    if value != value and (metric == _MSLE) | (metric == _RMSLE):
        raise ValueError("A logarithmic error cannot be used when targets contain values less than or equal to -1.")
    return value


@register_jitable(**_STRICT)
def _label_metric(
    y_true: Any, y_pred: Any, sample_weight: Any, metric: int, beta: float, pos_label: int, zero_division: float
) -> float:
    if not (
        beta >= 0
        and 0 <= pos_label <= 1
        and (zero_division == 0 or zero_division == 1 or zero_division != zero_division)
    ):
        raise ValueError("beta must be zero or more, pos_label 0 or 1, and zero_division 0, 1 or NaN.")
    value: float = _score_labels(
        view_of(y_true), view_of(y_pred), view_of(sample_weight), metric, beta, pos_label, zero_division, _ANY_LENGTH
    )
    if value < 0:
        _explain(y_true, y_pred, sample_weight)
        raise ValueError(
            "Inside @njit, labels must be 0 or 1, or bools. If these are probabilities, apply a threshold first."
        )
    return value


def _compiled(function: Callable[..., Any]) -> Callable[[Callable[..., Any]], None]:
    """Register the decorated function as the compiled form of `function`."""

    def register(implementation: Callable[..., Any]) -> None:
        signature = inspect.signature(implementation)

        @functools.wraps(implementation)
        def choose(*arguments: Any, **keywords: Any) -> Any:
            given = signature.bind(*arguments, **keywords).arguments
            _require_arrays(given["y_true"], given["y_pred"], given.get("sample_weight"))
            return implementation

        overload(function, jit_options=_STRICT)(choose)

    return register


def _register_plain(function: Callable[..., Any], formula: str) -> None:
    metric, plan = NUMBER[formula], plan_for(formula) | SKLEARN_RULES

    @_compiled(function)
    def _(y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        return _value_metric(y_true, y_pred, sample_weight, metric, plan, 0.0)


def _register_explained(function: Callable[..., Any], formula: str) -> None:
    metric, plan = NUMBER[formula], plan_for(formula) | SKLEARN_RULES

    @_compiled(function)
    def _(y_true: Any, y_pred: Any, sample_weight: Any = None, force_finite: bool = True) -> Any:
        return _value_metric(y_true, y_pred, sample_weight, metric, plan if force_finite else plan | UNFORCED, 0.0)


def _register_ratio(function: Callable[..., Any], ratio: int) -> None:
    @_compiled(function)
    def _(y_true: Any, y_pred: Any, pos_label: int = 1, sample_weight: Any = None, zero_division: float = 0.0) -> Any:
        return _label_metric(y_true, y_pred, sample_weight, ratio, 1.0, pos_label, zero_division)


def register() -> None:
    for function, formula in {
        regression.mean_absolute_error: "mae",
        regression.mean_squared_error: "mse",
        regression.root_mean_squared_error: "rmse",
        regression.mean_absolute_percentage_error: "floored_mape",
        regression.mean_squared_log_error: "msle",
        regression.root_mean_squared_log_error: "rmsle",
        regression.max_error: "max_error",
    }.items():
        _register_plain(function, formula)  # type: ignore[arg-type]
    _register_explained(regression.r2_score, "r2")
    _register_explained(regression.explained_variance_score, "explained_variance")
    _register_ratio(setwise.precision_score, PRECISION)
    _register_ratio(setwise.recall_score, RECALL)
    _register_ratio(setwise.f1_score, FBETA)
    pinball, pinball_plan = NUMBER["pinball"], plan_for("pinball")

    @_compiled(regression.mean_pinball_loss)
    def _pinball(y_true: Any, y_pred: Any, sample_weight: Any = None, alpha: float = 0.5) -> Any:
        if not 0 <= alpha <= 1:
            raise ValueError("alpha must be a number from 0 to 1.")
        return _value_metric(y_true, y_pred, sample_weight, pinball, pinball_plan, alpha)

    @_compiled(setwise.fbeta_score)
    def _fbeta(
        y_true: Any, y_pred: Any, beta: float, pos_label: int = 1, sample_weight: Any = None, zero_division: float = 0.0
    ) -> Any:
        return _label_metric(y_true, y_pred, sample_weight, FBETA, beta, pos_label, zero_division)

    @_compiled(agreement.accuracy_score)
    def _accuracy(y_true: Any, y_pred: Any, normalize: bool = True, sample_weight: Any = None) -> Any:
        return _label_metric(y_true, y_pred, sample_weight, ACCURACY if normalize else HITS, 0.0, 1, 0.0)
