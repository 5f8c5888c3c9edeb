"""Formulas as Python arithmetic on statistics, and their translation into the programs that kernels run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from .._kernels import programs
from .._kernels.lowlevel.compile import entry
from .._types import IntArray


def _operator(operation: int, reflected: bool = False) -> Callable[[Expression, Operand], Expression]:
    if reflected:
        return lambda self, other: Expression(operation, other, self)
    return lambda self, other: Expression(operation, self, other)


class Expression:
    """A float64 that is not known yet. A comparison gives 1 or 0, and is false for NaN."""

    def __init__(self, operation: int, *operands: Operand, source: Hashable = None) -> None:
        self.operation, self.operands, self.source = operation, operands, source

    __add__, __radd__ = _operator(programs.ADD), _operator(programs.ADD, True)
    __sub__, __rsub__ = _operator(programs.SUBTRACT), _operator(programs.SUBTRACT, True)
    __mul__, __rmul__ = _operator(programs.MULTIPLY), _operator(programs.MULTIPLY, True)
    __truediv__, __rtruediv__ = _operator(programs.DIVIDE), _operator(programs.DIVIDE, True)
    __lt__, __gt__ = _operator(programs.LESS), _operator(programs.LESS, True)
    __and__, __or__ = __mul__, __add__
    equals = _operator(programs.EQUAL)

    def __abs__(self) -> Expression:
        return where(self < 0, 0 - self, self)

    def __invert__(self) -> Expression:
        return self.equals(0)

    def __bool__(self) -> bool:
        raise TypeError("An expression has no value yet. Choose with where().")

    def sources(self, operation: int = programs.INPUT) -> Iterator[Any]:
        """What its inputs are read from; or for CONSTANT, the callbacks that it calls."""
        if self.operation == operation:
            yield self.source
        for operand in self.operands:
            if isinstance(operand, Expression):
                yield from operand.sources(operation)


Operand = Expression | float


def given(source: Hashable) -> Expression:
    return Expression(programs.INPUT, source=source)


def called(callback: entry, first: Operand, second: Operand) -> Expression:
    """The callback is compiled only once the program is needed."""
    return Expression(programs.CALL, first, second, Expression(programs.CONSTANT, source=callback))


def sqrt(value: Expression) -> Expression:
    return Expression(programs.ROOT, value)


@overload
def where(condition: Expression, if_true: Operand, if_false: Operand) -> Expression: ...
@overload
def where(condition: bool, if_true: Operand, if_false: Operand) -> Operand: ...
def where(condition: Expression | bool, if_true: Operand, if_false: Operand) -> Operand:
    if not isinstance(condition, Expression):
        return if_true if condition else if_false
    return Expression(programs.CHOOSE, condition, if_true, if_false)


def is_finite(value: Expression) -> Expression:
    return (value - value).equals(0)


def as_program(results: Sequence[Expression], place_of: Callable[[Any], int]) -> IntArray:
    """A program whose last lines give the results. What they share is computed once."""
    lines: dict[tuple[int, ...], int] = {}
    known: dict[Expression, int] = {}

    def line_of(value: Operand) -> int:
        if not isinstance(value, Expression):
            return lines.setdefault((programs.CONSTANT, int(np.float64(value).view(np.int64)), 0, 0), len(lines))
        if value.operation == programs.CONSTANT:
            assert isinstance(value.source, entry)
            return lines.setdefault((programs.CONSTANT, value.source.address, 0, 0), len(lines))
        if value not in known:
            operands = [place_of(value.source)] if value.operation == programs.INPUT else map(line_of, value.operands)
            line = (value.operation, *operands, 0, 0)[: 1 + programs.OPERANDS]
            known[value] = lines.setdefault(line, len(lines))
        return known[value]

    copies = [(programs.CHOOSE, *[line_of(result)] * programs.OPERANDS) for result in results]
    return np.array([*lines, *copies], np.int64)
