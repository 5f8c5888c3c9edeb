"""The state of the metrics of labels where scores are predicted: they are cut at a threshold, or the likeliest wins.

The inner state counts the numbers of the classes. Their labels replace these at the end, when all are known.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._inputs.column import Column, Piece, from_piece
from .._inputs.derived import Derivation, DerivedRows
from .._inputs.faults import INDICATORS, LABELS, NUMBERS
from .._inputs.headings import Headings
from .._inputs.rows import Rows
from .._kernels.class_scores.cut import cut
from .._kernels.class_scores.summaries import likeliest
from .._kernels.logarithm import log_ratio
from .._types import BoolArray, Data, Labels, Numbers, Stored
from .confusion.multilabel import SINGLE_LABELS, Form
from .confusion.options import Options
from .confusion.state import OfLabels, Setup
from .protocol import Addends, Batch, Finished, Reweigher, State
from .score_rows import mask_shape, read_scores
from .summaries import NANOSECONDS_A_SCORE, summarised
from .targets import Target, class_places, rows_with
from .wrapper import Wrapper


def _limit(options: Options) -> float:
    """The threshold on the scale of the scores."""
    threshold = np.float64(options.threshold)
    return float(log_ratio(threshold, 1 - threshold, 2 * threshold - 1) if options.logits else threshold)


def _derivation(target: Target, width: int) -> Derivation:
    options, classes = target.options, target.classes
    limit = 0.0 if options.threshold is None else _limit(options)

    def at_least_limit(scores: Numbers) -> tuple[BoolArray, bool]:
        is_positive = np.empty(scores.shape, bool)
        return is_positive, cut.call(scores.reshape(-1), limit, is_positive.reshape(-1))

    def of_indicators(actual: Piece, scores: Numbers) -> tuple[Piece, Piece, bool]:
        return actual, Piece(at_least_limit(scores)[0]), True

    def of_one_column(actual: Piece, scores: Numbers) -> tuple[Piece, Piece, bool]:
        is_positive, are_sound = at_least_limit(scores)
        return Piece(rows_with(actual, target.positive)), Piece(is_positive), are_sound

    def of_table(actual: Piece, scores: Numbers) -> tuple[Piece, Piece, bool]:
        assert classes is not None
        places = class_places(actual, classes)
        summary = summarised(likeliest, NUMBERS, places, scores)
        return Piece(places), Piece(summary.first), summary.is_sound

    cost = 1 + NANOSECONDS_A_SCORE * width
    if options.multilabel:
        return Derivation(of_indicators, False, cost, INDICATORS, (width,))
    return Derivation(of_table if options.threshold is None else of_one_column, True, cost, LABELS)


@dataclass(frozen=True)
class Decisions(Wrapper[OfLabels]):
    """`setup` is the inner state's once it has the labels."""

    setup: Setup
    target: Target

    def mask_shape(self, actual: Column, predicted: Column) -> tuple[int, ...] | None:
        return mask_shape(self.setup.options, actual, predicted)

    def read(self, y_true: Data, y_pred: Data, sample_weight: Data, first_row: int = 0) -> tuple[Self, Rows]:
        options, inner = self.setup.options, self.inner
        rows = read_scores(options, y_true, y_pred, sample_weight, first_row)
        if options.threshold is not None and rows.width > 1 and not options.multilabel:
            raise ValueError(
                f"threshold= cuts one column of scores, and y_pred has {rows.width}. Pass the positive class's column, "
                "or class_axis= for the likeliest class."
            )
        if rows.n:
            form = Form(columns=rows.width) if options.multilabel else SINGLE_LABELS
            inner = inner.with_form(inner.form.plus(form)).with_orders_of(rows)
        return self._around(inner), rows

    def prepared(self, rows: Rows) -> tuple[Self, Rows]:
        target = self.target
        if not target.options.multilabel:
            target, rows = target.after(rows, is_one_against_rest=False)
        derived = DerivedRows(rows, _derivation(target, rows.width), self.omit_missing)
        return self._replace(inner=self.inner.prepared(derived)[0], target=target), derived

    def having_read(self, other: State) -> Self:
        assert isinstance(other, Decisions)
        return self._replace(inner=self.inner.having_read(other.inner), target=other.target)

    def plus(self, other: Self) -> Self:
        return self._replace(target=self.target.plus(other.target), inner=self.inner.plus(other.inner))

    def reordered(self, order: list[int], predicted: Headings) -> Self:
        self.target.require_in_class_order(predicted)
        return super().reordered(order, predicted) if self.setup.options.multilabel else self

    def _classes(self) -> Labels:
        if self.target.classes is None:
            return self.target.negative_and_positive()
        self.target.check()
        return self.target.classes

    def labelled(self) -> OfLabels:
        """The state that the predicted labels themselves would have given."""
        return self.inner if self.setup.options.multilabel else self.inner.renamed(self._classes(), self.setup)

    def finish(self) -> Finished:
        return self.labelled().finish()

    def as_addends(self) -> Addends | None:
        return self._around(self.labelled())._keyed.as_addends()

    def _of_labels(self, rows: Rows) -> tuple[OfLabels, Rows]:
        """An empty state, and checked rows, with the labels that the scores stand for."""
        state, derived = self.draft().prepared(rows)
        numbered = derived.of_pieces(derived.read((0, derived.n)))
        if self.setup.options.multilabel:
            return state.inner, numbered
        sides = [
            from_piece(side.name, Piece(side.read(0, numbered.n).values.astype(np.intp), None, state._classes()))
            for side in (numbered.actual, numbered.predicted)
        ]
        return state.labelled(), Rows([*sides, *numbered.columns[2:]], numbered.roles)

    def reweigher(self, rows: Rows) -> Reweigher:
        state, labels = self._of_labels(rows)
        return state.reweigher(labels)

    def resamples_of_counts(self, models: list[Rows]) -> tuple[Batch, int] | None:
        states, labels = zip(*map(self._of_labels, models), strict=True)
        return states[0].resamples_of_counts(list(labels))

    def export(self) -> Stored:
        return self.target.export() | {"counts": self.inner.export()}

    def restore(self, stored: Stored, n_keys: int | None) -> Self:
        return self._replace(inner=self.inner.restore(stored["counts"], n_keys), target=self.target.restore(stored))
