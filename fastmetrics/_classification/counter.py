"""The classification state: one dense table that rows go into, and the sparse ones that it has outgrown."""

import copy
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.column import Column, Piece
from .._inputs.labels import NUMBER_KIND, coded, find, kind_of, label_kind, mixed_kinds, positions, recoded, unify
from .._inputs.rows import LABELS, WEIGHTS, Rows, Span
from .._inputs.text import encode
from .._kernels.classification import entries
from .._kernels.classification.cells import MARGINS, NOTHING, PAIRS
from .._kernels.lowlevel.blocks import NOT_AN_INTEGER
from .._limbs import covering, window_for
from .._threads import fold
from .amounts import Amounts
from .dense import Dense, Window, sum_by_key, table_bytes
from .sparse import Sparse, appended, margins_of, merged

MOST_MATRIX_CLASSES = 10_000
NO_PAIRS, PAIRS_IF_FEW, ALL_PAIRS = range(3)  # PAIRS_IF_FEW gives them up once the matrix would be refused

_SAMPLE_ROWS = 4096  # the first table is sized from these
_USUAL_WINDOW = (-3, 2)  # weights from 1e-13 to 1e15
_FEW_CLASSES = 32  # up to here pairs are quicker to count than margins
_SMALL_BYTES, _BYTES_A_ROW, _MOST_BYTES, _MOST_BYTES_IF_FILLED = 2**15, 64, 4_500_000, 2**26
_BOOLS = np.array([False, True])


class Counting(NamedTuple):
    """The options that decide what is counted."""

    pairs: int = NO_PAIRS
    ignore_label: Any = None
    omit_missing: bool = False
    count_weightless: bool = False  # a row of weight 0 still makes its labels occur


