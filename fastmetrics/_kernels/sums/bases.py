"""The bases: each makes one number of a row's actual y, its prediction p, and any parameters, eight rows at a time.

NaN marks a row that leaves the number undefined. Absent rows and padding need no care here. A base that
ends in a logarithm gives the pair from `reduce_ratio`, which a second loop finishes: in one, the CPU would mostly wait.
"""

import numpy as np

from ..logarithm import reduce_ratio
from ..lowlevel.compile import kernel
from ..lowlevel.vectors import Floats, splat, where

EPSILON = 2.0**-52


@kernel
def error(y: Floats, p: Floats) -> Floats:
    return y - p


@kernel
def actual(y: Floats, p: Floats) -> Floats:
    return y


@kernel
def predicted(y: Floats, p: Floats) -> Floats:
    return p


@kernel
def ratio(y: Floats, p: Floats, skips_zero_actuals: float) -> Floats:
    at_zero = splat(0.0) if skips_zero_actuals else where(p == 0.0, 0.0, np.nan)
    return where(y == 0.0, at_zero, (y - p) / y)


@kernel
def floored_ratio(y: Floats, p: Floats) -> Floats:
    return (y - p) / where(abs(y) < EPSILON, EPSILON, abs(y))


@kernel
def below_floor(y: Floats, p: Floats) -> Floats:
    return where((abs(y) < EPSILON) & (y != p), 1.0, 0.0)


@kernel
def symmetric_ratio(y: Floats, p: Floats) -> Floats:
    scale = abs(y) + abs(p)
    return where(y == p, 0.0, where(scale < np.inf, abs(y - p) / scale * 2.0, np.inf))


@kernel
def log_error(y: Floats, p: Floats) -> tuple[Floats, Floats]:
    four_z, whole = reduce_ratio(y + 1.0, p + 1.0, y - p)
    return four_z, where((y > -1.0) & (p > -1.0), whole, np.nan)


@kernel
def nonzero_actual(y: Floats, p: Floats) -> Floats:
    return where(y == 0.0, 0.0, 1.0)


@kernel
def actual_within(y: Floats, p: Floats, least: float, most: float) -> Floats:
    return where((y >= least) & (y <= most), 1.0, 0.0)


@kernel
def pinball(y: Floats, p: Floats, alpha: float) -> Floats:
    return (y - p) * where(y < p, alpha - 1.0, alpha)


@kernel
def huber(y: Floats, p: Floats, delta: float) -> Floats:
    miss = abs(y - p)
    return where(miss <= delta, 0.5 * miss * miss, delta * (miss - 0.5 * delta))


@kernel
def surprise(y: Floats, p: Floats, clip: float) -> tuple[Floats, Floats]:
    """-log of the probability of what happened, where y is 1 or 0 and p is the probability of 1."""
    p = where(p < clip, clip, where(p > 1.0 - clip, 1.0 - clip, p))
    q = 1.0 - p
    return reduce_ratio(splat(1.0), where(y > 0.0, p, q), where(y > 0.0, q, p))
