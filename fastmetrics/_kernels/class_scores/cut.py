"""Labels from one column of scores."""

import numpy as np

from ..lowlevel.arrays import Array
from ..lowlevel.blocks import BLOCK, read_floats
from ..lowlevel.compile import entry
from ..lowlevel.memory import bytes_at, stack_floats
from ..lowlevel.vectors import smaller


@entry
def cut(scores: Array, threshold: float, is_positive: Array) -> bool:
    """Mark the scores that are at least the threshold. False if some score is not finite."""
    buffer, finite = stack_floats(BLOCK), 0
    for start in range(0, scores.rows, BLOCK):
        size = smaller(scores.rows - start, BLOCK)
        block, out = read_floats(scores, start, size, buffer), bytes_at(is_positive.address + start)
        for i in range(size):
            out[i] = block[i] >= threshold
            finite += abs(block[i]) < np.inf
    return finite == scores.rows
