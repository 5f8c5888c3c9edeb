"""Read a block of any array as contiguous float64 or int64, padded with zeros to whole vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arrays import ABSENT, FLOAT32, FLOAT64, INT64, READABLE, Array
from .compile import kernel
from .memory import FloatPointer, IntPointer, do_not_inline, emit_call, floats_at, ints_at, prefetch
from .vectors import FLOATS, INTS, LANES, lane_numbers, load, store, where

BLOCK = 512  # rows; all of a kernel's buffers together stay in L1
NOT_AN_INTEGER = -(2**63)  # what `read_ints` gives for NaN, fractions, floats from 2**51 and uint64 from 2**63
_I64, _F64 = ir.IntType(64), ir.DoubleType()
_INTS, _FLOATS = ir.VectorType(_I64, LANES), ir.VectorType(_F64, LANES)


def _as_floats(builder: Any, vector: Any, dtype: np.dtype[Any]) -> Any:
    convert = {"f": builder.fpext, "i": builder.sitofp}.get(dtype.kind, builder.uitofp)
    return convert(vector, _FLOATS)


def _as_ints(builder: Any, vector: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        vector = builder.fpext(vector, _FLOATS)
        # Adding 1.5 * 2**52 leaves a whole number below 2**51 in the low bits, on CPUs with no such instruction too.
        anchor = _FLOATS(1.5 * 2**52)
        shifted = builder.fadd(vector, anchor)
        ints = builder.sub(builder.bitcast(shifted, _INTS), builder.bitcast(anchor, _INTS))
        small = builder.fcmp_ordered("<", emit_call(builder, "llvm.fabs.v8f64", _FLOATS, vector), _FLOATS(2.0**51))
        valid = builder.and_(small, builder.fcmp_ordered("==", builder.fsub(shifted, anchor), vector))
    else:
        ints = builder.sext(vector, _INTS) if dtype.kind == "i" else builder.zext(vector, _INTS)
        if dtype.kind == "i":
            return ints
        valid = builder.icmp_signed(">=", ints, _INTS(0))
    return builder.select(valid, ints, _INTS(NOT_AN_INTEGER))


def _emit_load(builder: Any, item: Any, size: int, address: Any, step: Any, count: Any) -> Any:
    """Load up to eight items; lanes from `count` on repeat the last one rather than read past it."""
    kind = ir.VectorType(item, LANES)
    loaded = cgutils.alloca_once(builder, kind)
    whole = builder.and_(builder.icmp_signed("==", step, _I64(size)), builder.icmp_signed(">=", count, _I64(LANES)))
    with builder.if_else(whole) as (contiguous, scattered):
        with contiguous:
            builder.store(builder.load(builder.inttoptr(address, kind.as_pointer()), align=1), loaded)
        with scattered:
            vector = kind(ir.Undefined)
            for lane in range(LANES):
                row = emit_call(builder, "llvm.smin.i64", _I64, _I64(lane), builder.sub(count, _I64(1)))
                place = builder.inttoptr(builder.add(address, builder.mul(row, step)), item.as_pointer())
                vector = builder.insert_element(vector, builder.load(place, align=1), _I64(lane))
            builder.store(vector, loaded)
    return builder.load(loaded)


def _widening_load(result: Any, convert: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        format, *place = arguments
        widened = cgutils.alloca_once(builder, context.get_value_type(result))
        done = builder.append_basic_block()
        switch = builder.switch(format, done)
        for number, dtype in READABLE.items():
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(_I64(number), builder.block)
            item = {"f": ir.FloatType(), "d": _F64}.get(dtype.char, ir.IntType(8 * dtype.itemsize))
            vector = _emit_load(builder, item, dtype.itemsize, *place)
            if dtype.kind == "b":  # any byte but 0 is True, as in masks from image libraries
                vector = builder.icmp_unsigned("!=", vector, vector.type(0))
            builder.store(convert(builder, vector, dtype), widened)
            builder.branch(done)
        builder.position_at_end(done)
        return builder.load(widened)

    return intrinsic(lambda _, format, address, step, count: (result(*[types.int64] * 4), build))


_load_floats, _load_ints = _widening_load(FLOATS, _as_floats), _widening_load(INTS, _as_ints)


@kernel
def read_floats(array: Array, start: int, count: int, buffer: FloatPointer) -> FloatPointer:
    """Return the rows where they lie if they have the right form already, else in `buffer`."""
    do_not_inline()
    step = array.row_step
    address = array.address + start * step
    if (array.format == FLOAT64) & (step == 8) & (count & (LANES - 1) == 0):
        return floats_at(address)
    i = 0
    while i < count:
        prefetch(address + (i + BLOCK) * step)
        store(buffer, i, _load_floats(array.format, address + i * step, step, count - i))
        i += LANES
    i -= LANES
    store(buffer, i, where(lane_numbers() < count - i, load(buffer, i), 0.0))
    return buffer


@kernel
def read_ints(array: Array, start: int, count: int, buffer: IntPointer) -> IntPointer:
    """Like `read_floats`, but the padding repeats the last row."""
    do_not_inline()
    step = array.row_step
    address = array.address + start * step
    if (array.format == INT64) & (step == 8) & (count & (LANES - 1) == 0):
        return ints_at(address)
    i = 0
    while i < count:
        prefetch(address + (i + BLOCK) * step)
        store(buffer, i, _load_ints(array.format, address + i * step, step, count - i))
        i += LANES
    return buffer


_INTEGER_SIZES = sum(dtype.itemsize << 4 * number for number, dtype in READABLE.items() if number < FLOAT32)


@kernel
def item_size(array: Array) -> int:
    """The bytes in an integer or bool, and 0 for a float."""
    return (_INTEGER_SIZES >> 4 * array.format) & 15


@kernel
def are_paired(y_true: Array, y_pred: Array, weights: Array) -> bool:
    """Whether these are readable single columns of one length, as unchecked arguments must be."""
    rows = y_true.rows
    readable = (y_true.format >= 0) & (y_pred.format >= 0) & (weights.format >= ABSENT)
    single = (y_true.columns == 1) & (y_pred.columns == 1) & (weights.columns == 1)
    return (
        readable & single & (rows > 0) & (y_pred.rows == rows) & ((weights.format == ABSENT) | (weights.rows == rows))
    )
