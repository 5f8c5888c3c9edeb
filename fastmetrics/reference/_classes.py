"""Labels beside scores: which class each column is for, and what is predicted."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.exponential import exp, sigmoid
from .._kernels.logarithm import log_ratio
from .._types import FloatArray
from ._sums import weights_of


def rows_of_scores(y_true: Any, y_score: Any, sample_weight: Any, options: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The rows that count: a label or a row of soft labels each, a score or a row of class scores, and a weight."""
    y, scores, axis = np.asarray(y_true), np.asarray(y_score, np.float64), options.get("class_axis")
    if axis is not None:
        classes = scores.shape[axis]
        y = np.moveaxis(y, axis, -1).reshape(-1, classes) if y.shape == scores.shape else y.ravel()
        scores = np.moveaxis(scores, axis, -1).reshape(-1, classes)
    w = weights_of(sample_weight, len(y))
    kept = (w > 0) if options.get("ignore_label") is None else (w > 0) & (y != options["ignore_label"])
    return y[kept], scores[kept], w[kept]


def classes_of(y: NDArray[Any], columns: int, options: Mapping[str, Any]) -> list[Any]:
    found = np.unique(y).tolist()
    return list(options.get("labels") or (found if len(found) == columns else range(columns)))


def positive_of(options: Mapping[str, Any]) -> Any:
    return 1 if options.get("pos_label") is None else options["pos_label"]


def outcomes_of(y: NDArray[Any], scores: FloatArray, options: Mapping[str, Any]) -> FloatArray:
    """In the shape of the scores, 1 for what happened and else 0; or the soft labels."""
    if y.ndim > 1 or (y.dtype.kind == "f" and (y % 1).any()):
        return y.astype(np.float64)
    if scores.ndim == 1:
        return 1.0 * (y == positive_of(options))
    return 1.0 * np.column_stack([y == label for label in classes_of(y, scores.shape[1], options)])


def predicted_labels(y: NDArray[Any], scores: FloatArray, options: Mapping[str, Any]) -> NDArray[Any]:
    if options.get("threshold") is None:
        return np.array(classes_of(y, scores.shape[1], options))[scores.argmax(axis=1)]
    threshold, positive = np.float64(options["threshold"]), positive_of(options)
    limit = log_ratio(threshold, 1 - threshold, 2 * threshold - 1) if options.get("logits") else threshold
    negatives = [label for label in options.get("labels") or np.unique(y).tolist() if label != positive]
    return np.where(scores >= limit, positive, negatives[0] if negatives else 1 - positive)


def in_class_order(terms: FloatArray) -> FloatArray:
    """Each row's sum, from left to right."""
    return terms.cumsum(axis=1)[:, -1]


def log_sum_exp(logits: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each row's highest logit, and the rest, both as a column."""
    top = logits.max(axis=1, keepdims=True)
    lesser, at_top = in_class_order(np.where(logits < top, exp(logits - top), 0)), (logits == top).sum(axis=1)
    return top, log_ratio(at_top + lesser, np.ones(len(top)), (at_top - 1) + lesser)[:, None]


def probabilities_of(scores: FloatArray, options: Mapping[str, Any]) -> FloatArray:
    if not options.get("logits"):
        return scores
    if scores.ndim == 1:
        return sigmoid(scores)
    shares = exp(scores - scores.max(axis=1, keepdims=True))
    return shares * (1 / in_class_order(shares))[:, None]
