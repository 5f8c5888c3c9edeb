"""The ranked state of scores, for the areas under their curves."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ..._inputs.arguments import indicator_rows, score_rows
from ..._inputs.arrays import is_sparse
from ..._inputs.column import Piece
from ..._inputs.faults import NUMBERS
from ..._inputs.headings import Headings
from ..._inputs.labels import find
from ..._inputs.rows import Rows
from ..._types import Data, Keywords, Stored
from ..confusion.classes import ONE_CLASS
from ..confusion.options import parse_options
from ..confusion.quotients import mean
from ..protocol import Cause, Finished, Values
from ..targets import Target, class_places, rows_with
from .bags import Bag
from .ranking import Ranking
from .state import Columns, Ranked


class AreaFormula(NamedTuple):
    """`area` is of one class against the rest. With a column for each class, the metric is their mean."""

    area: Callable[[Ranking], float]
    family: str = "areas"
    needs_every_class: bool = True
    causes: tuple[Cause, ...] = (ONE_CLASS, Cause("a class is in no row of y_true, or in all", in_actuals=True))

    def empty_state(self, formulas: tuple[AreaFormula, ...], options: Keywords, keyed: bool, strict: bool) -> Areas:
        return Areas(formulas, keyed, np.zeros(int(not keyed), np.int64), target=Target(parse_options(**options)))


@dataclass(frozen=True)
class Areas(Ranked):
    target: Target = field(kw_only=True)

    @property
    def omit_missing(self) -> bool:
        return self.target.options.omit_missing

    @property
    def _is_binary(self) -> bool:
        """Whether the scores of the positive class alone count, although there is a column for the other too."""
        classes = self.target.classes
        return classes is not None and len(classes) == 2 and not self.target.options.multilabel

    def read(self, y_true: Data, y_pred: Data, sample_weight: Data, first_row: int = 0) -> tuple[Self, Rows]:
        if self.target.options.multilabel:
            return self, indicator_rows(y_true, y_pred, sample_weight, first_row, predicted_role=NUMBERS)
        return self, score_rows(y_true, y_pred, sample_weight, "y_pred", offset=first_row)

    def prepared(self, rows: Rows) -> tuple[Self, Rows]:
        target, rows = self.target.after(rows)
        return self._replace(target=target), rows

    def _bags(self, y: Piece, p: Piece) -> Columns:
        classes = self.target.classes
        if classes is None:
            return (Bag(p.values, rows_with(y, self.target.positive)),)
        if self.target.options.multilabel:
            indicators = y.values.toarray() if is_sparse(y.values) else y.values  # type: ignore[attr-defined]
            return tuple(Bag(scores, own != 0) for scores, own in zip(p.values.T, indicators.T, strict=True))
        places = class_places(y, classes)
        return tuple(Bag(scores, places == column) for column, scores in enumerate(p.values.T))

    def _results(self, columns: Columns) -> tuple[list[Values], list[Values]]:
        target = self.target
        if target.classes is not None and (self._is_binary or target.options.pos_label is not None):
            columns = (columns[find(target.classes, target.positive) or 0],)
        areas, code = [], 0
        for scores, is_positive, weights, _ in columns:
            assert is_positive is not None
            ranking = Ranking(is_positive, scores, weights)
            areas.append([formula.area(ranking) for formula in self.formulas])
            if not ranking.has_both_classes:
                code = 1 if target.classes is None else 2
        if len(areas) == 1:
            return areas[0], [code] * len(self.formulas)
        means = [math.nan if np.isnan(own).any() else float(mean(own)) for own in np.array(areas).T]
        return means, [code] * len(self.formulas)

    def plus(self, other: Self) -> Self:
        return super().plus(other)._replace(target=self.target.plus(other.target))

    def reordered(self, order: list[int], predicted: Headings) -> Self:
        if self.target.options.multilabel:
            return self._with_columns(order)
        self.target.require_in_class_order(predicted)
        return self

    def finish(self) -> Finished:
        self.target.check(needs_positive=self._is_binary)
        return super().finish()

    def export(self) -> Stored:
        return super().export() | self.target.export()

    def restore(self, stored: Stored, n_keys: int | None) -> Self:
        return super().restore(stored, n_keys)._replace(target=self.target.restore(stored))
