"""What Python and users' compiled code call to count labels."""

from ..exact.limbs import CARRY_AFTER_ROWS, DIGITS, FLOAT_WINDOW, carry, normalise, rounded
from ..lowlevel.arrays import ABSENT, Array, Unchecked, rows_of
from ..lowlevel.blocks import BLOCK, NOT_AN_INTEGER, are_paired, read_ints
from ..lowlevel.compile import entry, kernel
from ..lowlevel.memory import (
    FloatPointer,
    IntPointer,
    address_of,
    advance,
    clear,
    int32s_at,
    ints_at,
    stack_floats,
    stack_ints,
)
from ..lowlevel.vectors import LANES, MAGNITUDE, from_bits, lane_max, lane_min, larger, load, smaller, splat, where
from ..programs import REFUSED, run_program
from .binary import count_binary
from .cells import AGREEMENT, COPIES, FN, FP, MARGIN_CELLS, NOTHING, PAIRS, TP, Grid, add_cells

HEAVIEST = 1e200  # the most that weights may add up to, so that no formula overflows
ANY_LABELS = -1  # in place of a positive class of 0 or 1, where only hits and misses are wanted
# The inputs of the program that `score` runs.
TN_INPUT, FP_INPUT, FN_INPUT, TP_INPUT, HITS, MISSES, TOTAL, PARAMETER, FILL, _INPUTS = range(10)
_MOST_LINES = 64
_FIRST_LIMB, _LIMBS = FLOAT_WINDOW[0], FLOAT_WINDOW[1] - FLOAT_WINDOW[0]
_CELL = 1 + _LIMBS
_TABLE = 4 * _CELL


@entry
def count(y_true: Array, y_pred: Array, weights: Array, grid: Grid, table: Array, rows: Array, sign: int) -> bool:
    """Add every row to the table and to the number in `rows`, or none. A sign of -1 takes added rows out again."""
    if not are_paired(y_true, y_pred, weights):
        return False
    if (
        (grid.kind == PAIRS)
        & (grid.low == 0)
        & (grid.size == 2)
        & (weights.format == ABSENT)
        & (grid.ignored == NOTHING)
    ):
        counts, counters = count_binary(y_true, y_pred), int32s_at(table.address)
        if counts[0] < 0:
            return False
        for cell in range(4):
            counters[cell] += sign * counts[cell]
    elif not add_cells(y_true, y_pred, weights, grid, table.address, sign):
        return False
    ints_at(rows.address)[0] += sign * y_true.rows
    return True


@entry
def label_range(y_true: Array, y_pred: Array, ignored: int) -> tuple[int, int]:
    """The least and greatest label in rows that are not ignored. The least is NOT_AN_INTEGER if any label is."""
    y_buffer, p_buffer = stack_ints(BLOCK), stack_ints(BLOCK)
    least, greatest = splat(MAGNITUDE), splat(NOT_AN_INTEGER)
    start = 0
    while start < y_true.rows:
        size, i = smaller(y_true.rows - start, BLOCK), 0
        y, p = read_ints(y_true, start, size, y_buffer), read_ints(y_pred, start, size, p_buffer)
        while i < size:
            a, b = load(y, i), load(p, i)
            dropped = (a == ignored) & (b != NOT_AN_INTEGER) & (a != NOTHING)
            least = where(dropped, least, smaller(least, smaller(a, b)))
            greatest = where(dropped, greatest, larger(greatest, larger(a, b)))
            i += LANES
        start += size
    return lane_min(least), lane_max(greatest)


