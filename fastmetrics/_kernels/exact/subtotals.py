"""Two integers for each key, which take nearly all terms of a sum in one cache line, and later go into its limbs.

As in `terms.py`, two anchors put a term on two grids. Here these stay fixed for many blocks, so the rare term that
is too large or too fine for them goes straight to the limbs.
"""

from ..lowlevel.blocks import BLOCK
from ..lowlevel.compile import kernel
from ..lowlevel.lookahead import open_cursor, prefetch_next, save_cursor
from ..lowlevel.memory import IntPointer, add_pair, advance, do_not_inline, stack_ints
from ..lowlevel.vectors import LANES, Floats, any_lane, from_bits, lane_sum, load, smaller, splat, store, to_bits, where
from .limbs import split_float
from .running import HIGHEST_TOP, LOWEST_ANCHOR, anchor
from .table import WINDOW_FIELDS, Sink, add_integer
from .terms import UNIT, Extent, Terms, exponents, on_grids, term_of

MOST_ROWS = 2**20  # of one key between flushes: a term's integers are at most 2**42
_HEADROOM, _GAP = 11, 43  # the upper anchor lies this far above the top, and the lower this far below the upper
_SLACK = 4  # how far above the first block's terms the top lies
_SAMPLED_ROWS, _LEAST_RUN = 32, 6
_MOST_STRAYED = 32  # vectors in a block

# A sum's subtotals start with the terms' greatest biased exponent, or 0, and whether too many have strayed.
_TOP, _HAS_GIVEN_UP, HEADER = range(3)


@kernel
def _add_strays(sink: Sink, index: int, first_row: int, strays: Floats) -> None:
    """Of eight rows, those whose terms are not 0."""
    do_not_inline()
    window = advance(sink.windows, WINDOW_FIELDS * index)
    store(sink.scratch, 0, strays)
    for lane in range(LANES):
        if sink.scratch[lane] != 0:
            integer, position = split_float(to_bits(sink.scratch[lane]))
            add_integer(advance(sink.table, sink.rows[first_row + lane]), window, integer, position)


@kernel
def are_in_runs(places: IntPointer, size: int) -> bool:
    """By a sample. Additions to one place in memory wait for each other, so a run is first summed in registers."""
    changes, i = splat(0), 0
    while i + LANES < smaller(size, _SAMPLED_ROWS + 1):
        changes += where(load(places, i) != load(places, i + 1), 1, 0)
        i += LANES
    return lane_sum(changes) * _LEAST_RUN < i


@kernel
def _add_runs(subtotals: IntPointer, places: IntPointer, uppers: IntPointer, lowers: IntPointer, size: int) -> None:
    place, upper, lower = places[0], 0, 0
    for row in range(size):
        if places[row] != place:
            add_pair(advance(subtotals, place), upper, lower)
            place, upper, lower = places[row], 0, 0
        upper, lower = upper + uppers[row], lower + lowers[row]
    add_pair(advance(subtotals, place), upper, lower)


@kernel
def add_subtotals(
    sink: Sink, index: int, terms: Terms, a: Extent, b: Extent, subtotals: IntPointer, places: IntPointer
) -> bool:
    """Add each term to the pair at its place, or none if this block does not suit them."""
    do_not_inline()
    form, first, second, size, _ = terms
    greatest, least = exponents(form, a, b)
    is_extreme = (smaller(least, greatest) <= LOWEST_ANCHOR) | (greatest + _SLACK + _HEADROOM > HIGHEST_TOP)
    if subtotals[_HAS_GIVEN_UP] | is_extreme:
        return False
    subtotals[_TOP] = top = subtotals[_TOP] or greatest + _SLACK
    upper, lower, limit = anchor(top + _HEADROOM), anchor(top + _HEADROOM - _GAP), from_bits(top + 1 << 52)
    uppers, lowers = stack_ints(BLOCK), stack_ints(BLOCK)
    i, strayed, cursor = 0, 0, open_cursor(sink.ahead)
    while i < size:
        cursor = prefetch_next(cursor)
        term = term_of(form, load(first, i), load(second, i))
        coarse, fine, rest = on_grids(term, upper, lower)
        strays = (rest != 0.0) | (abs(term) >= limit)
        if any_lane(strays):
            _add_strays(sink, index, i, where(strays, term, 0.0))
            coarse, fine, strayed = where(strays, upper, coarse), where(strays, lower, fine), strayed + 1
        store(uppers, i, to_bits(coarse) - to_bits(upper))
        store(lowers, i, to_bits(fine) - to_bits(lower))
        i += LANES
    save_cursor(sink.ahead, cursor)
    if are_in_runs(places, size):
        _add_runs(subtotals, places, uppers, lowers, size)
    else:
        for row in range(size):
            add_pair(advance(subtotals, places[row]), uppers[row], lowers[row])
    subtotals[_HAS_GIVEN_UP] = strayed > _MOST_STRAYED
    return True


@kernel
def flush(sink: Sink, index: int, subtotals: IntPointer, key: int, row: IntPointer) -> None:
    """Move one key's pair to its row of the table."""
    window, pair = advance(sink.windows, WINDOW_FIELDS * index), advance(subtotals, HEADER + 2 * key)
    if pair[0] | pair[1]:
        add_integer(row, window, pair[0], subtotals[_TOP] + _HEADROOM - UNIT)
        add_integer(row, window, pair[1], subtotals[_TOP] + _HEADROOM - _GAP - UNIT)
        pair[0] = pair[1] = 0
