"""Recognise each library's containers, without importing the library."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import require
from .._threads import each
from .arrow import from_arrow
from .column import Column, Piece, coded_piece, from_array

_MASK_ROWS = 2**21


def as_column(source: Any, name: str) -> Column:
    if type(source) is np.ndarray and source.ndim:
        return from_array(name, source)
    for ancestor in type(source).__mro__:
        if adapter := _ADAPTERS.get(ancestor.__module__.partition(".")[0]):
            return adapter(source, name)
    return _from_sequence(source, name)


def is_sparse(source: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(source))


def frame_columns(source: Any) -> dict[Any, Any] | None:
    """A data frame's columns by name, or None for anything else."""
    if not hasattr(source, "columns") or len(source.shape) != 2:
        return None
    names = list(getattr(source, "column_names", source.columns))
    if len(set(names)) < len(names):
        raise ValueError("The data frame has several columns of one name. Rename them.")
    return {name: source[name] for name in names}


def _from_sequence(source: Any, name: str) -> Column:
    if is_sparse(source):
        raise TypeError(f"{name} is sparse, which only the multilabel functions take. Pass {name}.toarray().")
    is_list = isinstance(source, Sequence) and not isinstance(source, str | bytes)
    try:
        array = np.asarray(source, object if is_list and source and isinstance(source[0], str) else None)
    except ValueError as error:
        raise ValueError(f"{name} is ragged: its rows must all have one length.") from error
    if not array.ndim:
        require(False, name, source, "an array, a list or a column, with one item for each row")
    # NumPy turns a list's numbers into text beside text, its large integers into floats beside floats, and drops masks.
    if is_list and (array.dtype.kind in "US" or _may_have_rounded(array)):
        array = np.asarray(source, object)
    if is_list and _holds_masked(source, array.ndim - 1):
        return _from_numpy(np.ma.array(array, mask=_masks(source)), name)
    return from_array(name, array)


def _may_have_rounded(array: NDArray[Any]) -> bool:
    return array.dtype == np.float64 and bool((np.abs(array) >= 2.0**53).any())


def _holds_masked(items: Any, depth: int) -> bool:
    if depth < 1 or not isinstance(items, Sequence):
        return False
    return np.ma.MaskedArray in map(type, items) or (
        depth > 1 and any(_holds_masked(item, depth - 1) for item in items)
    )


def _masks(items: Any) -> Any:
    return list(map(_masks, items)) if isinstance(items, list | tuple) else np.ma.getmaskarray(items)


def _from_dask(source: Any, name: str) -> Column:
    raise TypeError(
        f"{name} is a lazy Dask object. Only fm.regression and fm.classification take Dask arrays and series; "
        "for anything else, compute the data first, from one data frame so that the rows stay paired."
    )


def _from_numpy(source: Any, name: str) -> Column:
    if not isinstance(source, np.ma.MaskedArray) or source.mask is np.ma.nomask or not source.ndim:
        return _from_sequence(source, name)
    return _from_masked(name, source.data, np.ma.getmaskarray(source))


def _from_masked(name: str, values: NDArray[Any], mask: NDArray[np.bool_]) -> Column:
    values, mask = np.asarray(values), np.asarray(mask)
    if not any(each(lambda start: mask[start : start + _MASK_ROWS].any(), range(0, len(mask), _MASK_ROWS))):
        return from_array(name, values)
    return Column(name, values.shape, lambda start, stop: Piece(values[start:stop], mask[start:stop]))


def _from_frame(columns: Sequence[Any], name: str) -> Column:
    parts = [as_column(column, name) for column in columns]
    if len(parts) < 2:
        return parts[0] if parts else from_array(name, np.empty((0, 0)))

    def read(start: int, stop: int) -> Piece:
        pieces = [part.read(start, stop) for part in parts]
        arrays = [piece.decoded() for piece in pieces]
        values = np.stack(
            arrays, dtype=None if len({array.dtype.kind in "biuf" for array in arrays}) == 1 else object
        ).T
        if any(array.dtype.kind in "iu" for array in arrays) and _may_have_rounded(values):
            values = np.stack(arrays, dtype=object).T
        if all(piece.missing is None for piece in pieces):
            return Piece(values)
        nothing = np.zeros(stop - start, bool)
        return Piece(values, np.stack([nothing if piece.missing is None else piece.missing for piece in pieces]).T)

    breaks = sorted({row for part in parts for row in part.breaks})
    return Column(name, (parts[0].shape[0], len(parts)), read, None, breaks)


