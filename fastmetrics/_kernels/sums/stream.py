"""The one pass: read a block of rows, check it, and add every wanted sum while it is in L1."""

from typing import NamedTuple

import numpy as np

from ..exact.moments import Factor, add_moments
from ..exact.table import LARGEST, UNDEFINED, UNWEIGHTED_ROWS, WEIGHTED_ROWS, Sink, set_flags
from ..exact.terms import TIMES_B, VALUE, Extent, Terms, add_terms, close_extent, extent_of, open_extent, widen_extent
from ..lowlevel.arrays import ABSENT, Array
from ..lowlevel.blocks import BLOCK, read_floats, read_ints
from ..lowlevel.compile import kernel
from ..lowlevel.lookahead import CURSOR_FIELDS, LOOPS, aim
from ..lowlevel.memory import (
    FloatPointer,
    IntPointer,
    address_of,
    advance,
    call_at,
    do_not_inline,
    floats_at,
    stack_floats,
    stack_ints,
)
from ..lowlevel.vectors import (
    INFINITE,
    LANES,
    MAGNITUDE,
    any_lane,
    from_bits,
    lane_numbers,
    lane_sum,
    larger,
    load,
    smaller,
    splat,
    store,
    to_bits,
    where,
)
from .loops import (
    ACTUALS,
    AHEAD,
    BLOCK_FIELDS,
    LARGEST_BITS,
    LEAST_BITS,
    PARAMETERS,
    PREDICTIONS,
    PRESENT,
    SIZE,
    VALUES,
    error_loop,
)
from .steps import (
    CHECK_WEIGHTLESS,
    FIRST_MOMENT,
    FIRST_PARAMETER,
    FORM,
    LINEAR,
    LOOP,
    OMIT_MISSING,
    SECOND_MOMENT,
    TRACK_LARGEST,
    WEIGHT_SUM,
    step_at,
)

_Y, _P, _W, _BUFFERS = range(0, 4 * BLOCK, BLOCK)


class Target(NamedTuple):
    """A table of sums, with a row every `width` limbs for each of `n_keys` keys from `first_key` on."""

    table: IntPointer
    windows: IntPointer
    first_key: int
    n_keys: int
    width: int


@kernel
def _extent_if_positive(w: FloatPointer, size: int) -> Extent:
    """NaN unless all are positive."""
    found, not_positive = open_extent(), splat(0)
    i = 0
    while i < size:
        bits = to_bits(load(w, i))
        found = widen_extent(found, load(w, i))
        not_positive |= bits | (bits - 1)
        i += LANES
    return (np.nan, np.nan) if any_lane(not_positive < 0) else close_extent(found)


@kernel
def _screen(
    y: FloatPointer, p: FloatPointer, w: FloatPointer, weighted: bool, size: int, options: int, out: FloatPointer
) -> int:
    """Copy the block with zeros in the rows that do not count. Return how many do, or -1 for bad input."""
    do_not_inline()
    counted = bad = splat(0)
    missing_is_bad, weightless_is_checked = int(options & OMIT_MISSING == 0), int(options & CHECK_WEIGHTLESS != 0)
    i = 0
    while i < size:
        actual, predicted = load(y, i), load(p, i)
        weight = load(w, i) if weighted else where(lane_numbers() < size - i, 1.0, 0.0)
        present = (actual == actual) & (predicted == predicted) & (weight == weight)
        invalid = (abs(actual) == np.inf) | (abs(predicted) == np.inf) | (weight == np.inf) | (weight < 0.0)
        bad |= where(invalid, 1, where(present, 0, missing_is_bad)) & where(weight == 0.0, weightless_is_checked, 1)
        keep = present & (weight > 0.0)
        counted += where(keep, 1, 0)
        store(out, _Y + i, where(keep, actual, 0.0))
        store(out, _P + i, where(keep, predicted, 0.0))
        store(out, _W + i, where(keep, weight, 0.0))
        i += LANES
    return -1 if any_lane(bad != 0) else lane_sum(counted)


@kernel
def _locate_keys(keys: IntPointer, size: int, target: Target, offsets: IntPointer) -> bool:
    """Write where each key's row starts in the table. False if a key has no row."""
    outside, i = splat(0), 0
    while i < size:
        row = load(keys, i) - target.first_key
        outside |= row | (target.n_keys - 1 - row)
        store(offsets, i, row * target.width)
        i += LANES
    return not any_lane(outside < 0)


@kernel
def _count_keyed(sink: Sink, counter: int, block: IntPointer, options: int) -> None:
    do_not_inline()
    errors, present, size, i = floats_at(block[VALUES]), block[PRESENT], block[SIZE], 0
    while i < size:
        row = advance(sink.table, sink.rows[i])
        row[counter] += present == 0 or floats_at(present)[i] > 0
        if options & TRACK_LARGEST:
            row[LARGEST] = larger(row[LARGEST], to_bits(errors[i]) & MAGNITUDE)
        i += 1


