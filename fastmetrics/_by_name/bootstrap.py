"""Percentile intervals for a metric, or for the paired difference between two models."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.amounts import Amounts
from .._classification.counter import ALL_PAIRS, Counter, Counting
from .._classification.dense import sum_by_key
from .._classification.scores import AVERAGED, Scores, Tally
from .._classification.sparse import Sparse
from .._errors import require, warn
from .._inputs.arguments import with_groups
from .._inputs.column import Piece, from_piece
from .._inputs.labels import kept_rows, shared_codes, sorted_codes
from .._inputs.rows import LABELS, WEIGHTS, Rows
from .._kernels.draws import MOST_UNITS, draw
from .._regression.state import Sums
from .._scores.thresholds import weighty_rows
from .._tables import Table, Tabular
from .._threads import each
from .families import AREAS, Family, LabelMetrics, ScoreMetrics, ValueMetrics, family_for, rows_of_pieces
from .ranking import ranked_values

Batch = Callable[[np.random.Generator, int], NDArray[np.float64]]  # some resamples, by model and resample
Statistic = Callable[[NDArray[Any]], Any]  # a metric, given how often each row was drawn
_BATCH_DRAWS = 2**19  # a batch has its own generator, so that threads cannot change what is drawn


@dataclass(frozen=True, repr=False, eq=False)
class Interval(Tabular):
    """The result of `fm.bootstrap`. `samples` holds NaN for each undefined resample, which the interval leaves out."""

    metric: str
    estimate: Any
    low: Any
    high: Any
    confidence: float
    samples: NDArray[np.float64]
    n_undefined: int

    def _layout(self) -> tuple[list[Table], list[str]]:
        rows = zip(*(np.atleast_1d(value).tolist() for value in (self.estimate, self.low, self.high)), strict=True)
        note = f"{100 * self.confidence:g}% interval from {len(self.samples)} resamples, {self.n_undefined} of them undefined."
        return [[["metric", "estimate", "low", "high"], *([self.metric, *row] for row in rows)]], [note]


def _label_value(scores: Scores, metric: str) -> Any:
    """Under the default `zero_division`, a 0/0 of one class is undefined, and not a zero that drags the interval."""
    value, filled = scores.named(metric)
    return np.where(filled & (scores.options.zero_division == "warn" and metric not in AVERAGED), np.nan, value)


def _joint_counts(
    sides: list[Piece], ignore_label: Any
) -> tuple[NDArray[Any], NDArray[Any], list[NDArray[Any]], NDArray[Any]]:
    """The labels, and for each combination that occurs, the places of its actual and predicted labels, and its rows."""
    if len(sides) == 2:
        rows = Rows([from_piece("y_true", sides[0]), from_piece("y_pred", sides[1]), None], [LABELS, LABELS, WEIGHTS])
        counter = Counter(Counting(ALL_PAIRS, ignore_label)).add(rows)
        labels = counter.all_margins()[0]
        actual, predicted, amounts = counter.cells(labels)
        return labels, actual, [predicted], amounts.rows
    labels, (actual, ours, theirs) = shared_codes(*sides)
    kept = kept_rows(labels, actual, ignore_label)
    both = ours[kept].astype(np.int64) * len(labels) + theirs[kept]
    numbers, actual, (both,), counts = _joint_counts([Piece(actual[kept]), Piece(both)], None)
    return labels, numbers[actual], list(np.divmod(numbers[both], len(labels))), counts


def _by_joint_counts(family: LabelMetrics, metric: str, sides: list[Piece]) -> tuple[Batch, int]:
    """Unweighted labels: drawing rows is drawing from the table of (actual, predicted, baseline), which is far quicker."""
    labels, actual, models, counts = _joint_counts(sides, family.options.ignore_label)
    n = counts.sum()

    def batch(generator: np.random.Generator, size: int) -> NDArray[np.float64]:
        drawn = Amounts(generator.multinomial(n, counts / n, size).T[..., None])
        margins = (Sparse((labels, labels), (actual, predicted), drawn).margin_amounts() for predicted in models)
        return np.array([_label_value(Scores(Tally.of_margins(*one), family.options), metric) for one in margins])

    return batch, 16 * (len(counts) + len(labels))


def _statistic(family: Family, metric: str, rows: Rows, pieces: list[Any]) -> Statistic:
    """How often a row was drawn multiplies its weight, so nothing is gathered."""
    y, p, w = pieces

    def weights(drawn: NDArray[Any]) -> NDArray[Any]:
        return drawn if w is None else drawn * w.values.astype(np.float64, copy=False)

    if isinstance(family, LabelMetrics):
        labels, (actual, predicted) = shared_codes(y, p)
        kept = kept_rows(labels, actual, family.options.ignore_label)
        distinct, cells = sorted_codes(Piece(actual[kept].astype(np.int64) * len(labels) + predicted[kept]), "labels")
        places = np.divmod(distinct, len(labels))

        def of_labels(drawn: NDArray[Any]) -> Any:
            pairs = Sparse((labels, labels), places, sum_by_key(cells, weights(drawn)[kept], len(distinct)))
            return _label_value(Scores(Tally.of_margins(*pairs.margin_amounts()), family.options), metric)

        return of_labels
    factor = 1.0
    if isinstance(family, ScoreMetrics):
        target = family.target(family.found_labels(rows), rows)
        if metric in AREAS:

            def of_ranks(drawn: NDArray[Any]) -> float:
                chosen = np.repeat(np.arange(len(drawn)), drawn)
                return target.area(metric, y.where(chosen), p.values[chosen], w and w.values[chosen])

            return of_ranks
        loss, factor = target.loss(metric)
        request, (y, p, _) = loss.request, loss.rows(rows).read((0, rows.n))
    else:
        assert isinstance(family, ValueMetrics)
        request = family.request
    empty = Sums.empty(int(np.prod(p.values.shape[1:])), request.plan)

    def of_values(drawn: NDArray[Any]) -> Any:
        sums = empty.filled(y.values, p.values, weights(drawn), request.plan, request.parameter)
        n = int(drawn.sum()) if metric in ("r2", "adjusted_r2", "explained_variance") else 0
        return (
            np.nan
            if sums is None
            else sums.evaluate(request.numbers, request.plan, request.n_features, n).squeeze() * factor
        )

    return of_values


def _times_drawn(generator: np.random.Generator, units: int) -> NDArray[np.int32]:
    """How often each unit comes up in `units` draws with replacement."""
    times, wanted = np.zeros(units, np.int32), units
    while wanted:
        wanted = draw.call(generator.bit_generator.random_raw(min(wanted // 2 + 8, 2**16)), wanted, times)
    return times


def _by_rows(statistics: list[Statistic], n: int, groups: Piece | None) -> tuple[Batch, int]:
    codes = None if groups is None else np.unique(sorted_codes(groups, "groups")[1], return_inverse=True)[1]
    units = n if codes is None else int(codes.max()) + 1
    if units > MOST_UNITS:
        raise ValueError(f"A bootstrap draws from at most {MOST_UNITS:,} rows or groups. Pass groups=, or a sample.")
    if codes is not None and units < 2:
        raise ValueError("groups holds a single group, so every resample would be the same. Pass two or more, or none.")

    def batch(generator: np.random.Generator, size: int) -> NDArray[np.float64]:
        values = []
        for _ in range(size):
            drawn = _times_drawn(generator, units)
            values.append([statistic(drawn if codes is None else drawn[codes]) for statistic in statistics])
        return np.array(values, np.float64).swapaxes(0, 1)

    return batch, n + 2**13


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
    require(
        isinstance(n_resamples, numbers.Integral) and n_resamples >= 1,
        "n_resamples",
        n_resamples,
        "a whole number, 1 or more",
    )
    require(
        isinstance(confidence, numbers.Real) and 0 < confidence < 1,
        "confidence",
        confidence,
        "between 0 and 1, such as 0.95",
    )
    family, generator = family_for(metric, options), np.random.default_rng(seed)
    rows = family.rows(y_true, y_pred, sample_weight)
    estimate, joint = ranked_values(family, rows)[metric], rows
    if baseline is not None:
        try:
            other = family.rows(y_true, baseline, sample_weight)
            estimate = estimate - ranked_values(family, other)[metric]
        except (ValueError, TypeError) as error:
            raise type(error)(f"With baseline as y_pred: {error}") from None
        joint = joint.with_column(other.columns[1], rows.roles[1])  # type: ignore[arg-type]
    y, p, w, *rest = weighty_rows(joint if groups is None else with_groups(joint, groups), family.omit_missing)
    models = [p, *rest[: baseline is not None]]

    if isinstance(family, LabelMetrics) and w is None and groups is None:
        batch, cost = _by_joint_counts(family, metric, [y, *models])
    else:
        statistics = [
            _statistic(family, metric, rows_of_pieces(rows, [y, model, w]), [y, model, w]) for model in models
        ]
        batch, cost = _by_rows(statistics, len(y.values), None if groups is None else rest[-1])
    step = max(_BATCH_DRAWS // cost, 1)
    sizes = [min(step, n_resamples - first) for first in range(0, n_resamples, step)]
    # A fresh stream for each batch, always of 64-bit words, whatever kind of generator `seed` was.
    seeds = np.random.SeedSequence(generator.integers(2**63)).spawn(len(sizes))
    drawn = np.concatenate(each(lambda i: batch(np.random.default_rng(seeds[i]), sizes[i]), range(len(sizes))), axis=1)

    drawn = np.where(np.isfinite(drawn), drawn, np.nan)
    samples = drawn[0] if baseline is None else drawn[0] - drawn[1]
    defined = samples[~np.isnan(samples).reshape(n_resamples, -1).any(axis=1)]
    if len(defined) < n_resamples:
        warn(
            f"{metric} is undefined in {n_resamples - len(defined)} of {n_resamples} resamples, which the interval leaves out."
        )
    ends = np.quantile(defined if len(defined) else samples, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    low, high = ends.tolist() if ends.ndim == 1 else ends
    return Interval(metric, estimate, low, high, float(confidence), samples, n_resamples - len(defined))
