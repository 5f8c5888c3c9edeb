"""One metric, or an error: what users' compiled code calls, having no general path to fall back on.

Numba drops an exception in a parallel loop, and leaves whatever the output held. So wherever the GIL is
released, as it is on all the threads of such a loop, bad input gives NaN.
"""

import numpy as np

from .classification import entries as labels
from .exact.terms import extent
from .lowlevel.arrays import ABSENT, Array
from .lowlevel.blocks import BLOCK, read_floats
from .lowlevel.compile import kernel
from .lowlevel.memory import holds_gil, stack_floats
from .lowlevel.vectors import smaller, to_bits
from .regression import entries as values
from .regression.formulas import NUMBER
from .regression.sums import UNFORCED

_ANY_LENGTH = 2**62
_MSLE, _RMSLE = NUMBER["msle"], NUMBER["rmsle"]
_score_values, _score_labels, _REFUSED, _HITS = values.score, labels.score, values.REFUSED, labels.HITS


@kernel
def _is_finite(array: Array) -> bool:
    buffer, start = stack_floats(BLOCK), 0
    while start < array.rows:
        size = smaller(array.rows - start, BLOCK)
        if not extent(read_floats(array, start, size, buffer), size)[0] < np.inf:
            return False
        start += size
    return True


@kernel
def _check_rows(y_true: Array, y_pred: Array, sample_weight: Array) -> None:
    if y_true.rows != y_pred.rows:
        raise ValueError("y_true and y_pred must have the same length.")
    if (sample_weight.format != ABSENT) & (sample_weight.rows != y_true.rows):
        raise ValueError("sample_weight must have the same length as y_true.")
    if y_true.rows == 0:
        raise ValueError("There are no rows to score: y_true is empty.")
    if not _is_finite(y_true):
        raise ValueError("Input y_true contains NaN or infinity. Fill or drop such rows.")
    if not _is_finite(y_pred):
        raise ValueError("Input y_pred contains NaN or infinity. Fill or drop such rows.")


@kernel
def value_metric(
    y_true: Array,
    y_pred: Array,
    sample_weight: Array,
    metric: int,
    plan: int,
    alpha: float,
    force_finite: bool,
) -> float:
    value: float = _score_values(
        y_true, y_pred, sample_weight, metric, plan if force_finite else plan | UNFORCED, alpha, _ANY_LENGTH
    )
    valid_alpha = 0 <= alpha <= 1
    if valid_alpha & (value == value):
        return value
    if not holds_gil():
        return np.nan
    if not valid_alpha:
        raise ValueError("alpha must be a number from 0 to 1.")
    if to_bits(value) == _REFUSED:
        _check_rows(y_true, y_pred, sample_weight)
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    if (metric == _MSLE) | (metric == _RMSLE):
        raise ValueError(
            "A logarithmic error needs values above -1, and errors that do not underflow. Clip or rescale them."
        )
    return value


@kernel
def label_metric(
    y_true: Array,
    y_pred: Array,
    sample_weight: Array,
    metric: int,
    beta: float,
    pos_label: float,
    zero_division: float,
    normalize: bool,
) -> float:
    valid_options = (
        (beta >= 0)
        & ((pos_label == 0) | (pos_label == 1))
        & ((zero_division == 0) | (zero_division == 1) | (zero_division != zero_division))
    )
    value: float = _score_labels(
        y_true, y_pred, sample_weight, metric if normalize else _HITS, beta, pos_label == 1, zero_division, _ANY_LENGTH
    )
    if valid_options and not value < 0:
        return value
    if not holds_gil():
        return np.nan
    if not valid_options:
        raise ValueError("beta must be zero or more, pos_label 0 or 1, and zero_division 0, 1 or NaN.")
    _check_rows(y_true, y_pred, sample_weight)
    if _score_labels(y_true, y_pred, None, metric, beta, 1, 0.0, _ANY_LENGTH) < 0:
        raise ValueError("Inside @njit, labels must be 0 or 1, or bools. Apply a threshold to probabilities first.")
    raise ValueError("sample_weight must be finite, not negative, not all zero, and at most 1e200 in total.")
