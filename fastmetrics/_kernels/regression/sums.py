"""The sums that metrics are made of. Each has a base, which is a number for each row, and a form."""

import numpy as np

from ..exact.terms import ABSOLUTE, SQUARE, VALUE
from ..logarithm import log_ratio
from ..lowlevel.compile import kernel
from ..lowlevel.vectors import Floats, splat, where

(
    ERROR, ACTUAL, WEIGHT, RATIO, LOG_ERROR, SYMMETRIC_RATIO, NONZERO_ACTUAL, PINBALL, FLOORED_RATIO, BELOW_FLOOR,
    SURPRISE,
) = range(11)  # fmt: skip
MOMENTS = -1  # the form of two sums in a row: exactly w * x, and w * x**2
_SECOND_MOMENT = -2

# Sums of one base stand together, so that it is computed once. Pickles store sums under these names.
SUMS = {
    "error": (ERROR, VALUE),
    "absolute_error": (ERROR, ABSOLUTE),
    "squared_error": (ERROR, SQUARE),
    "error_moment_1": (ERROR, MOMENTS),
    "error_moment_2": (ERROR, _SECOND_MOMENT),
    "absolute_actual": (ACTUAL, ABSOLUTE),
    "actual_moment_1": (ACTUAL, MOMENTS),
    "actual_moment_2": (ACTUAL, _SECOND_MOMENT),
    "weight": (WEIGHT, VALUE),
    "absolute_ratio": (RATIO, ABSOLUTE),
    "squared_ratio": (RATIO, SQUARE),
    "squared_log_error": (LOG_ERROR, SQUARE),
    "symmetric_ratio": (SYMMETRIC_RATIO, VALUE),
    "nonzero_actual": (NONZERO_ACTUAL, VALUE),
    "pinball": (PINBALL, VALUE),
    "floored_ratio": (FLOORED_RATIO, ABSOLUTE),
    "below_floor": (BELOW_FLOOR, VALUE),
    "surprise": (SURPRISE, VALUE),
}
INDEX = {name: index for index, name in enumerate(SUMS)}
BASES, FORMS = (np.array(column) for column in zip(*SUMS.values(), strict=True))
N_SUMS = len(SUMS)
WEIGHT_SUM = INDEX["weight"]
EPSILON = 2.0**-52

# A plan has a bit for each sum that is wanted, and these options.
SKIP_ZERO_ACTUALS, OMIT_MISSING, SKLEARN_RULES, UNFORCED, TRACK_LARGEST = (1 << N_SUMS + i for i in range(5))
ALL_SUMS = (1 << N_SUMS) - 1


@kernel
def base_of(base: int, y: Floats, p: Floats, plan: int, parameter: float) -> Floats:
    """A derived base: NaN in rows that leave it undefined, and 0 where y and p are, as in padding."""
    e = y - p
    if base == RATIO:
        at_zero = splat(0.0) if plan & SKIP_ZERO_ACTUALS else where(e == 0.0, 0.0, np.nan)
        return where(y == 0.0, at_zero, e / y)
    if base == LOG_ERROR:
        return where((y > -1.0) & (p > -1.0), log_ratio(y + 1.0, p + 1.0, e), np.nan)
    if base == SYMMETRIC_RATIO:
        scale = abs(y) + abs(p)
        return where(e == 0.0, 0.0, where(scale < np.inf, abs(e) / scale * 2.0, np.inf))
    if base == NONZERO_ACTUAL:
        return where(y == 0.0, 0.0, 1.0)
    if base == PINBALL:
        return e * where(e < 0.0, parameter - 1.0, parameter)
    if base == FLOORED_RATIO:
        return e / where(abs(y) < EPSILON, EPSILON, abs(y))
    if base == BELOW_FLOOR:
        return where((abs(y) < EPSILON) & (e != 0.0), 1.0, 0.0)
    # SURPRISE, the log loss: y is 1 for the positive class and -1 for the other, and p is clipped at `parameter`.
    p = where(p < parameter, parameter, where(p > 1.0 - parameter, 1.0 - parameter, p))
    q = 1.0 - p
    return where(y == 0.0, 0.0, log_ratio(splat(1.0), where(y > 0.0, p, q), where(y > 0.0, q, p)))
