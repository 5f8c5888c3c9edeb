"""Rows whose actuals and predictions are made from those of other rows, a span at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._types import Numbers
from .column import Piece
from .faults import NUMBERS, PRESENCE
from .rows import Rows, Span

_MOST_ROWS = 2**17  # so that what is derived stays in cache


class Derivation(NamedTuple):
    """`derive` takes checked actuals and the predictions. It gives two pieces, and whether the predictions were sound.

    Unless it `checks` them so, they come checked. `cost` is its nanoseconds for a row.
    """

    derive: Callable[[Piece, Numbers], tuple[Piece, Piece, bool]]
    checks: bool
    cost: float
    role: int = NUMBERS  # of what it gives
    shape: tuple[int, ...] = ()  # of a row of that


class DerivedRows(Rows):
    """Their pieces are checked, and have no absent rows."""

    def __init__(self, source: Rows, derivation: Derivation, omit_missing: bool) -> None:
        self._source, self._derivation, self._omit_missing = source, derivation, omit_missing
        sides = [side._replace(shape=(source.n, *derivation.shape)) for side in (source.actual, source.predicted)]
        super().__init__([*sides, *source.columns[2:]], (derivation.role,) * 2 + (*source.roles[2:],), source.offset)

    def spans(self, row_cost: float, least_rows: int = 1, most_rows: int = 2**26) -> list[Span]:
        most_rows = min(most_rows, max(_MOST_ROWS // self.width, least_rows))
        return self._source.spans(row_cost + self._derivation.cost, least_rows, most_rows)

    def read(self, span: Span) -> list[Piece | None]:
        pieces = self._source.read(span)
        derived = self._as_they_lie(pieces, span[0]) if self._derivation.checks else None
        if derived is not None:
            return derived
        actual, predicted, *rest = self._source.screened(pieces, span[0], self._omit_missing)
        if not actual.values.shape[0]:
            nothing = Piece(np.empty((0, *self._derivation.shape)))
            return [nothing, nothing, *rest]
        return [*self._derivation.derive(actual, predicted.values)[:2], *rest]

    def _as_they_lie(self, pieces: list[Piece], start: int) -> list[Piece | None] | None:
        """Without a pass of NumPy's over the predictions, or a copy of them. None if they need a closer look."""
        actual, predicted, *rest = pieces
        kept = self._source.kept([actual, None, *rest], start, self._omit_missing)
        if kept is not None:
            if not kept.any():
                return None
            actual = actual.where(np.where(kept, np.arange(len(kept)), kept.argmax()))  # a valid one for each row
        y, p, are_sound = self._derivation.derive(actual, predicted.values)
        if not are_sound:
            return None
        derived = [y, p, None if self.roles[2] == PRESENCE else rest[0], *rest[1:]]
        return derived if kept is None else [piece and piece.where(kept) for piece in derived]
