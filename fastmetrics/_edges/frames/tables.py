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
    dtype = column.dtype
    series = polars.Series(values=column.items(), dtype=dtype if dtype is not None and dtype.is_integer() else None)
    return (series if dtype is None else series.cast(dtype)).gather(column.places)


def _of_pyarrow(pyarrow: Any, column: Repeated) -> Any:
    types, wanted, items = pyarrow.types, column.dtype, column.items()
    kind = wanted.value_type if wanted is not None and types.is_dictionary(wanted) else wanted
    # Arrow would infer signed integers and microseconds, and it cannot take from views of strings.
    is_stated = kind is not None and isinstance(items, list) and (types.is_integer(kind) or types.is_timestamp(kind))
    array = pyarrow.array(items, kind if is_stated else None)
    if kind is wanted:
        return array.take(column.places).cast(kind or array.type)
    encoded = array.cast(kind).dictionary_encode()
    fits = len(encoded.dictionary) < 2 ** (wanted.index_type.bit_width - 1)
    indices = encoded.indices.take(column.places).cast(wanted.index_type if fits else pyarrow.int32())
    return pyarrow.DictionaryArray.from_arrays(indices, encoded.dictionary, ordered=wanted.ordered)


_COLUMN_MAKERS = {"pandas": _of_pandas, "polars": _of_polars, "pyarrow": _of_pyarrow}


def frame_of(library: Library, columns: Mapping[Hashable, Repeated | Numbers]) -> Any:
    module, make = import_extra(library, library, "The table of results"), _COLUMN_MAKERS[library]
    native = {
        name: make(module, column) if isinstance(column, Repeated) else column for name, column in columns.items()
    }
    return module.table(native) if library == "pyarrow" else module.DataFrame(native)
