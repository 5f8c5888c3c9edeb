"""Percentile intervals for a metric, or for the paired difference between two models."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.comparison import Comparison
from .._engine.plan import plan_for
from .._engine.schemes import Scheme, Seed, are_defined, percentile_interval, resampled
from .._errors import InvalidParameterError, require, require_flag, require_whole, warn
from .._metrics.bound import MetricLike, one_metric
from .._types import Data, FloatArray
from .tables import Table, Tabular, pandas_frame

MOST_RESAMPLES = 10_000_000


def resamples_in_words(n_resamples: int, stratified: bool, block: int | None) -> str:
    if stratified:
        return f"{n_resamples} resamples within the actual classes"
    return f"{n_resamples} resamples" if block is None else f"{n_resamples} resamples in blocks of {block}"


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Tabular):
    """The result of `fm.bootstrap`. `samples` holds NaN for each undefined resample; they are left out.

    For several outputs, `estimate`, `low` and `high` are arrays. `stratified` says that the resamples were drawn
    within the actual classes, on request or because most others lacked a class.
    """

    metric: str
    estimate: float
    low: float
    high: float
    confidence: float
    samples: FloatArray
    n_undefined: int
    stratified: bool = False
    block: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """All but the samples, as plain data. Several outputs give lists."""
        return {
            "metric": self.metric,
            "estimate": np.asarray(self.estimate).tolist(),
            "low": np.asarray(self.low).tolist(),
            "high": np.asarray(self.high).tolist(),
            "confidence": self.confidence,
            "n_resamples": len(self.samples),
            "n_undefined": self.n_undefined,
            "stratified": self.stratified,
            "block": self.block,
        }

    def to_frame(self) -> Any:
        """A pandas DataFrame of the metric, the estimate and its ends, with a row for each output."""
        return pandas_frame(self._table())

    def _table(self) -> Table:
        rows = zip(*(np.atleast_1d(value).tolist() for value in (self.estimate, self.low, self.high)), strict=True)
        return [["metric", "estimate", "low", "high"], *([self.metric, *row] for row in rows)]

    def _layout(self) -> tuple[list[Table], list[str]]:
        source = resamples_in_words(len(self.samples), self.stratified, self.block)
        return [self._table()], [
            f"{100 * self.confidence:g}% interval from {source}, {self.n_undefined} of them undefined."
        ]


def checked_confidence(confidence: float) -> float:
    is_valid = isinstance(confidence, float | numbers.Real) and 0 < confidence < 1
    require(is_valid, "confidence", confidence, "between 0 and 1, such as 0.95")
    return float(confidence)


def checked_scheme(n_resamples: int, seed: Seed, stratify: bool, block: int | None, progress: bool) -> Scheme:
    n_resamples = require_whole("n_resamples", n_resamples, 1, MOST_RESAMPLES)
    require_flag("stratify", stratify)
    require_flag("progress", progress)
    if block is not None:
        block = require_whole("block", block, 1)
        if stratify:
            raise InvalidParameterError("A block holds rows of any class, so pass stratify=True or block=, not both.")
    return Scheme(n_resamples, seed, bool(stratify), block, bool(progress))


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
    seed: Seed = 0,
    stratify: bool = False,
    block: int | None = None,
    progress: bool = False,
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
    stratify : bool
        Draw within the actual classes, so that each keeps its size. A group belongs to the rarest that it holds.
    block : int, optional
        For rows in time order: draw runs of so many rows, where the first row follows the last. With `groups` or
        `per`, the runs are of groups or units, in the order of their keys.
    progress : bool
        Count the resamples on stderr.

    Returns
    -------
    Interval

    Examples
    --------
    >>> b = bootstrap([1, 2, 3, 4], [1, 3, 3, 6], "mae")
    >>> b.estimate, b.low <= b.estimate <= b.high
    (0.75, True)
    >>> bootstrap([0, 0, 0, 1, 1], [0, 0, 1, 1, 1], "recall", stratify=True).n_undefined
    0
    """
    scheme, confidence = checked_scheme(n_resamples, seed, stratify, block, progress), checked_confidence(confidence)
    plan = plan_for(one_metric(metric), options, strict=True)
    models = {"y_pred": y_pred} if baseline is None else {"y_pred": y_pred, "baseline": baseline}
    comparison = Comparison(plan, y_true, list(models.values()), list(models), sample_weight, groups, per)
    name, values = comparison.metric, comparison.values
    by_model, stratified, _ = resampled(comparison, scheme)
    estimate, samples = values[0], by_model[0]
    if baseline is not None:
        estimate, samples = estimate - values[1], samples - by_model[1]

    n_undefined = int(np.count_nonzero(~are_defined(samples)))
    if n_undefined:
        warn(f"{name} is undefined in {n_undefined} of {n_resamples} resamples; they are left out.")
    ends = percentile_interval(samples, confidence)
    low, high = ends.tolist() if ends.ndim == 1 else ends
    return Interval(name, estimate, low, high, confidence, samples, n_undefined, stratified, scheme.block)
