"""A logarithm in plain IEEE arithmetic: it vectorises, and gives the same bits on every CPU and in NumPy."""

import math

from .lowlevel.compile import kernel
from .lowlevel.vectors import Floats, from_bits, to_bits, where

_LN2 = math.log(2)
_ANCHOR, _ANCHOR_BITS = 1.5 * 2**52, 0x4338 << 48  # its low bits count in ones
# A Chebyshev fit of (2 atanh(z) / z - 2) / z**2, as a polynomial in z**2, for |z| up to 0.2012.
_C0, _C1, _C2, _C3 = 0.6666666666666666, 0.40000000000008523, 0.2857142856701462, 0.2222222309164114
_C4, _C5, _C6, _C7 = 0.18181734246400322, 0.1538900212516573, 0.13207080082069364, 0.13629110721861268


@kernel
def log_ratio(a: Floats, b: Floats, difference: Floats) -> Floats:
    """log(a / b) for positive normal numbers. `difference` is a - b from before a and b were rounded."""
    doublings = (to_bits(a) - to_bits(b) + (1 << 51)) >> 52
    # Quarters of a and of b * 2**doublings, whose sum cannot overflow.
    a, b = a * 0.25, from_bits(to_bits(b) + ((doublings - 2) << 52))
    four_z = where(doublings == 0, difference, (a - b) * 4.0) / (a + b)
    z = four_z * 0.25
    z2 = z * z
    z4 = z2 * z2
    low = (_C0 + _C1 * z2) + (_C2 + _C3 * z2) * z4
    high = (_C4 + _C5 * z2) + (_C6 + _C7 * z2) * z4
    series = four_z * 0.5 + (z * z2) * (low + high * (z4 * z4))
    return (from_bits(doublings + _ANCHOR_BITS) - _ANCHOR) * _LN2 + series
