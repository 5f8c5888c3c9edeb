"""The pass of `stream.py` for rows that each go to the sums of their own key."""

from ..exact.moments import Factor
from ..exact.subtotals import HEADER, MOST_ROWS, add_subtotals, are_in_runs, flush
from ..exact.table import LARGEST, UNWEIGHTED_ROWS, WEIGHTED_ROWS, Sink
from ..exact.terms import TIMES_B, VALUE, Terms
from ..lowlevel.arrays import ABSENT, Array
from ..lowlevel.blocks import BLOCK, read_ints
from ..lowlevel.compile import kernel
from ..lowlevel.memory import IntPointer, address_of, advance, do_not_inline, floats_at, ints_at, prefetch, stack_ints
from ..lowlevel.vectors import LANES, MAGNITUDE, any_lane, larger, load, smaller, splat, store, to_bits
from .loops import PRESENT, SIZE, VALUES, WEIGHTS
from .reading import PASS_ROOM, Target, at_hand, open_pass, read_block, run_loop
from .steps import FIRST_MOMENT, FORM, TRACK_LARGEST, WEIGHT_SUM, step_at
from .stream import add_step

_HALF_FULL = MOST_ROWS // 2


@kernel
def _locate(keys: IntPointer, size: int, target: Target, rows: IntPointer, places: IntPointer) -> bool:
    """Write where each key's row starts in the table, and its place among subtotals. False if a key has no row."""
    outside, i = splat(0), 0
    while i < size:
        prefetch(address_of(advance(keys, i + BLOCK)))
        row = load(keys, i) - target.first_key
        outside |= row | (target.n_keys - 1 - row)
        store(rows, i, row * target.width)
        store(places, i, HEADER + row + row)
        i += LANES
    return not any_lane(outside < 0)


@kernel
def _count(counts: IntPointer, largest: IntPointer, places: IntPointer, block: IntPointer, options: int) -> None:
    """Add each row to the count at its place, and its error to the largest."""
    do_not_inline()
    errors, present, size, i = floats_at(block[VALUES]), block[PRESENT], block[SIZE], 0
    if (present == 0) & (options & TRACK_LARGEST == 0) and are_in_runs(places, size):
        first = 0
        for row in range(1, size + 1):
            if row == size or places[row] != places[first]:
                counts[places[first]] += row - first
                first = row
        return
    while i < size:
        counts[places[i]] += present == 0 or floats_at(present)[i] > 0
        if options & TRACK_LARGEST:
            largest[places[i]] = larger(largest[places[i]], to_bits(errors[i]) & MAGNITUDE)
        i += 1


@kernel
def _subtotals(target: Target, index: int) -> IntPointer:
    """Those of a sum. After the last sum's come the pairs of a count and a largest error."""
    return advance(ints_at(target.subtotals), index * (HEADER + 2 * target.n_keys))


@kernel
def _add_to_subtotals(
    sink: Sink, steps: Array, index: int, block: IntPointer, w: Factor, target: Target, places: IntPointer
) -> bool:
    form, weighted = step_at(steps, index)[FORM], block[WEIGHTS] != 0
    if (target.subtotals == 0) | (form >= FIRST_MOMENT) | ((index == WEIGHT_SUM) & (not weighted)):
        return False
    x, form = (w, VALUE) if index == WEIGHT_SUM else (at_hand(block), form + TIMES_B * weighted)
    terms = Terms(form, x.values, w.values, block[SIZE], 0)
    return add_subtotals(sink, index, terms, x.extent, w.extent, _subtotals(target, index), places)


@kernel
def _flush(sink: Sink, n_sums: int, target: Target, counter: int, least_rows: int) -> None:
    """The subtotals of the keys that have gathered so many rows."""
    for key in range(target.n_keys):
        row, pair = advance(target.table, key * target.width), advance(_subtotals(target, n_sums), HEADER + 2 * key)
        if pair[0] >= least_rows:
            row[counter], row[LARGEST], pair[0] = row[counter] + pair[0], larger(row[LARGEST], pair[1]), 0
            for index in range(n_sums):
                flush(sink, index, _subtotals(target, index), key, row)


@kernel
def add_rows_by_key(
    y_true: Array, y_pred: Array, weights: Array, keys: Array, steps: Array, options: int, target: Target,
    start: int, stop: int,
) -> bool:  # fmt: skip
    """With subtotals, `start` is 0. False means bad input."""
    do_not_inline()
    block, places, table = stack_ints(PASS_ROOM), stack_ints(BLOCK), target.table
    sink = open_pass(block, steps, target, True)
    counter = UNWEIGHTED_ROWS if weights.format == ABSENT else WEIGHTED_ROWS
    while start < stop:
        block[SIZE] = size = smaller(stop - start, BLOCK)
        counted, w = read_block(y_true, y_pred, weights, steps, options, start, block)
        if counted < 0 or not _locate(read_ints(keys, start, size, places), size, target, sink.rows, places):
            return False
        if target.subtotals:
            pairs = _subtotals(target, steps.rows)
            _count(pairs, advance(pairs, 1), places, block, options)
        else:
            _count(advance(table, counter), advance(table, LARGEST), sink.rows, block, options)
        for index in range(steps.rows):
            if index != WEIGHT_SUM:
                run_loop(steps, index, block)
            if not _add_to_subtotals(sink, steps, index, block, w, target, places):
                add_step(sink, steps, index, block, w)
        start += size
        if (target.subtotals != 0) & ((start & _HALF_FULL - 1 == 0) | (start == stop)):
            _flush(sink, steps.rows, target, counter, 1 if start == stop else _HALF_FULL)
    return True
