"""The one pass: read a block of rows, check it, and add every wanted sum while it is in L1."""

from ..exact.moments import add_moments
from ..exact.table import FLAGS, FLAGS_PER_SUM, LARGEST, UNDEFINED, UNWEIGHTED_ROWS, WEIGHTED_ROWS, Sink
from ..exact.terms import TIMES_B, Terms, add_terms, extent
from ..lowlevel.arrays import ABSENT, Array
from ..lowlevel.blocks import BLOCK, read_floats, read_ints
from ..lowlevel.compile import kernel
from ..lowlevel.lookahead import CURSOR_FIELDS, LOOPS, aim, open_cursor, prefetch_next, save_cursor
from ..lowlevel.memory import (
    FloatPointer,
    IntPointer,
    advance,
    do_not_inline,
    stack_floats,
    stack_ints,
)
from ..lowlevel.vectors import (
    INFINITE,
    LANES,
    MAGNITUDE,
    any_lane,
    from_bits,
    lane_max,
    lane_numbers,
    lane_or,
    lane_sum,
    larger,
    load,
    smaller,
    splat,
    store,
    to_bits,
    where,
)
from .sums import (
    ACTUAL,
    ALL_SUMS,
    BASES,
    ERROR,
    FORMS,
    INDEX,
    LOG_ERROR,
    MOMENTS,
    OMIT_MISSING,
    RATIO,
    SKLEARN_RULES,
    TRACK_LARGEST,
    WEIGHT,
    WEIGHT_SUM,
    base_of,
)

_Y, _P, _W, _BUFFERS = range(0, 4 * BLOCK, BLOCK)
_LOG_SUM = INDEX["squared_log_error"]


@kernel
def _subtract(y: FloatPointer, p: FloatPointer, size: int, errors: FloatPointer, ahead: IntPointer) -> int:
    """Write the errors and return the bits of the largest, which also reveal any NaN or infinity."""
    largest, cursor = splat(0), open_cursor(ahead)
    i = 0
    while i < size:
        cursor = prefetch_next(cursor)
        error = load(y, i) - load(p, i)
        store(errors, i, error)
        largest = larger(largest, to_bits(error) & MAGNITUDE)
        i += LANES
    save_cursor(ahead, cursor)
    return lane_max(largest)


@kernel
def _largest_positive(w: FloatPointer, size: int) -> int:
    """The bits of the largest weight, or at least INFINITE unless all are positive and finite."""
    largest = not_positive = splat(0)
    i = 0
    while i < size:
        bits = to_bits(load(w, i))
        largest = larger(largest, bits)
        not_positive |= bits | (bits - 1)
        i += LANES
    return INFINITE if lane_or(not_positive) < 0 else lane_max(largest)


@kernel
def _screen(
    y: FloatPointer, p: FloatPointer, w: FloatPointer, weighted: bool, size: int, plan: int, out: FloatPointer
) -> int:
    """Copy the block with zeros in the rows that do not count. Return how many do, or -1 for bad input."""
    do_not_inline()
    counted = bad = splat(0)
    missing_is_bad, weightless_is_checked = int(plan & OMIT_MISSING == 0), int(plan & SKLEARN_RULES != 0)
    i = 0
    while i < size:
        actual, predicted = load(y, i), load(p, i)
        weight = load(w, i) if weighted else where(lane_numbers() < size - i, 1.0, 0.0)
        present = (actual == actual) & (predicted == predicted) & (weight == weight)
        infinity = from_bits(INFINITE)
        invalid = (abs(actual) == infinity) | (abs(predicted) == infinity) | (weight == infinity) | (weight < 0.0)
        bad |= where(invalid, 1, where(present, 0, missing_is_bad)) & where(weight == 0.0, weightless_is_checked, 1)
        keep = present & (weight > 0.0)
        counted += where(keep, 1, 0)
        store(out, _Y + i, where(keep, actual, 0.0))
        store(out, _P + i, where(keep, predicted, 0.0))
        store(out, _W + i, where(keep, weight, 0.0))
        i += LANES
    return -1 if any_lane(bad != 0) else lane_sum(counted)


@kernel
def _write_base(
    base: int, y: FloatPointer, p: FloatPointer, size: int, plan: int, parameter: float, out: FloatPointer
) -> float:
    do_not_inline()
    largest = splat(0)
    i = 0
    while i < size:
        values = base_of(base, load(y, i), load(p, i), plan, parameter)
        store(out, i, values)
        largest = larger(largest, to_bits(values) & MAGNITUDE)
        i += LANES
    return from_bits(lane_max(largest))


@kernel
def _write_ratio_and_log(
    y: FloatPointer, p: FloatPointer, size: int, plan: int, ratios: FloatPointer, logs: FloatPointer
) -> tuple[float, float]:
    """Two bases in one loop, where the ratio's division overlaps the logarithm's polynomial."""
    do_not_inline()
    largest_ratio = largest_log = splat(0)
    i = 0
    while i < size:
        ratio, log = (
            base_of(RATIO, load(y, i), load(p, i), plan, 0.0),
            base_of(LOG_ERROR, load(y, i), load(p, i), plan, 0.0),
        )
        store(ratios, i, ratio)
        store(logs, i, log)
        largest_ratio = larger(largest_ratio, to_bits(ratio) & MAGNITUDE)
        largest_log = larger(largest_log, to_bits(log) & MAGNITUDE)
        i += LANES
    return from_bits(lane_max(largest_ratio)), from_bits(lane_max(largest_log))


