"""Any metrics of one model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, overload

from .._edges import dask
from .._engine.plan import plan_for
from .._inputs.arguments import unwrapped
from .._metrics.bound import BoundMetric, MetricLike, Metrics
from .._types import Data, NanPolicy, ZeroDivision
from .accumulators import results_of

_ONE = (str, BoundMetric)


@overload
def score(  # type: ignore[overload-overlap]
    y_true: Data,
    y_pred: Data,
    metric: MetricLike,
    *,
    sample_weight: Data = None,
    per: Data = None,
    nan_policy: NanPolicy = ...,
    zero_division: ZeroDivision = ...,
    **options: Any,
) -> float: ...
@overload
def score(
    y_true: Data,
    y_pred: Data,
    metric: Iterable[MetricLike],
    *,
    sample_weight: Data = None,
    per: Data = None,
    nan_policy: NanPolicy = ...,
    zero_division: ZeroDivision = ...,
    **options: Any,
) -> dict[str, float]: ...
def score(
    y_true: Data, y_pred: Data, metric: Metrics, *, sample_weight: Data = None, per: Data = None, **options: Any
) -> Any:
    """One metric, or a dict of several, which share their passes over the data.

    Parameters
    ----------
    y_true, y_pred : array-like
        `y_pred` holds values or labels. For a metric of scores, such as `roc_auc` or `log_loss`, it holds the scores
        of `pos_label`, or a column for each class. Dask collections are reduced on the active scheduler.
    metric : a name or a Metric, or several
        `list_metrics` gives the names. Several outputs give an array for each metric.
    sample_weight : array-like, optional
        Weights of zero or more. A row of weight 0 counts as absent.
    per : array-like, or several columns, optional
        Each row's unit, such as its series or image. The result is the plain mean of the metric over the units,
        without those whose actuals leave it undefined.
    **options
        The metrics' parameters, and the options of `regression` or `classification`.

    Examples
    --------
    >>> score(["a", "b", "b"], ["a", "b", "a"], "recall", pos_label="b")
    0.5
    >>> score([1, 2, 3], [1, 4, 7], ["mae", "pinball"], alpha=0.75, per=["a", "b", "b"])
    {'mae': 1.5, 'pinball': 0.375}
    """
    plan, is_one = plan_for(metric, options), isinstance(metric, _ONE)
    if is_one and per is None:
        value = plan.short_cut(y_true, y_pred, sample_weight)
        if value != value and not dask.holds_any(y_true, y_pred, sample_weight):
            y_true, y_pred, sample_weight = unwrapped(y_true, y_pred, sample_weight)
            value = plan.short_cut(y_true, y_pred, sample_weight)
        if value == value:
            return value
    results = results_of(plan, y_true, y_pred, sample_weight, None, per)
    return results.read(plan.names[0]) if is_one else results.read_all()
