"""Exact running sums at four additions a term, for a block whose terms span few powers of two.

Two sums start at anchors 1.5 * 2**k, far above the terms. The upper takes what it can of each term, and the lower
the rest. The anchors follow from `top`, a biased exponent that no term exceeds.

The loop that makes the terms has to guess `top` from the block before. The terms' extent then shows whether it held.
"""

from ..lowlevel.compile import kernel
from ..lowlevel.memory import IntPointer, ints_at
from ..lowlevel.vectors import Floats, from_bits, lane_sum, larger, splat, to_bits

Running = tuple[Floats, Floats]
LOWEST_ANCHOR = 53  # the biased exponent at which the lower grid is the least float64
HIGHEST_TOP = 2032  # above this biased exponent, anchors could overflow
# A lane adds 64 terms of a block. The sums stay exact with the upper anchor this far above the top, the lower one
# this far below the upper, and no term further than this below the top.
HEADROOM, GAP, _WIDEST_SPAN = 8, 46, 38
_LEAST_SLACK = 2  # how far above one block's terms the top for the next lies, at least

# A guess: the top to try next, the one that was tried, and the sums that this gave. A top of 0 is no guess.
NEXT_TOP, TOP, UPPER_SUM, LOWER_SUM, GUESS_FIELDS = range(5)


@kernel
def anchor(exponent: int) -> float:
    return from_bits(exponent << 52 | 1 << 51)


@kernel
def open_sum(top: int) -> Running:
    return splat(anchor(top + HEADROOM)), splat(anchor(top + HEADROOM - GAP))


@kernel
def run_up(sums: Running, term: Floats) -> Running:
    upper = sums[0] + term
    return upper, sums[1] + (term - (upper - sums[0]))


@kernel
def close_sum(sums: Running, top: int) -> tuple[int, int]:
    """Each sum, in units of its anchor's last bit."""
    upper, lower = open_sum(top)
    return lane_sum(to_bits(sums[0]) - to_bits(upper)), lane_sum(to_bits(sums[1]) - to_bits(lower))


@kernel
def is_exact(top: int, greatest: int, least: int) -> bool:
    """For terms between these biased exponents."""
    return (greatest <= top) & (top - least <= _WIDEST_SPAN) & (top > LOWEST_ANCHOR) & (top <= HIGHEST_TOP)


@kernel
def has_held(address: int, greatest: int, least: int) -> bool:
    """Whether the guess at this address gave exact sums. If not, choose another, or none if these terms defy any."""
    guess = ints_at(address)
    if is_exact(guess[TOP], greatest, least):
        return True
    top = greatest + larger(_LEAST_SLACK, (_WIDEST_SPAN - (greatest - least)) >> 1)
    guess[NEXT_TOP] = top if is_exact(top, greatest, least) else 0
    return False


@kernel
def keep(guess: IntPointer, sums: Running) -> None:
    guess[TOP] = guess[NEXT_TOP]
    guess[UPPER_SUM], guess[LOWER_SUM] = close_sum(sums, guess[TOP])
