"""Each regression metric as a function of one row of exact sums."""

import math
from typing import NamedTuple

import numpy as np

from ..exact.limbs import DIGITS, LIMB_BITS, centred, deposit, normalise, rounded
from ..exact.table import (
    FLAGS,
    FLAGS_PER_SUM,
    LARGEST,
    NONZERO,
    OVERFLOWED,
    UNDEFINED,
    UNWEIGHTED_ROWS,
    WEIGHTED_ROWS,
    read_sum,
)
from ..exact.terms import SQUARE
from ..lowlevel.compile import kernel
from ..lowlevel.memory import FloatPointer, IntPointer, clear, do_not_inline, stack_ints
from ..lowlevel.vectors import from_bits
from .sums import (
    BASES,
    FORMS,
    INDEX,
    MOMENTS,
    N_SUMS,
    RATIO,
    SKIP_ZERO_ACTUALS,
    SKLEARN_RULES,
    TRACK_LARGEST,
    UNFORCED,
    WEIGHT_SUM,
)

TOTAL, MEAN, ROOT_MEAN, PERCENT, QUOTIENT, EXPLAINED, ADJUSTED, MAXIMUM = range(8)


class Formula(NamedTuple):
    """A shape of formula, the sum on top, and the sum beneath."""

    shape: int
    top: str
    bottom: str = "weight"


# A second moment stands for the centred sum of squares.
FORMULAS = {
    "mae": Formula(MEAN, "absolute_error"),
    "mse": Formula(MEAN, "squared_error"),
    "rmse": Formula(ROOT_MEAN, "squared_error"),
    "max_error": Formula(MAXIMUM, "weight"),
    "mean_residual": Formula(MEAN, "error"),
    "mape": Formula(MEAN, "absolute_ratio"),
    "mape_percent": Formula(PERCENT, "absolute_ratio"),
    "rmspe": Formula(ROOT_MEAN, "squared_ratio"),
    "smape": Formula(MEAN, "symmetric_ratio"),
    "wape": Formula(QUOTIENT, "absolute_error", "absolute_actual"),
    "msle": Formula(MEAN, "squared_log_error"),
    "rmsle": Formula(ROOT_MEAN, "squared_log_error"),
    "ss_res": Formula(TOTAL, "squared_error"),
    "ss_tot": Formula(TOTAL, "actual_moment_2"),
    "r2": Formula(EXPLAINED, "squared_error", "actual_moment_2"),
    "adjusted_r2": Formula(ADJUSTED, "squared_error", "actual_moment_2"),
    "explained_variance": Formula(EXPLAINED, "error_moment_2", "actual_moment_2"),
    # These serve other interfaces, and are not in the report.
    "pinball": Formula(MEAN, "pinball"),
    "floored_mape": Formula(MEAN, "floored_ratio"),
    "below_floor": Formula(TOTAL, "below_floor"),
    "log_loss": Formula(MEAN, "surprise"),
    "total_log_loss": Formula(TOTAL, "surprise"),
    "total_error": Formula(TOTAL, "error"),
    "total_absolute_actual": Formula(TOTAL, "absolute_actual"),
    "total_nonzero_actual": Formula(TOTAL, "nonzero_actual"),
}
NUMBER = {name: number for number, name in enumerate(FORMULAS)}
_TABLE = np.array([(shape, INDEX[top], INDEX[bottom]) for shape, top, bottom in FORMULAS.values()]).ravel()
_ERROR, _ABSOLUTE_ERROR, _ERROR_SQUARES, _NONZERO_ACTUAL = (
    INDEX[name] for name in ("error", "absolute_error", "error_moment_2", "nonzero_actual")
)
_LEAST_NORMAL = 2.0**-1022


def plan_for(metric: str, skip_zero_actuals: bool = False) -> int:
    """The plan's bits for the sums that this metric reads."""
    shape, top, bottom = FORMULAS[metric]
    names = {top, bottom, "weight"}
    names |= {name.replace("moment_2", "moment_1") for name in names}
    if top == "error":
        names.add("absolute_error")
    if skip_zero_actuals and BASES[INDEX[top]] == RATIO:
        names.add("nonzero_actual")
    options = SKIP_ZERO_ACTUALS * skip_zero_actuals | TRACK_LARGEST * (shape == MAXIMUM or top == "error_moment_2")
    return sum(1 << INDEX[name] for name in names) | options


