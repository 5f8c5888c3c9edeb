"""Draw bootstrap resamples and score them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.amounts import Amounts
from .._classification.counter import ALL_PAIRS, Counter, Counting
from .._classification.dense import sum_by_key
from .._classification.scores import AVERAGED, Scores, Tally
from .._classification.sparse import Sparse
from .._inputs.column import Piece, from_piece
from .._inputs.labels import kept_rows, shared_codes, sorted_codes
from .._inputs.rows import LABELS, WEIGHTS, Rows
from .._kernels.draws import MOST_UNITS, draw
from .._regression.state import Sums
from .._scores.ranking import AREAS
from .families import Family, LabelMetrics, ScoreMetrics, ValueMetrics

Batch = Callable[[np.random.Generator, int], NDArray[np.float64]]  # some resamples, by model and resample
Statistic = Callable[[NDArray[Any]], Any]  # a metric, given how often each row was drawn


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
    """For unweighted labels, drawing from the table of (actual, predicted, baseline) equals drawing rows."""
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


def resampler(
    family: Family, metric: str, rows: Rows, y: Piece, models: list[Piece], w: Piece | None, groups: Piece | None
) -> tuple[Batch, int]:
    """A function that scores a batch of resamples, and roughly the draws that one resample costs."""
    if isinstance(family, LabelMetrics) and w is None and groups is None:
        return _by_joint_counts(family, metric, [y, *models])
    statistics = [_statistic(family, metric, rows.of_pieces([y, model, w]), [y, model, w]) for model in models]
    return _by_rows(statistics, len(y.values), groups)