class Counter:
    """Every method that changes it does so entirely or, if it raises, not at all."""

    __slots__ = ("counting", "dense", "expected_rows", "kind", "margins", "pairs", "wants_pairs")

    def __init__(self, counting: Counting) -> None:
        self.counting = counting
        self.wants_pairs = counting.pairs != NO_PAIRS
        self.kind = None if counting.ignore_label is None else label_kind(counting.ignore_label)
        self.expected_rows = 0
        self.dense: Dense | None = None
        self.pairs: list[Sparse] = []
        self.margins: list[Sparse] = []

    def __copy__(self) -> "Counter":
        twin = Counter(self.counting)
        twin.dense, twin.pairs, twin.margins = copy.copy(self.dense), self.pairs, self.margins
        twin.kind, twin.wants_pairs, twin.expected_rows = self.kind, self.wants_pairs, self.expected_rows
        return twin

    def add(self, rows: Rows) -> "Counter":
        self.expected_rows += rows.n
        spans = rows.spans(_row_cost(rows))
        if len(spans) < 2:
            return self._add_span(rows, spans[0]) if spans else self

        def start() -> Counter:
            part = Counter(self.counting)
            part.kind, part.wants_pairs, part.expected_rows = self.kind, self.wants_pairs, self.expected_rows
            return part

        return self.absorb(reduce(Counter.absorb, fold(spans, start, lambda part, span: part._add_span(rows, span))))

    def absorb(self, other: "Counter") -> "Counter":
        """Add another counter's rows, using it up."""
        self._check_kind(other.kind)
        if self.dense is None:
            self.dense = other.dense
        elif other.dense is not None and not self.dense.absorb(other.dense):
            other._close()
        self.pairs, self.margins = appended(self.pairs, *other.pairs), appended(self.margins, *other.margins)
        self.kind = self.kind or other.kind
        self.wants_pairs &= other.wants_pairs
        return self

    def all_margins(self) -> Sparse | None:
        """Each occurring label's fn, tp and fp, in the order of the labels."""
        parts = [
            *self.margins,
            *(margins_of(*part.margin_amounts()) for part in self.pairs),
            *([self.dense.margins()] if self.dense else []),
        ]
        return merged(parts) if parts else None

    def cells(self, labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], Amounts]:
        """The row, column and amount of each cell that occurs in the matrix of these labels."""
        pairs = merged([*self.pairs, *([self.dense.pairs()] if self.dense else [])])
        if all(keys is labels for keys in pairs.keys):
            return pairs.places[0], pairs.places[1], pairs.amounts
        rows, columns = (new[places] for new, places in zip(positions(labels, *pairs.keys), pairs.places, strict=True))
        inside = (rows | columns) >= 0
        return rows[inside], columns[inside], pairs.amounts.like(pairs.amounts.table[inside])

    def export(self) -> dict[str, Any]:
        self._close()
        return {
            name: merged(parts).export() if parts else None
            for name, parts in (("pairs", self.pairs), ("margins", self.margins))
        }

    def restore(self, stored: dict[str, Any]) -> "Counter":
        self.pairs, self.margins = (
            [Sparse.restore(stored[name])] if stored[name] else [] for name in ("pairs", "margins")
        )
        self.wants_pairs &= not self.margins
        self.kind = next((kind_of(part.keys[0]) for part in self.pairs + self.margins if part.size), self.kind)
        return self

    def _add_span(self, rows: Rows, span: Span) -> "Counter":
        y, p, w = pieces = rows.read(span)
        if y.missing is None and p.missing is None and self._add_integers(y, p, w and w.values, None):
            return self
        y, p, w = rows.screened(pieces, span[0], self.counting.omit_missing)
        if len(y.values):
            window = w and window_for(w.values)
            if not self._add_integers(y, p, w and w.values, window):
                self._add_coded(y, p, w and w.values, window)
        return self

    def _add_integers(self, y: Piece, p: Piece, w: Any, window: Window, most_bytes: int = _MOST_BYTES) -> bool:
        """Count labels that lie close together as they are. False if these do not, or are bad."""
        if y.names is not None or p.names is not None:
            return False
        if self.kind != NUMBER_KIND:
            self._check_kind(NUMBER_KIND)
        a, b, old = y.values, p.values, self.dense
        bools = a.dtype.kind == "b" == b.dtype.kind
        if old is not None and (old.coded or bools != (old.labels is _BOOLS)):
            old = None
        if old is not None and old.add(a, b, w):
            return True
        ignore = self.counting.ignore_label
        if ignore is not None and abs(ignore) > 2**62:
            return False
        ignored = NOTHING if ignore is None else int(ignore)
        window = None if w is None else self._window(window)
        for stop in (_SAMPLE_ROWS, len(a)) if old is None and len(a) > _SAMPLE_ROWS else (len(a),):
            low, high = (0, 1) if bools else entries.label_range.call(a[:stop], b[:stop], ignored)
            if low == NOT_AN_INTEGER or high > 2**62:
                return False
            low, high = (0, 1) if low > high else (0 if 0 < low < 8 else low, high)
            if old is not None and max(high, old.grid.low) - min(low, old.grid.low) < 2 * (high - low + old.grid.size):
                low, high = min(low, old.grid.low), max(high, old.grid.low + old.grid.size - 1)
            size = max(high - low + 1, 2)
            kind = self._table_kind(size, window, most_bytes)
            if kind is None:
                return False
            labels = _BOOLS if bools else np.arange(low, low + size)
            if self._open(Dense(kind, labels, low, window, ignored, self.counting.count_weightless), a, b, w):
                return True
        return False

    def _add_coded(self, y: Piece, p: Piece, w: Any, window: Window) -> None:
        """Count checked labels of any kind by their positions among the distinct ones."""
        coded_y, coded_p = coded(y, "y_true"), coded(p, "y_pred")
        names: list[Any] = [coded_y.names, coded_p.names]
        labels, places = unify(names, "y_true and y_pred hold")
        self._check_kind(kind_of(labels))
        filled = labels.dtype.kind == "i" and int(labels[-1]) - int(labels[0]) < 2 * len(labels)
        if filled and self._add_integers(y, p, w, window, _MOST_BYTES_IF_FILLED):
            return
        old = self.dense if self.dense is not None and self.dense.coded else None
        if old is not None and not np.array_equal(labels, old.labels):
            labels, places = unify([*names, old.labels])
        a, b = (recoded(piece.values, place) for piece, place in zip((coded_y, coded_p), places, strict=False))
        if old is not None and (len(labels), labels.dtype) == (old.grid.size, old.labels.dtype) and old.add(a, b, w):
            return
        ignored = None if self.counting.ignore_label is None else find(labels, self.counting.ignore_label)
        window = window and self._window(window)
        kind = self._table_kind(len(labels), window, _MOST_BYTES_IF_FILLED) if self.wants_pairs else MARGINS
        if kind is None:
            self._add_sparse_pairs(labels, a, b, w, ignored)
            return
        table = Dense(
            kind, labels, None, window, NOTHING if ignored is None else ignored, self.counting.count_weightless
        )
        opened = self._open(table, a, b, w)
        assert opened

    def _add_sparse_pairs(
        self, labels: NDArray[Any], a: NDArray[Any], b: NDArray[Any], w: Any, ignored: int | None
    ) -> None:
        codes, _, cells = encode(Piece(a.astype(np.int64) * len(labels) + b))
        assert cells is not None
        amounts = sum_by_key(codes, w, len(cells), self.counting.count_weightless)
        order = np.argsort(cells)
        order = order[(amounts.rows[order] > 0) & (cells[order] // len(labels) != ignored)]
        places = np.divmod(cells[order], len(labels))
        self.pairs = appended(self.pairs, Sparse((labels, labels), places, amounts.like(amounts.table[order])))
        self.kind = kind_of(labels)
        if self.counting.pairs == PAIRS_IF_FEW:
            # One label may be the ignored one, which the matrix leaves out.
            self.wants_pairs = np.count_nonzero(np.bincount(np.concatenate(places))) <= MOST_MATRIX_CLASSES + 1

    def _window(self, needed: Window) -> tuple[int, int]:
        current = self.dense and self.dense.window
        return covering([needed, current or needed]) if needed else current or _USUAL_WINDOW

    def _table_kind(self, size: int, window: Window, most_bytes: int) -> int | None:
        """None if a dense table would be out of proportion to the data."""
        kind = PAIRS if self.wants_pairs or size <= _FEW_CLASSES else MARGINS
        budget = min(max(_SMALL_BYTES, _BYTES_A_ROW * self.expected_rows), most_bytes)
        return kind if table_bytes(kind, size, window) <= budget or size <= _FEW_CLASSES else None

    def _open(self, table: Dense, y: NDArray[Any], p: NDArray[Any], w: Any) -> bool:
        """Make this the current table, if the rows go into it."""
        if not table.add(y, p, w):
            return False
        self._close()
        self.dense, self.kind = table, kind_of(table.labels)
        return True

    def _close(self) -> None:
        if self.dense is None:
            return
        if self.wants_pairs and self.dense.grid.kind == PAIRS:
            self.pairs, self.dense = appended(self.pairs, self.dense.pairs()), None
        else:
            self.margins, self.dense = appended(self.margins, self.dense.margins()), None

    def _check_kind(self, kind: str | None) -> None:
        if kind and self.kind and kind != self.kind:
            raise mixed_kinds("the labels, with ignore_label and any earlier chunks, are", (kind, self.kind))


def _row_cost(rows: Rows) -> float:
    """Roughly the nanoseconds that a row takes: least for narrow labels, which are most often 0 and 1."""
    actual, _, weights = rows.columns
    assert actual is not None
    if actual.dtype is None or weights is not None:
        return 2.0
    return 0.025 if actual.dtype.kind == "b" else 0.5


def distinct_labels(column: Column, omit_missing: bool = False, weights: Column | None = None) -> NDArray[Any]:
    """The sorted labels in a column from `readable_labels`, apart from those that have no weight."""
    margins = (
        Counter(Counting(omit_missing=omit_missing))
        .add(Rows((column, column, weights), (LABELS, LABELS, WEIGHTS)))
        .all_margins()
    )
    return margins.keys[0] if margins else np.empty(0, np.int64)
