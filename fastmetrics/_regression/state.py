"""The regression state: a table of exact sums with a row for each output or group. It never changes in place."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.exact.limbs import ALL_LIMBS, CARRY_AFTER_ROWS, FIRST_LIMB
from .._kernels.exact.table import (
    END,
    FIRST,
    FLAGS,
    FLAGS_PER_SUM,
    HEADER,
    LARGEST,
    OFFSET,
    UNWEIGHTED_ROWS,
    WANTED_END,
    WANTED_FIRST,
    WEIGHTED_ROWS,
)
from .._kernels.regression import entries
from .._kernels.regression.sums import N_SUMS, SUMS
from .._limbs import Limbs, covering

_FULL_WINDOW = (FIRST_LIMB, FIRST_LIMB + ALL_LIMBS)
_MOST_FULL_ROWS = 16  # larger tables keep only the limbs in use
_PROBE_ROWS = 4096
_FLAG_MASK = (1 << FLAGS_PER_SUM) - 1
_NOTHING_WANTED = (10**6, -(10**6))


class Layout(NamedTuple):
    windows: NDArray[np.int64]
    width: int
    complete: bool  # no deposit can miss a window


@lru_cache(256)
def _layout(spans: tuple[tuple[int, int], ...]) -> Layout:
    windows, width = [], HEADER
    for first, end in spans:
        windows.append((width, first, end, *_NOTHING_WANTED))
        width += end - first
    return Layout(np.array(windows, np.int64), width, False)


@lru_cache(256)
def _initial_layout(plan: int, complete: bool) -> Layout:
    spans = tuple(_FULL_WINDOW if complete and plan >> index & 1 else (0, 0) for index in range(N_SUMS))
    return _layout(spans)._replace(complete=complete)


class Sums(NamedTuple):
    table: NDArray[np.int64]
    layout: Layout
    uncarried_rows: int = 0

    @staticmethod
    def empty(size: int, plan: int) -> "Sums":
        return _empty_row(plan) if size == 1 else _empty(size, plan)

    def resized(self, size: int, places: Any) -> "Sums":
        """A table of `size` rows, with these rows at `places`."""
        table = np.zeros((size, self.layout.width), np.int64)
        table[places] = self.table
        return self._replace(table=table)

    def counts(self) -> NDArray[np.int64]:
        return self.table[:, UNWEIGHTED_ROWS] + self.table[:, WEIGHTED_ROWS]

    def filled(
        self, y: Any, p: Any, w: Any, plan: int, parameter: float, keys: Any = None, first_key: int = 0
    ) -> "Sums | None":
        """These sums plus the rows, or None if a row is bad."""
        source = self._carried() if self.uncarried_rows > CARRY_AFTER_ROWS else self
        if source.layout.width == HEADER and len(p) > 4 * _PROBE_ROWS:
            # Learn the windows from a sample, rather than by going over all the rows twice.
            ys, ps, ws, some_keys = (None if a is None else a[:: len(p) // _PROBE_ROWS] for a in (y, p, w, keys))
            spare = int(len(self.table) < _PROBE_ROWS)  # a small table can afford more margin
            probe = source.filled(ys, ps, ws, plan, parameter, some_keys, first_key)
            source = (
                source._widened(
                    [(first - spare, end + spare) if end > first else (0, 0) for first, end in probe._spans()]
                )
                if probe
                else source
            )
        while True:
            table, layout = source.table.copy(), source.layout
            windows = layout.windows if layout.complete else layout.windows.copy()
            if not entries.fill.call(y, p, w, keys, first_key, plan, parameter, table, windows):
                return None
            if layout.complete or windows[:, WANTED_END].max() == _NOTHING_WANTED[1]:
                return Sums(table, layout, source.uncarried_rows + len(p))
            # One limb more than was wanted spares most later rows a second try.
            wanted = [(window[WANTED_FIRST] - 1, window[WANTED_END]) for window in windows.tolist()]
            source = source._widened(wanted)

    def plus(self, other: "Sums") -> "Sums":
        a, b = self, other
        if a.layout is not b.layout:
            a, b = a._widened(b._spans()), b._widened(a._spans())
        table = a.table + b.table
        table[:, LARGEST] = np.maximum(a.table[:, LARGEST], b.table[:, LARGEST])
        table[:, FLAGS] = a.table[:, FLAGS] | b.table[:, FLAGS]
        total = Sums(table, a.layout, a.uncarried_rows + b.uncarried_rows)
        return total._carried() if total.uncarried_rows > CARRY_AFTER_ROWS else total

    def evaluate(self, metrics: NDArray[np.int64], plan: int, n_features: int = 0, n: int = 0) -> NDArray[np.float64]:
        """A row of metrics for each row of the table."""
        values = np.empty((len(self.table), len(metrics)))
        entries.finish.call(self.table, self.layout.windows, plan, n, n_features, metrics, values)
        return values

    def _spans(self) -> list[tuple[int, int]]:
        return [(window[FIRST], window[END]) for window in self.layout.windows.tolist()]

    def _limbs(self) -> list[Limbs]:
        windows = self.layout.windows.tolist()
        return [Limbs(self.table[:, w[OFFSET] : w[OFFSET] + w[END] - w[FIRST]], w[FIRST]) for w in windows]

    def _widened(self, wanted: list[tuple[int, int]]) -> "Sums":
        spans = [covering(pair) for pair in zip(self._spans(), wanted, strict=True)]
        if spans == self._spans():
            return self
        return _assembled(self.table[:, :HEADER], self._limbs(), spans, self.uncarried_rows)

    def _carried(self) -> "Sums":
        sums = [limbs.carried() for limbs in self._limbs()]
        return _assembled(self.table[:, :HEADER], sums, [covering([(s.first, s.end)]) for s in sums], 1)

    def export(self) -> dict[str, Any]:
        flags = self.table[:, FLAGS]
        sums = {}
        for index, (name, limbs) in enumerate(zip(SUMS, self._carried()._limbs(), strict=True)):
            own_flags = flags >> FLAGS_PER_SUM * index & _FLAG_MASK
            if limbs.digits.size or own_flags.any():
                sums[name] = {"first_limb": limbs.first, "limbs": limbs.digits.T.tolist(), "flags": own_flags.tolist()}
        return {
            "unweighted_rows": self.table[:, UNWEIGHTED_ROWS].tolist(),
            "weighted_rows": self.table[:, WEIGHTED_ROWS].tolist(),
            "largest_error": self.table[:, LARGEST].view(np.float64).tolist(),
            "sums": sums,
        }

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Sums":
        size = len(stored["unweighted_rows"])
        header = np.zeros((size, HEADER), np.int64)
        header[:, UNWEIGHTED_ROWS], header[:, WEIGHTED_ROWS] = stored["unweighted_rows"], stored["weighted_rows"]
        header[:, LARGEST] = np.array(stored["largest_error"], np.float64).view(np.int64)
        sums = []
        for index, name in enumerate(SUMS):
            one = stored["sums"].get(name, {"first_limb": 0, "limbs": [], "flags": 0})
            header[:, FLAGS] |= np.array(one["flags"], np.int64) << FLAGS_PER_SUM * index
            sums.append(Limbs(np.array(one["limbs"], np.int64).reshape(len(one["limbs"]), size).T, one["first_limb"]))
        return _assembled(header, sums, [(s.first, s.end) for s in sums], 1)


def _empty(size: int, plan: int) -> Sums:
    layout = _initial_layout(plan, 0 < size <= _MOST_FULL_ROWS)
    return Sums(np.zeros((size, layout.width), np.int64), layout)


@lru_cache(256)
def _empty_row(plan: int) -> Sums:
    """Small calls share it, since no table changes in place."""
    return _empty(1, plan)


def _assembled(header: NDArray[np.int64], sums: list[Limbs], spans: list[tuple[int, int]], uncarried_rows: int) -> Sums:
    layout = _layout(tuple(spans))
    table = np.zeros((len(header), layout.width), np.int64)
    table[:, :HEADER] = header
    for limbs, (offset, first, *_) in zip(sums, layout.windows.tolist(), strict=True):
        table[:, offset + limbs.first - first :][:, : limbs.digits.shape[1]] = limbs.digits
    return Sums(table, layout, uncarried_rows)
