"""The top places of ranked lists, and the runs of tied items that they lie in."""

from __future__ import annotations

import numpy as np

from ..._lazy import lazy
from ..._types import FloatArray, IntArray
from ..sums.totals import exact_sums_by_key
from .pairs import Pairs


class Places:
    """The first k places of each list in the order of one side, as arrays with an item for each place.

    `lists` says whose place it is, and `above` how many lie above it there. Items are numbered from the bottom up.
    """

    def __init__(self, pairs: Pairs, side: str, k: int | None) -> None:
        (values, rows, starts), weights = pairs.order_of(side), pairs.bag.weights
        if weights is not None:
            times = weights[rows].astype(np.int64)
            values, rows, starts = values.repeat(times), rows.repeat(times), np.append(0, times.cumsum())[starts]
        self._pairs, self._values, self._rows, self._starts = pairs, values, rows, starts
        sizes = np.diff(starts) if k is None else np.minimum(np.diff(starts), k)
        self.lists = np.arange(pairs.n_keys).repeat(sizes)
        self.above = np.arange(len(self.lists)) - (sizes.cumsum() - sizes)[self.lists]
        self._items = starts[self.lists + 1] - 1 - self.above

    @property
    def values(self) -> FloatArray:
        return self._values[self._items]

    @lazy
    def _runs(self) -> tuple[IntArray, IntArray]:
        """The first item of each place's run, and the one after its last."""
        is_first = np.concatenate([[True], self._values[1:] != self._values[:-1], [True]])
        is_first[self._starts] = True
        firsts, runs = np.flatnonzero(is_first), is_first.cumsum()[self._items]
        return firsts[runs - 1], firsts[runs]

    @property
    def tied(self) -> IntArray:
        """The number of items in its run."""
        return self._runs[1] - self._runs[0]

    @property
    def tied_above(self) -> IntArray:
        """The places of its run that lie above it."""
        return self._runs[1] - 1 - self._items

    @lazy
    def _hits_below(self) -> IntArray:
        return np.append(0, (self._pairs.actuals > 0)[self._rows].cumsum())

    @property
    def tied_hits(self) -> IntArray:
        """The relevant items in its run."""
        return self._hits_below[self._runs[1]] - self._hits_below[self._runs[0]]

    @property
    def hits_above(self) -> IntArray:
        """The relevant items above its run."""
        return self._hits_below[self._starts[self.lists + 1]] - self._hits_below[self._runs[1]]

    @property
    def hits_of_lists(self) -> IntArray:
        """For each list, and not each place, all its relevant items."""
        return np.diff(self._hits_below[self._starts])

    def mean_relevance(self) -> FloatArray:
        """That of its run."""
        means, tied = self._pairs.actuals[self._rows[self._items]].astype(np.float64), self.tied
        is_shared = tied > 1
        if is_shared.any():
            is_head = is_shared & (self.tied_above == 0)
            firsts, sizes = self._runs[0][is_head], tied[is_head]
            runs = np.arange(len(sizes)).repeat(sizes)
            items = np.arange(len(runs)) + (firsts - (sizes.cumsum() - sizes))[runs]
            totals = exact_sums_by_key(self._pairs.actuals[self._rows[items]], runs, len(sizes))
            means[is_shared] = (totals / sizes)[is_head.cumsum()[is_shared] - 1]
        return means

    def summed(self, terms: FloatArray) -> FloatArray:
        """The exact sum of each list's terms."""
        return exact_sums_by_key(terms, self.lists, self._pairs.n_keys)