@kernel
def _flag_undefined(sink: Sink, index: int, values: FloatPointer, size: int) -> None:
    do_not_inline()
    flag, i = UNDEFINED << FLAGS_PER_SUM * index, 0
    while sink.keyed & (i < size):
        sink.table[sink.rows[i] + FLAGS] |= flag * (values[i] != values[i])
        i += 1
    if not sink.keyed:
        sink.table[FLAGS] |= flag


@kernel
def _locate_keys(keys: IntPointer, size: int, first_key: int, n_keys: int, width: int, offsets: IntPointer) -> bool:
    """Write where each key's row starts in the table. False if a key has no row."""
    outside, i = splat(0), 0
    while i < size:
        row = load(keys, i) - first_key
        outside |= row | (n_keys - 1 - row)
        store(offsets, i, row * width)
        i += LANES
    return not any_lane(outside < 0)


@kernel
def _count_keyed(
    sink: Sink, counter: int, errors: FloatPointer, w: FloatPointer, all_count: bool, size: int, plan: int
) -> None:
    do_not_inline()
    i = 0
    while i < size:
        row = advance(sink.table, sink.rows[i])
        row[counter] += all_count or w[i] > 0
        if plan & TRACK_LARGEST:
            row[LARGEST] = larger(row[LARGEST], to_bits(errors[i]) & MAGNITUDE)
        i += 1


@kernel
def add_rows(
    y_true: Array, y_pred: Array, weights: Array, keys: Array, first_key: int, n_keys: int, plan: int,
    parameter: float, table: IntPointer, width: int, windows: IntPointer, start: int, stop: int,
) -> bool:  # fmt: skip
    """Add the rows to the table's first row, or each to the row of its key. False means bad input."""
    do_not_inline()
    buffers, errors, derived = stack_floats(_BUFFERS), stack_floats(BLOCK), stack_floats(BLOCK)
    weighted = weights.format != ABSENT
    sink = Sink(
        table, windows, keys.format != ABSENT, stack_ints(BLOCK), stack_floats(BLOCK), stack_ints(CURSOR_FIELDS)
    )
    counter = WEIGHTED_ROWS if weighted else UNWEIGHTED_ROWS
    planned = plan & (ALL_SUMS if weighted else ALL_SUMS ^ 1 << WEIGHT_SUM)
    sink.ahead[LOOPS] = 2
    while start < stop:
        size = counted = smaller(stop - start, BLOCK)
        y = read_floats(y_true, start, size, advance(buffers, _Y))
        p = read_floats(y_pred, start, size, advance(buffers, _P))
        w = read_floats(weights, start, size, advance(buffers, _W)) if weighted else y
        aim(sink.ahead, y_true, y_pred, weights, start)
        largest_error = _subtract(y, p, size, errors, sink.ahead)
        largest_weight = _largest_positive(w, size) if weighted else 0
        if larger(largest_error, largest_weight) >= INFINITE:
            counted = _screen(y, p, w, weighted, size, plan, buffers)
            if counted < 0:
                return False
            y, p, w = advance(buffers, _Y), advance(buffers, _P), advance(buffers, _W)
            largest_error, largest_weight = _subtract(y, p, size, errors, sink.ahead), to_bits(extent(w, size)[0])

        if sink.keyed:
            if not _locate_keys(read_ints(keys, start, size, sink.rows), size, first_key, n_keys, width, sink.rows):
                return False
            _count_keyed(sink, counter, errors, w, counted == size, size, plan)
        else:
            table[counter] += counted
            table[LARGEST] = larger(table[LARGEST], largest_error)

        index = 0
        base, values, largest, largest_log = ERROR, errors, from_bits(largest_error), -1.0
        while planned >> index:
            if planned >> index & 1:
                form = FORMS[index]
                if base != BASES[index]:
                    base = BASES[index]
                    if base == WEIGHT:
                        values, largest = w, from_bits(largest_weight)
                    elif base == ACTUAL:
                        values, largest = y, 1.0 if form == MOMENTS else extent(y, size)[0]
                    elif (base == RATIO) & (plan >> _LOG_SUM & 1 == 1):
                        values, (largest, largest_log) = (
                            derived,
                            _write_ratio_and_log(y, p, size, plan, derived, errors),
                        )
                    elif (base == LOG_ERROR) & (largest_log != -1):
                        values, largest = errors, largest_log
                    else:
                        values, largest = derived, _write_base(base, y, p, size, plan, parameter, derived)
                if largest != largest:
                    _flag_undefined(sink, index, values, size)
                if form == MOMENTS:
                    add_moments(sink, index, values, w, weighted, size)
                elif form >= 0 and (sink.keyed or largest == largest):
                    form += TIMES_B * (weighted & (base != WEIGHT))
                    add_terms(sink, index, Terms(form, values, w, size, 0), largest, from_bits(largest_weight))
            index += 1
        start += size
    return True
