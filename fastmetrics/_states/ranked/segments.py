"""The scores of each key's two classes in order, and sums over the steps of each key's curves."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ..._kernels.ranks import sorting, sweep
from ..._threads import each, get_num_threads
from ..._types import BoolArray, FloatArray, IntArray, Numbers
from ..confusion.counts import require_light
from ..protocol import Values
from ..sums.totals import exact_sum_of_parts, exact_sums_by_key, running_totals

STEPS_A_TASK = 2**14  # formulas on them stay in cache
_WORTH_THREADS = 50_000  # rows


class Rises(NamedTuple):
    """From each threshold to the next: what tp and fp gain, the sum of tp before and after, and the precision after.

    Each class's weights are scaled by a power of two, which changes no bits and keeps them from underflowing.
    """

    rise: FloatArray
    run: FloatArray
    height: FloatArray
    precision: FloatArray


class Points(NamedTuple):
    """The same, and the rates after and before each step."""

    rise: FloatArray
    run: FloatArray
    height: FloatArray
    precision: FloatArray
    recall: FloatArray
    fpr: FloatArray
    recall_before: FloatArray
    fpr_before: FloatArray


Steps = TypeVar("Steps", Rises, Points)
Task = Callable[[], tuple[Steps, IntArray]]  # some steps, and the key of each, from the first key among them


def sort_pairs(values: FloatArray, payload: FloatArray) -> None:
    """Sort the values in place, and their payload with them. A plain sort is far quicker than `np.argsort`."""
    low_bits, packed, pairs = (1 << len(values).bit_length()) - 1, np.empty(len(values)), np.empty((len(values), 2))
    sorting.pack.call(values, payload, low_bits, packed, pairs)
    packed.sort()
    if not sorting.unpack.call(packed, low_bits, pairs, values, payload):
        values[:], payload[:] = pairs[np.argsort(pairs[:, 0])].T


def _key_ranges(starts: IntArray, rows: int) -> list[tuple[int, int]]:
    """Runs of keys that have about so many rows, unless one alone has more."""
    cuts = np.searchsorted(starts[::2], np.arange(0, starts[-1], rows))
    return list(itertools.pairwise(np.unique(np.append(cuts, len(starts) // 2)).tolist()))


def _halves(values: FloatArray, n: int) -> list[FloatArray]:
    """Halve a class that holds most of the rows around its median, so that two threads can sort it."""
    if n > 4 * _WORTH_THREADS and len(values) > 0.8 * n and get_num_threads() > 1:
        values.partition(len(values) // 2)
        return [values[: len(values) // 2], values[len(values) // 2 :]]
    return [values]


def in_segments(
    is_positive: BoolArray, scores: Numbers, payload: Numbers | None, keys: IntArray | None, n_keys: int
) -> tuple[FloatArray, IntArray]:
    """The scores above any payload, and where each segment starts: first a key's negatives, then its positives."""
    n, is_positive = len(scores), np.ascontiguousarray(is_positive)
    if keys is None:
        starts = np.array([0, n - np.count_nonzero(is_positive), n])
    else:
        keys = np.ascontiguousarray(keys, np.int64)
        starts = np.append(0, np.bincount(2 * keys + is_positive, minlength=2 * n_keys).cumsum())
    columns = np.empty((1 if payload is None else 2, n))
    sorting.distribute.call(scores, payload, is_positive, keys, starts[1:].copy(), columns)
    return columns, starts


def sorted_segments(
    is_positive: BoolArray, scores: Numbers, payload: Numbers | None, keys: IntArray | None = None, n_keys: int = 1
) -> tuple[FloatArray, FloatArray | None, IntArray]:
    """The scores, their payload and the starts from `in_segments`, with each segment in ascending order."""
    columns, starts = in_segments(is_positive, scores, payload, keys, n_keys)
    n, values, moved = len(scores), columns[0], None if payload is None else columns[1]

    run: Callable[..., object] = each if n > _WORTH_THREADS else lambda function, tasks: list(map(function, tasks))
    if keys is None:
        spans = [slice(0, starts[1]), slice(starts[1], n)]
    else:
        spans = [slice(*starts[one : one + 2]) for one in np.flatnonzero(np.diff(starts) > sorting.SHORT)]
        runs = [starts[2 * first : 2 * end + 1] for first, end in _key_ranges(starts, _WORTH_THREADS)]
        run(lambda own: sorting.sort_short.call(values, moved, own), runs)
    if moved is None:
        run(np.ndarray.sort, [half for span in spans for half in _halves(values[span], n)])
    else:
        run(lambda span: sort_pairs(values[span], moved[span]), spans)
    return values, moved, starts


