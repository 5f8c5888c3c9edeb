"""What every kind of frame can do."""

from __future__ import annotations

import abc
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Protocol, Self, TypeVar

from ..._engine.progress import Advance
from ..._errors import printable
from .tables import Library

Batch = Mapping[Hashable, Any]  # some rows: each column by name, as its library holds it
Frame = Any  # of pandas, Polars or PyArrow
BATCH_ROWS = 2**20
_MOST_LISTED = 50  # columns


class Total(Protocol):
    """What is kept of some rows. It can be pickled."""

    def with_batch(self, batch: Batch, first_row: int) -> Self:
        """This may use it up."""

    def __add__(self, other: Self) -> Self: ...

    def __radd__(self, zero: int) -> Self: ...


Filled = TypeVar("Filled", bound=Total)


class Source(abc.ABC):
    """`library` is that of the results. `dtypes` has each column's type there, or None where that is not known."""

    library: Library
    dtypes: Mapping[Hashable, object]
    is_in_memory = is_read_once = False
    is_remote = False  # so that totals are sent to other processes

    def require(self, columns: Iterable[Hashable], argument: str) -> None:
        for column in columns:
            if column not in self.dtypes:
                names = list(self.dtypes)
                listed = ", ".join(map(repr, names[:_MOST_LISTED])) + ", ..." * (len(names) > _MOST_LISTED)
                raise ValueError(printable(f"{argument} has no column {column!r}. Its columns are {listed}."))

    def whole(self, columns: Sequence[Hashable]) -> Batch | None:
        """All the rows, if they are in memory."""
        return None

    @abc.abstractmethod
    def collected(self, columns: Sequence[Hashable]) -> Frame:
        """All the rows, brought into memory."""

    @abc.abstractmethod
    def reduced(self, empty: Filled, columns: Sequence[Hashable], progress: bool) -> Filled: ...


def filled(total: Filled, frames: Iterable[Frame], columns: Sequence[Hashable], advance: Advance) -> Filled:
    first_row = 0
    for frame in frames:
        if len(frame):
            total = total.with_batch({column: frame[column] for column in columns}, first_row)
        first_row += len(frame)
        advance(len(frame))
    return total


def within_partition(error: ValueError | TypeError) -> ValueError | TypeError:
    if " in row " in str(error):
        error.args = (f"{error} Rows are numbered within their partition.",)
    return error
