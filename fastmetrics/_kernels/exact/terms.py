"""Add a block of terms to one exact sum.

Adding the anchor 1.5 * 2**k to a smaller x rounds x onto a fixed grid, and the low bits of the result are its
place on that grid. Those bits are summed as integers, in any order. A second anchor takes the next 52 bits, and
the rare vectors with anything left over go round again, 104 bits lower.
"""

from typing import NamedTuple

from ..lowlevel.compile import kernel
from ..lowlevel.lookahead import open_cursor, prefetch_next, save_cursor
from ..lowlevel.memory import FloatPointer, IntPointer, advance, do_not_inline
from ..lowlevel.vectors import (
    INFINITE,
    LANES,
    MAGNITUDE,
    Floats,
    any_lane,
    fma,
    from_bits,
    lane_max,
    lane_min,
    lane_sum,
    larger,
    load,
    smaller,
    splat,
    store,
    to_bits,
    where,
)
from .limbs import split_float
from .scatter import scatter
from .table import END, FIRST, FLAGS, FLAGS_PER_SUM, NONZERO, OFFSET, OVERFLOWED, WINDOW_FIELDS, Sink, add_integer

# How a term is formed from a[i] and b[i]. ROUNDING_ERROR is what the PRODUCT a * b lacks of the exact product.
VALUE, ABSOLUTE, SQUARE, PRODUCT, ABSOLUTE_PRODUCT, SQUARE_PRODUCT, ROUNDING_ERROR = range(7)
TIMES_B = PRODUCT - VALUE  # turns each of the first three forms into its product
_LOWEST_ANCHOR = 53  # the biased exponent at which the lower grid is the least float64
_LARGEST_BOUND = 2.0**1020


class Terms(NamedTuple):
    """`size` terms, padded with zeros to whole vectors, each to be scaled by 2**shift."""

    form: int
    a: FloatPointer
    b: FloatPointer
    size: int
    shift: int


@kernel
def extent(values: FloatPointer, size: int) -> tuple[float, float]:
    """The largest magnitude, NaN if there is one, and the least that is not zero (NaN if all are)."""
    do_not_inline()
    largest, least = splat(0), splat(MAGNITUDE - 1)
    i = 0
    while i < size:
        magnitude = to_bits(load(values, i)) & MAGNITUDE
        largest, least = larger(largest, magnitude), smaller(least, (magnitude - 1) & MAGNITUDE)
        i += LANES
    return from_bits(lane_max(largest)), from_bits(lane_min(least) + 1)


@kernel
def _term(form: int, a: Floats, b: Floats) -> Floats:
    if form == ROUNDING_ERROR:
        return fma(a, b, -(a * b))
    power = form - TIMES_B if form >= PRODUCT else form
    term = a * a if power == SQUARE else (abs(a) if power == ABSOLUTE else a)
    return term * b if form >= PRODUCT else term


@kernel
def _split(
    terms: Terms, upper: float, lower: float, left_over: FloatPointer, ahead: IntPointer
) -> tuple[int, int, bool]:
    """Sum the terms' places on both grids, and write what is left of each; say whether anything is."""
    form, a, b, size, _ = terms
    upper_sum = lower_sum = left = splat(0)
    cursor = open_cursor(ahead)
    i = 0
    while i < size:
        cursor = prefetch_next(cursor)
        term = _term(form, load(a, i), load(b, i))
        coarse = term + upper
        rest = term - (coarse - upper)
        fine = rest + lower
        upper_sum += to_bits(coarse)
        lower_sum += to_bits(fine)
        rest -= fine - lower
        store(left_over, i, rest)
        left |= to_bits(rest)
        i += LANES
    save_cursor(ahead, cursor)
    upper_sum -= splat(to_bits(upper)) * (i // LANES)
    lower_sum -= splat(to_bits(lower)) * (i // LANES)
    return lane_sum(upper_sum), lane_sum(lower_sum), any_lane(left & MAGNITUDE != 0)


@kernel
def _drop_zero_vectors(values: FloatPointer, size: int) -> int:
    do_not_inline()
    i = kept = 0
    while i < size:
        vector = load(values, i)
        store(values, kept, vector)
        kept += LANES * any_lane(vector != 0.0)
        i += LANES
    return kept


@kernel
def _add_row_by_row(sink: Sink, index: int, terms: Terms) -> None:
    do_not_inline()
    table, windows, keyed, rows, scratch, _ = sink
    form, a, b, size, shift = terms
    i, vanished = 0, splat(0)
    while i < size:
        term = _term(form, load(a, i), load(b, i))
        store(scratch, i, term)
        vanished |= where((term == 0.0) & (load(a, i) != 0.0), int(form != ROUNDING_ERROR), 0)
        i += LANES
    window = advance(windows, WINDOW_FIELDS * index)
    if keyed and not any_lane(vanished != 0):
        first = window[FIRST] - (shift >> 5)
        if scatter(advance(table, window[OFFSET]), rows, scratch, size, first, window[END] - window[FIRST], 1):
            return
    i = 0
    while i < size:
        row = advance(table, rows[i] if keyed else 0)
        bits = to_bits(scratch[i])
        if bits & MAGNITUDE == 0:
            row[FLAGS] |= (NONZERO * (a[i] != 0)) << FLAGS_PER_SUM * index
        elif bits & MAGNITUDE >= INFINITE:
            row[FLAGS] |= OVERFLOWED << FLAGS_PER_SUM * index
        else:
            integer, position = split_float(bits)
            add_integer(row, window, integer, position + shift)
        i += 1


@kernel
def add_terms(sink: Sink, index: int, terms: Terms, largest_a: float, largest_b: float) -> None:
    """Add the terms to sum `index`. The largest factors bound them, so no term needs a range check."""
    do_not_inline()
    if largest_a == 0:
        return
    form = terms.form
    bound = largest_a * largest_a if (form == SQUARE) | (form == SQUARE_PRODUCT) else largest_a
    bound *= largest_b if form >= PRODUCT else 1.0
    if sink.keyed | (not bound < _LARGEST_BOUND):
        _add_row_by_row(sink, index, terms)
        return
    sink.table[FLAGS] |= NONZERO << FLAGS_PER_SUM * index
    window = advance(sink.windows, WINDOW_FIELDS * index)
    anchor = (to_bits(bound) >> 52) + 2 - (53 if form == ROUNDING_ERROR else 0)
    while terms.size:
        anchor = larger(anchor, _LOWEST_ANCHOR)
        upper_bits = (anchor << 52) | 1 << 51
        upper_sum, lower_sum, left = _split(
            terms, from_bits(upper_bits), from_bits(upper_bits - (52 << 52)), sink.scratch, sink.ahead
        )
        add_integer(sink.table, window, upper_sum, anchor - 1075 + terms.shift)
        add_integer(sink.table, window, lower_sum, anchor - 1127 + terms.shift)
        kept = _drop_zero_vectors(sink.scratch, terms.size) if left else 0
        terms = Terms(VALUE, sink.scratch, sink.scratch, kept, terms.shift)
        anchor -= 104
