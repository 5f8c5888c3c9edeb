"""Percentile intervals for a metric, or for the paired difference between two models."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import require, require_whole, warn
from .._inputs.arguments import as_columns, with_groups
from .._inputs.matching import matched
from .._tables import Table, Tabular
from .._threads import each
from .families import family_for
from .ranking import check_actuals, check_predictions, rankable
from .resampling import Batch, Resampler, needs_every_class

MOST_RESAMPLES = 10_000_000
_BATCH_DRAWS = 2**19  # a batch has its own generator, so that threads cannot change what is drawn


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Tabular):
    """The result of `fm.bootstrap`. `samples` holds NaN for each undefined resample; they are left out.

    `stratified` says that most resamples lacked an actual class, so that they were drawn again within the classes.
    """

    metric: str
    estimate: Any
    low: Any
    high: Any
    confidence: float
    samples: NDArray[np.float64]
    n_undefined: int
    stratified: bool = False

    def _layout(self) -> tuple[list[Table], list[str]]:
        rows = zip(*(np.atleast_1d(value).tolist() for value in (self.estimate, self.low, self.high)), strict=True)
        note = f"{100 * self.confidence:g}% interval from {len(self.samples)} resamples"
        note += " within the actual classes" if self.stratified else ""
        note += f", {self.n_undefined} of them undefined."
        return [[["metric", "estimate", "low", "high"], *([self.metric, *row] for row in rows)]], [note]


def _samples(batch: Batch, cost: int, n_resamples: int, generator: np.random.Generator) -> NDArray[np.float64]:
    """The metric of each resample, or the difference between two models; NaN where it is undefined."""
    step = max(_BATCH_DRAWS // cost, 1)
    sizes = [min(step, n_resamples - first) for first in range(0, n_resamples, step)]
    entropy = generator.integers(2**63)

    def draw(index: int) -> NDArray[np.float64]:
        # A fresh stream for each batch, always of 64-bit words, whatever kind of generator `seed` was.
        return batch(np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(index,))), sizes[index])

    drawn = np.concatenate(each(draw, range(len(sizes))), axis=1)
    drawn = np.where(np.isfinite(drawn), drawn, np.nan)
    return drawn[0] if len(drawn) == 1 else drawn[0] - drawn[1]


def _defined(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    return samples[~np.isnan(samples).reshape(len(samples), -1).any(axis=1)]


def bootstrap(
    y_true: Any,
    y_pred: Any,
    metric: str,
    *,
    baseline: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    seed: Any = 0,
    **options: Any,
) -> Interval:
    """A percentile bootstrap interval for a metric.

    Parameters
    ----------
    y_true, y_pred, metric, sample_weight, **options
        As in `score`.
    baseline : array-like, optional
        Another model's predictions. The result is then ours minus the baseline's, on the same resamples.
    groups : array-like, optional
        Resample whole groups, for rows that are not independent.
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
    family, generator = family_for(metric, options), np.random.default_rng(seed)
    y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)
    rows = family.rows(y_true, y_pred, sample_weight)
    check_actuals(family, rows)
    check_predictions(family, rows)
    joint, sides = rows, [rows]
    if baseline is not None:
        other = family.rows(y_true, baseline, sample_weight)
        sides.append(other.with_predicted(matched(rows.predicted, other.predicted._replace(name="baseline"))))
        check_predictions(family, sides[1])
        joint = joint.with_column(sides[1].predicted, rows.roles[1])
    if groups is not None:
        joint = with_groups(joint, groups, y_true, y_pred)
    y, p, w, *rest = joint.whole(family.omit_missing)  # the rest are the baseline and the groups, where given
    models = [side.of_pieces([y, predicted, w]) for side, predicted in zip(sides, [p, *rest], strict=False)]
    ours, *theirs = (rankable(metric, family.evaluate(model)[metric]) for model in models)
    estimate = ours - theirs[0] if theirs else ours

    resampler = Resampler(family, metric, models, None if groups is None else rest[-1])
    samples = _samples(*resampler.plain(), n_resamples, generator)
    defined = _defined(samples)
    stratified = needs_every_class(metric) and len(defined) < n_resamples / 2
    if stratified:
        samples = _samples(*resampler.stratified(), n_resamples, generator)
        warn(f"Most resamples lack a class that {metric} needs, so they were drawn within the classes.")
        defined = _defined(samples)
    if len(defined) < n_resamples:
        warn(f"{metric} is undefined in {n_resamples - len(defined)} of {n_resamples} resamples; they are left out.")
    ends = np.quantile(defined if len(defined) else samples, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    low, high = ends.tolist() if ends.ndim == 1 else ends
    return Interval(metric, estimate, low, high, float(confidence), samples, n_resamples - len(defined), stratified)
