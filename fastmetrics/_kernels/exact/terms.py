"""Add a block of terms to one exact sum.

Adding the anchor 1.5 * 2**k to a smaller x rounds x onto a fixed grid, and the low bits of the result are its
place on that grid. Those bits are summed as integers, in any order. A second anchor takes the next 52 bits, and
the rare vectors with anything left over go round again, 104 bits lower.

Most blocks span so few powers of two that the quicker sums of `running.py` are exact.
"""

from typing import NamedTuple

from ..lowlevel.compile import kernel
from ..lowlevel.lookahead import open_cursor, prefetch_next, save_cursor
from ..lowlevel.memory import FloatPointer, IntPointer, advance, do_not_inline, ints_at
from ..lowlevel.vectors import (
    INFINITE,
    LANES,
    MAGNITUDE,
    Floats,
    Ints,
    any_lane,
    fma,
    from_bits,
    lane_max,
    lane_min,
    lane_sum,
    larger,
    load,
    smaller_halves,
    splat,
    store,
    to_bits,
    where,
)
from .limbs import split_float
from .running import (
    GAP,
    GUESS_FIELDS,
    HEADROOM,
    HIGHEST_TOP,
    LOWER_SUM,
    LOWEST_ANCHOR,
    TOP,
    UPPER_SUM,
    anchor,
    close_sum,
    has_held,
    is_exact,
    open_sum,
    run_up,
)
from .scatter import scatter
from .table import (
    END,
    FIRST,
    NEGATIVE_INFINITY,
    NONZERO,
    OFFSET,
    POSITIVE_INFINITY,
    WINDOW_FIELDS,
    Sink,
    add_integer,
    set_flags,
)

# How a term is formed from a[i] and b[i]. ROUNDING_ERROR is what the PRODUCT a * b lacks of the exact product.
VALUE, ABSOLUTE, SQUARE, ROUNDING_ERROR, PRODUCT, ABSOLUTE_PRODUCT, SQUARE_PRODUCT = range(7)
TIMES_B = PRODUCT - VALUE  # turns each of the first three forms into its product
UNIT = 1075  # the last bit of a float64 is 2**(its biased exponent - UNIT)
_PRECISION = 53

Extent = tuple[float, float]  # the largest magnitude, NaN if there is one, and a floor under those that are not 0


class Terms(NamedTuple):
    """`size` terms, padded with zeros to whole vectors, each to be scaled by 2**shift."""

    form: int
    a: FloatPointer
    b: FloatPointer
    size: int
    shift: int


@kernel
def open_extent() -> tuple[Ints, Ints]:
    return splat(0), splat(MAGNITUDE)


@kernel
def widen_extent(so_far: tuple[Ints, Ints], values: Floats) -> tuple[Ints, Ints]:
    magnitude = to_bits(values) & MAGNITUDE
    return larger(so_far[0], magnitude), smaller_halves(so_far[1], magnitude - 1)  # 0 wraps around


@kernel
def close_extent(found: tuple[Ints, Ints]) -> Extent:
    return from_bits(lane_max(found[0])), from_bits(lane_min(found[1] >> 32) << 32)


@kernel
def extent_of(values: FloatPointer, size: int) -> Extent:
    do_not_inline()
    found, i = open_extent(), 0
    while i < size:
        found = widen_extent(found, load(values, i))
        i += LANES
    return close_extent(found)


@kernel
def term_of(form: int, a: Floats, b: Floats) -> Floats:
    if form == ROUNDING_ERROR:
        return fma(a, b, -(a * b))
    power = form - TIMES_B if form >= PRODUCT else form
    term = a * a if power == SQUARE else (abs(a) if power == ABSOLUTE else a)
    return term * b if form >= PRODUCT else term


