"""Turn eight items from each of eight rows into eight vectors, one for each column."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .vectors import LANES

_I64 = ir.IntType(64)
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
# Each round interleaves pairs of vectors that lie so far apart, in ways that AVX2 has one instruction for.
_ROUNDS = (
    (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
    (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
    (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
)
_COLUMNS = (0, 2, 1, 3, 4, 6, 5, 7)  # which column each vector holds after them


def _transposer(item: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, offsets, out, stride = arguments
        row_type, lanes_type = ir.VectorType(item, LANES), ir.VectorType(ir.IntType(32), LANES)
        vectors = []
        for row in range(LANES):
            start = builder.add(address, builder.load(builder.gep(offsets, [_I64(row)])))
            vectors.append(builder.load(builder.inttoptr(start, row_type.as_pointer()), align=1))
        for apart, low, high in _ROUNDS:
            for first in (place for place in range(LANES) if not place & apart):
                pair = vectors[first], vectors[first + apart]
                vectors[first] = builder.shuffle_vector(*pair, lanes_type(low))
                vectors[first + apart] = builder.shuffle_vector(*pair, lanes_type(high))
        for column, vector in zip(_COLUMNS, vectors, strict=True):
            place = builder.gep(out, [builder.mul(stride, _I64(column))])
            builder.store(builder.fpext(vector, _FLOATS), builder.bitcast(place, _FLOATS.as_pointer()), align=1)

    return intrinsic(
        lambda _, address, offsets, out, stride: (types.none(types.int64, offsets, out, types.int64), build)
    )


# (address, offsets, out, stride): row i starts at address + offsets[i], and column j goes to out[j * stride].
transpose_float32, transpose_float64 = _transposer(ir.FloatType()), _transposer(ir.DoubleType())
