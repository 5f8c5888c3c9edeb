"""The classification state: one dense table that rows go into, and the sparse ones that it has outgrown."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._accumulator import Undo
from .._inputs.column import Column, Piece
from .._inputs.faults import INDICATORS, LABELS, WEIGHTS
from .._inputs.labels import NUMBER_KIND, coded, find, kind_of, label_kind, mixed_kinds, positions, recoded, unify
from .._inputs.rows import Rows, Span
from .._inputs.text import encode
from .._kernels.classification import entries
from .._kernels.classification.cells import MARGINS, NOTHING, PAIRS
from .._kernels.lowlevel.blocks import NOT_AN_INTEGER
from .._kernels.plain import plain_rows
from .._limbs import window_for
from .._threads import fold
from .amounts import Amounts
from .dense import Dense, Window, sum_by_key
from .multilabel import NO_ROWS, SINGLE_LABELS, Form, as_single_labels, read_labels
from .sizing import FEW_CLASSES, SAMPLE_ROWS, is_affordable, next_window, padded_range, seem_to_fill
from .sparse import Sparse, appended, margins_of, merged

MOST_MATRIX_CLASSES = 10_000
NO_PAIRS, PAIRS_IF_FEW, ALL_PAIRS = range(3)  # PAIRS_IF_FEW gives them up once the matrix would be refused

_MOST_PLAIN_ROWS = 2**17  # longer input is worth threads
_BOOLS = np.array([False, True])


class Counting(NamedTuple):
    """The options that decide what is counted."""

    pairs: int = NO_PAIRS
    ignore_label: Any = None
    omit_missing: bool = False
    count_weightless: bool = False  # a row of weight 0 still makes its labels occur
    multilabel: bool | None = False


class Counter:
    """Methods that add rows may change it in place, or return another. To be able to go back, add to a `draft`."""

    __slots__ = ("counting", "dense", "expected_rows", "form", "kind", "margins", "pairs", "undo", "wants_pairs")

    def __init__(self, counting: Counting) -> None:
        self.counting = counting
        self.wants_pairs = counting.pairs != NO_PAIRS
        self.kind = None if counting.ignore_label is None else label_kind(counting.ignore_label)
        self.expected_rows = 0
        self.form = NO_ROWS
        self.undo: Undo | None = None
        self.dense: Dense | None = None
        self.pairs: list[Sparse] = []
        self.margins: list[Sparse] = []

    def draft(self, undo: Undo | None = None) -> Counter:
        """A twin that shares the dense table. An update adds to that at most once, and notes the way back in `undo`."""
        twin = object.__new__(Counter)
        twin.counting, twin.form, twin.kind = self.counting, self.form, self.kind
        twin.wants_pairs, twin.expected_rows, twin.undo = self.wants_pairs, self.expected_rows, undo
        twin.dense, twin.pairs, twin.margins = self.dense, self.pairs, self.margins
        return twin

    def __copy__(self) -> Counter:
        twin = self.draft()
        twin.dense = self.dense and self.dense.__copy__()
        return twin

    @property
    def rows(self) -> int:
        """At least as many as were counted."""
        return sum(part.rows for part in self.pairs + self.margins) + (self.dense.rows if self.dense else 0)

    def add_plain(self, y_true: Any, y_pred: Any, sample_weight: Any) -> bool:
        """Add small arrays of integers without reading them as containers. False for anything else."""
        n = plain_rows.call(y_true, y_pred, sample_weight)
        if not 0 < n <= _MOST_PLAIN_ROWS or y_true.ndim + y_pred.ndim > 2 or self.counting.multilabel:
            return False
        self.expected_rows += n
        self.form = SINGLE_LABELS  # which settles any doubt about earlier chunks
        return self._add_integers(y_true, y_pred, sample_weight, None)

    def add(self, rows: Rows) -> Counter:
        self.expected_rows += rows.n * rows.width
        spans = rows.spans(_row_cost(rows))
        if len(spans) < 2:
            return self._add_span(rows, spans[0]) if spans else self

        def start() -> Counter:
            part = Counter(self.counting)
            part.kind, part.wants_pairs, part.expected_rows = self.kind, self.wants_pairs, self.expected_rows
            return part

        return reduce(Counter.absorb, [*fold(spans, start, lambda part, span: part._add_span(rows, span)), self])

    def absorb(self, other: Counter) -> Counter:
        """Add another counter's rows. That one stays as it is, but may share its dense table with this one."""
        self._check_kind(other.kind)
        self.form = other.form.plus(self.form)
        if self.dense is None:
            self.dense = other.dense
        elif other.dense is not None and not self.dense.absorb(other.dense):
            other = other.draft()
            other._close()
        self.expected_rows = max(self.expected_rows, other.expected_rows)
        self.pairs, self.margins = appended(other.pairs, *self.pairs), appended(other.margins, *self.margins)
        self.kind = self.kind or other.kind
        self.wants_pairs &= other.wants_pairs
        return self

    def all_margins(self) -> tuple[NDArray[Any], Amounts]:
        """The labels that occur, in order, and the fn, tp and fp of each."""
        if not (self.pairs or self.margins):
            return (
                self.dense.margins() if self.dense else (np.empty(0, np.int64), Amounts(np.zeros((0, 3, 1), np.int64)))
            )
        others = [part.margin_amounts() for part in self.pairs] + ([self.dense.margins()] if self.dense else [])
        total = merged([*self.margins, *(margins_of(*part) for part in others)])
        return total.keys[0], total.amounts

    def cells(self, labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], Amounts]:
        """The row, column and amount of each cell that occurs in the matrix of these labels."""
        pairs = merged([*self.pairs, *([self.dense.pairs()] if self.dense else [])])
        if pairs.keys[0] is pairs.keys[1] is labels:
            return pairs.places[0], pairs.places[1], pairs.amounts
        rows, columns = (new[places] for new, places in zip(positions(labels, *pairs.keys), pairs.places, strict=True))
        inside = (rows | columns) >= 0
        return rows[inside], columns[inside], pairs.amounts.like(pairs.amounts.table[inside])

    def export(self) -> dict[str, Any]:
        self._close()
        pairs, margins = (merged(parts).export() if parts else None for parts in (self.pairs, self.margins))
        return {"pairs": pairs, "margins": margins, "form": [*self.form]}

    def restore(self, stored: dict[str, Any]) -> Counter:
        self.pairs, self.margins = (
            [Sparse.restore(stored[name])] if stored[name] else [] for name in ("pairs", "margins")
        )
        self.wants_pairs &= not self.margins
        self.form = Form(*stored.get("form", SINGLE_LABELS if self.pairs or self.margins else NO_ROWS))
        self.kind = next((kind_of(part.keys[0]) for part in self.pairs + self.margins if part.size), self.kind)
        return self

    def _add_span(self, rows: Rows, span: Span) -> Counter:
        pieces = rows.read(span)
        if rows.roles[0] == INDICATORS:
            return self._add_checked(*as_single_labels(*rows.screened(pieces, span[0], self.counting.omit_missing)))
        y, p, w = pieces
        plain, complete = y.names is None and p.names is None, y.missing is None and p.missing is None
        if plain and complete and self._add_integers(y.values, p.values, w and w.values, None):
            return self
        return self._add_checked(*rows.screened(pieces, span[0], self.counting.omit_missing))

    def _add_checked(self, y: Piece, p: Piece, w: Piece | None) -> Counter:
        if len(y.values):
            weights, window = (None, None) if w is None else (w.values, window_for(w.values))
            if not (y.names is None and p.names is None and self._add_integers(y.values, p.values, weights, window)):
                self._add_coded(y, p, weights, window)
        return self

    def _add_integers(self, y: NDArray[Any], p: NDArray[Any], w: Any, window: Window) -> bool:
        """Count labels that lie close together as they are. False if these do not, or are bad."""
        if self.kind not in (None, NUMBER_KIND):  # an error, unless these rows are all missing
            return False
        old, ignore, bools = self.dense, self.counting.ignore_label, y.dtype.kind == "b" == p.dtype.kind
        if old is not None and (old.coded or bools != (old.labels is _BOOLS)):
            old = None
        if old is not None and old.add(y, p, w, self.undo):
            return True
        if ignore is not None and abs(ignore) > 2**62:
            return False
        ignored = NOTHING if ignore is None else int(ignore)
        samples = [(y, p)]
        if old is None and len(y) > 4 * SAMPLE_ROWS:
            samples.insert(0, (y[:SAMPLE_ROWS], p[:SAMPLE_ROWS]))
        for sample in samples:
            low, high = (0, 1) if bools else entries.label_range.call(*sample, ignored)
            if low == NOT_AN_INTEGER or high > 2**62:
                return False
            low, size = padded_range(low, high, old)
            limbs = None if w is None else next_window(window, self.dense, size)
            kind = self._table_kind(size, limbs, y)
            if kind is None:
                return False
            if self._open(kind, _BOOLS if bools else np.arange(low, low + size), low, limbs, ignored, y, p, w):
                return True
        return False

    def _add_coded(self, y: Piece, p: Piece, w: Any, window: Window) -> None:
        """Count checked labels of any kind by their positions among the distinct ones."""
        coded_y, coded_p = coded(y, "y_true"), coded(p, "y_pred")
        names: list[Any] = [coded_y.names, coded_p.names]
        labels, places = unify(names, "y_true and y_pred hold")
        self._check_kind(kind_of(labels))
        old = self.dense if self.dense is not None and self.dense.coded else None
        if old is not None and not np.array_equal(labels, old.labels):
            labels, places = unify([*names, old.labels])
        a, b = (recoded(piece.values, place) for piece, place in zip((coded_y, coded_p), places, strict=False))
        fits = old is not None and (len(labels), labels.dtype) == (old.grid.size, old.labels.dtype)
        if old is not None and fits and old.add(a, b, w, self.undo):
            return
        ignored = None if self.counting.ignore_label is None else find(labels, self.counting.ignore_label)
        window = window and next_window(window, self.dense, len(labels))
        kind = self._table_kind(len(labels), window) if self.wants_pairs else MARGINS
        if kind is None or not self._open(kind, labels, None, window, NOTHING if ignored is None else ignored, a, b, w):
            self._add_sparse_pairs(labels, a, b, w, ignored)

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
        if self._may_give_up_pairs(len(self.pairs[0].keys[0])) and len(self.pairs) == 1:
            self.wants_pairs = not self._may_give_up_pairs(len(margins_of(*self.pairs[0].margin_amounts()).keys[0]))

    def _may_give_up_pairs(self, classes: int) -> bool:
        """One of the classes may be the ignored one, which the matrix leaves out."""
        return self.counting.pairs == PAIRS_IF_FEW and classes > MOST_MATRIX_CLASSES + 1

    def _table_kind(self, size: int, window: Window, plain_labels: NDArray[Any] | None = None) -> int | None:
        """None if a dense table would be out of proportion to the data."""
        too_many = self.wants_pairs and self._may_give_up_pairs(size) and seem_to_fill(plain_labels, size)
        kind = PAIRS if size <= FEW_CLASSES or (self.wants_pairs and not too_many) else MARGINS
        return kind if is_affordable(kind, size, window, self.expected_rows, plain_labels) else None

    def _open(self, kind: int, labels: NDArray[Any], low: int | None, window: Window, ignored: int, *rows: Any) -> bool:
        """Make a new table the current one, if the rows go into it and it keeps the pairs that are wanted."""
        table = Dense(kind, labels, low, window, ignored, self.counting.count_weightless, self.expected_rows)
        if not table.add(*rows):
            return False
        if kind == MARGINS and self.wants_pairs:
            if not self._may_give_up_pairs(len(table.margins()[0])):
                return False
            self.wants_pairs = False
        self._close()
        self.dense, self.kind = table, kind_of(labels)
        return True

    def _close(self) -> None:
        if self.dense is None:
            return
        if self.wants_pairs and self.dense.grid.kind == PAIRS:
            self.pairs, self.dense = appended(self.pairs, self.dense.pairs()), None
        else:
            self.margins, self.dense = appended(self.margins, margins_of(*self.dense.margins())), None

    def _check_kind(self, kind: str | None) -> None:
        if kind and self.kind and kind != self.kind:
            raise mixed_kinds("the labels, with ignore_label and any earlier chunks, are", (kind, self.kind))


