"""Say why a regression metric is NaN or infinite."""

import math

import numpy as np
from numpy.typing import NDArray

from .._kernels.exact.table import FLAGS, FLAGS_PER_SUM, UNDEFINED
from .._kernels.regression.formulas import ADJUSTED, EXPLAINED, FORMULAS, QUOTIENT
from .._kernels.regression.sums import BASES, INDEX, LOG_ERROR, RATIO, SKIP_ZERO_ACTUALS, SKLEARN_RULES
from .request import Request, request_for
from .state import Sums

ZERO_ACTUAL = 'y_true is 0 in some row; pass zero_actual="skip" to leave such rows out, or use wape'
LOG_DOMAIN = "a value is -1 or less, where log(1 + value) does not exist"
ALL_ZERO = "every y_true is 0"
CONSTANT = "y_true is constant, so there is no variance to explain; a perfect fit is given 1 and any other 0"
RESCALE = "its sums overflow or underflow float64; rescale the data or the weights"
OF_VARIANCE = {name for name, formula in FORMULAS.items() if formula.shape in (EXPLAINED, ADJUSTED)}


def by_convention(metric: str, request: Request, sums: Sums) -> NDArray[np.bool_]:
    """For each row of the sums, whether the metric divides by a variance of 0, and has a value only by convention."""
    if metric not in OF_VARIANCE or request.plan & SKLEARN_RULES:
        return np.zeros(len(sums.table), bool)
    return sums.evaluate(request_for(("ss_tot",)).numbers, request.plan)[:, 0] == 0


def cause_of(metric: str, request: Request, sums: Sums, row: int) -> str:
    shape, top, _ = FORMULAS[metric]
    base, n = BASES[INDEX[top]], sums.counts()[row]
    if sums.table[row, FLAGS] >> FLAGS_PER_SUM * INDEX[top] & UNDEFINED:
        return LOG_DOMAIN if base == LOG_ERROR else ZERO_ACTUAL
    if shape in (EXPLAINED, ADJUSTED) and n < 2:
        return "it needs at least two rows"
    if shape == ADJUSTED and n <= request.n_features + 1:
        return f"it needs more than n_features + 1 = {request.n_features + 1} rows"
    if shape == QUOTIENT or (base == RATIO and request.plan & SKIP_ZERO_ACTUALS):
        witness = request_for(("total_absolute_actual" if shape == QUOTIENT else "total_nonzero_actual",))
        if sums.evaluate(witness.numbers, request.plan)[row, 0] == 0:
            return ALL_ZERO
    return CONSTANT if by_convention(metric, request, sums)[row] else RESCALE


def first_cause(metric: str, values: list[float], request: Request, sums: Sums) -> str | None:
    """The cause for the first output whose value is not finite, or is a convention."""
    suspect = metric in OF_VARIANCE and (metric == "adjusted_r2" or 0 in values or 1 in values)
    conventional = by_convention(metric, request, sums) if suspect else None
    for row, value in enumerate(values):
        if not math.isfinite(value) or (conventional is not None and conventional[row]):
            return cause_of(metric, request, sums, row) + (f" (output {row})" if len(values) > 1 else "")
    return None