@kernel
def on_grids(term: Floats, upper: float, lower: float) -> tuple[Floats, Floats, Floats]:
    """Each anchor plus its part of the term, and what is left."""
    coarse = term + upper
    rest = term - (coarse - upper)
    fine = rest + lower
    return coarse, fine, rest - (fine - lower)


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
        term = term_of(form, load(a, i), load(b, i))
        coarse, fine, rest = on_grids(term, upper, lower)
        upper_sum += to_bits(coarse)
        lower_sum += to_bits(fine)
        store(left_over, i, rest)
        left |= to_bits(rest)
        i += LANES
    save_cursor(ahead, cursor)
    upper_sum -= splat(to_bits(upper)) * (i // LANES)
    lower_sum -= splat(to_bits(lower)) * (i // LANES)
    return lane_sum(upper_sum), lane_sum(lower_sum), any_lane(left & MAGNITUDE != 0)


@kernel
def _run_up(terms: Terms, top: int, ahead: IntPointer) -> tuple[int, int]:
    """Two running sums take turns, so that neither waits for its last addition."""
    form, a, b, size, _ = terms
    sums, others, cursor = open_sum(top), open_sum(top), open_cursor(ahead)
    i = 0
    while i < size:
        cursor = prefetch_next(cursor)
        sums, others = others, run_up(sums, term_of(form, load(a, i), load(b, i)))
        i += LANES
    save_cursor(ahead, cursor)
    (upper, lower), (other_upper, other_lower) = close_sum(sums, top), close_sum(others, top)
    return upper + other_upper, lower + other_lower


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
        term = term_of(form, load(a, i), load(b, i))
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
            set_flags(row, index, NONZERO * (a[i] != 0))
        elif bits & MAGNITUDE >= INFINITE:
            set_flags(row, index, NEGATIVE_INFINITY if bits < 0 else POSITIVE_INFINITY)
        else:
            integer, position = split_float(bits)
            add_integer(row, window, integer, position + shift)
        i += 1


@kernel
def exponents(form: int, a: Extent, b: Extent) -> tuple[int, int]:
    """The greatest and least biased exponent of the terms that are not 0; for ROUNDING_ERROR, of their products."""
    largest, least = a
    if (form == SQUARE) | (form == SQUARE_PRODUCT):
        largest, least = largest * largest, least * least
    if form >= ROUNDING_ERROR:
        largest, least = largest * b[0], least * b[1]
    return (to_bits(largest) & MAGNITUDE) >> 52, (to_bits(least) & MAGNITUDE) >> 52


@kernel
def guess_for(guesses: int, form: int) -> int:
    """The address of one of a loop's guesses, which serves the form with weights too. It is 0 if theirs is."""
    return guesses + 8 * GUESS_FIELDS * form if guesses else 0


@kernel
def add_terms(sink: Sink, index: int, terms: Terms, a: Extent, b: Extent, guess: int) -> None:
    """Add the terms to sum `index`. The extents of the factors bound them, so no term needs a range check.

    Unless `guess` is 0, it is the address of sums that were made along with the terms.
    """
    do_not_inline()
    if a[0] == 0:
        return
    greatest, least = exponents(terms.form, a, b)
    if sink.keyed | (greatest > HIGHEST_TOP):
        _add_row_by_row(sink, index, terms)
        return
    if terms.form == ROUNDING_ERROR:
        greatest, least = greatest - _PRECISION, least - _PRECISION
    set_flags(sink.table, index, NONZERO)
    window, shift = advance(sink.windows, WINDOW_FIELDS * index), terms.shift - UNIT
    was_guessed = guess != 0 and has_held(guess, greatest, least)
    if was_guessed | is_exact(greatest, greatest, least):
        if was_guessed:
            top, upper_sum, lower_sum = ints_at(guess)[TOP], ints_at(guess)[UPPER_SUM], ints_at(guess)[LOWER_SUM]
        else:
            top, (upper_sum, lower_sum) = greatest, _run_up(terms, greatest, sink.ahead)
        add_integer(sink.table, window, upper_sum, top + HEADROOM + shift)
        add_integer(sink.table, window, lower_sum, top + HEADROOM - GAP + shift)
        return
    upper = greatest + 2
    while terms.size:
        upper = larger(upper, LOWEST_ANCHOR)
        lower = upper - 52
        upper_sum, lower_sum, left = _split(terms, anchor(upper), anchor(lower), sink.scratch, sink.ahead)
        add_integer(sink.table, window, upper_sum, upper + shift)
        add_integer(sink.table, window, lower_sum, lower + shift)
        kept = _drop_zero_vectors(sink.scratch, terms.size) if left else 0
        terms = Terms(VALUE, sink.scratch, sink.scratch, kept, terms.shift)
        upper = lower - 52
