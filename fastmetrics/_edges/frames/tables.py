"""Make a table of results as a frame of one library, with the keys in the types that they came in."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._errors import import_extra
from ..._types import IntArray, Labels, Numbers

Library = Literal["pandas", "polars", "pyarrow"]


class Repeated(NamedTuple):
    """A column whose row i holds `labels[places[i]]`. A dtype of None is inferred."""

    labels: Labels
    places: IntArray
    dtype: Any = None

    def items(self) -> Labels | list[object]:
        return self.labels.tolist() if self.labels.dtype.kind == "O" else self.labels


def _of_pandas(pandas: Any, column: Repeated) -> Any:
    labels, dtype = column.labels, column.dtype
    if dtype is None:
        return pandas.Series(column.items()).array.take(column.places)
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        return pandas.Series(labels.astype(object)[column.places], dtype=object)
    return pandas.Series(column.items()).astype(dtype).array.take(column.places)


def _of_polars(polars: Any, column: Repeated) -> Any:
    series = polars.Series(values=column.items())
    return (series if column.dtype is None else series.cast(column.dtype)).gather(column.places)


def _of_pyarrow(pyarrow: Any, column: Repeated) -> Any:
    array, kind = pyarrow.array(column.items()), column.dtype
    if kind is None or not pyarrow.types.is_dictionary(kind):
        return array.take(column.places).cast(kind or array.type)
    encoded = array.cast(kind.value_type).dictionary_encode()
    indices = encoded.indices.take(column.places).cast(kind.index_type)
    return pyarrow.DictionaryArray.from_arrays(indices, encoded.dictionary, ordered=kind.ordered)


_COLUMN_MAKERS = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_pyarrow}


def frame_of(library: Library, columns: Mapping[Hashable, Repeated | Numbers]) -> Any:
    module, make = import_extra(library, library, "The table of results"), _COLUMN_MAKERS[library]
    native = {
        name: make(module, column) if isinstance(column, Repeated) else column for name, column in columns.items()
    }
    return module.table(native) if library == "pyarrow" else module.DataFrame(native)
