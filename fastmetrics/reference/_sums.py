"""Exact sums, and the rows that count."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import FloatArray

LEAST_NORMAL = 2.0**-1022


def nearest_float(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def exact_sum(terms: NDArray[Any]) -> float:
    if not np.isfinite(terms).all():
        return math.inf
    try:
        return math.fsum(terms.tolist())
    except OverflowError:
        return nearest_float(sum(map(Fraction, terms.tolist()), Fraction()))


def weights_of(sample_weight: Any, n: int) -> NDArray[np.float64]:
    return np.ones(n) if sample_weight is None else np.asarray(sample_weight, np.float64).ravel()


def value_rows(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    """The rows of one output that have weight."""
    w = weights_of(sample_weight, len(y_true))
    return np.asarray(y_true, np.float64)[w > 0], np.asarray(y_pred, np.float64)[w > 0], w[w > 0]


def weighted_mean(terms: NDArray[Any], w: FloatArray) -> float:
    return math.nan if np.isnan(terms).any() else exact_sum(w * terms) / exact_sum(w)


def centred_product(a: FloatArray, b: FloatArray, w: FloatArray) -> float:
    """The weighted sum of products about the means, rounded once. NaN if it underflows."""
    x, y, u = (np.array(list(map(Fraction, side.tolist()))) for side in (a, b, w))
    exact = (u * x * y).sum() - (u * x).sum() * (u * y).sum() / u.sum()
    return math.nan if exact and abs(nearest_float(exact)) < LEAST_NORMAL else nearest_float(exact)