def _from_stream(source: Any, name: str, fallback: Callable[[], Any]) -> Column:
    return from_arrow(name, source) or _from_sequence(fallback(), name)


def _from_pyarrow(source: Any, name: str) -> Column:
    pyarrow = sys.modules["pyarrow"]
    if hasattr(source, "column_names"):
        return _from_frame(source.columns, name)
    if isinstance(source, pyarrow.NumericArray) and not source.null_count and pyarrow.types.is_floating(source.type):
        return from_array(name, source.to_numpy())
    if isinstance(source, pyarrow.Array):
        source = pyarrow.chunked_array([source])
    if not isinstance(source, pyarrow.ChunkedArray):
        return _from_sequence(source, name)
    return _from_stream(source, name, source.to_pylist)


def _from_polars(source: Any, name: str) -> Column:
    polars = sys.modules["polars"]
    if isinstance(source, polars.DataFrame):
        return _from_frame(source.get_columns(), name)
    if not isinstance(source, polars.Series):
        raise TypeError(f"{name} is a Polars {type(source).__name__}, which holds no data. Collect it into a Series.")
    dtype = source.dtype
    if dtype in (polars.Float64, polars.Int64) and source.n_chunks() == 1 and not source.null_count():
        return from_array(name, source.to_numpy())
    if dtype == polars.Object:
        return _from_sequence(source.to_list(), name)
    return _from_stream(
        source, name, source.to_numpy if dtype == polars.Array and dtype.inner.is_float() else source.to_list
    )


def _from_pandas(source: Any, name: str) -> Column:
    pandas = sys.modules["pandas"]
    if isinstance(source, pandas.DataFrame):
        return _from_frame([column for _, column in source.items()], name)
    dtype = getattr(source, "dtype", None)
    if dtype is None or isinstance(dtype, np.dtype):
        return _from_sequence(source if dtype is None else source.to_numpy(), name)
    array = getattr(source, "array", source)
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return _from_pyarrow(array.__arrow_array__(), name)
    if isinstance(array, pandas.Categorical):
        return _from_categorical(array, name)
    if isinstance(array, pandas.arrays.IntegerArray | pandas.arrays.FloatingArray | pandas.arrays.BooleanArray):
        # `to_numpy` would copy the values if any is missing, and changes the warning filters, which threads share.
        return _from_masked(name, array._data, array._mask)
    array = _without_zone(array)
    return Column(name, array.shape, lambda start, stop: Piece(np.asarray(array[start:stop])))


def _from_categorical(array: Any, name: str) -> Column:
    codes, names = np.asarray(array.codes), np.asarray(_without_zone(array.categories))

    def read(start: int, stop: int) -> Piece:
        return coded_piece(name, codes[start:stop], codes[start:stop] < 0, names)

    return Column(name, codes.shape, read)


def _without_zone(array: Any) -> Any:
    """Times in a zone as UTC, which is how Arrow holds them."""
    return array.tz_convert(None) if getattr(array, "tz", None) else array


def _from_torch(source: Any, name: str) -> Column:
    if not isinstance(source, sys.modules["torch"].Tensor):
        return _from_sequence(source, name)
    if source.device.type != "cpu":
        raise TypeError(f"{name} is a tensor on {source.device}. Move it with {name}.cpu().")
    tensor = source.detach()
    if tensor.is_floating_point() and tensor.element_size() < 4 and tensor.ndim:  # NumPy has no bfloat16
        return Column(name, tuple(tensor.shape), lambda start, stop: Piece(tensor[start:stop].float().numpy()))
    return _from_sequence(tensor.numpy(force=True), name)


_ADAPTERS = {
    "dask": _from_dask,
    "numpy": _from_numpy,
    "pandas": _from_pandas,
    "polars": _from_polars,
    "pyarrow": _from_pyarrow,
    "torch": _from_torch,
}
