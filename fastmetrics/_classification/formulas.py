"""Every classification score as a function of exact counts.

Arrays have the classes on their first axis. Any further axis (groups, resamples, thresholds) is scored at once.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.classification import ratios
from .._kernels.classification.cells import TP
from .._kernels.classification.ratios import LIFT
from .._regression.totals import exact_sum
from .counts import Counts

RATIOS = {
    "precision": (ratios.PRECISION, 0.0),
    "recall": (ratios.RECALL, 0.0),
    "specificity": (ratios.SPECIFICITY, 0.0),
    "npv": (ratios.NPV, 0.0),
    "fpr": (ratios.FPR, 0.0),
    "fnr": (ratios.FNR, 0.0),
    "jaccard": (ratios.JACCARD, 0.0),
    "f05": (ratios.FBETA, 0.5),
    "f1": (ratios.FBETA, 1.0),
    "f2": (ratios.FBETA, 2.0),
}
COUNTS = ("tp", "fp", "fn", "tn", "support")
AVERAGES = ("macro", "micro", "weighted")
_MOST_LISTED = 256  # up to here Python sums a list sooner than NumPy looks for NaN
Ratio = tuple[int, float]


class Score(NamedTuple):
    """Values, and which of them involve a 0/0 that was filled in."""

    value: Any
    filled: Any = False


def divide(top: Any, bottom: Any, fill: float) -> Score:
    zero = bottom == 0
    if not isinstance(top, np.ndarray):
        return Score(fill if zero else float(top / bottom), zero)
    if not np.count_nonzero(zero):
        return Score((top / bottom).astype(np.float64, copy=False), zero)
    return Score(np.where(zero, fill, top / (bottom + zero)).astype(np.float64, copy=False), zero)


def has_true_negatives(ratio: Ratio) -> bool:
    return ratio[0] in (ratios.SPECIFICITY, ratios.NPV, ratios.FPR)


def ratio_of(count: Callable[[str], Any], ratio: Ratio, fill: float) -> Score:
    """A ratio of one class's rounded counts, which `count` gives by name."""
    tn = count("tn") if has_true_negatives(ratio) else None
    top, bottom = ratios.ratio_terms(*ratio, count("tp"), count("fp"), count("fn"), tn)
    return divide(top, bottom, fill)


def fsum(values: NDArray[Any]) -> Any:
    """The sum over the classes, rounded once."""
    if values.ndim == 1:
        return exact_sum(values)
    if len(values) <= 2:
        return values.sum(axis=0)
    return np.fromiter(map(math.fsum, values.T.tolist()), np.float64, values.shape[1])


def mean(values: NDArray[Any], weights: NDArray[Any] | None = None) -> Any:
    """The mean over the classes whose values are not NaN; a plain one if their weights are all 0."""
    if weights is None and values.ndim == 1 and 0 < len(values) < _MOST_LISTED:
        total = math.fsum(values.tolist())  # NaN if any value is
        if total == total:
            return total / len(values)
    known, classes = values == values, len(values)
    if np.count_nonzero(known) < values.size:
        values, classes = np.where(known, values, 0.0), known.sum(axis=0)
        weights = None if weights is None else weights * known
    if weights is not None:
        weights = weights * LIFT
        weighted = divide(fsum(values * weights), fsum(weights), np.nan)
        if not np.count_nonzero(weighted.filled):
            return weighted.value
    plain = divide(fsum(values), classes, np.nan).value
    return plain if weights is None else np.where(weighted.filled, plain, weighted.value)[()]


def accuracy(counts: Counts, fill: float) -> Score:
    return divide(counts.rounded(np.add.reduce(counts.cells[TP])), counts.rounded(counts.total), fill)


def balanced_accuracy(counts: Counts, _: float) -> Score:
    return Score(mean(ratio_of(counts.count, RATIOS["recall"], np.nan).value))


def mcc(counts: Counts, fill: float) -> Score:
    total, hits, actual, predicted = counts.sides()
    covariance = hits * total - np.add.reduce(actual * predicted)
    # Quotients of the exact integers cannot overflow, whatever the weights.
    a, b = (divide(covariance, total * total - np.add.reduce(side * side), 0.0) for side in (actual, predicted))
    filled = a.filled | b.filled
    return Score(np.where(filled, fill, np.copysign(np.sqrt(a.value * b.value), a.value))[()], filled)


def kappa(counts: Counts, fill: float) -> Score:
    total, hits, actual, predicted = counts.sides()
    by_chance = np.add.reduce(actual * predicted)
    return divide(hits * total - by_chance, total * total - by_chance, fill)


OVERALL = {"accuracy": accuracy, "balanced_accuracy": balanced_accuracy, "mcc": mcc, "kappa": kappa}