@kernel
def _flag_undefined(sink: Sink, index: int, values: FloatPointer, size: int) -> None:
    i = 0
    while sink.keyed & (i < size):
        set_flags(advance(sink.table, sink.rows[i]), index, UNDEFINED * (values[i] != values[i]))
        i += 1
    if not sink.keyed:
        set_flags(sink.table, index, UNDEFINED)


@kernel
def _add_sums(sink: Sink, steps: Array, block: IntPointer, w: Factor, weighted: bool) -> None:
    """Take a checked block, whose errors are at hand, through the steps."""
    values, size = floats_at(block[VALUES]), block[SIZE]
    if weighted:
        add_terms(sink, WEIGHT_SUM, Terms(VALUE, w.values, w.values, size, 0), w.extent, w.extent)
    index = WEIGHT_SUM + 1
    while index < steps.rows:
        step = step_at(steps, index)
        if step[LOOP]:
            block[PARAMETERS] = address_of(advance(step, FIRST_PARAMETER))
            call_at(step[LOOP], address_of(block))
        form, x = step[FORM], Factor(values, (from_bits(block[LARGEST_BITS]), from_bits(block[LEAST_BITS])))
        has_nan = block[LARGEST_BITS] > INFINITE
        if has_nan:
            _flag_undefined(sink, index, values, size)
        if form > FIRST_MOMENT:
            y = floats_at(block[ACTUALS])
            linear, z = (step[LINEAR], x) if form == SECOND_MOMENT else (-1, Factor(y, extent_of(y, size)))
            add_moments(sink, index, linear, x, z, w, weighted, size)
        elif (form < FIRST_MOMENT) & (sink.keyed | (not has_nan)):
            add_terms(sink, index, Terms(form + TIMES_B * weighted, values, w.values, size, 0), x.extent, w.extent)
        index += 1


@kernel
def add_rows(
    y_true: Array, y_pred: Array, weights: Array, keys: Array, steps: Array, options: int, target: Target,
    start: int, stop: int,
) -> bool:  # fmt: skip
    """Add the rows to the table's first row, or each to the row of its key. False means bad input."""
    do_not_inline()
    buffers, block, table = stack_floats(_BUFFERS), stack_ints(BLOCK_FIELDS), target.table
    weighted, keyed = weights.format != ABSENT, keys.format != ABSENT
    sink = Sink(table, target.windows, keyed, stack_ints(BLOCK), stack_floats(BLOCK), stack_ints(CURSOR_FIELDS))
    counter = WEIGHTED_ROWS if weighted else UNWEIGHTED_ROWS
    block[VALUES], block[AHEAD], sink.ahead[LOOPS] = address_of(stack_floats(BLOCK)), address_of(sink.ahead), 2
    while start < stop:
        block[SIZE] = size = counted = smaller(stop - start, BLOCK)
        y = read_floats(y_true, start, size, advance(buffers, _Y))
        p = read_floats(y_pred, start, size, advance(buffers, _P))
        w = read_floats(weights, start, size, advance(buffers, _W)) if weighted else y
        aim(sink.ahead, y_true, y_pred, weights, start)

        # The largest error and weight reveal any NaN or infinity. Only then, or for padding, are the rows screened.
        is_clean, w_extent = size & (LANES - 1) == 0, (1.0, 1.0)
        if is_clean:
            block[ACTUALS], block[PREDICTIONS], block[PRESENT] = address_of(y), address_of(p), 0
            error_loop(address_of(block))
            w_extent = _extent_if_positive(w, size) if weighted else w_extent
            is_clean = (block[LARGEST_BITS] < INFINITE) & (w_extent[0] < np.inf)
        if not is_clean:
            counted = _screen(y, p, w, weighted, size, options, buffers)
            if counted < 0:
                return False
            y, p, w = advance(buffers, _Y), advance(buffers, _P), advance(buffers, _W)
            block[ACTUALS], block[PREDICTIONS], block[PRESENT] = address_of(y), address_of(p), address_of(w)
            error_loop(address_of(block))
            w_extent = extent_of(w, size) if weighted else w_extent

        if keyed:
            if not _locate_keys(read_ints(keys, start, size, sink.rows), size, target, sink.rows):
                return False
            _count_keyed(sink, counter, block, options)
        else:
            table[counter] += counted
            table[LARGEST] = larger(table[LARGEST], block[LARGEST_BITS])
        _add_sums(sink, steps, block, Factor(w, w_extent), weighted)
        start += size
    return True
