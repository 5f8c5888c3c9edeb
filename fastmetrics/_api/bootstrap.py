"""Percentile intervals for a metric, or for the paired difference between two models."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.comparison import Comparison
from .._engine.plan import plan_for
from .._engine.rules import rankable
from .._engine.run import finished
from .._errors import require, require_whole, warn
from .._metrics.bound import MetricLike, one_metric
from .._types import Data, FloatArray
from .tables import Table, Tabular

MOST_RESAMPLES = 10_000_000


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Tabular):
    """The result of `fm.bootstrap`. `samples` holds NaN for each undefined resample; they are left out.

    For several outputs, `estimate`, `low` and `high` are arrays. `stratified` says that most resamples lacked an
    actual class, so that they were drawn again within the classes.
    """

    metric: str
    estimate: float
    low: float
    high: float
    confidence: float
    samples: FloatArray
    n_undefined: int
    stratified: bool = False

    def _layout(self) -> tuple[list[Table], list[str]]:
        rows = zip(*(np.atleast_1d(value).tolist() for value in (self.estimate, self.low, self.high)), strict=True)
        note = f"{100 * self.confidence:g}% interval from {len(self.samples)} resamples"
        note += " within the actual classes" if self.stratified else ""
        note += f", {self.n_undefined} of them undefined."
        return [[["metric", "estimate", "low", "high"], *([self.metric, *row] for row in rows)]], [note]


def _defined(samples: FloatArray) -> FloatArray:
    return samples[~np.isnan(samples).reshape(len(samples), -1).any(axis=1)]


def bootstrap(
    y_true: Data,
    y_pred: Data,
    metric: MetricLike,
    *,
    baseline: Data = None,
    groups: Data = None,
    sample_weight: Data = None,
    per: Data = None,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    seed: int | np.random.Generator | None = 0,
    **options: Any,
) -> Interval:
    """A percentile bootstrap interval for a metric.

    Parameters
    ----------
    y_true, y_pred, metric, sample_weight, per, **options
        As in `score`.
    baseline : array-like, optional
        Another model's predictions. The result is then ours minus the baseline's, on the same resamples.
    groups : array-like, or several columns, optional
        Resample whole groups, for rows that are not independent. With `per`, its units are the default.
    n_resamples, confidence, seed
        The result depends on these, and not on the number of threads.

    Examples
    --------
    >>> b = bootstrap([1, 2, 3, 4], [1, 3, 3, 6], "mae")
    >>> b.estimate, b.low <= b.estimate <= b.high
    (0.75, True)
    """
    require_whole("n_resamples", n_resamples, 1, MOST_RESAMPLES)
    require(
        isinstance(confidence, numbers.Real) and 0 < confidence < 1,
        "confidence",
        confidence,
        "between 0 and 1, such as 0.95",
    )
    strict, generator = plan_for(one_metric(metric), options, strict=True), np.random.default_rng(seed)
    (name,) = strict.names
    comparison = Comparison(strict, y_true, y_pred, baseline, sample_weight, groups, per)
    states = comparison.states()
    ours, *theirs = (rankable(finished(strict, [state]), name) for state in states)
    estimate = ours - theirs[0] if theirs else ours

    samples = comparison.resampler(states).samples(n_resamples, generator)
    stratified = per is None and strict.formulas[name].needs_every_class and len(_defined(samples)) < n_resamples / 2
    if stratified:
        samples = comparison.within_classes().samples(n_resamples, generator)
        warn(f"Most resamples lack a class that {name} needs, so they were drawn within the classes.")
    defined = _defined(samples)
    if len(defined) < n_resamples:
        warn(f"{name} is undefined in {n_resamples - len(defined)} of {n_resamples} resamples; they are left out.")
    ends = np.quantile(defined if len(defined) else samples, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    low, high = ends.tolist() if ends.ndim == 1 else ends
    return Interval(name, estimate, low, high, float(confidence), samples, n_resamples - len(defined), stratified)
