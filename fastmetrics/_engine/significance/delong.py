"""DeLong's test of the areas under two ROC curves of the same rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from ..._inputs.bare import bare
from ..._kernels.plain import is_plain_binary
from ..._states.protocol import State
from ..._states.ranked.placements import BinaryScores, Placements, binary_scores
from ..._threads import each
from ..._types import Data
from ..comparison import Comparison
from ..plan import Plan
from .method import NO_SPREAD, Finding, distributions, standard_score

_WORTH_THREADS = 20_000  # rows


def plain_scores(plan: Plan, y_true: Data, predictions: Sequence[Data]) -> list[BinaryScores] | None:
    """Those of small plain columns with the labels 0 and 1, which need no reading. None for anything else."""
    if plan.states[0].short_cut() is None:  # its options change what such columns mean
        return None
    # Models with a pandas index are held to that of y_true, or if it has none, by the general way to each other's.
    if not hasattr(y_true, "index") and any(hasattr(y_pred, "index") for y_pred in predictions):
        return None
    columns = []
    for y_pred in predictions:
        actual, scores, _ = bare(y_true, y_pred, None)
        if not is_plain_binary.call(actual, scores, None, False) or actual.ndim + scores.ndim > 2:
            return None
        columns.append(scores)
    is_positive = np.not_equal(actual, 0)
    return [BinaryScores(is_positive, scores) for scores in columns]


def scores_of(comparison: Comparison) -> list[BinaryScores] | None:
    """Each model's, unless the area is a mean over several classes."""
    models = []
    for model, state in enumerate(comparison.states):
        with comparison.blaming(model):
            scores = binary_scores(cast(State, state))
        if scores is None:
            return None
        models.append(scores)
    return models


class DeLong:
    """The variances are exact quotients of integers, so the order of the rows cannot matter."""

    def __init__(self, models: Sequence[BinaryScores]) -> None:
        self.n, self._special = len(models[0].scores), distributions()
        self._placements = each(Placements.of, models) if self.n > _WORTH_THREADS else list(map(Placements.of, models))
        self._positives, self._negatives = self._placements[0].positives, self._placements[0].negatives
        if min(self._positives, self._negatives) < 2:
            raise ValueError(
                f"DeLong's test needs two or more rows of each class, but y_true has {self._positives} positive and "
                f"{self._negatives} negative."
            )
        self.values = [own.area for own in self._placements]

    def _error(self, ours: Placements, theirs: Placements | None) -> float:
        """The standard error of an area, or of the difference of two."""
        positives, negatives = self._positives, self._negatives
        pairs = 2 * positives * negatives  # in halves, like the placements
        if theirs is None:
            wins, losses = ours.wins, pairs - ours.wins
        else:
            wins, losses = ours.wins - theirs.wins, theirs.wins - ours.wins
        negative_squares, positive_squares = ours.squares(theirs)
        of_positives = (positives * positive_squares - wins**2) / ((positives - 1) * pairs**2)
        of_negatives = (negatives * negative_squares - losses**2) / ((negatives - 1) * pairs**2)
        return math.sqrt(of_positives + of_negatives)

    def _margin(self, error: float, confidence: float) -> float:
        return -float(self._special.ndtri((1 - confidence) / 2)) * error

    def interval(self, model: int, confidence: float) -> Finding:
        area, margin = self.values[model], self._margin(self._error(self._placements[model], None), confidence)
        return Finding(max(area - margin, 0.0), min(area + margin, 1.0))

    def difference(self, model: int, baseline: int, confidence: float) -> Finding:
        gap = self.values[model] - self.values[baseline]
        error = self._error(self._placements[model], self._placements[baseline])
        margin, p_value = self._margin(error, confidence), 2 * float(self._special.ndtr(-standard_score(gap, error)))
        caveat = NO_SPREAD if gap and not error else None
        return Finding(max(gap - margin, -1.0), min(gap + margin, 1.0), p_value, caveat)
