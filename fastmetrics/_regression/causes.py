"""Say why a regression metric is NaN or infinite."""

import math

from .._kernels.exact.table import FLAGS, FLAGS_PER_SUM, UNDEFINED
from .._kernels.regression.formulas import ADJUSTED, EXPLAINED, FORMULAS, QUOTIENT
from .._kernels.regression.sums import BASES, INDEX, LOG_ERROR, RATIO, SKIP_ZERO_ACTUALS
from .request import Request, request_for
from .state import Sums

ZERO_ACTUAL = 'y_true is 0 in some row; pass zero_actual="skip" to leave such rows out, or use wape'
LOG_DOMAIN = "a value is -1 or less, where log(1 + value) does not exist"
ALL_ZERO = "every y_true is 0"
RESCALE = "its sums overflow or underflow float64; rescale the data or the weights"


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
    return RESCALE


def first_cause(metric: str, values: list[float], request: Request, sums: Sums) -> str | None:
    """The cause for the first output whose value is not finite."""
    for row, value in enumerate(values):
        if not math.isfinite(value):
            return cause_of(metric, request, sums, row) + (f" (output {row})" if len(values) > 1 else "")
    return None
