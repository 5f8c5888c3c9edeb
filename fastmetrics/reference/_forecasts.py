"""The metrics of forecasts."""

import math
from typing import Any

import numpy as np

from .._types import FloatArray
from ._sums import value_rows, weighted_mean
from ._values import regression


def _scaled(name: str, y_true: Any, y_pred: Any, history: Any, season: int, sample_weight: Any) -> float:
    past = np.asarray(history, np.float64).ravel()
    if len(past) <= season:
        return math.nan
    scale = regression(past[season:], past[:-season], nan_policy="omit")[name]
    return regression(y_true, y_pred, sample_weight=sample_weight)[name] / scale if 0 < scale < math.inf else math.nan


def mase(y_true: Any, y_pred: Any, *, history: Any, season: int = 1, sample_weight: Any = None) -> float:
    return _scaled("mae", y_true, y_pred, history, season, sample_weight)


def rmsse(y_true: Any, y_pred: Any, *, history: Any, season: int = 1, sample_weight: Any = None) -> float:
    return _scaled("rmse", y_true, y_pred, history, season, sample_weight)


def _columns(y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[FloatArray, FloatArray, FloatArray]:
    y, p, w = value_rows(y_true, np.column_stack(y_pred) if isinstance(y_pred, tuple) else y_pred, sample_weight)
    return y, p.reshape(len(y), -1).T, w


def quantile_loss(y_true: Any, y_pred: Any, *, quantiles: Any, sample_weight: Any = None) -> float:
    y, columns, w = _columns(y_true, y_pred, sample_weight)
    losses = [(y - p) * np.where(y < p, alpha - 1, alpha) for p, alpha in zip(columns, quantiles, strict=True)]
    return weighted_mean(sum(losses, np.zeros(len(y))) / len(losses), w)


def coverage(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    y, (lower, upper), w = _columns(y_true, y_pred, sample_weight)
    return weighted_mean(np.where(y - lower < y - upper, np.nan, (lower <= y) & (y <= upper)), w)


def interval_score(y_true: Any, y_pred: Any, *, level: float, sample_weight: Any = None) -> float:
    y, (lower, upper), w = _columns(y_true, y_pred, sample_weight)
    width, miss = (y - lower) + (upper - y), np.maximum(np.maximum(lower - y, y - upper), 0)
    return weighted_mean(np.where(width < 0, np.nan, width + 2 / (1 - level) * miss), w)
