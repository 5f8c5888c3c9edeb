"""Read Arrow columns in place through the C stream interface, which Polars offers without PyArrow."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.dictionary import OFFSETS_32, OFFSETS_64, SHORT_VIEWS, VIEWS, Strings
from .column import Column, Piece, coded_piece, from_array, from_chunks
from .key_types import KeyType, zone_named
from .text import decoded, encode_strings, with_none

_DTYPES = dict(zip("cCsSiIlLefg", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], strict=True))
_DTYPES |= {"tdm": "M8[ms]", "tss": "M8[s]", "tsm": "M8[ms]", "tsu": "M8[us]", "tsn": "M8[ns]"}
_DTYPES |= {"tDs": "m8[s]", "tDm": "m8[ms]", "tDu": "m8[us]", "tDn": "m8[ns]"}
_STRINGS = {"u": (OFFSETS_32, 4), "U": (OFFSETS_64, 8), "vu": (VIEWS, 16)}  # the layout, and the bytes of an item
_DATE, _BOOL, _DECIMAL = "tdD", "b", "d"
_FORMATS = {*_DTYPES, *_STRINGS, _DATE, _BOOL, _DECIMAL}
_ORDERED = 1  # a schema's flag


class _Owned(ctypes.Structure):
    def __del__(self) -> None:
        if self._b_needsfree_ and self.release:  # a child belongs to its parent
            self.release(ctypes.addressof(self))


class _Schema(_Owned):
    pass


class _Array(_Owned):
    pass


_ENDING: list[Any] = [("release", CFUNCTYPE(None, c_void_p)), ("private_data", c_void_p)]
_Schema._fields_ = [
    ("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64), ("n_children", c_int64),
    ("children", c_void_p), ("dictionary", POINTER(_Schema)), *_ENDING,
]  # fmt: skip
_Array._fields_ = [
    ("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64), ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)), ("children", c_void_p), ("dictionary", POINTER(_Array)), *_ENDING,
]  # fmt: skip


class _Stream(ctypes.Structure):
    _fields_ = (
        ("get_schema", CFUNCTYPE(c_int, c_void_p, POINTER(_Schema))),
        ("get_next", CFUNCTYPE(c_int, c_void_p, POINTER(_Array))),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Buffer:
    """Lets NumPy view Arrow's memory, and keeps it alive."""

    def __init__(self, owner: _Array, address: int, dtype: str, length: int) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "data": (address, True),
            "shape": (length,),
            "typestr": np.dtype(dtype).str,
            "version": 3,
        }


class ExportedStream(NamedTuple):
    """A stream that has been asked for once, which is as often as some sources allow."""

    capsule: object

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def _is_extension(schema: _Schema) -> bool:
    """The metadata is a count of pairs, and then each key and value after its length."""
    if not schema.metadata:
        return False
    address = schema.metadata + 4
    for _ in range(2 * ctypes.c_int32.from_address(schema.metadata).value):
        length = ctypes.c_int32.from_address(address).value
        if ctypes.string_at(address + 4, length) == b"ARROW:extension:name":
            return True
        address += 4 + length
    return False


def _with_key_type(column: Column, schema: _Schema, categories: NDArray[Any] | None = None) -> Column:
    format, _, name = (schema.dictionary[0] if schema.dictionary else schema).format.decode().partition(":")
    zone = zone_named(name) if format.startswith("ts") and name else None
    orders = (categories,) if categories is not None and schema.flags & _ORDERED else ()
    return column._replace(key_type=KeyType(zone, orders)) if zone or orders else column


def _format(schema: _Schema) -> str:
    return str(schema.format.decode().split(":")[0])


