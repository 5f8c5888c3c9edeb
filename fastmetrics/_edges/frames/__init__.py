"""Frames of any library: which columns they have, and how a total is filled from their rows."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from ..._errors import import_extra
from .source import Batch, Source, Total

__all__ = ["Batch", "Source", "Total", "source_of"]


def _is_of(frame: object, module: str, *classes: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and isinstance(frame, tuple(getattr(library, name) for name in classes))


def source_of(frame: Any, argument: str) -> Source:
    import narwhals

    from . import in_memory, streams  # on use, so that only their users pay for them at start-up

    frame = narwhals.to_native(frame, pass_through=True)
    if _is_of(frame, "pyspark.sql", "DataFrame") or _is_of(frame, "pyspark.sql.connect.dataframe", "DataFrame"):
        from .spark import SparkFrame

        return SparkFrame(frame)
    if _is_of(frame, "dask.dataframe", "DataFrame"):
        from .dask import DaskFrame

        return DaskFrame(frame)
    if _is_of(frame, "polars", "LazyFrame"):
        return streams.LazyFrame(frame)
    if _is_of(frame, "pyarrow.dataset", "Dataset"):
        return streams.Dataset(frame)
    if _is_of(frame, "pyarrow.dataset", "Scanner"):
        return streams.Reader(frame.to_reader())
    if _is_of(frame, "pyarrow", "RecordBatch"):
        frame = sys.modules["pyarrow"].Table.from_batches([frame])
    if isinstance(frame, Mapping):
        frame = import_extra("pandas", "pandas", f"A mapping as {argument}").DataFrame(frame, copy=False)
    if narwhals.dependencies.is_into_dataframe(frame):
        return in_memory.Frame(frame)
    if hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
        return streams.Reader(
            import_extra("pyarrow", "pyarrow", "Reading a stream").RecordBatchReader.from_stream(frame)
        )
    raise TypeError(
        f"{argument} is a {type(frame).__name__}. Pass a frame of pandas, Polars, PyArrow, Dask or Spark, "
        "or an Arrow dataset or stream. For arrays, use fm.score."
    )
