"""The short cut for one score of plain arrays of integers."""

from typing import Any

from .._kernels.classification.entries import REFUSED, score

_MOST_ROWS = 200_000  # longer input is worth threads


def quick_score(y_true: Any, y_pred: Any, sample_weight: Any, metric: int, beta: float = 0.0) -> float:
    """A ratio for class 1 of 0/1 labels, or a kind of accuracy. Negative if the general path must answer."""
    return score.call(y_true, y_pred, sample_weight, metric, beta, 1, REFUSED, _MOST_ROWS)
