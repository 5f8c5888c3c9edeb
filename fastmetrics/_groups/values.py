"""Regression sums for each group. A state never changes in place."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._by_name.families import ValueMetrics
from .._inputs.column import Piece
from .._inputs.labels import export_labels, recoded, restore_labels, unify
from .._inputs.rows import Rows, Span, no_rows
from .._regression.causes import by_convention, cause_of
from .._regression.request import Request, require_outputs
from .._regression.state import Sums
from .._threads import fold
from .key_display import KeyDisplay
from .keys import KEYS, TASK_ROWS, Table, group_codes, keyed_table, warn_if_undefined


class GroupSums(NamedTuple):
    """`sums` has a row for each output of each key."""

    keys: NDArray[Any]
    sums: Sums
    outputs: int = 1

    @staticmethod
    def of(family: ValueMetrics, rows: Rows) -> GroupSums:
        return GroupSums.for_request(family.request, rows, family.omit_missing)

    @staticmethod
    def for_request(request: Request, rows: Rows, omit_missing: bool) -> GroupSums:
        outputs = rows.width
        empty = GroupSums(np.empty(0, np.int64), Sums.empty(0, 0), outputs)
        spans = rows.spans(2.0 + 6 * request.row_cost * outputs, TASK_ROWS // outputs + 1)
        return reduce(
            GroupSums.plus,
            fold(spans, lambda: empty, lambda part, span: part._with_span(request, rows, span, omit_missing)),
        )

    def _with_span(self, request: Request, rows: Rows, span: Span, omit_missing: bool) -> GroupSums:
        pieces = rows.read(span)
        groups = pieces[3]
        clean_keys = (
            groups.missing is None and (groups.values if groups.names is None else groups.names).dtype.kind != "f"
        )
        added = self._with_pieces(request, *pieces) if clean_keys else None
        added = added or self._with_pieces(request, *rows.screened(pieces, span[0], omit_missing))
        assert added is not None
        return added

    def _with_pieces(self, request: Request, y: Piece, p: Piece, w: Piece | None, groups: Piece) -> GroupSums | None:
        if not len(groups.values):
            return self
        keys, codes, first = group_codes(groups)
        grown, places = self._covering(keys)
        if places[-1] - places[0] == len(places) - 1:
            first -= int(places[0])
        else:
            codes, first = recoded(codes.astype(np.intp) - first if first else codes, places), 0
        sums = grown.sums.filled(
            y.values, p.values, w and w.values, request.strict_plan, request.parameter, codes, first
        )
        return sums and grown._replace(sums=sums)

    def _covering(self, keys: NDArray[Any]) -> tuple[GroupSums, NDArray[np.intp]]:
        """This state with rows for the keys too, and their places in it."""
        if keys.dtype == self.keys.dtype and np.array_equal(keys, self.keys):
            return self, np.arange(len(keys))
        union, (own, places) = unify([self.keys, keys], KEYS)
        if len(union) == len(own):
            return self._replace(keys=union), places
        table_rows = (own[:, None] * self.outputs + np.arange(self.outputs)).ravel()
        return GroupSums(union, self.sums.resized(len(union) * self.outputs, table_rows), self.outputs), places

    def plus(self, other: GroupSums) -> GroupSums:
        if not (len(self.keys) and len(other.keys)):
            return self if len(self.keys) else other
        require_outputs(self.outputs, other.outputs)
        ours = self._covering(other.keys)[0]
        return ours._replace(sums=ours.sums.plus(other._covering(ours.keys)[0].sums))

    @property
    def rows(self) -> int:
        return int(self.sums.counts()[:: self.outputs].sum())

    def reordered(self, order: list[int]) -> GroupSums:
        table_rows = (np.arange(len(self.keys))[:, None] * self.outputs + order).ravel()
        return self._replace(sums=self.sums._replace(table=self.sums.table[table_rows]))

    def table(self, family: ValueMetrics, display: KeyDisplay) -> Table:
        return self.table_for(family.request, family.names, display)

    def table_for(self, request: Request, names: tuple[str, ...], display: KeyDisplay) -> Table:
        """The keys that have rows. With several outputs, a metric has a column for each."""
        rows = np.flatnonzero(self.sums.counts()).reshape(-1, self.outputs)
        if not rows.size:
            raise no_rows()
        values = self.sums.evaluate(request.numbers, request.plan, request.n_features).T[:, rows]
        table = keyed_table(self.keys[rows[:, 0] // self.outputs], self.sums.counts()[rows[:, 0]], display)

        def cause(metric: int, conventional: NDArray[np.bool_], group: int) -> str:
            row = rows[group, (~np.isfinite(values[metric, group]) | conventional[group]).argmax()]
            return cause_of(request.metrics[metric], request, self.sums, row)

        for metric, name in enumerate(names):
            table[name] = values[metric] if self.outputs > 1 else values[metric, :, 0]
            conventional = by_convention(request.metrics[metric], request, self.sums)[rows]
            warn_if_undefined(table, name, partial(cause, metric, conventional), conventional)
        return table

    def export(self) -> dict[str, Any]:
        return {"keys": export_labels(self.keys), "outputs": self.outputs, "sums": self.sums.export()}

    @staticmethod
    def restore(stored: dict[str, Any]) -> GroupSums:
        return GroupSums(restore_labels(stored["keys"]), Sums.restore(stored["sums"]), stored["outputs"])
