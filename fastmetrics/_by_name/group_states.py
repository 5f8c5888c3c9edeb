"""The states behind grouped metrics: the core's own tables, with a row for each group. None changes in place."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import Counter, Counting
from .._classification.counts import require_light
from .._classification.formulas import Score
from .._classification.options import positive_label
from .._classification.scores import Scores, Tally
from .._classification.sparse import Sparse, appended, merged
from .._inputs.column import Piece, from_array
from .._inputs.labels import export_labels, kept_rows, recoded, restore_labels, shared_codes, sorted_codes, unify
from .._inputs.rows import LABELS, WEIGHTS, Rows, Span
from .._kernels.classification.cells import NOTHING
from .._kernels.classification.entries import label_range
from .._regression.request import Request, require_outputs
from .._regression.state import Sums
from .._threads import fold
from .families import LabelMetrics

_PLAIN_RANGE = 2**17  # integer keys within a range this wide are their own codes
_TASK_ROWS = 2**20  # each task copies the table once
_BATCH_CELLS = 2**18
_KEYS = "the group keys are"


def _group_codes(piece: Piece) -> tuple[NDArray[Any], NDArray[Any], int]:
    """Sorted keys, some perhaps unused, and codes that give each row's key once the last item is subtracted."""
    if piece.names is None and piece.values.dtype.kind in "iu":
        low, high = label_range.call(piece.values, piece.values, NOTHING)
        if -(2**62) < low <= high < min(low + min(_PLAIN_RANGE, 2 * len(piece.values)), 2**62):
            return np.arange(low, high + 1), piece.values, low
    return *sorted_codes(piece, "groups"), 0


class GroupSums(NamedTuple):
    """`sums` has a row for each output of each key."""

    keys: NDArray[Any]
    sums: Sums
    outputs: int = 1

    @staticmethod
    def of(request: Request, rows: Rows, omit_missing: bool) -> "GroupSums":
        outputs = int(np.prod(rows.columns[1].shape[1:]))  # type: ignore[union-attr]
        empty = GroupSums(np.empty(0, np.int64), Sums.empty(0, 0), outputs)
        spans = rows.spans(2.0 + 6 * request.row_cost * outputs, _TASK_ROWS // outputs + 1)
        return reduce(
            GroupSums.plus,
            fold(spans, lambda: empty, lambda part, span: part._with_span(request, rows, span, omit_missing)),
        )

    def _with_span(self, request: Request, rows: Rows, span: Span, omit_missing: bool) -> "GroupSums":
        pieces = rows.read(span)
        groups = pieces[3]
        clean_keys = (
            groups.missing is None and (groups.values if groups.names is None else groups.names).dtype.kind != "f"
        )
        added = self._with_pieces(request, *pieces) if clean_keys else None
        added = added or self._with_pieces(request, *rows.screened(pieces, span[0], omit_missing))
        assert added is not None
        return added

    def _with_pieces(self, request: Request, y: Piece, p: Piece, w: Piece | None, groups: Piece) -> "GroupSums | None":
        if not len(groups.values):
            return self
        keys, codes, first = _group_codes(groups)
        grown, places = self._covering(keys)
        if places[-1] - places[0] == len(places) - 1:
            first -= int(places[0])
        else:
            codes, first = recoded(codes.astype(np.intp) - first if first else codes, places), 0
        sums = grown.sums.filled(
            y.values, p.values, w and w.values, request.strict_plan, request.parameter, codes, first
        )
        return sums and grown._replace(sums=sums)

    def _covering(self, keys: NDArray[Any]) -> tuple["GroupSums", NDArray[np.intp]]:
        """This state with rows for the keys too, and their places in it."""
        union, (own, places) = unify([self.keys, keys], _KEYS)
        if len(union) == len(own):
            return self._replace(keys=union), places
        table_rows = (own[:, None] * self.outputs + np.arange(self.outputs)).ravel()
        return GroupSums(union, self.sums.resized(len(union) * self.outputs, table_rows), self.outputs), places

    def plus(self, other: "GroupSums") -> "GroupSums":
        if not (len(self.keys) and len(other.keys)):
            return self if len(self.keys) else other
        require_outputs(self.outputs, other.outputs)
        ours = self._covering(other.keys)[0]
        return ours._replace(sums=ours.sums.plus(other._covering(ours.keys)[0].sums))

    def evaluate(self, request: Request) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float64]]:
        """The keys that have rows, how many, and their values by metric, key and, if there are several, output."""
        counts = self.sums.counts()[:: self.outputs]
        values = self.sums.evaluate(request.numbers, request.plan, request.n_features).T
        values = values.reshape(len(values), len(counts), self.outputs)[:, counts > 0]
        return self.keys[counts > 0], counts[counts > 0], values[..., 0] if self.outputs == 1 else values

    def export(self) -> dict[str, Any]:
        return {"keys": export_labels(self.keys), "outputs": self.outputs, "sums": self.sums.export()}

    @staticmethod
    def restore(stored: dict[str, Any]) -> "GroupSums":
        return GroupSums(restore_labels(stored["keys"]), Sums.restore(stored["sums"]), stored["outputs"])


