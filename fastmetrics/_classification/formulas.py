"""Every classification score as a function of exact counts.

Arrays have the classes on their first axis. Any further axis (groups, resamples, thresholds) is scored at once.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.classification import ratios
from .._kernels.classification.ratios import HEAVIEST, LIFT
from .._regression.totals import exact_sum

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
OVERALL = ("accuracy", "balanced_accuracy", "mcc", "kappa")
AVERAGES = ("macro", "micro", "weighted")
Ratio = tuple[int, float]


class Score(NamedTuple):
    """Values, and which of them involve a 0/0 that was filled in."""

    value: Any
    filled: Any = False


def divide(top: Any, bottom: Any, fill: float) -> Score:
    zero = bottom == 0
    if isinstance(zero, np.ndarray):
        quotient = np.asarray(top / (bottom + zero), np.float64)
        quotient[zero] = fill
        return Score(quotient, zero)
    return Score(fill if zero else float(top / bottom), zero)


def ratio_of(count: Callable[[str], Any], ratio: Ratio, fill: float) -> Score:
    """A ratio of one class's rounded counts, which `count` gives by name."""
    tn = count("tn") if ratio[0] in (ratios.SPECIFICITY, ratios.NPV, ratios.FPR) else None
    return divide(*ratios.ratio_terms(*ratio, count("tp"), count("fp"), count("fn"), tn), fill)


def fsum(values: NDArray[Any]) -> Any:
    """The sum over the classes, rounded once."""
    if values.ndim == 1:
        return exact_sum([values])
    if len(values) <= 2:
        return values.sum(axis=0)
    return np.fromiter(map(math.fsum, values.T.tolist()), np.float64, values.shape[1])


def mean(values: NDArray[Any], weights: NDArray[Any] | None = None) -> Any:
    """The mean over the classes whose values are not NaN; a plain one if their weights are all 0."""
    known = values == values
    if not known.all():
        values, weights = np.where(known, values, 0.0), None if weights is None else weights * known
    if weights is not None:
        weights = weights * LIFT
        weighted = divide(fsum(values * weights), fsum(weights), np.nan)
        if not np.any(weighted.filled):
            return weighted.value
    plain = divide(fsum(values), known.sum(axis=0), np.nan).value
    return plain if weights is None else np.where(weighted.filled, plain, weighted.value)[()]


class Counts(NamedTuple):
    """Each class against the rest: integers, which over `unit` are the rows or their exact weight."""

    tp: Any
    fp: Any
    fn: Any
    total: Any
    unit: int | None = None  # None without weights

    @staticmethod
    def of(tp: Any, fp: Any, fn: Any, unit: int | None) -> "Counts":
        """The counts of all the classes, which between them hold every row."""
        total = (tp + fn).sum(axis=0)
        if unit is not None:
            require_light(np.max(total) if tp.ndim > 1 else total, unit)
        return Counts(tp, fp, fn, total, unit)

    def rounded(self, exact: Any) -> Any:
        if self.unit is None:
            return exact
        return (exact / self.unit).astype(np.float64) if isinstance(exact, np.ndarray) else exact / self.unit

    def count(self, name: str) -> Any:
        if name == "tn":
            return self.rounded(self.total - self.tp - self.fp - self.fn)
        return self.rounded(self.tp + self.fn if name == "support" else getattr(self, name))

    def of_classes(self, places: Any) -> "Counts":
        return Counts(self.tp[places], self.fp[places], self.fn[places], self.total, self.unit)

    def pooled(self, classes: Any) -> "Counts":
        """The sum of the classes' counts, for micro averages; `classes` is how many have true negatives."""
        classes = classes if self.unit is None else np.asarray(classes).astype(object)[()]
        return Counts(self.tp.sum(axis=0), self.fp.sum(axis=0), self.fn.sum(axis=0), self.total * classes, self.unit)

    def ratio(self, ratio: Ratio, fill: float) -> Score:
        return ratio_of(self.count, ratio, fill)

    def accuracy(self) -> Score:
        return divide(self.rounded(self.tp.sum(axis=0)), self.rounded(self.total), np.nan)

    def balanced_accuracy(self) -> Score:
        return Score(mean(self.ratio(RATIOS["recall"], np.nan).value))

    def mcc(self, fill: float) -> Score:
        total, hits, actual, predicted = self._wide()
        covariance = hits * total - (actual * predicted).sum(axis=0)
        # Quotients of the exact integers cannot overflow, whatever the weights.
        a, b = (divide(covariance, total * total - (side * side).sum(axis=0), 0.0) for side in (actual, predicted))
        filled = a.filled | b.filled
        return Score(np.where(filled, fill, np.copysign(np.sqrt(a.value * b.value), a.value))[()], filled)

    def kappa(self, fill: float) -> Score:
        total, hits, actual, predicted = self._wide()
        by_chance = (actual * predicted).sum(axis=0)
        return divide(hits * total - by_chance, total * total - by_chance, fill)

    def _wide(self) -> tuple[Any, Any, Any, Any]:
        """The total, the hits, and each class's actual and predicted count, as integers whose products are exact."""
        tp, actual, predicted = self.tp, self.tp + self.fn, self.tp + self.fp
        if self.unit is None and np.max(self.total) >= 2**26:  # beyond this, products are not exact as floats
            tp, actual, predicted = tp.astype(object), actual.astype(object), predicted.astype(object)
        return actual.sum(axis=0), tp.sum(axis=0), actual, predicted


def require_light(total: Any, unit: int = 1) -> None:
    if total > int(HEAVIEST) * unit if isinstance(total, int) else total > HEAVIEST:
        raise ValueError(f"sample_weight adds up to more than {HEAVIEST:g}. Rescale the weights.")
