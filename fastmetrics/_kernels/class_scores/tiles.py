"""Run a summary over each row of a table. It sees eight rows at a time, as a vector for each class.

So a row's sums take its classes in order, and have the same bits however the table lies in memory.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..lowlevel.arrays import FLOAT32, FLOAT64, Array, column_of
from ..lowlevel.blocks import copy_floats
from ..lowlevel.compile import entry, kernel
from ..lowlevel.memory import FloatPointer, advance, do_not_inline, floats_at, prefetch, stack_floats, stack_ints
from ..lowlevel.transpose import transpose_float32, transpose_float64
from ..lowlevel.vectors import (
    LANES,
    MAGNITUDE,
    Floats,
    from_bits,
    lane_max,
    lane_numbers,
    larger,
    load,
    smaller,
    splat,
    store,
    to_bits,
    where,
)

_TILE_ITEMS, _MOST_TILE_ROWS = 1024, 256  # a tile stays in L1, unless eight rows alone are more
_BYTES_AHEAD = 8192


class Tile(NamedTuple):
    """Class j's vector is at `scores[j * stride]`. `actual` holds the rows' class numbers, or if `is_soft` a table.

    Rows still to come lie from `ahead` on, `ahead_step` bytes to a class.
    """

    scores: FloatPointer
    actual: FloatPointer
    is_soft: bool
    stride: int
    classes: int
    ahead: int
    ahead_step: int


@kernel
def score_of(tile: Tile, column: int) -> Floats:
    return load(tile.scores, column * tile.stride)


@kernel
def outcome_of(tile: Tile, column: int) -> Floats:
    """1 in the rows of this class and 0 in the others, or their soft labels."""
    if tile.is_soft:
        return load(tile.actual, column * tile.stride)
    return where(load(tile.actual, 0) == column, 1.0, 0.0)


@kernel
def own_score(tile: Tile) -> Floats:
    """That of each row's actual class."""
    scores = stack_floats(LANES)
    for lane in range(LANES):
        column = larger(smaller(int(tile.actual[lane]), tile.classes - 1), 0)
        scores[lane] = tile.scores[column * tile.stride + lane]
    return load(scores, 0)


@kernel
def look_ahead(tile: Tile, column: int) -> None:
    """For a summary's longest loop, so that memory is busy meanwhile."""
    prefetch(tile.ahead + column * tile.ahead_step)


@kernel
def _read_tile(table: Array, start: int, size: int, out: FloatPointer, stride: int) -> None:
    """The last vector repeats the last row."""
    do_not_inline()
    item = 4 if table.format == FLOAT32 else 8 if table.format == FLOAT64 else 0
    if (item == 0) | (table.column_step != item) | (table.columns < LANES):
        for column in range(table.columns):
            copy_floats(column_of(table, column), start, size, advance(out, column * stride))
        return
    offsets = stack_ints(LANES)
    for row in range(0, size, LANES):
        store(offsets, 0, (smaller(lane_numbers() + row, size - 1) + start) * table.row_step)
        for wanted in range(0, table.columns, LANES):
            first = smaller(wanted, table.columns - LANES)  # the last eight overlap those before
            if item == 4:
                transpose_float32(table.address + 4 * first, offsets, advance(out, first * stride + row), stride)
            else:
                transpose_float64(table.address + 8 * first, offsets, advance(out, first * stride + row), stride)


@kernel
def flaw_of_scores(tile: Tile) -> Floats:
    """0 for finite scores, and else NaN."""
    flaws = splat(0)
    for column in range(tile.classes):
        flaws |= to_bits(score_of(tile, column) * 0.0)
    return from_bits(flaws & MAGNITUDE)


@kernel
def flaw_of_probabilities(tile: Tile) -> Floats:
    """How far they are from adding up to 1, or infinity if one is no probability."""
    total = splat(0.0)
    for column in range(tile.classes):
        probability = score_of(tile, column)
        total += where((probability >= 0.0) & (probability <= 1.0), probability, np.inf)
    return abs(total - 1.0)


def tile_rows(classes: int) -> int:
    return min(max(_TILE_ITEMS // classes & -LANES, LANES), _MOST_TILE_ROWS)


@cache
def over_rows(summary: kernel, flaw_of: kernel) -> entry:
    """A summary takes a tile and a parameter, and gives two numbers for each row."""

    def summarise(actual: Array, scores: Array, parameter: float, room: Array, out: Array) -> float:
        """Fill the two rows of `out`, which are padded to whole vectors, and return the worst flaw.

        `room` has a row of `tile_rows` places for each column of the scores, and then for each of `actual`.
        """
        stride, own_scores, worst = room.columns, floats_at(room.address), splat(0)
        own_actual = advance(own_scores, scores.columns * stride)
        firsts, seconds = floats_at(out.address), floats_at(out.address + out.row_step)
        for start in range(0, scores.rows, stride):
            size = smaller(scores.rows - start, stride)
            _read_tile(scores, start, size, own_scores, stride)
            _read_tile(actual, start, size, own_actual, stride)
            for row in range(0, size, LANES):
                here, step = scores.address + (start + row) * scores.row_step, LANES * scores.row_step // scores.columns
                tile = Tile(
                    advance(own_scores, row), advance(own_actual, row), actual.columns > 1, stride, scores.columns,
                    here + larger(_BYTES_AHEAD, stride * scores.row_step), step,
                )  # fmt: skip
                worst = larger(worst, to_bits(flaw_of(tile)))
                first, second = summary(tile, parameter)
                store(firsts, start + row, first)
                store(seconds, start + row, second)
        return float(from_bits(lane_max(worst)))

    summarise.__name__ = f"{summary.source.__name__}_after_{flaw_of.source.__name__}"
    return entry(summarise)
