"""Class counts for each group. A state never changes in place."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._by_name.families import LabelMetrics
from .._classification.counter import Counter, Counting
from .._classification.counts import require_light
from .._classification.options import Options, positive_label
from .._classification.scores import ABSENT_CLASS, DIVIDED_BY_ZERO, Scores, Tally
from .._classification.sparse import Sparse, appended, merged
from .._errors import warn
from .._inputs.column import Piece, from_array
from .._inputs.labels import kept_rows, shared_codes, unify
from .._inputs.rows import LABELS, WEIGHTS, Rows, Span, no_rows
from .._threads import fold
from .keys import KEYS, TASK_ROWS, Table, group_codes, warn_if_undefined

_BATCH_CELLS = 2**18


class GroupMargins(NamedTuple):
    """The fn, tp and fp of each label that occurs in each group."""

    parts: list[Sparse]

    @staticmethod
    def of(family: LabelMetrics, rows: Rows) -> "GroupMargins":
        def with_span(state: GroupMargins, span: Span) -> GroupMargins:
            part = _margins_by_group(family, *rows.screened(rows.read(span), span[0], family.omit_missing))
            return state.plus(GroupMargins([part])) if part else state

        return reduce(GroupMargins.plus, fold(rows.spans(10.0, TASK_ROWS), lambda: GroupMargins([]), with_span))

    def plus(self, other: "GroupMargins") -> "GroupMargins":
        if self.parts and other.parts:
            for axis, where in enumerate((KEYS, "the labels are")):  # refuse other kinds now, not at a later merge
                unify([self.parts[0].keys[axis][:1], other.parts[0].keys[axis][:1]], where)
        return GroupMargins(appended(self.parts, *other.parts))

    def table(self, family: LabelMetrics) -> Table:
        if not self.parts:
            raise no_rows()
        cells = merged(self.parts)
        groups = cells.places[0]
        starts = np.append(np.flatnonzero(np.diff(groups, prepend=-1)), len(groups))
        options, step = _options_for_all(family, cells), max(_BATCH_CELLS // len(cells.keys[1]), 64)
        counts, scores = [], []
        for first in range(0, len(starts) - 1, step):
            batch = Scores(_tally(cells, starts[first : first + step + 1]), options)
            counts.append(batch.tally.n)
            scores.append([batch.named(name) for name in family.names])

        table = {"group": cells.keys[0][groups[starts[:-1]]], "n": np.concatenate(counts)}
        for name, batches in zip(family.names, zip(*scores, strict=True), strict=True):
            table[name] = np.concatenate([score.value for score in batches])
            if options.zero_division == "warn":
                warn_if_undefined(table, name, lambda _: ABSENT_CLASS)
                if any(np.any(score.filled) for score in batches):
                    warn(f"{name} is undefined in some groups: {DIVIDED_BY_ZERO}.")
        return table

    def export(self) -> list[Any]:
        return [merged(self.parts).export()] if self.parts else []

    @staticmethod
    def restore(stored: list[Any]) -> "GroupMargins":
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
    tally = Tally.of_margins(cells.keys[1][occurring], cells.amounts.summed_by(places, len(occurring)))
    require_light(tally.counts.rounded(tally.counts.total))
    overall, options = Scores(tally, family.options).checked(), family.options
    if overall.has_positive:
        return options._replace(pos_label=positive_label(options.pos_label, overall.labels))
    for name in family.names:
        overall.named(name)  # raises if the metric needs a positive class
    return options


def _tally(cells: Sparse, starts: NDArray[np.intp]) -> Tally:
    """The groups whose cells lie between these starts, side by side."""
    part, groups = slice(starts[0], starts[-1]), len(starts) - 1
    present, rows = np.unique(cells.places[1][part], return_inverse=True)
    table = np.zeros((len(present), 3, groups, cells.amounts.table.shape[-1]), np.int64)
    table[rows, :, np.repeat(np.arange(groups), np.diff(starts))] = cells.amounts.table[part]
    return Tally.of_margins(cells.keys[1][present], cells.amounts.like(table))