def _decimals(words: NDArray[np.int64], scale: int) -> NDArray[Any]:
    """Each number from its 64-bit words, lowest first: exactly if it is whole, else its nearest float64."""
    low = words[:, 0]
    if 0 <= scale <= 22 and (words[:, 1:] == low[:, None] >> 63).all() and np.abs(low.astype(float)).max() < 2**53:
        return np.asarray(low / 10.0**scale)  # both are exact
    whole = (int.from_bytes(row.tobytes(), "little", signed=True) * 10 ** max(-scale, 0) for row in words)
    unit = 10 ** max(scale, 0)
    return np.array([number / unit if number % unit else number // unit for number in whole], object)


def _chunk(name: str, schema: _Schema, array: _Array, owner: _Array) -> Column:
    format, length, offset = _format(schema), array.length, array.offset
    if not length:
        return from_array(name, np.empty(0))

    def buffer(index: int, dtype: str, items: int) -> NDArray[Any]:
        return np.asarray(_Buffer(owner, array.buffers[index], dtype, items))

    def bits(index: int, start: int, stop: int) -> NDArray[np.bool_]:
        start, stop = start + offset, stop + offset
        packed = buffer(index, "u1", (stop + 7) // 8)[start // 8 :]
        return np.unpackbits(packed, bitorder="little")[start % 8 :][: stop - start].view(bool)

    has_nulls = array.null_count != 0 and bool(array.buffers[0])
    values = buffer(1, _DTYPES[format], offset + length)[offset:] if format in _DTYPES else None
    if values is not None and not has_nulls and not schema.dictionary:
        column = from_array(name, values)
        return _with_key_type(column, schema) if values.dtype.kind == "M" else column
    names = _dictionary(_chunk(name, schema.dictionary[0], array.dictionary[0], owner)) if schema.dictionary else None
    parameters = schema.format.decode().partition(":")[2].split(",")

    def strings(start: int, stop: int) -> Strings:
        layout, item_size = _STRINGS[format]
        items = array.buffers[1] + (offset + start) * item_size
        if layout == VIEWS:
            # The list of buffers runs: validity, views, those of the text, and their sizes.
            addresses, count = ctypes.addressof(array.buffers.contents) + 16, array.n_buffers - 3
            sizes = array.buffers[array.n_buffers - 1] or 0
            return Strings(
                VIEWS if count else SHORT_VIEWS,
                stop - start,
                items,
                item_size,
                addresses,
                buffers=count,
                buffer_sizes=sizes,
            )
        offsets = buffer(1, f"i{item_size}", offset + length + 1)[offset:]
        own = offsets[start : stop + 1]
        if own[0] < 0 or own[-1] > offsets[-1] or (own[1:] < own[:-1]).any():
            raise ValueError(f"{name} is an Arrow column whose offsets are out of order. Check what wrote it.")
        text = array.buffers[2] or 0
        return Strings(layout, stop - start, items, item_size, text, text + int(own[-1]))

    def read(start: int, stop: int) -> Piece:
        missing = ~bits(0, start, stop) if has_nulls else None
        if values is not None:
            part = values[start:stop]
            return Piece(part, missing) if names is None else coded_piece(name, part, missing, names)
        if format == _BOOL:
            return Piece(bits(1, start, stop), missing)
        if format == _DATE:
            return Piece(buffer(1, "i4", offset + stop)[offset + start :].astype("M8[D]"), missing)
        if format == _DECIMAL:
            size = int(parameters[2]) if len(parameters) > 2 else 128
            count = max(size // 64, 1)
            words = buffer(1, "i4" if size == 32 else "i8", (offset + stop) * count).reshape(-1, count)
            return Piece(_decimals(words[offset + start :].astype(np.int64), int(parameters[1])), missing)
        codes, entries = encode_strings(strings(start, stop), missing)
        return Piece(codes, missing, decoded(entries))

    return _with_key_type(Column(name, (length,), read), schema, names)


def _dictionary(column: Column) -> NDArray[Any]:
    piece = column.read(0, column.shape[0])
    return piece.decoded() if piece.missing is None else with_none(piece.decoded(), piece.missing)


def from_arrow(name: str, source: Any) -> Column | None:
    """The column, or None if it holds a type that is not read here."""
    capsule = source.__arrow_c_stream__()
    address = _capsule_pointer(capsule, b"arrow_array_stream")
    stream = _Stream.from_address(address)

    def fetch(getter: Any, target: Any) -> Any:
        if getter(address, byref(target)):
            raise ValueError(f"Could not read {name}: {stream.get_last_error(address)!r}")
        return target

    schema = fetch(stream.get_schema, _Schema())
    of_values = schema.dictionary[0] if schema.dictionary else schema
    if _format(of_values) not in _FORMATS or _is_extension(schema) or _is_extension(of_values):
        return None
    chunks = []
    while (array := fetch(stream.get_next, _Array())).release:
        chunks.append(_chunk(name, schema, array, array))
    return from_chunks(name, chunks)
