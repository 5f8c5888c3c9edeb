"""Frames that are read a batch at a time, in this process."""

from __future__ import annotations

import abc
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from ..._engine.progress import progress_of
from .source import BATCH_ROWS, Filled, Frame, Source, filled


def _joined(batches: list[Any]) -> Frame:
    """Dictionaries stay in chunks, since together they may not fit the type of their indices."""
    pyarrow = sys.modules["pyarrow"]
    table = pyarrow.Table.from_batches(batches)
    columns = [
        column if pyarrow.types.is_dictionary(column.type) else column.combine_chunks() for column in table.columns
    ]
    return pyarrow.table(columns, names=table.column_names)


def joined_batches(batches: Iterable[Any]) -> Iterator[Frame]:
    """Arrow's batches as tables of one chunk each, which are long enough for each key to have many rows."""
    waiting, rows = [], 0
    for batch in batches:
        waiting.append(batch)
        rows += len(batch)
        if rows >= BATCH_ROWS // 2:
            yield _joined(waiting)
            waiting, rows = [], 0
    if waiting:
        yield _joined(waiting)


class _Stream(Source):
    @abc.abstractmethod
    def _frames(self, columns: Sequence[Hashable]) -> Iterable[Frame]: ...

    def reduced(self, empty: Filled, columns: Sequence[Hashable], progress: bool) -> Filled:
        with progress_of("rows", None, progress) as advance:
            return filled(empty, self._frames(columns), columns, advance)


class LazyFrame(_Stream):
    def __init__(self, frame: Any) -> None:
        self._frame, self.library, self.dtypes = frame, "polars", dict(frame.collect_schema())

    def _selected(self, columns: Sequence[Hashable]) -> Any:
        """By number, since Polars takes some names for patterns."""
        return self._frame.select(sys.modules["polars"].nth(*map(list(self.dtypes).index, columns)))

    def _frames(self, columns: Sequence[Hashable]) -> Iterable[Frame]:
        batches = self._selected(columns).collect_batches(chunk_size=BATCH_ROWS, engine="streaming")
        return (batch.rechunk() for batch in batches)

    def collected(self, columns: Sequence[Hashable]) -> Frame:
        return self._selected(columns).collect()


class _OfArrow(_Stream):
    def __init__(self, data: Any) -> None:
        self._data, self.library, self.dtypes = data, "pyarrow", {field.name: field.type for field in data.schema}


class Reader(_OfArrow):
    is_read_once = True

    def _frames(self, columns: Sequence[Hashable]) -> Iterable[Frame]:
        return joined_batches(batch.select(list(columns)) for batch in self._data)

    def collected(self, columns: Sequence[Hashable]) -> Frame:
        return self._data.read_all().select(list(columns))


class Dataset(_OfArrow):
    def _scanner(self, columns: Sequence[Hashable]) -> Any:
        """Arrow would otherwise read whole files ahead."""
        datasets = sys.modules["pyarrow.dataset"]
        is_parquet = isinstance(getattr(self._data, "format", None), datasets.ParquetFileFormat)
        options = datasets.ParquetFragmentScanOptions(pre_buffer=False) if is_parquet else None
        named = {column: datasets.field(column) for column in columns}
        return self._data.scanner(named, batch_readahead=2, fragment_readahead=1, fragment_scan_options=options)

    def _frames(self, columns: Sequence[Hashable]) -> Iterable[Frame]:
        return joined_batches(self._scanner(columns).to_batches())

    def collected(self, columns: Sequence[Hashable]) -> Frame:
        return self._scanner(columns).to_table()
