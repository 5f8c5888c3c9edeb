"""What Python and users' compiled code call."""

import numpy as np

from ..exact.limbs import ALL_LIMBS, CARRY_AFTER_ROWS, FIRST_LIMB, carry
from ..exact.table import END, FIRST, HEADER, OFFSET, UNWEIGHTED_ROWS, WEIGHTED_ROWS, WINDOW_FIELDS
from ..lowlevel.arrays import ABSENT, Array, Unchecked, column_of
from ..lowlevel.blocks import are_paired
from ..lowlevel.compile import entry
from ..lowlevel.memory import advance, clear, floats_at, ints_at, stack_floats, stack_ints
from ..lowlevel.vectors import from_bits, larger, smaller
from .formulas import evaluate, round_sums
from .stream import add_rows
from .sums import INDEX, N_SUMS, SKLEARN_RULES

_WIDEST_ROW, _ALL_WINDOWS = HEADER + N_SUMS * ALL_LIMBS, N_SUMS * WINDOW_FIELDS
_TILE = 1024
_BELOW_FLOOR = INDEX["below_floor"]
REFUSED = 0x7FF8000000000BAD  # the bits of the NaN that `score` gives for input that it does not take


@entry
def fill(
    y_true: Array,
    y_pred: Array,
    weights: Array,
    keys: Array,
    first_key: int,
    plan: int,
    parameter: float,
    table: Array,
    windows: Array,
) -> bool:
    """Add column j of each row to row key * columns + j of the table. False means bad input, and a spoiled table."""
    for other in (y_true, weights, keys):
        if (other.format != ABSENT) & (other.rows != y_pred.rows):
            return False
    # Columns that share cache lines take turns on a tile of rows, so that memory is read once.
    tile = _TILE if (y_pred.columns > 1) & (larger(y_true.row_step, y_pred.row_step) > 8) else y_pred.rows
    start = output = 0
    while start < y_pred.rows:
        row, stop = advance(ints_at(table.address), output * table.columns), smaller(start + tile, y_pred.rows)
        y, p = column_of(y_true, output), column_of(y_pred, output)
        if not add_rows(
            y,
            p,
            weights,
            keys,
            first_key,
            table.rows // y_pred.columns,
            plan,
            parameter,
            row,
            table.columns * y_pred.columns,
            ints_at(windows.address),
            start,
            stop,
        ):
            return False
        output += 1
        if output == y_pred.columns:
            start, output = stop, 0
    return True


@entry
def finish(table: Array, windows: Array, plan: int, n: int, n_features: int, metrics: Array, values: Array) -> None:
    """Write a row of `values` for each row of the table. A positive `n` overrides the rows counted."""
    totals = stack_floats(N_SUMS)
    key = 0
    while key < table.rows:
        row = advance(ints_at(table.address), key * table.columns)
        round_sums(row, ints_at(windows.address), plan, totals)
        rows, i = n if n > 0 else row[UNWEIGHTED_ROWS] + row[WEIGHTED_ROWS], 0
        while i < metrics.rows:
            value = evaluate(ints_at(metrics.address)[i], row, totals, plan, rows, n_features)
            floats_at(values.address)[key * metrics.rows + i] = value
            i += 1
        key += 1


@entry
def score(
    y_true: Unchecked, y_pred: Unchecked, weights: Unchecked, metric: int, plan: int, parameter: float, most_rows: int
) -> float:
    """One metric of unchecked arguments, with nothing on the heap. NaN sends the caller down the general path."""
    if not are_paired(y_true, y_pred, weights) or y_true.rows > most_rows:
        return from_bits(REFUSED)
    row, windows, totals = stack_ints(_WIDEST_ROW), stack_ints(_ALL_WINDOWS), stack_floats(N_SUMS)
    width, index = HEADER, 0
    while index < N_SUMS:
        window, size = advance(windows, WINDOW_FIELDS * index), ALL_LIMBS * (plan >> index & 1)
        window[OFFSET], window[FIRST], window[END] = width, FIRST_LIMB, FIRST_LIMB + size
        width += size
        index += 1
    clear(row, width)
    start = 0
    while start < y_true.rows:
        stop, offset = smaller(start + CARRY_AFTER_ROWS, y_true.rows), HEADER
        while (start > 0) & (offset < width):
            carry(advance(row, offset), ALL_LIMBS)
            offset += ALL_LIMBS
        if not add_rows(y_true, y_pred, weights, None, 0, 1, plan, parameter, row, width, windows, start, stop):
            return from_bits(REFUSED)
        start = stop
    n = row[UNWEIGHTED_ROWS] + row[WEIGHTED_ROWS]
    if n == 0:
        return from_bits(REFUSED)
    round_sums(row, windows, plan, totals)
    if plan >> _BELOW_FLOOR & 1 and totals[_BELOW_FLOOR] > 0:
        return np.nan  # the general path warns
    return evaluate(metric, row, totals, plan, y_true.rows if plan & SKLEARN_RULES else n, 0)
