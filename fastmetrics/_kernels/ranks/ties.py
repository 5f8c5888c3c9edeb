"""Loops over the runs of equal values in sorted segments."""

from ..lowlevel.arrays import ABSENT, Array
from ..lowlevel.compile import entry
from ..lowlevel.memory import floats_at, ints_at, prefetch
from ..lowlevel.vectors import smaller

_AHEAD = 32  # rows


@entry
def mid_ranks(ordered: Array, rows: Array, starts: Array, totals: Array, ranks: Array) -> None:
    """Give each row the weight below its value in its segment, plus half the weight at that value.

    `rows` says where each of the ordered values came from. Any weights come as their running `totals`.
    """
    values, sources, bounds = floats_at(ordered.address), ints_at(rows.address), ints_at(starts.address)
    for segment in range(starts.rows - 1):
        first = bounds[segment]
        while first < bounds[segment + 1]:
            end = first + 1
            while end < bounds[segment + 1] and values[end] == values[first]:
                end += 1
            if totals.format == ABSENT:
                rank = (first + end) / 2 - bounds[segment]
            else:
                rank = floats_at(totals.address)[segment + first] / 2 + floats_at(totals.address)[segment + end] / 2
            while first < end:
                prefetch(ranks.address + 8 * sources[smaller(first + _AHEAD, rows.rows - 1)])
                floats_at(ranks.address)[sources[first]] = rank
                first += 1


@entry
def reciprocal_ranks(above: Array, sizes: Array, hits: Array, expected: Array) -> None:
    """The mean of 1 / (the place of the first hit) over the orders of each run of ties, which has rows `above` it."""
    for run in range(sizes.rows):
        before, size, own = ints_at(above.address)[run], ints_at(sizes.address)[run], ints_at(hits.address)[run]
        total, none_yet = 0.0, 1.0
        for misses in range(size - own + 1):
            total += none_yet * own / (size - misses) / (before + misses + 1)
            none_yet *= (size - own - misses) / (size - misses)
            if none_yet < 2.0**-64:  # the rest would change nothing
                break
        floats_at(expected.address)[run] = total