@entry
def margins(grid: Grid, table: Array, out: Array, occurring: Array) -> int:
    """Write fn, tp and fp for each label that occurs to the zeroed `out`, and its place to `occurring`; count them."""
    width, size, sums = 1 + grid.limbs, grid.size, ints_at(out.address)
    columns = size if grid.kind == PAIRS else MARGIN_CELLS
    label = 0
    while label < size * grid.copies:
        actual = label % size
        cell, column = (label // size) * grid.cells + actual * columns, 0
        while column < (size if grid.kind == PAIRS else 3):
            own = (3 * actual + (column if grid.kind != PAIRS else TP if column == actual else FN)) * width
            part, missed = 0, (grid.kind == PAIRS) & (column != actual)
            while part < width:
                amount = (
                    ints_at(table.address)[(cell + column) * width + part]
                    if grid.limbs
                    else int32s_at(table.address)[cell + column]
                )
                sums[own + part] += amount
                if missed:
                    sums[(3 * column + FP) * width + part] += amount
                part += 1
            column += 1
        label += 1
    kept = label = 0
    while label < size:
        part, own = 0, advance(sums, 3 * width * label)
        occurs = own[0] | own[width] | own[2 * width] != 0
        while part < 3 * width:
            sums[3 * width * kept + part] = own[part]
            part += 1
        ints_at(occurring.address)[kept] = label
        kept += occurs
        label += 1
    return kept


@kernel
def _weight_in(table: IntPointer, cell: int) -> float:
    return rounded(normalise(advance(table, cell * _CELL + 1), _LIMBS, _FIRST_LIMB, stack_ints(DIGITS)))


@kernel
def _count_in_cells(y_true: Array, y_pred: Array, weights: Array, kind: int, inputs: FloatPointer) -> bool:
    """Write the inputs that PAIRS of 0 and 1 give, or those that AGREEMENT gives. False if a row does not fit."""
    weighted, table = weights.format != ABSENT, stack_ints(_TABLE)
    clear(table, _TABLE)
    grid = Grid(kind, 0, 2, NOTHING, 2, 1 if weighted else COPIES, _FIRST_LIMB, _LIMBS, 0)
    start = hits = 0
    while start < y_true.rows:  # in parts that neither a limb nor an int32 counter can outgrow
        size = smaller(y_true.rows - start, CARRY_AFTER_ROWS)
        y, p, w = rows_of(y_true, start, size), rows_of(y_pred, start, size), rows_of(weights, start, size)
        if not add_cells(y, p, w, grid, address_of(table), 1):
            return False
        start, counters, cell = start + size, int32s_at(address_of(table)), 0
        while cell < COPIES:
            if not weighted:
                hits += counters[2 * cell + 1]
                table[cell] = 0
            elif start < y_true.rows:
                carry(advance(table, cell * _CELL + 1), _LIMBS)
            cell += 1
    inputs[HITS], inputs[MISSES] = hits, y_true.rows - hits
    if weighted:
        for cell in range(4):
            inputs[cell] = _weight_in(table, cell)
        inputs[MISSES], inputs[HITS] = inputs[0], inputs[1]
        for i in range(_CELL):
            table[i] += table[_CELL + i] + table[2 * _CELL + i] + table[3 * _CELL + i]
        inputs[TOTAL] = _weight_in(table, 0)
    return True


@entry
def score(
    y_true: Unchecked, y_pred: Unchecked, weights: Unchecked,
    program: Array, positive: int, parameter: float, fill: float, most_rows: int,
) -> float:  # fmt: skip
    """A formula of one class of 0/1 labels, or of the hits of any integers, from unchecked arguments; or REFUSED."""
    if not are_paired(y_true, y_pred, weights) or (y_true.rows > most_rows) | (program.rows > _MOST_LINES):
        return from_bits(REFUSED)
    weighted, inputs = weights.format != ABSENT, stack_floats(_INPUTS)
    tn, fp, fn, tp = (-1, 0, 0, 0) if weighted else count_binary(y_true, y_pred)
    inputs[TN_INPUT], inputs[FP_INPUT], inputs[FN_INPUT], inputs[TP_INPUT] = tn, fp, fn, tp
    inputs[HITS], inputs[MISSES], inputs[TOTAL] = tn + tp, fp + fn, y_true.rows
    inputs[PARAMETER], inputs[FILL] = parameter, fill
    if tn < 0:
        if not (weighted | (positive == ANY_LABELS)):
            return from_bits(REFUSED)
        if not _count_in_cells(y_true, y_pred, weights, AGREEMENT if positive == ANY_LABELS else PAIRS, inputs):
            return from_bits(REFUSED)
    if not 0 < inputs[TOTAL] <= HEAVIEST:
        return from_bits(REFUSED)
    if positive == 0:
        inputs[TN_INPUT], inputs[TP_INPUT] = inputs[TP_INPUT], inputs[TN_INPUT]
        inputs[FP_INPUT], inputs[FN_INPUT] = inputs[FN_INPUT], inputs[FP_INPUT]
    return run_program(program, inputs, stack_floats(_MOST_LINES), 0, 0)
