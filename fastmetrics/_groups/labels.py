"""Class counts for each group. A state never changes in place."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._by_name.families import LabelMetrics
from .._classification.counter import Counter, Counting
from .._classification.multilabel import as_single_labels, renumbered
from .._classification.options import Options, positive_label
from .._classification.scores import DIVIDED_BY_ZERO, Scores, Tally, cause_of_nan
from .._classification.sparse import Sparse, appended, merged, relabelled
from .._errors import warn
from .._inputs.column import Piece, from_array
from .._inputs.faults import LABELS, WEIGHTS
from .._inputs.labels import kept_rows, shared_codes, unify
from .._inputs.rows import Rows, Span, no_rows
from .._threads import fold
from .key_display import KeyDisplay
from .keys import KEYS, TASK_ROWS, Table, group_codes, keyed_table, warn_if_undefined

_BATCH_CELLS = 2**18


class GroupMargins(NamedTuple):
    """The fn, tp and fp of each label that occurs in each group."""

    parts: list[Sparse]

    @staticmethod
    def of(family: LabelMetrics, rows: Rows) -> GroupMargins:
        def with_span(state: GroupMargins, span: Span) -> GroupMargins:
            pieces = rows.screened(rows.read(span), span[0], family.omit_missing)
            part = _margins_by_group(family, *(as_single_labels(*pieces) if family.options.multilabel else pieces))
            return state.plus(GroupMargins([part])) if part else state

        return reduce(
            GroupMargins.plus,
            fold(rows.spans(10.0 * rows.width, TASK_ROWS // rows.width + 1), lambda: GroupMargins([]), with_span),
        )

    def plus(self, other: GroupMargins) -> GroupMargins:
        if self.parts and other.parts:
            for axis, where in enumerate((KEYS, "the labels are")):
                # Refuse other kinds of key, or times out of range, now and not at a later merge.
                unify([part.keys[axis][[0, -1]] for part in (*self.parts, *other.parts)], where)
        return GroupMargins(appended(self.parts, *other.parts))

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def reordered(self, order: list[int]) -> GroupMargins:
        return GroupMargins([relabelled(part, renumbered(part.keys[1], order)) for part in self.parts])

    def table(self, family: LabelMetrics, display: KeyDisplay) -> Table:
        if not self.parts:
            raise no_rows()
        cells = merged(self.parts)
        groups = cells.places[0]
        starts = np.append(np.flatnonzero(np.diff(groups, prepend=-1)), len(groups))
        classes = int(cells.keys[1][-1]) if family.options.multilabel else len(cells.keys[1])
        options, step = _options_for_all(family, cells), max(_BATCH_CELLS // classes, 64)
        counts, scores = [], []
        for first in range(0, len(starts) - 1, step):
            batch = Scores(_tally(cells, starts[first : first + step + 1], options.multilabel), options)
            counts.append(batch.tally.n)
            scores.append([batch.named(name) for name in family.names])

        table = keyed_table(cells.keys[0][groups[starts[:-1]]], np.concatenate(counts), display)
        for name, batches in zip(family.names, zip(*scores, strict=True), strict=True):
            table[name] = np.concatenate([score.value for score in batches])
            if options.zero_division == "warn":
                warn_if_undefined(table, name, cause_of_nan(name))
                if any(np.any(score.filled) for score in batches):
                    warn(f"{name} is undefined in some groups: {DIVIDED_BY_ZERO}.")
        return table

    def export(self) -> list[Any]:
        return [merged(self.parts).export()] if self.parts else []

    @staticmethod
    def restore(stored: list[Any]) -> GroupMargins:
        return GroupMargins([Sparse.restore(part) for part in stored])


def _margins_by_group(family: LabelMetrics, y: Piece, p: Piece, w: Piece | None, groups: Piece) -> Sparse | None:
    """Count each group's labels as classes of their own."""
    if not len(y.values):
        return None
    labels, (actual, predicted) = shared_codes(y, p)
    keys, codes, first = group_codes(groups)
    kept, base = kept_rows(labels, actual, family.options.ignore_label), (codes.astype(np.int64) - first) * len(labels)
    columns = [
        from_array("y_true", (base + actual)[kept]),
        from_array("y_pred", (base + predicted)[kept]),
        w and from_array("sample_weight", w.values[kept]),
    ]
    cells, amounts = Counter(Counting()).add(Rows(columns, (LABELS, LABELS, WEIGHTS))).all_margins()
    return Sparse((keys, labels), np.divmod(cells, len(labels)), amounts) if len(cells) else None


def _options_for_all(family: LabelMetrics, cells: Sparse) -> Options:
    """Check the options against all groups together, and settle the positive class there."""
    occurring, places = np.unique(cells.places[1], return_inverse=True)
    tally = Tally.of_margins(
        cells.keys[1][occurring], cells.amounts.summed_by(places, len(occurring)), family.options.multilabel
    ).checked()
    overall, options = Scores(tally, family.options).checked(), family.options
    if overall.has_positive:
        return options._replace(pos_label=positive_label(options.pos_label, overall.labels))
    for name in family.names:
        overall.named(name)  # raises if the metric needs a positive class
    return options


def _tally(cells: Sparse, starts: NDArray[np.intp], multilabel: bool | None) -> Tally:
    """The groups whose cells lie between these starts, side by side."""
    part, groups = slice(starts[0], starts[-1]), len(starts) - 1
    present, rows = np.unique(cells.places[1][part], return_inverse=True)
    table = np.zeros((len(present), 3, groups, cells.amounts.table.shape[-1]), np.int64)
    table[rows, :, np.repeat(np.arange(groups), np.diff(starts))] = cells.amounts.table[part]
    return Tally.of_margins(cells.keys[1][present], cells.amounts.like(table), multilabel)
