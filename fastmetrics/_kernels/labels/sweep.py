"""The loops around a sort of scores."""

import numpy as np

from ..lowlevel.arrays import Array
from ..lowlevel.blocks import BLOCK, read_floats
from ..lowlevel.compile import entry
from ..lowlevel.memory import bytes_at, floats_at, ints_at, stack_floats
from ..lowlevel.vectors import smaller


@entry
def separate(is_positive: Array, values: Array, out: Array) -> int:
    """Copy the positives' values to the front of `out` and the rest to its back. Return the number in front."""
    flags, target, buffer = bytes_at(is_positive.address), floats_at(out.address), stack_floats(BLOCK)
    front = start = 0
    while start < values.rows:
        count, i = smaller(values.rows - start, BLOCK), 0
        block = read_floats(values, start, count, buffer)
        while i < count:
            # Both ends are written, since a branch on the class would be mispredicted. Adding 0 turns -0 into 0.
            target[front] = target[values.rows - 1 - (start + i - front)] = block[i] + 0.0
            front += flags[start + i] != 0
            i += 1
        start += count
    return front


@entry
def descend(positives: Array, negatives: Array, tp: int, fp: int, thresholds: Array, tps: Array, fps: Array) -> int:
    """Merge two ascending arrays from their tops, going on after `tp` and `fp` of their scores.

    Write each distinct score and how many of each array reach it, until the output is full. Return how many.
    """
    high, low = floats_at(positives.address), floats_at(negatives.address)
    scores, tp_out, fp_out = floats_at(thresholds.address), ints_at(tps.address), ints_at(fps.address)
    i, j, written, last = positives.rows - tp, negatives.rows - fp, 0, np.inf
    while i + j:
        a, b = high[i - 1] if i else -np.inf, low[j - 1] if j else -np.inf
        score = a if a > b else b
        written += score != last
        if written > thresholds.rows:
            return written - 1
        i -= a > b
        j -= a <= b
        scores[written - 1], tp_out[written - 1], fp_out[written - 1] = score, positives.rows - i, negatives.rows - j
        last = score
    return written
