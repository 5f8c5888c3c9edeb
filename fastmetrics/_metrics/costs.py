"""The mean cost of predicted labels."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import require, require_number
from .._inputs.labels import NUMBER_KIND, as_label, kind_of, outside, plain_labels, positions
from .._states.confusion.classes import Classes
from .._states.confusion.counter import ALL_PAIRS
from .._states.confusion.counts import Counts
from .._states.confusion.formula import LabelFormula
from .._states.confusion.options import preview
from .._states.confusion.quotients import Quotient, divide
from .._types import FloatArray, Label, Labels, Numbers
from .agreement import in_category_order
from .kinds import LABELS
from .registry import declare

_MOST_COST = 1e100  # so that no product with a sum of weights overflows
_EXPECTED = "a square table of numbers, or a mapping {actual: {predicted: cost}}"


@dataclass(frozen=True, repr=False)
class Costs:
    """A row for each actual label and a column for each predicted one. None stands for a cost that was not given."""

    table: tuple[tuple[float | None, ...], ...]
    actual: tuple[Label, ...] | None = None
    predicted: tuple[Label, ...] | None = None

    def plain(self) -> object:
        if self.actual is None or self.predicted is None:
            return list(map(list, self.table))
        rows = (
            {label: cost for label, cost in zip(self.predicted, row, strict=True) if cost is not None}
            for row in self.table
        )
        return dict(zip(self.actual, rows, strict=True))

    def __repr__(self) -> str:
        return repr(self.plain())

    def __reduce__(self) -> tuple[object, ...]:
        """As what a user would pass, so that pickles name no class of ours."""
        return type(self.plain()), (self.plain(),)

    def of_pairs(self, classes: Classes, actual: Labels, predicted: Labels) -> FloatArray:
        if self.actual is None or self.predicted is None:
            axes = [_matrix_labels(len(self.table), classes)] * 2
        else:
            axes = [plain_labels(np.fromiter(names, object), "costs") for names in (self.actual, self.predicted)]
        (rows,), (columns,) = positions(axes[0], actual), positions(axes[1], predicted)
        costs = np.where((rows | columns) < 0, math.nan, np.array(self.table, np.float64)[rows, columns])
        for place in np.flatnonzero(np.isnan(costs))[:1]:
            pair = actual.tolist()[place], predicted.tolist()[place]
            raise ValueError(f"costs has no entry for the actual label {pair[0]!r} predicted as {pair[1]!r}. Add it.")
        return costs


def _cost(value: object) -> float:
    return require_number("costs", value, -_MOST_COST, _MOST_COST)


def read_costs(costs: Any) -> Costs:
    if isinstance(costs, Costs):
        return costs
    if hasattr(costs, "iterrows") and {type(costs.index).__name__, type(costs.columns).__name__} != {"RangeIndex"}:
        costs = costs.to_dict("index")  # pandas: as in a confusion matrix, rows are actual
    if not isinstance(costs, Mapping):
        table = np.asarray(costs, object)
        require(table.ndim == 2 and len(table) == table.shape[1] > 1, "costs", costs, _EXPECTED)
        return Costs(tuple(tuple(map(_cost, row)) for row in table.tolist()))
    require(bool(costs) and all(isinstance(row, Mapping) and row for row in costs.values()), "costs", costs, _EXPECTED)
    predicted = list(dict.fromkeys(label for row in costs.values() for label in row))
    rows = tuple(tuple(_cost(row[label]) if label in row else None for label in predicted) for row in costs.values())
    return Costs(rows, *(tuple(as_label(label, "A key of costs") for label in names) for names in (costs, predicted)))


def _matrix_labels(size: int, classes: Classes) -> Labels:
    """The label of each row and column of a plain table."""
    known, numbers = classes.known, np.arange(size)
    if classes.options.labels is None and classes.tally.orders:
        known = in_category_order(classes.tally.orders, known)
    elif classes.options.labels is None and kind_of(known) == NUMBER_KIND and not outside(numbers, known).size:
        return numbers
    if len(known) != size:
        raise ValueError(
            f"costs has {size} rows, and the labels are {preview(known)}. Pass labels=, or costs as a mapping."
        )
    return known


def _mean_cost(costs: FloatArray, amounts: Numbers, counts: Counts) -> Quotient:
    """The cells are added one by one in the order of their labels, so that empty ones change nothing."""
    return divide(np.cumsum((amounts.T * costs).T, axis=0)[-1], counts.rounded(counts.total), math.nan)


@declare(
    LABELS,
    "less",
    needs_classes=True,
    readers={"costs": read_costs},
    other_names=("expected_cost", "misclassification_cost"),
)
def cost(costs: Costs) -> LabelFormula:
    """The mean of costs[actual][predicted]."""

    def compute(classes: Classes) -> Quotient:
        counts = classes.single("cost")
        assert classes.tally.pairs is not None
        keys, places, amounts = classes.tally.pairs()
        occurs = amounts.rows.reshape(len(amounts.rows), -1).any(axis=1)
        actual, predicted = (labels[own[occurs]] for labels, own in zip(keys, places, strict=True))
        return _mean_cost(costs.of_pairs(classes, actual, predicted), amounts.rounded()[occurs], counts)

    def of_two_classes(classes: Classes) -> Quotient:
        labels, counts = classes.tally.labels, classes.tally.counts
        (hits, other_hits), (misses, other_misses) = counts.count("tp"), counts.count("fn")
        amounts = np.array([hits, misses, other_misses, other_hits])
        return _mean_cost(costs.of_pairs(classes, labels.repeat(2), np.tile(labels, 2)), amounts, counts)

    return LabelFormula(compute, pairs=ALL_PAIRS, of_two_classes=of_two_classes)
