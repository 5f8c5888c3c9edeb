"""An argument, whatever holds it, as something to read a piece at a time."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .headings import UNNAMED, Headings, frame_headings
from .key_types import PLAIN, KeyType


class Piece(NamedTuple):
    """Some rows of a column. With `names`, the values are codes: positions in that array."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    names: NDArray[Any] | None = None

    def decoded(self) -> NDArray[Any]:
        """The values themselves, with any filler in missing rows."""
        if self.names is None:
            return self.values
        return self.names.take(self.values, mode="clip") if self.names.size else np.zeros(self.values.shape)

    def where(self, keep: NDArray[Any]) -> Piece:
        """Some of the rows, none of them missing."""
        return Piece(self.values[keep], None, self.names)


def coded_piece(name: str, codes: NDArray[Any], missing: NDArray[np.bool_] | None, names: NDArray[Any]) -> Piece:
    """Codes that came with the data, checked, since they go on to index tables."""
    if codes.size and not 0 <= codes.min() <= codes.max() < len(names):
        outside = (codes < 0) | (codes >= len(names))
        if missing is None or (outside & ~missing).any():
            raise ValueError(f"{name} holds a code that is not among its {len(names)} categories. Check what made it.")
    return Piece(codes, missing, names)


Reader = Callable[[int, int], Piece]


class Column(NamedTuple):
    """`read(start, stop)` never crosses one of `breaks`. `dtype` is known only where reading copies nothing."""

    name: str
    shape: tuple[int, ...]
    read: Reader
    dtype: np.dtype[Any] | None = None
    breaks: Sequence[int] = ()
    array: NDArray[Any] | None = None  # all of it, if it lies in one array
    indexes: Sequence[Any] = ()  # the pandas index of the rows, and of any further axis
    headings: Headings = UNNAMED
    key_type: KeyType = PLAIN
    parts: tuple[Any, ...] = ()  # the items of a tuple, which may be meant as columns and not as rows

    def mapped(self, convert: Callable[[Piece], Piece]) -> Column:
        read = self.read
        return self._replace(read=lambda start, stop: convert(read(start, stop)), dtype=None, array=None)


def from_array(name: str, array: NDArray[Any], indexes: Sequence[Any] = ()) -> Column:
    array = np.asarray(array)  # kernels read no subclass, such as the memory maps that joblib's workers get
    return Column(name, array.shape, lambda start, stop: Piece(array[start:stop]), array.dtype, (), array, indexes)


def from_labelled(name: str, array: NDArray[Any], axes: Sequence[Hashable], indexes: Sequence[Any]) -> Column:
    """An array with a name for each axis, and for each a pandas index or None."""
    has_columns = array.ndim == 2 and indexes[1] is not None
    headings = frame_headings(indexes[1]) if has_columns else UNNAMED
    return from_array(name, array, indexes)._replace(headings=headings._replace(axes=tuple(axes)))


def from_chunks(name: str, chunks: Sequence[Column]) -> Column:
    chunks = [chunk for chunk in chunks if chunk.shape[0]] or [from_array(name, np.empty(0))]
    if len(chunks) == 1:
        return chunks[0]
    starts = [0, *itertools.accumulate(chunk.shape[0] for chunk in chunks)]

    def read(start: int, stop: int) -> Piece:
        index = bisect.bisect_right(starts, start) - 1
        return chunks[index].read(start - starts[index], stop - starts[index])

    dtype = None if any(chunk.dtype is None for chunk in chunks) else chunks[0].dtype
    orders = tuple(order for chunk in chunks for order in chunk.key_type.orders)
    return Column(name, (starts[-1],), read, dtype, starts[1:-1], key_type=KeyType(chunks[0].key_type.zone, orders))


def _flat_slice(array: NDArray[Any], start: int, stop: int) -> NDArray[Any]:
    """`array.ravel()[start:stop]`, copying little more than that."""
    if array.ndim == 1:
        return array[start:stop]
    inner = array.size // len(array)
    first, last = start // inner, (stop - 1) // inner
    if first == last:
        return _flat_slice(array[first], start - first * inner, stop - first * inner)
    head, tail = (
        _flat_slice(array[first], start - first * inner, inner),
        _flat_slice(array[last], 0, stop - last * inner),
    )
    return np.concatenate([head, array[first + 1 : last].ravel(), tail])


def flattened(column: Column) -> Column:
    """Each element as a row, in C order."""
    if len(column.shape) == 1:
        return column
    inner, array = int(np.prod(column.shape[1:])), column.array
    if array is not None and (array.flags.c_contiguous or inner == 1):
        return from_array(column.name, array.reshape(-1), column.indexes[:1])

    def read(start: int, stop: int) -> Piece:
        first = start // inner
        values, missing, names = column.read(first, -(-stop // inner))
        span = start - first * inner, stop - first * inner
        return Piece(_flat_slice(values, *span), None if missing is None else _flat_slice(missing, *span), names)

    breaks = [row * inner for row in column.breaks]
    return Column(column.name, (column.shape[0] * inner,), read, None, breaks, None, column.indexes[:1])


def repeated(column: Column, times: int) -> Column:
    """Each row of a flat column so many times in a row."""

    def spread(piece: Piece) -> Piece:
        values, missing = (
            None if one is None else np.broadcast_to(one[:, None], (len(one), times)) for one in piece[:2]
        )
        return Piece(np.asarray(values), missing, piece.names)

    return flattened(column.mapped(spread)._replace(shape=(column.shape[0], times)))._replace(key_type=column.key_type)


def from_piece(name: str, piece: Piece) -> Column:
    """A checked piece as a column again."""
    column = from_array(name, piece.values)
    return column if piece.names is None else column.mapped(lambda part: part._replace(names=piece.names))
