"""Draw bootstrap resamples and score them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.amounts import Amounts
from .._classification.counter import ALL_PAIRS, Counter, Counting
from .._classification.dense import sum_by_key
from .._classification.multilabel import element_pairs
from .._classification.scores import AVERAGED, Scores, Tally
from .._classification.sparse import Sparse
from .._inputs.column import Piece, from_piece
from .._inputs.faults import LABELS, WEIGHTS
from .._inputs.labels import kept_rows, shared_codes, sorted_codes
from .._inputs.rows import Rows
from .._kernels.draws import MOST_UNITS, draw
from .._kernels.regression.sums import UNFORCED
from .._regression.causes import OF_VARIANCE
from .._regression.request import Request
from .._regression.state import Sums
from .._scores.ranking import AREAS
from .families import Family, LabelMetrics, ScoreMetrics

Batch = Callable[[np.random.Generator, int], NDArray[np.float64]]  # some resamples, by model and resample
Statistic = Callable[[NDArray[Any]], Any]  # a metric, given how often each row was drawn
Draw = Callable[[np.random.Generator, int], NDArray[Any]]  # how often each of so many units comes up


def needs_every_class(metric: str) -> bool:
    """Whether the metric is a plain mean over the classes, which changes its meaning when one is lacking."""
    return metric == "balanced_accuracy" or metric.endswith("_macro") or metric in AREAS


def _label_value(scores: Scores, metric: str, actual_classes: int) -> Any:
    """Under the default `zero_division`, a 0/0 of one class is undefined, and not a zero that drags the interval."""
    value, filled = scores.named(metric)
    undefined = filled & (scores.options.zero_division == "warn" and metric not in AVERAGED)
    if needs_every_class(metric):
        undefined = undefined | (_actual_classes(scores) < actual_classes)
    return np.where(undefined, np.nan, value)


def _actual_classes(scores: Scores) -> Any:
    return scores.shown.is_actual().sum(axis=0)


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
    """For unweighted labels, drawing from the table of (actual, predicted, baseline) equals drawing rows."""
    labels, actual, models, counts = _joint_counts(sides, family.options.ignore_label)
    n = counts.sum()

    def scores_of(amounts: Amounts, predicted: NDArray[Any]) -> Scores:
        margins = Sparse((labels, labels), (actual, predicted), amounts).margin_amounts()
        return Scores(Tally.of_margins(*margins), family.options)

    classes = _actual_classes(scores_of(Amounts(counts[:, None]), actual)) if needs_every_class(metric) else 0

    def batch(generator: np.random.Generator, size: int) -> NDArray[np.float64]:
        drawn = Amounts(generator.multinomial(n, counts / n, size).T[..., None])
        return np.array([_label_value(scores_of(drawn, predicted), metric, classes) for predicted in models])

    return batch, 16 * (len(counts) + len(labels))


def _weights(drawn: NDArray[Any], w: Piece | None) -> NDArray[Any]:
    """How often a row was drawn multiplies its weight, so nothing is gathered."""
    return drawn if w is None else drawn * w.values.astype(np.float64, copy=False)


def _of_labels(family: LabelMetrics, metric: str, rows: Rows) -> Statistic:
    y, p, w = rows.read((0, rows.n))
    if family.options.multilabel:
        y, p, sources = element_pairs(y.values, p.values)
    labels, (actual, predicted) = shared_codes(y, p)
    kept = kept_rows(labels, actual, family.options.ignore_label)
    distinct, cells = sorted_codes(Piece(actual[kept].astype(np.int64) * len(labels) + predicted[kept]), "labels")
    places, rows_of_cells = np.divmod(distinct, len(labels)), sources if family.options.multilabel else kept

    def scores_of(drawn: NDArray[Any]) -> Scores:
        pairs = Sparse((labels, labels), places, sum_by_key(cells, _weights(drawn, w)[rows_of_cells], len(distinct)))
        return Scores(Tally.of_margins(*pairs.margin_amounts(), family.options.multilabel), family.options)

    classes = _actual_classes(scores_of(np.ones(rows.n))) if needs_every_class(metric) else 0
    return lambda drawn: _label_value(scores_of(drawn), metric, classes)


def _of_values(request: Request, rows: Rows, factor: float = 1.0) -> Statistic:
    y, p, w = rows.read((0, rows.n))
    empty = Sums.empty(rows.width, request.plan)
    plan = request.plan | UNFORCED  # a resample gets no value by convention, as a constant y would
    counts_repeats = request.metrics[0] in OF_VARIANCE

    def statistic(drawn: NDArray[Any]) -> Any:
        sums = empty.filled(y.values, p.values, _weights(drawn, w), request.plan, request.parameter)
        if sums is None:
            return np.nan
        n = int(drawn.sum()) if counts_repeats else 0
        return sums.evaluate(request.numbers, plan, request.n_features, n).squeeze() * factor

    return statistic


def _of_scores(family: ScoreMetrics, metric: str, rows: Rows) -> Statistic:
    target, rows = family.target(family.found_labels(rows), rows)
    if metric not in AREAS:
        loss, factor = target.loss(metric)
        return _of_values(loss.request, loss.rows(rows), factor)
    y, p, w = rows.read((0, rows.n))

    def statistic(drawn: NDArray[Any]) -> float:
        chosen = np.repeat(np.arange(len(drawn)), drawn)
        actual = y.where(chosen)
        area = target.area(metric, actual, p.values[chosen], w and w.values[chosen])
        return np.nan if target.lacks_negatives(metric, actual) else area

    return statistic


def _times_drawn(generator: np.random.Generator, units: int) -> NDArray[np.int32]:
    """How often each unit comes up in `units` draws with replacement."""
    times, wanted = np.zeros(units, np.int32), units
    while wanted:
        wanted = draw.call(generator.bit_generator.random_raw(min(wanted // 2 + 8, 2**16)), wanted, times)
    return times


def _within(strata: NDArray[np.intp]) -> Draw:
    """Each unit is replaced by one of its own stratum."""
    members, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    ends = np.cumsum(sizes)
    low, high = (ends - sizes)[strata], ends[strata]
    return lambda generator, units: np.bincount(members[generator.integers(low, high)], minlength=units)


class Resampler:
    """Ways to draw and score batches of resamples. Each comes with roughly the draws that one resample costs."""

    def __init__(self, family: Family, metric: str, models: list[Rows], groups: Piece | None) -> None:
        self._family, self._metric, self._models, self._n = family, metric, models, models[0].n
        self._groups = None if groups is None else np.unique(sorted_codes(groups, "groups")[1], return_inverse=True)[1]
        self._units = self._n if self._groups is None else int(self._groups.max()) + 1
        if groups is not None and self._units < 2:
            raise ValueError(
                "groups holds a single group, so every resample would be the same. Pass two or more, or none."
            )

    def plain(self) -> tuple[Batch, int]:
        family, (y, p, w) = self._family, self._models[0].read((0, self._n))
        if isinstance(family, LabelMetrics) and w is None and self._groups is None and not family.options.multilabel:
            others = [model.predicted.read(0, self._n) for model in self._models[1:]]
            return _by_joint_counts(family, self._metric, [y, p, *others])
        return self._by_units(_times_drawn)

    def stratified(self) -> tuple[Batch, int]:
        """A row, or a group of rows, belongs to the rarest actual class that it holds."""
        y = self._models[0].actual.read(0, self._n)
        if y.values.ndim > 1:  # a multilabel row holds several classes, or none
            rows, classes = y.values.nonzero()
        else:
            rows, classes = np.arange(self._n), sorted_codes(y, "y_true")[1]
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))  # 0 for the rarest class
        strata = np.full(self._units, len(rarity))
        np.minimum.at(strata, rows if self._groups is None else self._groups[rows], rarity[classes])
        if np.count_nonzero(np.bincount(strata) == 1) > self._units / 2:  # they would be in every resample
            unit = "row" if self._groups is None else "group"
            raise ValueError(
                f"{self._metric} has no interval here: most resamples lack a class, and most classes have a single "
                f"{unit}, so none can be drawn within them. Use a pooled metric such as accuracy or f1_micro."
            )
        return self._by_units(_within(strata))

    def _statistic(self, rows: Rows) -> Statistic:
        if isinstance(self._family, LabelMetrics):
            return _of_labels(self._family, self._metric, rows)
        if isinstance(self._family, ScoreMetrics):
            return _of_scores(self._family, self._metric, rows)
        return _of_values(self._family.request, rows)

    def _by_units(self, draw_units: Draw) -> tuple[Batch, int]:
        if self._units > MOST_UNITS:
            raise ValueError(
                f"A bootstrap draws from at most {MOST_UNITS:,} rows or groups. Pass groups=, or a sample."
            )
        statistics = list(map(self._statistic, self._models))

        def batch(generator: np.random.Generator, size: int) -> NDArray[np.float64]:
            values = []
            for _ in range(size):
                drawn = draw_units(generator, self._units)
                by_row = drawn if self._groups is None else drawn[self._groups]
                values.append([statistic(by_row) for statistic in statistics])
            return np.array(values, np.float64).swapaxes(0, 1)

        return batch, self._n + 2**13
