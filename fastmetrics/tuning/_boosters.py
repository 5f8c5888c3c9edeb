"""Metrics for LightGBM and XGBoost to evaluate and stop early on."""

from typing import Any

import numpy as np

from .._by_name.families import family_for
from .._by_name.ranking import ranked_values
from .._metrics import LABEL, SCORE, greater_is_better, metric_named
from ._scorer import class_scores

_MAXIMISED_BY_XGBOOST = ("auc", "pre", "map", "ndcg")  # it takes the direction from how the name starts


def _negative(y_true: Any) -> int:
    """LightGBM also takes the labels -1 and 1."""
    return -1 if y_true.min() == -1 else 0


class _BoosterMetric:
    """A library's `train` passes (predictions, dataset), and its estimators (y_true, predictions, weights)."""

    def __init__(self, metric: str, threshold: float | None, options: dict[str, Any]) -> None:
        self._metric, self._threshold, self._options = metric, threshold, options
        self._greater_is_better, self._kind = greater_is_better(metric), metric_named(metric).kind
        self._family = family_for(metric, options)

    def _labels(self, predictions: Any, y_true: Any) -> Any:
        if predictions.ndim > y_true.ndim:
            return predictions.argmax(axis=1)
        if self._threshold is not None:
            return np.where(predictions >= self._threshold, 1, _negative(y_true))
        if 0 <= predictions.min() <= predictions.max() <= 1:
            return np.where(predictions > 0.5, 1, _negative(y_true))  # as the boosters' own `predict`
        if (predictions == np.floor(predictions)).all():
            return predictions
        raise ValueError(
            "The booster gave raw margins, not probabilities, as it does for a custom objective. Pass threshold=0."
        )

    def _value(self, first: Any, second: Any, weights: Any) -> float:
        y_true, predictions = (second.get_label(), first) if hasattr(second, "get_label") else (first, second)
        weights = second.get_weight() if hasattr(second, "get_label") else weights
        weights = weights if weights is not None and len(weights) else None
        y_true, predictions, family = np.asarray(y_true), np.asarray(predictions), self._family
        if y_true.size == predictions.size:  # XGBoost flattens the labels of several outputs
            y_true = y_true.reshape(predictions.shape)
        if self._kind == LABEL and np.isfinite(predictions).all():
            predictions = self._labels(predictions, y_true)
            if weights is not None and y_true.ndim > 1:
                weights = np.broadcast_to(np.asarray(weights)[:, None], y_true.shape)
        elif self._kind == SCORE:
            classes = range(predictions.shape[1]) if predictions.ndim > 1 else [_negative(y_true), 1]
            predictions, options = class_scores(self._metric, predictions, classes, self._options)
            family = family_for(self._metric, options)
        return float(np.mean(ranked_values(family, family.rows(y_true, predictions, weights))[self._metric]))


class _LightGBMMetric(_BoosterMetric):
    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> tuple[str, float, bool]:
        return self._metric, self._value(first, second, sample_weight), self._greater_is_better


class _XGBoostMetric(_BoosterMetric):
    @property
    def __name__(self) -> str:
        if self._greater_is_better:
            return f"neg_{self._metric}"
        return f"loss_{self._metric}" if self._metric.startswith(_MAXIMISED_BY_XGBOOST) else self._metric

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        loss = self._value(first, second, sample_weight) * (-1 if self._greater_is_better else 1)
        return (self.__name__, loss) if hasattr(second, "get_label") else loss


def lightgbm_metric(metric: str, *, threshold: float | None = None, **options: Any) -> _LightGBMMetric:
    """A metric for `lgb.train(feval=...)` or an estimator's `fit(eval_metric=...)`, with the options of `fm.score`.

    For a metric of labels, the likeliest class is predicted; or class 1 from `threshold` on, if that is given.
    Estimators number their classes from 0 in sorted order, so there `pos_label` is that number.
    """
    return _LightGBMMetric(metric, threshold, options)


def xgboost_metric(metric: str, *, threshold: float | None = None, **options: Any) -> _XGBoostMetric:
    """A metric for `xgb.train(custom_metric=...)` or an estimator's `eval_metric=`; see `lightgbm_metric`.

    XGBoost minimises a custom metric, so one where greater is better is negated and named `neg_<metric>`. Leave
    `maximize` unset.
    """
    return _XGBoostMetric(metric, threshold, options)