class GroupMargins(NamedTuple):
    """The fn, tp and fp of each label that occurs in each group."""

    parts: list[Sparse]

    @staticmethod
    def of(family: LabelMetrics, rows: Rows) -> "GroupMargins":
        def with_span(state: GroupMargins, span: Span) -> GroupMargins:
            part = _margins_by_group(family, *rows.screened(rows.read(span), span[0], family.omit_missing))
            return state.plus(GroupMargins([part])) if part else state

        return reduce(GroupMargins.plus, fold(rows.spans(10.0, _TASK_ROWS // 4), lambda: GroupMargins([]), with_span))

    def plus(self, other: "GroupMargins") -> "GroupMargins":
        if self.parts and other.parts:
            for axis, where in enumerate((_KEYS, "the labels are")):  # refuse other kinds now, not at a later merge
                unify([self.parts[0].keys[axis][:1], other.parts[0].keys[axis][:1]], where)
        return GroupMargins(appended(self.parts, *other.parts))

    def evaluate(self, family: LabelMetrics) -> tuple[NDArray[Any], NDArray[Any], dict[str, Any]]:
        """The keys that have rows, how many, and each metric's Score over them."""
        (keys, labels), (groups, classes), amounts = merged(self.parts)
        occurring, places = np.unique(classes, return_inverse=True)
        overall = Scores(
            Tally.of_margins(labels[occurring], amounts.summed_by(places, len(occurring))), family.options
        ).checked()
        require_light(overall.tally.counts.rounded(overall.tally.counts.total))
        for name in family.names:
            overall.named(name)  # raises if the metric needs a positive class and there is none
        options = (
            family.options._replace(pos_label=positive_label(family.options.pos_label, overall.labels))
            if overall.has_positive
            else family.options
        )

        starts = np.append(np.flatnonzero(np.diff(groups, prepend=-1)), len(groups))
        columns = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        step, counts, scores = max(_BATCH_CELLS // len(occurring), 64), [], []
        for first in range(0, len(starts) - 1, step):
            size = min(step, len(starts) - 1 - first)
            cells = slice(starts[first], starts[first + size])
            present, rows = np.unique(classes[cells], return_inverse=True)
            table = np.zeros((len(present), 3, size, amounts.table.shape[-1]), np.int64)
            table[rows, :, columns[cells] - first] = amounts.table[cells]
            batch = Scores(Tally.of_margins(labels[present], amounts.like(table)), options)
            counts.append(batch.tally.n)
            scores.append([batch.named(name) for name in family.names])
        by_name = {
            name: Score(
                np.concatenate([score.value for score in batches]), any(np.any(score.filled) for score in batches)
            )
            for name, batches in zip(family.names, zip(*scores, strict=True), strict=True)
        }
        return keys[groups[starts[:-1]]], np.concatenate(counts), by_name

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
    keys, codes, first = _group_codes(groups)
    kept, base = kept_rows(labels, actual, family.options.ignore_label), (codes.astype(np.int64) - first) * len(labels)
    columns = [
        from_array("y_true", (base + actual)[kept]),
        from_array("y_pred", (base + predicted)[kept]),
        w and from_array("sample_weight", w.values[kept]),
    ]
    cells, amounts = Counter(Counting()).add(Rows(columns, (LABELS, LABELS, WEIGHTS))).all_margins()
    return Sparse((keys, labels), np.divmod(cells, len(labels)), amounts) if len(cells) else None
