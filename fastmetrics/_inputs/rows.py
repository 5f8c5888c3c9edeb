"""The arguments of one call, paired by position, cut into spans, and checked."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import require_choice
from .._threads import get_num_threads
from .column import Column, Piece, from_piece
from .labels import shared_codes

Span = tuple[int, int]
NUMBERS, WEIGHTS, PROBABILITIES, LABELS = range(4)  # a column's role, which says what its rows may hold

WORTH_THREADS = 120_000  # nanoseconds of work; waking a thread takes a good part of that
_TASK = 1_000_000  # nanoseconds of work in one task: between tasks the GIL is taken, and Ctrl-C is noticed
_COPIED_ITEMS = 2**16  # how many items a piece may hold if reading it copies them


def omits_missing(nan_policy: str) -> bool:
    require_choice("nan_policy", nan_policy, ("raise", "omit"))
    return nan_policy == "omit"


def no_rows() -> ValueError:
    return ValueError(
        "There are no rows to score: the input is empty, or every row is omitted, ignored or of weight zero."
    )


def length_mismatch(name: str, length: int, other_name: str, other_length: int) -> ValueError:
    return ValueError(
        f"{name} has {length} rows and {other_name} has {other_length}. Rows pair by position, so {name} and "
        f"{other_name} must have the same length."
    )


class Rows:
    """Columns of one length. `offset` numbers the rows in errors, where these are a part of something longer."""

    def __init__(self, columns: Sequence[Column | None], roles: Sequence[int], offset: int = 0) -> None:
        self.columns, self.roles, self.offset = columns, roles, offset
        assert columns[0] is not None
        self.actual = first = columns[0]
        self.n = first.shape[0]
        for column in columns:
            if column is not None and column.shape[0] != self.n:
                raise length_mismatch(first.name, self.n, column.name, column.shape[0])

    @property
    def predicted(self) -> Column:
        assert self.columns[1] is not None
        return self.columns[1]

    @property
    def width(self) -> int:
        """The outputs, or the scores, in each row of predictions."""
        return math.prod(self.predicted.shape[1:])

    def with_column(self, column: Column, role: int) -> "Rows":
        return Rows([*self.columns, column], [*self.roles, role], self.offset)

    def of_pieces(self, pieces: Sequence[Piece | None]) -> "Rows":
        """Checked pieces of these columns as Rows again."""
        pairs = zip(self.columns, pieces, strict=True)
        return Rows(
            [from_piece(column.name, piece) if column and piece else None for column, piece in pairs], self.roles
        )

    def spans(self, row_cost: float, least_rows: int = 1, most_rows: int = 2**26) -> list[Span]:
        """Tasks that cover the rows, given roughly how many nanoseconds a row takes."""
        n, cuts = self.n, set[int]()
        for column in self.columns:
            if column is not None and column.array is None:
                cuts.update(column.breaks)
            if column is not None and column.dtype is None:
                most_rows = min(most_rows, max(_COPIED_ITEMS // math.prod(column.shape[1:]), least_rows))
                row_cost += 1
        if n * row_cost < WORTH_THREADS and n <= most_rows and not cuts:
            return [(0, n)] if n else []
        threads = get_num_threads()
        rounds = -(-n // (threads * min(max(int(_TASK / row_cost), least_rows), most_rows)))
        step = -(-n // (threads * rounds * 512)) * 512 if most_rows > 4096 else most_rows
        edges = itertools.pairwise([0, *sorted(cuts), n])
        return [(start, min(start + step, end)) for begin, end in edges for start in range(begin, end, step)]

    def read(self, span: Span) -> list[Any]:
        """A piece of each column, and None for a column that is absent."""
        return [column and column.read(*span) for column in self.columns]

    def screened(self, pieces: Sequence[Piece | None], start: int, omit: bool) -> list[Any]:
        """Raise for the first bad row. With `omit`, return the pieces without the rows that have a missing value."""
        faults, dropped = [], None
        for column, role, piece in zip(self.columns, self.roles, pieces, strict=True):
            if column is None or piece is None:
                continue
            for rows, message in _faults(role, piece):
                if not rows.any():
                    continue
                rows = np.logical_or.reduce(rows, 1) if rows.ndim > 1 else rows
                if omit and message is _MISSING:
                    dropped = rows if dropped is None else dropped | rows
                else:
                    row = int(rows.argmax())
                    faults.append(
                        (
                            row,
                            message.format(name=column.name, row=self.offset + start + row, value=piece.decoded()[row]),
                        )
                    )
        if faults:
            raise ValueError(min(faults, key=lambda fault: fault[0])[1])
        return list(pieces) if dropped is None else [piece and piece.where(~dropped) for piece in pieces]

    def whole(self, omit: bool) -> list[Any]:
        """Each column as one checked piece, for metrics that cannot stream."""
        if not self.n:
            raise no_rows()
        cuts = sorted({row for column in self.columns if column is not None for row in column.breaks})
        parts = [self.screened(self.read(span), span[0], omit) for span in itertools.pairwise([0, *cuts, self.n])]
        return [_joined(pieces) if len(parts) > 1 and pieces[0] else pieces[0] for pieces in zip(*parts, strict=True)]


_MISSING = (
    "Input {name} contains NaN or another missing value, first in row {row}. "
    'Fill or drop such rows; the reports and accumulators drop them with nan_policy="omit".'
)
_INFINITE = "Input {name} contains infinity, first in row {row}. Clip or drop such rows."
_NEGATIVE = "{name} contains a negative weight, {value}, in row {row}. Weights must be zero or more."
_ABOVE_ONE = "{name} contains values greater than 1: {value} in row {row}. Pass probabilities, not logits or scores."
_BELOW_ZERO = "{name} contains values less than 0: {value} in row {row}. Pass probabilities, not logits or scores."
_FRACTIONAL = (
    "{name} holds continuous values where labels are needed, such as {value} in row {row}. "
    "If these are probabilities, apply a threshold or argmax first, or use fm.thresholds."
)


def _faults(role: int, piece: Piece) -> list[tuple[NDArray[np.bool_], str]]:
    faults = [] if piece.missing is None else [(piece.missing, _MISSING)]
    present: Any = True if piece.missing is None else ~piece.missing
    if (piece.values if piece.names is None else piece.names).dtype.kind == "f":
        values = piece.decoded()
        finite = np.isfinite(values)
        if not finite.all():
            faults += [(np.isnan(values), _MISSING), (np.isinf(values) & present, _INFINITE)]
        if role == LABELS:
            faults.append(((values != np.floor(values)) & finite & present, _FRACTIONAL))
    if role == WEIGHTS:
        faults.append((piece.values < 0, _NEGATIVE))
    if role == PROBABILITIES:
        faults += [(piece.values > 1, _ABOVE_ONE), (piece.values < 0, _BELOW_ZERO)]
    return faults


def missing_rows(piece: Piece) -> Any:
    """Which rows have a missing value; False if none can."""
    masks = [
        rows.reshape(len(rows), -1).any(axis=1) for rows, message in _faults(NUMBERS, piece) if message is _MISSING
    ]
    return np.logical_or.reduce(masks) if masks else np.False_


def _joined(pieces: Sequence[Piece]) -> Piece:
    if all(piece.names is None for piece in pieces):
        return Piece(np.concatenate([piece.values for piece in pieces]))
    labels, codes = shared_codes(*pieces, where="the chunks of one argument hold")
    return Piece(np.concatenate(codes), None, labels)
