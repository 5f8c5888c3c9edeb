"""Run a metric's formula, which arrives as a short program so that no formula needs compiling."""

import math

from .lowlevel.arrays import Array
from .lowlevel.compile import kernel
from .lowlevel.memory import FloatPointer, address_of, call_at, do_not_inline, floats_at, ints_at, stack_floats
from .lowlevel.vectors import from_bits, to_bits

# A line is an operation and three operands. These number earlier lines, except in an INPUT or a CONSTANT.
# A CALL passes two numbers to the callback whose address is the third.
INPUT, CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE, ROOT, LESS, EQUAL, CHOOSE, CALL = range(11)
OPERANDS = 3
REFUSED = 0x7FF8000000000BAD  # the bits of the NaN that a kernel gives for arguments that it does not take


@kernel
def _operate(operation: int, a: float, b: float, c: float) -> float:
    if operation == CHOOSE:
        return b if a != 0 else c
    if operation == CALL:
        pair = stack_floats(2)
        pair[0], pair[1] = a, b
        call_at(to_bits(c), address_of(pair))
        return float(pair[0])
    if operation == LESS:
        return 1.0 if a < b else 0.0
    if operation == EQUAL:
        return 1.0 if a == b else 0.0
    if operation == DIVIDE:
        return a / b
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    return a * b if operation == MULTIPLY else math.sqrt(a)


@kernel
def run_program(program: Array, inputs: FloatPointer, results: FloatPointer, out: int, wanted: int) -> float:
    """Write the result of each line, copy the last `wanted` to the address `out`, and return the very last."""
    do_not_inline()
    i = 0
    while i < program.rows:
        line = ints_at(program.address + i * program.row_step)
        if line[0] == INPUT:
            results[i] = inputs[line[1]]
        elif line[0] == CONSTANT:
            results[i] = from_bits(line[1])
        else:
            results[i] = _operate(line[0], results[line[1]], results[line[2]], results[line[3]])
        if i >= program.rows - wanted:
            floats_at(out)[i - program.rows + wanted] = results[i]
        i += 1
    return results[i - 1]
