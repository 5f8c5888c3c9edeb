"""Exact sums of plain numbers, whole or running, for formulas outside the kernels."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.exact import entries
from .._limbs import window_for
from .request import request_for
from .state import Sums

_SHORT = 4096


def exact_sum(arrays: Iterable[NDArray[Any]]) -> float:
    """`math.fsum` over all the finite numbers in the 1-D arrays, at the kernels' speed."""
    request = request_for(("total_error",))
    arrays = iter(arrays)
    first, second = next(arrays, np.empty(0)), next(arrays, None)
    if second is None and len(first) < _SHORT:
        return math.fsum(first.tolist())
    sums: Any = Sums.empty(1, request.plan)
    for array in itertools.chain([first] if second is None else [first, second], arrays):
        sums = sums.filled(array, np.broadcast_to(0.0, array.shape), None, request.plan, 0.0)
    return float(sums.evaluate(request.numbers, request.plan)[0, 0])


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
