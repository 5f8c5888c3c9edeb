"""Metrics of predicted labels that take all the classes together."""

from functools import partial

import numpy as np

from .._inputs.labels import NUMBER_KIND, find, kind_of, outside, positions, unify
from .._inputs.orders import merged_order
from .._kernels.labels.cells import TP
from .._kernels.labels.scores import HITS, TOTAL
from .._states.confusion.classes import ONE_CLASS, Classes, Tally
from .._states.confusion.counter import ALL_PAIRS
from .._states.confusion.counts import Counts
from .._states.confusion.formula import LabelFormula
from .._states.confusion.options import preview
from .._states.confusion.quotients import Quotient, divide, label_program, mean
from .._states.confusion.sparse import Sparse
from .._states.expressions import given
from .._types import Labels
from .kinds import LABELS
from .labels import recall
from .registry import declare


@declare(LABELS, "greater", reported=True, other_names=("acc", "exact_match"))
def accuracy() -> LabelFormula:
    """The share of rows that are predicted correctly."""

    def compute(classes: Classes) -> Quotient:
        counts = classes.tally.whole_rows or classes.tally.counts
        hits = np.add.reduce(counts.cells[TP])
        return divide(counts.rounded(hits), counts.rounded(counts.total), classes.options.fill)

    return LabelFormula(compute, program=label_program(given(HITS) / given(TOTAL)))


def mean_recall(counts: Counts) -> float:
    return mean(recall.of(counts.count, np.nan).value)


@declare(LABELS, "greater", reported=True, other_names=("uar", "bacc"))
def balanced_accuracy() -> LabelFormula:
    """The mean recall of the classes that occur in y_true."""

    def compute(classes: Classes) -> Quotient:
        has_several = classes.single("balanced_accuracy").is_actual().sum(axis=0) > 1
        return Quotient(np.where(has_several, mean_recall(classes.shown), np.nan)[()])

    return LabelFormula(
        compute, if_nan=ONE_CLASS._replace(text=f"{ONE_CLASS.text}, or none of labels="), needs_every_class=True
    )


def correlation(counts: Counts, fill: float) -> Quotient:
    total, hits, actual, predicted = counts.sides()
    covariance = hits * total - np.add.reduce(actual * predicted)
    # Quotients of the exact integers cannot overflow, whatever the weights.
    a, b = (divide(covariance, total * total - np.add.reduce(side * side), 0.0) for side in (actual, predicted))
    filled = a.filled | b.filled
    return Quotient(np.where(filled, fill, np.copysign(np.sqrt(a.value * b.value), a.value))[()], filled)


@declare(LABELS, "greater", reported=True, other_names=("matthews_corrcoef", "matthews", "phi"))
def mcc() -> LabelFormula:
    """Matthews' correlation coefficient, for any number of classes."""
    return LabelFormula(
        lambda classes: correlation(classes.single("mcc"), classes.options.fill), needs_two_classes=True
    )


def beyond_chance(counts: Counts, fill: float) -> Quotient:
    total, hits, actual, predicted = counts.sides()
    by_chance = np.add.reduce(actual * predicted)
    return divide(hits * total - by_chance, total * total - by_chance, fill)


@declare(LABELS, "greater", reported=True, other_names=("cohen_kappa", "cohens_kappa"))
def kappa() -> LabelFormula:
    """Cohen's kappa: the agreement beyond chance."""
    return LabelFormula(
        lambda classes: beyond_chance(classes.single("kappa"), classes.options.fill), needs_two_classes=True
    )


def in_category_order(orders: tuple[Labels, ...], found: Labels) -> Labels:
    """The categories, which must give each label that is found one place."""
    if kind_of(orders[0]) == NUMBER_KIND and all(np.array_equal(order, np.sort(order)) for order in orders):
        return unify([*orders, found])[0]
    unplaced = outside(unify(orders)[0], found)
    grades, is_unique = merged_order([*orders, *unplaced.reshape(-1, 1)])  # each an order of its own
    if not is_unique:
        raise ValueError(f"Not all of {preview(grades)} have one place among the ordered categories. Pass labels=.")
    return grades


def _grades(classes: Classes, pairs: Sparse) -> tuple[Labels, Labels]:
    """The labels in order, and those among them that keep their place even where they do not occur."""
    orders, ignored = classes.tally.orders, classes.options.ignore_label
    if ignored is not None and find(pairs.keys[1][np.unique(pairs.places[1])], ignored) is not None:
        raise ValueError(f"y_pred holds ignore_label={ignored!r}, which has no distance from the other labels.")
    if classes.options.labels is not None:
        return classes.labels, classes.labels
    if not orders:
        return classes.labels, classes.labels[:0]
    grades = in_category_order(orders, classes.labels)
    place = None if ignored is None else find(grades, ignored)
    return grades if place is None else np.delete(grades, place), unify(orders)[0]


def graded_kappa(classes: Classes, power: int) -> Quotient:
    """Kappa where a miss costs the distance between the labels' places, to this power. All in exact integers."""
    classes.single("A weighted kappa")
    assert classes.tally.pairs is not None
    pairs = classes.tally.pairs()
    grades, listed = _grades(classes, pairs)
    rows, columns, amounts = pairs.among(grades)
    numbers = np.arange(len(grades))
    tally = Tally.of_pairs(Sparse((numbers, numbers), (rows, columns), amounts))
    assert tally.margins is not None
    actual, predicted = (side.astype(object) for side in tally.counts.sides()[2:])
    has_place = (tally.margins.rows.any(axis=1).T | (positions(listed, grades)[0] >= 0)).T
    place, total = has_place.cumsum(axis=0).astype(object), actual.sum(axis=0)
    if power == 2:
        moments = [(side * place).sum(axis=0) for side in (actual, predicted)]
        expected = total * ((actual + predicted) * place**2).sum(axis=0) - 2 * moments[0] * moments[1]
    else:  # a pair's distance is the number of cuts between places that part it
        below, predicted_below = actual.cumsum(axis=0), predicted.cumsum(axis=0)
        expected = (has_place * (below * (total - predicted_below) + predicted_below * (total - below))).sum(axis=0)
    observed = (amounts.limbs.integers() * abs(place[rows] - place[columns]) ** power).sum(axis=0)
    return divide(expected - total * observed, expected, classes.options.fill)


def _graded(power: int) -> LabelFormula:
    """Of two classes, every miss is equally far."""
    compute = partial(graded_kappa, power=power)
    return LabelFormula(compute, pairs=ALL_PAIRS, of_two_classes=kappa().compute, needs_two_classes=True)


@declare(LABELS, "greater", other_names=("lwk", "linear_weighted_kappa"))
def linear_kappa() -> LabelFormula:
    """Kappa where a miss costs the distance between the places of its two labels."""
    return _graded(1)


@declare(LABELS, "greater", other_names=("qwk", "quadratic_weighted_kappa"))
def quadratic_kappa() -> LabelFormula:
    """Kappa where a miss costs the square of that distance."""
    return _graded(2)
