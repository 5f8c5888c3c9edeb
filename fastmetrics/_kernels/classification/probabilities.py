"""Reduce each row of class probabilities to what log loss and the Brier score need."""

from ..lowlevel.arrays import Array
from ..lowlevel.compile import entry
from ..lowlevel.memory import floats_at, ints_at


@entry
def judge_rows(classes: Array, probabilities: Array, chosen: Array, distances: Array) -> float:
    """For each row of class probabilities, write that of its class and its squared distance from certainty.

    Return how far the worst row is from adding up to 1.
    """
    worst, row = 0.0, 0
    while row < probabilities.rows:
        actual, total, distance, column = ints_at(classes.address)[row], 0.0, 0.0, 0
        address = probabilities.address + row * probabilities.row_step
        while column < probabilities.columns:
            p = floats_at(address + column * probabilities.column_step)[0]
            total += p
            distance += ((column == actual) - p) * ((column == actual) - p)
            column += 1
        worst = abs(total - 1) if abs(total - 1) > worst else worst
        floats_at(chosen.address)[row] = floats_at(address + actual * probabilities.column_step)[0]
        floats_at(distances.address)[row] = distance
        row += 1
    return worst
