"""Call a summary of class scores on a piece of rows."""

from typing import NamedTuple

import numpy as np

from .._inputs.faults import PROBABILITIES
from .._kernels.class_scores import tiles
from .._kernels.lowlevel.compile import kernel
from .._kernels.lowlevel.vectors import LANES
from .._types import FloatArray, Numbers

NANOSECONDS_A_SCORE = 0.4
_SURELY_ROUNDING = 0.005  # of a sum of probabilities


class Summarised(NamedTuple):
    """`flaw` is how far the worst row's probabilities are from adding up to 1. For other scores it is 0 or NaN."""

    first: FloatArray
    second: FloatArray
    flaw: float

    @property
    def is_sound(self) -> bool:
        return self.flaw <= _SURELY_ROUNDING


def padded_pair(rows: int) -> FloatArray:
    """Room for two numbers of each row, for kernels that write whole vectors."""
    return np.empty((2, rows + -rows % LANES))


def summarised(summary: kernel, role: int, actual: Numbers, scores: Numbers, parameter: float = 0.0) -> Summarised:
    """`actual` holds each row's class number, or soft labels. `role` is that of the scores."""
    classes, rows = scores.size // len(scores), len(scores)
    assert len(actual) == rows and actual.size in (rows, scores.size)  # noqa: PT018
    room, out = np.empty((classes + actual.size // rows, tiles.tile_rows(classes))), padded_pair(rows)
    flaw_of = tiles.flaw_of_probabilities if role == PROBABILITIES else tiles.flaw_of_scores
    flaw = tiles.over_rows(summary, flaw_of).call(actual, scores, parameter, room, out)
    return Summarised(out[0, :rows], out[1, :rows], flaw)
