"""A frame in memory, of any library that Narwhals knows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import narwhals

from ..._engine.progress import progress_of
from .source import Batch, Filled, Source


class Frame(Source):
    is_in_memory = True

    def __init__(self, native: Any) -> None:
        self._frame: Any = narwhals.from_native(native, eager_only=True)
        implementation = self._frame.implementation
        self.library, self.dtypes = "pandas", dict.fromkeys(self._frame.columns)
        if implementation.is_pandas():
            self.dtypes = native.dtypes.to_dict()
        elif implementation.is_polars():
            self.library, self.dtypes = "polars", dict(native.schema)
        elif implementation.is_pyarrow():
            self.library, self.dtypes = "pyarrow", {field.name: field.type for field in native.schema}

    def whole(self, columns: Sequence[Hashable]) -> Batch:
        return {column: self._frame.get_column(column).to_native() for column in columns}

    def collected(self, columns: Sequence[Hashable]) -> Batch:
        return self.whole(columns)

    def reduced(self, empty: Filled, columns: Sequence[Hashable], progress: bool) -> Filled:
        with progress_of("rows", len(self._frame), progress) as advance:
            total = empty.with_batch(self.whole(columns), 0) if len(self._frame) else empty
            advance(len(self._frame))
        return total
