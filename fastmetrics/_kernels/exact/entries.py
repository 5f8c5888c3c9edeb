"""What Python calls to round exact numbers."""

from ..lowlevel.arrays import Array
from ..lowlevel.compile import entry
from ..lowlevel.memory import clear, floats_at, ints_at, stack_ints
from ..lowlevel.vectors import to_bits
from .limbs import DIGITS, LIMB_BITS, deposit, normalise, rounded, split_float


@entry
def round_rows(limbs: Array, first: int, out: Array) -> None:
    digits, row = stack_ints(DIGITS), 0
    while row < limbs.rows:
        number = normalise(ints_at(limbs.address + row * limbs.row_step), limbs.columns, first, digits)
        floats_at(out.address)[row] = rounded(number)
        row += 1


@entry
def running_totals(weights: Array, first_limb: int, size: int, totals: Array) -> None:
    """Write the exact sum of the first i positive weights, rounded once, for each i from 0."""
    limbs, digits, out = stack_ints(DIGITS), stack_ints(DIGITS), floats_at(totals.address)
    clear(limbs, size)
    out[0], i = 0.0, 0
    while i < weights.rows:
        integer, position = split_float(to_bits(floats_at(weights.address + i * weights.row_step)[0]))
        deposit(limbs, integer, position - LIMB_BITS * first_limb)
        i += 1
        out[i] = rounded(normalise(limbs, size, first_limb, digits))
