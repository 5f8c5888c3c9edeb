"""Exact sums of plain numbers, whole or running, for formulas outside the kernels."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._kernels.exact import entries
from ..limbs import window_for
from .state import SumFormula, empty_sums
from .terms import ERROR, total

_FEW, _SHORT = 256, 4096
_ZERO = np.zeros(1)
_NO_ERRORS = empty_sums((SumFormula(total(ERROR)),))


def exact_sum(values: NDArray[Any]) -> float:
    """`math.fsum` of a 1-D array of finite numbers, at the kernels' speed."""
    return math.fsum(values.tolist()) if len(values) < _FEW else exact_sum_of_chunks([values])


def exact_sum_of_chunks(chunks: Iterable[NDArray[Any]]) -> float:
    recipe, table = _NO_ERRORS.recipe, _NO_ERRORS.table
    for chunk in chunks:
        filled = table.filled(recipe, 0, chunk, np.ndarray(len(chunk), np.float64, _ZERO, strides=0), None)
        assert filled is not None
        table = filled
    return float(table.evaluate(recipe, recipe.first_value).item())


def ascending_order(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """`np.argsort`, sped up by a plain sort with each value's position in its low bits."""
    if len(values) < _SHORT:
        return np.argsort(values)
    low_bits = (1 << len(values).bit_length()) - 1
    keys = values.view(np.int64) & ~low_bits
    keys |= np.arange(len(values))
    keys.view(np.float64).sort()
    keys &= low_bits
    return keys[np.argsort(values[keys], kind="stable")]  # nearly sorted, so this is quick


def running_totals(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The exact sum of the first i weights, rounded once, for each i from 0."""
    totals, (first, end) = np.empty(len(weights) + 1), window_for(weights)
    entries.running_totals.call(weights, first, end - first, totals)
    return totals
