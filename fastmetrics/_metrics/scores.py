"""Metrics of the curves that scores trace as the threshold falls."""

import math

import numpy as np

from .._errors import require, require_number, require_whole
from .._kernels.logarithm import log_ratio
from .._states.confusion.quotients import divide
from .._states.protocol import Values
from .._states.ranked.areas import Area, AreaFormula
from .._states.ranked.binned import BinnedFormula
from .._states.ranked.segments import Points, Rises, Segments
from .._types import FloatArray
from .kinds import SCORES
from .registry import declare

Curve = AreaFormula | BinnedFormula
_MOST_BINS = 2**24


def _curve(area: Area, max_bins: int | None, least_area: Area | None = None) -> Curve:
    exact = AreaFormula(area, least_area)
    return exact if max_bins is None else BinnedFormula(exact, require_whole("max_bins", max_bins, 2, _MOST_BINS))


def _of_both_classes(scores: Segments, value: Values) -> Values:
    by_key = np.where(scores.has_both_classes(), value, math.nan)
    return by_key if by_key.ndim else by_key.item()


def _at_most_one(area: Values) -> Values:
    """The rounding of weights may have carried it just beyond."""
    if isinstance(area, np.ndarray):
        return np.minimum(area, 1.0)
    return 1.0 if area > 1 else area


def roc_area(scores: Segments) -> Values:
    positives, negatives = scores.scaled_sides()
    doubled = scores.summed(lambda step: step.run * step.height, Rises)
    return _at_most_one(divide(doubled, 2 * positives * negatives, math.nan).value)


def partial_roc_area(scores: Segments, limit: float) -> Values:
    """Scaled as McClish does: chance gives 0.5, and a perfect ranking 1."""

    def doubled_trapezoids(step: Points) -> FloatArray:
        width, is_cut = np.minimum(step.fpr, limit) - np.minimum(step.fpr_before, limit), step.fpr > limit
        share = np.divide(width, step.fpr - step.fpr_before, out=np.zeros(len(width)), where=is_cut & (width > 0))
        height = np.where(is_cut, step.recall_before + share * (step.recall - step.recall_before), step.recall)
        return width / limit * (step.recall_before + height)

    mean_recall = scores.summed(doubled_trapezoids, Points) / 2
    return _of_both_classes(scores, _at_most_one((1 + (mean_recall - limit / 2) / (1 - limit / 2)) / 2))


@declare(SCORES, "greater", other_names=("auc", "auroc", "auc_roc", "c_statistic", "partial_auc", "pauc"))
def roc_auc(max_fpr: float | None = None, max_bins: int | None = None) -> Curve:
    """The area under the ROC curve; a tie counts half."""
    limit = 1.0 if max_fpr is None else require_number("max_fpr", max_fpr, 0, 1)
    require(limit > 0, "max_fpr", max_fpr, "above 0")
    return _curve(roc_area if limit == 1 else lambda scores: partial_roc_area(scores, limit), max_bins)


def precision_area(scores: Segments) -> Values:
    positives, _ = scores.scaled_sides()
    area = scores.summed(lambda step: step.rise * step.precision, Rises)
    return _at_most_one(divide(area, positives, math.nan).value)


def _smooth_precision_area(scores: Segments) -> Values:
    """As if a step's positives came a little at a time, after its negatives. No order of them gives less."""

    def integrals(step: Points) -> FloatArray:
        rise, before = step.recall - step.recall_before, step.recall_before
        with np.errstate(all="ignore"):
            false = step.recall / step.precision - step.recall  # as a share of the positives
            loss = false * log_ratio(step.recall + false, before + false, rise)
        return np.where(false == 0, rise, np.where(np.isfinite(loss), np.maximum(rise - loss, 0), 0.0))

    return scores.summed(integrals, Points)


@declare(SCORES, "greater", needs_positive=True, other_names=("pr_auc", "auprc", "aucpr", "auc_pr", "ap"))
def average_precision(max_bins: int | None = None) -> Curve:
    """The sum over the thresholds of the rise in recall times the precision."""
    return _curve(precision_area, max_bins, _smooth_precision_area)


@declare(SCORES, "greater", other_names=("kolmogorov_smirnov", "ks_statistic"))
def ks(max_bins: int | None = None) -> Curve:
    """The largest |recall - fpr| at any threshold."""
    return _curve(
        lambda scores: _of_both_classes(scores, scores.greatest(lambda at: abs(at.recall - at.fpr))), max_bins
    )


@declare(SCORES, "greater", needs_positive=True, other_names=("tpr_at_fpr", "sensitivity_at_specificity"))
def recall_at_fpr(fpr: float, max_bins: int | None = None) -> Curve:
    """The highest recall at a threshold whose false positive rate is at most this, or 0."""
    most = require_number("fpr", fpr, 0, 1)
    return _curve(
        lambda scores: _of_both_classes(scores, scores.greatest(lambda at: at.recall * (at.fpr <= most))), max_bins
    )


@declare(SCORES, "greater", needs_positive=True, other_names=("recall_at_fixed_precision",))
def recall_at_precision(precision: float, max_bins: int | None = None) -> Curve:
    """The highest recall at a threshold whose precision is at least this, or 0."""
    least = require_number("precision", precision, 0, 1)
    return _curve(
        lambda scores: _of_both_classes(scores, scores.greatest(lambda at: at.recall * (at.precision >= least))),
        max_bins,
    )
