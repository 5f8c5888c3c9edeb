"""Turn strings, objects and widely spaced numbers into small integer codes."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels import dictionary
from .._kernels.dictionary import ENTRY_FIELDS, FIXED_WIDTH, LENGTH, MALFORMED, ROW, SEPARATOR, WORDS, Strings
from .column import Piece

_FEW = 2048  # the first try's table is small enough to stay in cache


def encode_strings(strings: Strings, missing: NDArray[np.bool_] | None) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """Each row's code, and the kernel's entry for each code."""
    codes, missing = np.empty(strings.rows, np.int32), None if missing is None else np.ascontiguousarray(missing)
    capacity = min(_FEW, strings.rows)
    while True:
        slots = np.zeros(2 << max(capacity, min(4 * capacity, 4 * _FEW - 1)).bit_length(), np.int32)
        entries = np.empty((capacity, ENTRY_FIELDS), np.int64)
        distinct = dictionary.ENCODERS[strings.layout].call(strings, missing, codes, slots, entries)
        if distinct == MALFORMED:
            raise ValueError("An Arrow column of strings points outside its own buffers. Check what wrote it.")
        if distinct >= 0:
            return codes, entries[:distinct]
        capacity = min(64 * capacity, strings.rows)


def decoded(entries: NDArray[np.int64]) -> NDArray[np.object_]:
    """The text of each entry, which is UTF-8."""
    joined = np.empty(entries[:, LENGTH].sum() + len(entries), np.uint8)
    dictionary.join.call(entries, joined)
    *texts, _ = joined.tobytes().split(bytes([SEPARATOR]))
    if len(texts) > len(entries):
        raise ValueError("An Arrow column of strings is not valid UTF-8. Check what wrote it.")
    return np.fromiter(map(bytes.decode, texts), object, len(texts))


def with_none(values: NDArray[Any], missing: NDArray[np.bool_]) -> NDArray[Any]:
    objects = values.astype(object)
    objects[missing] = None
    return objects


def encode(piece: Piece) -> Piece:
    """A one-dimensional piece of any dtype, as codes and names."""
    values, missing, names = piece
    if names is not None or not values.size:
        return piece if names is not None else Piece(np.empty(0, np.int32), missing, values)
    if values.dtype.kind in "OT":
        # Both `map` and the dictionary run in C.
        numbering: dict[Any, int] = defaultdict(itertools.count().__next__)
        items = (values if missing is None else with_none(values, missing)).tolist()
        codes = np.fromiter(map(numbering.__getitem__, items), np.int32, len(items))
        return Piece(codes, missing, np.fromiter(numbering, object, len(numbering)))
    if values.strides[0] < 0:  # the kernel takes the last row for the end of readable memory
        values = values.copy()
    first, width, step = values.ctypes.data, values.itemsize, values.strides[0]
    end = first + (len(values) - 1) * step + width
    strings = Strings(WORDS if width == 8 else FIXED_WIDTH, len(values), first, step, end=end, width=width)
    codes, entries = encode_strings(strings, missing)
    return Piece(codes, missing, values[entries[:, ROW]])