@kernel
def round_sums(row: IntPointer, windows: IntPointer, plan: int, totals: FloatPointer) -> None:
    """Round each planned sum once. Second moments are centred, and unweighted rows join the weight."""
    do_not_inline()
    limbs, digits, more_digits = stack_ints(DIGITS), stack_ints(DIGITS), stack_ints(DIGITS)
    weight = read_sum(row, windows, WEIGHT_SUM, digits)
    first = weight.first if weight.first < 0 < weight.size else 0
    size = (weight.first + weight.size if weight.size and weight.first + weight.size > 0 else 0) + 3 - first
    clear(limbs, size)
    deposit(limbs, row[UNWEIGHTED_ROWS], -LIMB_BITS * first)
    index = 0
    while index < weight.size:
        limbs[weight.first - first + index] += weight.digits[index]
        index += 1
    weight = normalise(limbs, size, first, limbs)

    index = 0
    while index < N_SUMS:
        if plan >> index & 1:
            number = weight if index == WEIGHT_SUM else read_sum(row, windows, index, digits)
            if FORMS[index] == MOMENTS:
                index += 1
                totals[index] = centred(weight, number, read_sum(row, windows, index, more_digits))
            else:
                totals[index] = rounded(number)
        index += 1


@kernel
def _checked(row: IntPointer, totals: FloatPointer, index: int, weight: float) -> tuple[float, float]:
    """A total, inf or NaN if it overflowed or is undefined; and a bound on it if underflow spoiled it, else 0."""
    do_not_inline()
    flags = row[FLAGS] >> FLAGS_PER_SUM * index
    if flags & UNDEFINED:
        return (np.inf if BASES[index] == RATIO else np.nan), 0.0
    if (flags & OVERFLOWED != 0) | ((index == _ERROR_SQUARES) & (from_bits(row[LARGEST]) == np.inf)):
        return (np.nan if index == _ERROR else np.inf), 0.0
    # A product that underflows loses up to 2**-1075, which a total above this floor cannot feel.
    witness = _ABSOLUTE_ERROR if index == _ERROR else index
    floor = 1.0 * row[UNWEIGHTED_ROWS] + row[WEIGHTED_ROWS]
    nonzero = (totals[witness] != 0) | (row[FLAGS] >> FLAGS_PER_SUM * witness & NONZERO != 0)
    if FORMS[index] < 0:
        floor, nonzero = 1.0, totals[index] != 0
    elif FORMS[index] == SQUARE:
        floor = weight if floor < weight < np.inf else floor
    elif (row[WEIGHTED_ROWS] == 0) | (index == WEIGHT_SUM):
        floor = 0.0
    floor *= _LEAST_NORMAL
    return totals[index], floor if nonzero & (totals[witness] < floor) else 0.0


@kernel
def evaluate(metric: int, row: IntPointer, totals: FloatPointer, plan: int, n: int, n_features: int) -> float:
    do_not_inline()
    shape, top_index, bottom_index = _TABLE[3 * metric], _TABLE[3 * metric + 1], _TABLE[3 * metric + 2]
    if (plan & SKIP_ZERO_ACTUALS != 0) & (BASES[top_index] == RATIO):
        bottom_index = _NONZERO_ACTUAL
    top, top_spoiled = _checked(row, totals, top_index, totals[WEIGHT_SUM])
    bottom, bottom_spoiled = _checked(row, totals, bottom_index, totals[WEIGHT_SUM])
    if shape == MAXIMUM:
        return from_bits(row[LARGEST])
    if shape == TOTAL:
        return np.nan if top_spoiled else top
    if (bottom == np.inf) | (bottom_spoiled != 0):
        return np.nan
    if (shape == EXPLAINED) | (shape == ADJUSTED):
        if (n < 2) & ((plan & SKLEARN_RULES == 0) | (top_index != _ERROR_SQUARES)):
            return np.nan
        if bottom == 0:
            perfect = (top == 0) & (top_spoiled == 0)
            explained = (np.nan if perfect else -np.inf) if plan & UNFORCED else 1.0 * perfect
        else:
            explained = np.nan if top_spoiled * 2.0**56 > bottom else 1 - top / bottom
        if shape == EXPLAINED:
            return explained
        return 1 - (1 - explained) * (n - 1) / (n - n_features - 1) if n - 1 > n_features else np.nan
    if top_spoiled:
        return np.nan
    if (shape == QUOTIENT) & (top == 0) & (plan & UNFORCED == 0):
        return 0.0
    mean = top / bottom
    return math.sqrt(mean) if shape == ROOT_MEAN else (100 * mean if shape == PERCENT else mean)
