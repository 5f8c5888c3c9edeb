"""Scores sorted within each of two classes, and the counts and areas that one sweep down them gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.labels import sweep
from ..._lazy import lazy
from ..._threads import each, get_num_threads
from ..confusion.counts import Counts, require_light
from ..confusion.dense import sum_by_key
from ..sums.totals import ascending_order, running_totals

_CHUNK = 2**14  # thresholds at a time; formulas on them stay in cache
_WORTH_THREADS = 50_000


class Steps(NamedTuple):
    """Thresholds from the highest down, and how many positive and negative rows reach each."""

    thresholds: NDArray[np.float64]
    positives: NDArray[np.int64]
    negatives: NDArray[np.int64]


class _Side:
    """One class's scores in ascending order, and their weights."""

    def __init__(self, scores: NDArray[np.float64], weights: NDArray[np.float64] | None) -> None:
        self.scores, self.weights, self.total = scores, weights, len(scores)
        if weights is not None:
            order = ascending_order(scores)
            self.scores, self.weights = scores[order], weights[order]
            self._from_top = running_totals(self.weights[::-1])
            self.total = self._from_top[-1].item()

    @lazy
    def _from_bottom(self) -> NDArray[np.float64]:
        assert self.weights is not None
        return running_totals(self.weights)

    def above(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """The weight of the top `rows` rows."""
        return rows if self.weights is None else self._from_top[rows]

    def below(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """The weight of all but the top `rows` rows."""
        return len(self.scores) - rows if self.weights is None else self._from_bottom[len(self.scores) - rows]


class Ranking:
    """Built from checked rows. A row counts as positive where its score is at least the threshold."""

    def __init__(self, is_positive: NDArray[np.bool_], scores: NDArray[Any], weights: NDArray[Any] | None) -> None:
        if weights is not None and not weights.all():
            kept = weights > 0
            is_positive, scores, weights = is_positive[kept], scores[kept], weights[kept]
        is_positive = np.ascontiguousarray(is_positive)

        def by_class(values: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
            out = np.empty(len(values))
            front = sweep.separate.call(is_positive, values, out)
            return out[:front], out[front:]

        self.n, self.weighted = len(scores), weights is not None
        sides = list(zip(by_class(scores), (None, None) if weights is None else by_class(weights), strict=True))
        run = each if self.n > _WORTH_THREADS else map
        if weights is None:
            list(run(np.ndarray.sort, [part for side, _ in sides for part in _sortable_parts(side, self.n)]))
        self.positive, self.negative = (
            run(lambda side: _Side(*side), sides) if self.weighted else (_Side(*side) for side in sides)
        )
        self.has_both_classes = bool(self.positive.total and self.negative.total)
        require_light(float(self.positive.total + self.negative.total))

    def steps(self) -> Iterator[Steps]:
        """Every distinct score, a chunk at a time."""
        tp = fp = 0
        while tp + fp < self.n:
            size = min(_CHUNK, self.n - tp - fp)
            chunk = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
            written = sweep.descend.call(self.positive.scores, self.negative.scores, tp, fp, *chunk)
            tp, fp = chunk[1].item(written - 1), chunk[2].item(written - 1)
            yield Steps._make(array[:written] for array in chunk)

    @lazy
    def all_steps(self) -> Steps:
        return Steps(*map(np.concatenate, zip(*self.steps(), strict=True)))

    def count(self, name: str, steps: Steps) -> NDArray[Any]:
        """One of the positive class's counts at each step, rounded once."""
        if name == "support":
            return np.full(len(steps.thresholds), self.positive.total)
        side, rows = (self.positive, steps.positives) if name in ("tp", "fn") else (self.negative, steps.negatives)
        return side.above(rows) if name in ("tp", "fp") else side.below(rows)

    @lazy
    def _exact_totals(self) -> tuple[list[NDArray[np.int64]], int | None]:
        """For each side, the limbs of the weight of its top i rows, for each i from 0."""
        sides = [side.weights[::-1] for side in (self.positive, self.negative) if side.weights is not None]
        weights = np.concatenate([[0], sides[0], [0], sides[1]])
        apart = sum_by_key(np.arange(len(weights)), weights, len(weights))
        return [part.cumsum(axis=0) for part in np.split(apart.exact, [len(sides[0]) + 1])], apart.first_limb

    def both_classes(self, steps: Steps) -> Counts:
        """The exact counts of the negative and the positive class at each step."""
        tp, fp, first_limb = steps.positives, steps.negatives, None
        positives, negatives = len(self.positive.scores), len(self.negative.scores)
        if self.weighted:
            (above_positive, above_negative), first_limb = self._exact_totals
            tp, fp, positives, negatives = (
                above_positive[tp],
                above_negative[fp],
                above_positive[-1],
                above_negative[-1],
            )
        fn, tn = positives - tp, negatives - fp
        return Counts.of(np.array([[fp, fn], [tn, tp], [fn, fp]]), first_limb)

    def rises(self) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64]]]:
        """tp and fp a chunk at a time, each after its last value in the chunk before."""
        tp = fp = np.zeros(1)
        for steps in self.steps():
            tp = np.concatenate([tp[-1:], self.positive.above(steps.positives)], dtype=np.float64)
            fp = np.concatenate([fp[-1:], self.negative.above(steps.negatives)], dtype=np.float64)
            yield tp, fp


def _sortable_parts(values: NDArray[np.float64], n: int) -> list[NDArray[np.float64]]:
    """Halve a class that holds most of the rows around its median, so that two threads can sort it."""
    if n > 4 * _WORTH_THREADS and len(values) > 0.8 * n and get_num_threads() > 1:
        values.partition(len(values) // 2)
        return [values[: len(values) // 2], values[len(values) // 2 :]]
    return [values]