def _row_cost(rows: Rows) -> float:
    """Roughly the nanoseconds that a row takes: least for narrow labels, which are most often 0 and 1."""
    dtype = rows.actual.dtype
    if rows.roles[0] == INDICATORS:
        return 3.0 * rows.width if dtype is None else 100.0  # only sparse ones have a dtype
    return 2.0 if dtype is None or rows.columns[2] is not None else 0.025 if dtype.kind == "b" else 0.5


def count_labels(counter: Counter, y_true: Any, y_pred: Any, sample_weight: Any, first_row: int = 0) -> Counter:
    """Add arguments of any kind to the counter."""
    if counter.add_plain(y_true, y_pred, sample_weight):
        return counter
    rows, counter.form = read_labels(
        y_true, y_pred, sample_weight, counter.counting.multilabel, first_row, counter.form
    )
    return counter.add(rows)


def distinct_labels(column: Column, omit_missing: bool = False, weights: Column | None = None) -> NDArray[Any]:
    """The sorted labels in a column from `readable_labels`, apart from those that have no weight."""
    counter = Counter(Counting(omit_missing=omit_missing))
    if weights is not None or not counter.add_plain(column.array, column.array, None):
        counter = counter.add(Rows((column, column, weights), (LABELS, LABELS, WEIGHTS)))
    return counter.all_margins()[0]
