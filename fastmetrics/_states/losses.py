"""The state of a loss of probabilities, which turns them and the labels into rows for exact sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .._inputs.arguments import score_rows
from .._inputs.column import Piece
from .._inputs.faults import NUMBERS, PROBABILITIES
from .._inputs.headings import Headings
from .._inputs.rows import Rows, Span
from .._kernels.plain import is_plain_binary
from .._types import Data, FloatArray, IntArray, Keywords, Numbers, Stored
from .confusion.options import parse_options
from .protocol import Addends, Cause, Codes, Finished, KeyedState, Reweigher, ShortCut, State
from .sums.state import SumFormula, Sums, empty_sums
from .targets import Target, class_places, rows_with


class LossFormula(NamedTuple):
    """For one column, `binary` is a formula of y, which is 1 for the positive class and else 0, and p.

    For a column per class, `row_losses` takes the number of each row's class, or its indicators, and the
    probabilities. The formula that `of_losses` gives for that many classes then has the losses as its errors.
    """

    binary: SumFormula
    row_losses: Callable[[Numbers, Numbers], FloatArray]
    of_losses: Callable[[int], SumFormula]
    needs_every_class: bool = False

    @property
    def causes(self) -> Sequence[Cause]:
        return self.binary.causes

    @property
    def family(self) -> LossFormula:
        """Each loss makes rows of its own."""
        return self

    def empty_state(self, formulas: tuple[LossFormula, ...], options: Keywords, keyed: bool, strict: bool) -> Losses:
        return Losses(self, Target(parse_options(**options)), empty_sums((self.binary,), 0, keyed))

    def empty_sums(self, target: Target, keyed: bool) -> Sums:
        formula = self.binary if target.classes is None else self.of_losses(len(target.classes))
        return empty_sums((formula,), 0, keyed).with_outputs(1)

    def sums_of(self, rows: Rows, target: Target) -> Sums:
        """For rows whose classes are settled."""
        return self.empty_sums(target, False).added_rows(_LossRows(rows, self, target))


def binary_short_cut(formula: SumFormula) -> ShortCut:
    """For labels of 0 and 1, beside the probability of 1. Its sums are compiled only once such rows come."""
    short_cut_of_sums = cache(empty_sums((formula,)).short_cut)

    def loss(y_true: Data, y_pred: Data, sample_weight: Data) -> float:
        if not is_plain_binary.call(y_true, y_pred, sample_weight, True):
            return math.nan
        return short_cut_of_sums()(y_true, y_pred, sample_weight)

    return loss


class _LossRows(Rows):
    """Labels and probabilities that read, once checked, as two columns of numbers."""

    def __init__(self, rows: Rows, formula: LossFormula, target: Target) -> None:
        self._source = Rows(rows.columns, (rows.roles[0], PROBABILITIES, *rows.roles[2:]), rows.offset)
        self._formula, self._target = formula, target
        flat = [column and column._replace(shape=column.shape[:1]) for column in rows.columns]
        super().__init__(flat, (NUMBERS, NUMBERS, *rows.roles[2:]), rows.offset)

    def spans(self, row_cost: float, least_rows: int = 1, most_rows: int = 2**26) -> list[Span]:
        width = self._source.width
        return self._source.spans(row_cost + width, least_rows, min(most_rows, max(2**17 // width, least_rows)))

    def read(self, span: Span) -> list[Piece | None]:
        target = self._target
        actual, predicted, *rest = self._source.screened(self._source.read(span), span[0], target.options.omit_missing)
        if not len(actual.values):
            return [Piece(np.empty(0)), Piece(np.empty(0)), *rest]
        if target.classes is None:
            return [Piece(rows_with(actual, target.positive)), predicted, *rest]
        marked = actual.values if actual.values.ndim > 1 else class_places(actual, target.classes)
        losses = self._formula.row_losses(marked, predicted.values)
        return [Piece(losses), Piece(np.broadcast_to(0.0, losses.shape)), *rest]


class Losses(KeyedState):
    __slots__ = ("formula", "sums", "target")
    checks_rows = True

    def __init__(self, formula: LossFormula, target: Target, sums: Sums) -> None:
        self.formula, self.target, self.sums = formula, target, sums

    def _with(self, sums: Sums) -> Losses:
        return Losses(self.formula, self.target, sums)

    def _aimed_at(self, target: Target) -> Losses:
        """Which sums are needed shows only with the first scores."""
        if self.sums.outputs or not len(target.found):
            return Losses(self.formula, target, self.sums)
        return Losses(self.formula, target, self.formula.empty_sums(target, self.sums.keyed))

    @property
    def omit_missing(self) -> bool:
        return self.target.options.omit_missing

    @property
    def rows(self) -> int:
        return self.sums.rows

    @property
    def size(self) -> int:
        return self.sums.size

    def read(self, y_true: Data, y_pred: Data, sample_weight: Data, first_row: int = 0) -> tuple[Losses, Rows]:
        if self.target.options.multilabel:
            raise ValueError(
                "A loss of probabilities needs one label for each row. For multilabel rows, flatten both arguments."
            )
        return self, score_rows(y_true, y_pred, sample_weight, "y_pred", offset=first_row)

    def prepared(self, rows: Rows) -> tuple[Losses, Rows]:
        target, rows = self.target.after(rows)
        return self._aimed_at(target), _LossRows(rows, self.formula, target)

    def having_read(self, other: State) -> Losses:
        assert isinstance(other, Losses)
        return self._aimed_at(other.target)

    def spans(self, rows: Rows) -> list[Span]:
        return self.sums.spans(rows)

    def added(self, pieces: Sequence[Piece], codes: Codes | None, checked: bool) -> Losses | None:
        sums = self.sums.added(pieces, codes, checked)
        return None if sums is None else self._with(sums)

    def plus(self, other: Losses) -> Losses:
        return Losses(self.formula, self.target.plus(other.target), self.sums.plus(other.sums))

    def emptied(self) -> Losses:
        return self._with(self.sums.emptied())

    def spread(self, n_keys: int, places: IntArray) -> Losses:
        return self._with(self.sums.spread(n_keys, places))

    def reordered(self, order: list[int], predicted: Headings) -> Losses:
        self.target.require_in_class_order(predicted)
        return self

    def finish(self) -> Finished:
        self.target.check()
        return self.sums.finish()

    def short_cut(self) -> ShortCut | None:
        return binary_short_cut(self.formula.binary) if self.target.options.suit_zero_one else None

    def reweigher(self, rows: Rows) -> Reweigher:
        state, numbers = self.prepared(rows)
        return state.sums.reweigher(numbers)

    def as_addends(self) -> Addends | None:
        return self.sums.as_addends()

    def export(self) -> Stored:
        return self.target.export() | {"sums": self.sums.export()}

    def restore(self, stored: Stored, n_keys: int | None) -> Losses:
        state = self._aimed_at(self.target.restore(stored))
        return state._with(state.sums.restore(stored["sums"], n_keys))