class Segments:
    """What `sorted_segments` gives, with weights as the payload. `sides` has each segment's whole weight.

    From `starts[s] + s` on, `totals` holds the weight of segment s's top i rows, for each i from 0. It may
    be given in place of the weights.
    """

    def __init__(
        self, scores: FloatArray, weights: Numbers | None, starts: IntArray, totals: FloatArray | None = None
    ) -> None:
        self.scores, self.weights, self.starts = scores, weights, starts
        self.totals = totals if weights is None else running_totals(weights, starts, from_top=True)
        self.sides: Numbers = starts[1:] - starts[:-1]
        if self.totals is not None:
            self.sides = self.totals[starts[1:] + np.arange(len(starts) - 1)]
            require_light(self.sides[::2] + self.sides[1::2])

    def has_both_classes(self) -> Values:
        """For each key, or for the only one a Python value; and so below."""
        if len(self.sides) == 2:
            return all(self.sides.tolist())
        return (self.sides[::2] != 0) & (self.sides[1::2] != 0)

    def scaled_sides(self) -> tuple[Values, Values]:
        """The weight of the positives and of the negatives, on the scales of the `Rises`."""
        if len(self.sides) == 2:
            return math.frexp(self.sides.item(1))[0], math.frexp(self.sides.item(0))[0]
        return np.frexp(self.sides[1::2])[0], np.frexp(self.sides[::2])[0]

    def _steps(
        self, kind: type[Steps], first_key: int, end_key: int, lowest: float, highest: float, room: int
    ) -> tuple[Steps, IntArray]:
        out, keys = np.empty((len(kind._fields), room)), np.empty(room, np.int64)
        count = sweep.rises.call(self.scores, self.totals, self.starts, first_key, end_key, lowest, highest, out, keys)
        return kind._make(out[:, :count]), keys[:count]

    def _tasks_of_one_key(self, kind: type[Steps]) -> list[Task[Steps]]:
        # Each side has at most so many distinct scores between two of these limits.
        pivots: list[float] = (
            np.unique(self.scores[:: STEPS_A_TASK // 2]).tolist() if len(self.scores) > STEPS_A_TASK else []
        )
        room = min(len(self.scores), STEPS_A_TASK + 2)
        limits = itertools.pairwise([-math.inf, *pivots, math.inf])
        return [partial(self._steps, kind, 0, 1, *between, room) for between in limits]

    def _by_key(self, kind: type[Steps], reduced: Callable[[Steps, IntArray, int], FloatArray]) -> FloatArray:
        def of_keys(keys: tuple[int, int]) -> FloatArray:
            first, end = keys
            room = self.starts[2 * end] - self.starts[2 * first]
            return reduced(*self._steps(kind, first, end, -math.inf, math.inf, room), end - first)

        return np.concatenate(each(of_keys, _key_ranges(self.starts, 2 * STEPS_A_TASK)))

    def summed(self, term: Callable[[Steps], FloatArray], kind: type[Steps]) -> Values:
        """The exact sum of a term over the thresholds."""
        if len(self.sides) == 2:
            return exact_sum_of_parts(lambda task: term(task()[0]), self._tasks_of_one_key(kind))
        return self._by_key(kind, lambda steps, keys, n_keys: exact_sums_by_key(term(steps), keys, n_keys))

    def greatest(self, term: Callable[[Points], FloatArray]) -> Values:
        """The greatest of a term over the thresholds, or 0."""
        if len(self.sides) == 2:
            return float(max(each(lambda task: term(task()[0]).max(initial=0), self._tasks_of_one_key(Points))))

        def of_keys(steps: Points, keys: IntArray, n_keys: int) -> FloatArray:
            greatest = np.zeros(n_keys)
            np.maximum.at(greatest, keys, term(steps))
            return greatest

        return self._by_key(Points, of_keys)
