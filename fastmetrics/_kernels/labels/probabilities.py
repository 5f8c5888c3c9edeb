"""Log loss and the Brier score for each row of class probabilities."""

from ..logarithm import finish_log
from ..lowlevel.arrays import Array, column_of
from ..lowlevel.blocks import BLOCK, read_floats
from ..lowlevel.compile import entry, kernel
from ..lowlevel.memory import clear, floats_at, stack_floats
from ..lowlevel.vectors import LANES, Floats, load, smaller, splat, store, where
from ..sums.bases import surprise

_TILE = BLOCK // 4  # rows; their probabilities stay in cache while the columns take turns


@kernel
def _surprise(probability: Floats, clip: float) -> Floats:
    four_z, whole = surprise(splat(1.0), probability, clip)
    return finish_log(four_z, whole)


@entry
def row_losses(actual: Array, probabilities: Array, is_log: bool, clip: float, losses: Array) -> float:
    """Write each row's loss, and return how far the worst row is from adding up to 1.

    `actual` holds the number of each row's column, or a column of indicators for each class.
    """
    a_buffer, p_buffer, sums, totals = (
        stack_floats(_TILE),
        stack_floats(_TILE),
        stack_floats(_TILE),
        stack_floats(_TILE),
    )
    numbered, worst, start = actual.columns == 1, 0.0, 0
    while start < probabilities.rows:
        size, column = smaller(probabilities.rows - start, _TILE), 0
        clear(sums, _TILE)
        clear(totals, _TILE)
        a = read_floats(actual, start, size, a_buffer)
        while column < probabilities.columns:
            a = a if numbered else read_floats(column_of(actual, column), start, size, a_buffer)
            p, i = read_floats(column_of(probabilities, column), start, size, p_buffer), 0
            while i < size:
                y = where(load(a, i) == (column if numbered else 1), 1.0, 0.0)
                if not is_log:
                    term = (y - load(p, i)) * (y - load(p, i))
                else:  # with one class to a row, its probability is picked here, for one logarithm below
                    term = y * (load(p, i) if numbered else _surprise(load(p, i), clip))
                store(sums, i, load(sums, i) + term)
                store(totals, i, load(totals, i) + load(p, i))
                i += LANES
            column += 1
        i = 0
        while is_log & numbered & (i < size):
            store(sums, i, _surprise(load(sums, i), clip))
            i += LANES
        i = 0
        while i < size:
            floats_at(losses.address)[start + i] = sums[i]
            worst = abs(totals[i] - 1) if abs(totals[i] - 1) > worst else worst
            i += 1
        start += size
    return worst
