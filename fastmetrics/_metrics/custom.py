"""A user's function of one row as one more declaration, with one more base."""

from __future__ import annotations

import hashlib
import inspect
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CellType, CodeType, FunctionType
from typing import Any

import numba
import numpy as np

from .._errors import require_number
from .._kernels.lowlevel.compile import compiling
from .._kernels.sums.loops import Loops, custom_loops
from .._lazy import lazy
from .._states.protocol import Cause
from .._states.sums.state import SumFormula
from .._states.sums.terms import Term, has_infinite_row, has_undefined_row, mean
from .._types import Keywords
from .kinds import VALUES
from .registry import Better, Declaration, summary_of

Dispatcher = Any  # Numba's, which pickles with its function's code

_UNDEFINED_ROW = Cause("its function gives NaN, or raises an error, for some row")
_INFINITE_ROW = Cause("its function, or that times the weight, is infinite for some row", rankable=True)


@dataclass(frozen=True, eq=False)
class CustomDeclaration(Declaration):
    function: Dispatcher = field(kw_only=True)

    @property
    def source(self) -> Any:
        return self.function.py_func

    @lazy
    def _digest(self) -> str:
        return hashlib.sha256(repr(list(_ingredients(self.source, frozenset()))).encode()).hexdigest()[:16]

    def identity(self) -> Keywords:
        return {"metric": f"the function {self.name}", str(sys.implementation.cache_tag): self._digest}


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's own code, and that of the functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _globals_of(function: FunctionType) -> Keywords:
    names = sorted({name for code in _codes(function.__code__) for name in code.co_names})
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _ingredients(value: Any, seen: frozenset[int]) -> Iterator[object]:
    """All that a function's results can depend on: its bytecode, and the values and functions that it refers to."""
    value = getattr(value, "py_func", value)
    if not isinstance(value, FunctionType):
        yield value.tolist() if isinstance(value, np.generic | np.ndarray) else getattr(value, "__name__", value)
    elif id(value) not in seen:
        for code in _codes(value.__code__):
            yield code.co_code, code.co_names, [one for one in code.co_consts if not isinstance(one, CodeType)]
        for part in (*(cell.cell_contents for cell in value.__closure__ or ()), *_globals_of(value).values()):
            yield from _ingredients(part, seen | {id(value)})


def _frozen(source: FunctionType) -> FunctionType:
    """A copy that keeps the present values of its variables, so that its code, digest and pickles agree for good."""
    try:
        cells = tuple(CellType(cell.cell_contents) for cell in source.__closure__ or ())
    except ValueError:  # a cell is empty
        raise TypeError(f"{source.__name__} refers to a variable that is not set yet. Define that above it.") from None
    names = _globals_of(source) | {"__name__": source.__module__}
    twin = FunctionType(source.__code__, names, source.__name__, source.__defaults__, cells)
    twin.__kwdefaults__, twin.__qualname__, twin.__doc__ = source.__kwdefaults__, source.__qualname__, source.__doc__
    return twin


def _jitted(source: FunctionType) -> Dispatcher:
    with compiling():
        return numba.njit(source, error_model="numpy", fastmath=False, boundscheck=True)


def compiled_function(function: Any) -> Dispatcher:
    """With our options, whatever the function was compiled with before."""
    source = getattr(function, "py_func", function)
    if not inspect.isfunction(source):
        raise TypeError(f"custom_metric takes a Python function of one row, such as f(y, p). Got {function!r} instead.")
    parameters = list(inspect.signature(source).parameters.values())
    if len(parameters) < 2 or any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters):
        raise TypeError(f"{source.__name__} must take y and p, and then only named parameters.")
    for parameter in parameters[2:]:
        if parameter.name in (*VALUES.options, "name", "per", "sample_weight"):
            raise TypeError(
                f"{source.__name__} has a parameter {parameter.name}, which is an option of ours. Rename it."
            )
    return _jitted(_frozen(source))


def _short_error(source: Any, error: Exception) -> TypeError:
    """Numba's own message runs to pages."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    lines = [line.strip() for line in text.splitlines()]
    reason = next((line for line in lines if line and not line.startswith("Failed in")), type(error).__name__)
    code = source.__code__
    place = re.search(
        rf'(?:{re.escape(code.co_filename.rpartition("/")[2])}", line |{re.escape(code.co_filename)} \()(\d+)', text
    )
    return TypeError(
        f"Numba cannot compile {source.__name__}, at line {place[1] if place else code.co_firstlineno} of "
        f"{code.co_filename}: {reason[:200]}. It may use arithmetic, math, NumPy, and @njit functions above it."
    )


@cache
def _loops_of(function: Dispatcher) -> Loops:
    source = function.py_func
    arguments = len(inspect.signature(source).parameters)
    # Given by position, a keyword-only parameter would keep its default under Numba 0.61.
    code = source.__code__.replace(co_argcount=arguments, co_kwonlyargcount=0)
    positional = _jitted(FunctionType(code, source.__globals__, source.__name__, None, source.__closure__))
    with compiling():
        try:
            positional.compile(numba.float64(*[numba.float64] * arguments))
        except Exception as error:  # Numba has several kinds, with no common base
            raise _short_error(source, error) from None
    return custom_loops(positional, arguments - 2)


@cache
def declaration_of(function: Dispatcher, better: Better, name: str) -> CustomDeclaration:
    source = function.py_func
    parameters = list(inspect.signature(source).parameters.values())[2:]

    def formula(**chosen: object) -> SumFormula:
        numbers = tuple(require_number(one.name, chosen[one.name], -math.inf, math.inf) for one in parameters)
        rows = Term(f"custom {source.__name__}", _loops_of(function), numbers, signed=True)
        return SumFormula(
            mean(rows), (has_undefined_row(rows), _UNDEFINED_ROW), (has_infinite_row(rows), _INFINITE_ROW)
        )

    formula.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return CustomDeclaration(name, VALUES, better, summary_of(source), formula, function=function)
