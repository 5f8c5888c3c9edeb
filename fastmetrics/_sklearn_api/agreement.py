"""scikit-learn's confusion matrix, and its scores of all classes together."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import ALL_PAIRS, PAIRS_IF_FEW, Counter
from .._classification.counts import Counts
from .._classification.formulas import balanced_accuracy, divide, kappa, mcc
from .._classification.matrix import dense_matrix
from .._classification.options import preview, read_label_list
from .._classification.quick import quick_score
from .._classification.scores import Tally, require_one_spelling
from .._classification.sparse import Sparse
from .._errors import require, require_choice, require_flag, warn
from .._inputs.arguments import as_columns
from .._inputs.column import Column
from .._inputs.containers import as_column
from .._inputs.labels import NUMBER_KIND, kind_of, outside, plain_labels, positions, unify
from .._inputs.orders import merged_order
from .._inputs.rows import no_rows
from .._kernels.classification.cells import FN, FP
from .._kernels.classification.entries import ACCURACY, HITS, MISS_RATE, MISSES
from .targets import Indicators, dtype_of, read_targets, single_labels


def _matches(y_true: Any, y_pred: Any, sample_weight: Any, metric: int, whole_rows: bool = True) -> float:
    """The hits or misses, as a number or a share: of whole rows, or else of multilabel elements."""
    value = quick_score(y_true, y_pred, sample_weight, metric)
    if value >= 0:
        return value
    targets = read_targets(y_true, y_pred, sample_weight)
    tally = targets.tally if isinstance(targets, Indicators) else Tally.of(targets)
    if tally.whole_rows is None or whole_rows:
        counts = tally.whole_rows or tally.counts
        total, misses = counts.total, counts.cells[FN].sum(axis=0)
    else:
        counts = tally.counts
        total, misses = counts.total * counts.classes, (counts.cells[FP] + counts.cells[FN]).sum(axis=0)
    part = counts.rounded(total - misses if metric in (ACCURACY, HITS) else misses)
    return float(part if metric in (HITS, MISSES) else part / counts.rounded(total))


def accuracy_score(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of rows predicted exactly, or their number."""
    require_flag("normalize", normalize)
    return _matches(y_true, y_pred, sample_weight, ACCURACY if normalize else HITS)


def zero_one_loss(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of rows not predicted exactly, or their number."""
    require_flag("normalize", normalize)
    return _matches(y_true, y_pred, sample_weight, MISS_RATE if normalize else MISSES)


def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of labels that are wrong."""
    return _matches(y_true, y_pred, sample_weight, MISS_RATE, whole_rows=False)


def _warn_if_single(labels: NDArray[Any]) -> None:
    if len(labels) == 1:
        warn(
            "There is only a single label, so the confusion matrix is 1 by 1. labels= gives it the full shape.",
            UserWarning,
        )


def _all_counts(y_true: Any, y_pred: Any, sample_weight: Any) -> Counts:
    tally = Tally.of(single_labels(y_true, y_pred, sample_weight))
    _warn_if_single(tally.labels)
    return tally.counts


def balanced_accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False) -> float:
    """The mean recall of the classes in `y_true`; if `adjusted`, rescaled so that chance scores 0."""
    require_flag("adjusted", adjusted)
    counts = _all_counts(y_true, y_pred, sample_weight)
    classes = np.count_nonzero(counts.is_actual())
    if classes < counts.classes:
        warn("Some predicted classes never occur in y_true, so they have no recall to average.", UserWarning)
    value = np.float64(balanced_accuracy(counts, np.nan).value)
    return float((value - 1 / classes) / (1 - 1 / classes) if adjusted else value)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation between actual and predicted labels; 0 if either side is constant."""
    return float(mcc(_all_counts(y_true, y_pred, sample_weight), 0.0).value)


def _matrix_labels(counter: Counter, labels: Any, actual_name: str) -> NDArray[Any]:
    (found, margins), chosen = counter.all_margins(), None if labels is None else read_label_list(labels)
    if not np.count_nonzero(margins.exact):
        raise no_rows()
    require_one_spelling(found, margins)
    if chosen is not None and not margins.rows[positions(chosen, found)[0] >= 0, :FP].any():
        raise ValueError(f"None of labels= occurs in {actual_name}. At least one label must.")
    _warn_if_single(found if chosen is None else chosen)
    return found if chosen is None else chosen


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> Any:
    """Rows are actual labels and columns predicted ones. Rows with a label outside `labels` are left out."""
    require_choice("normalize", normalize, ("true", "pred", "all", None))
    if sample_weight is not None and type(sample_weight) is not np.ndarray:
        sample_weight = as_column(sample_weight, "sample_weight")
    counter = single_labels(y_true, y_pred, sample_weight, PAIRS_IF_FEW if labels is None else ALL_PAIRS)
    matrix = dense_matrix(counter, _matrix_labels(counter, labels, "y_true"))
    if normalize:
        totals = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
        return matrix / np.where(totals, totals, 1)
    whole = sample_weight is not None and dtype_of(sample_weight).kind in "biu" and matrix.max() <= 2**53
    return matrix.astype(np.int64) if whole else matrix


def _graded_kappa(rows: NDArray[Any], columns: NDArray[Any], cells: NDArray[Any], counts: Counts, power: int) -> Any:
    """Kappa where a miss costs the distance between the labels' positions, to this power. All in exact integers."""
    actual, predicted = (side.astype(object) for side in counts.sides()[2:])
    total, place = actual.sum(), np.arange(len(actual)).astype(object)
    if power == 2:
        expected = total * ((actual + predicted) @ place**2) - 2 * (actual @ place) * (predicted @ place)
    else:  # a pair's distance is the number of cuts between positions that part it
        below, predicted_below = actual.cumsum(), predicted.cumsum()
        expected = below @ (total - predicted_below) + predicted_below @ (total - below)
    return divide(expected - total * (cells @ (abs(rows - columns) ** power).astype(object)), expected, np.nan)


def _category_orders(side: object) -> list[NDArray[Any]]:
    if not isinstance(side, Column):  # sparse, which is refused once it is counted
        return []
    return [plain_labels(order, side.name) for order in side.key_type.orders if order.size]


def _grades(orders: list[NDArray[Any]], found: NDArray[Any]) -> NDArray[Any]:
    """The labels in the order of the ordered categories, which must give each label that is found one place."""
    if kind_of(orders[0]) == NUMBER_KIND and all(np.array_equal(order, np.sort(order)) for order in orders):
        return unify([*orders, found])[0]
    unplaced = outside(unify(orders)[0], found)
    grades, is_unique = merged_order([*orders, *unplaced.reshape(-1, 1)])  # each an order of its own
    if not is_unique:
        raise ValueError(f"Not all of {preview(grades)} have one place among the ordered categories. Pass labels=.")
    return grades


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. `weights` makes a miss cost more the further apart its labels are in order.

    That order is the one of `labels`, or else of an ordered categorical, or else the sorted one.
    """
    require_choice("weights", weights, ("linear", "quadratic", None))
    valid = isinstance(replace_undefined_by, float | numbers.Real) and not abs(replace_undefined_by) > 1
    require(valid, "replace_undefined_by", replace_undefined_by, "a number from -1 to 1, or np.nan")
    if labels is None and weights is None:
        agreement = kappa(_all_counts(y1, y2, sample_weight), np.nan)
    else:
        orders = []
        if labels is None and not type(y1) is type(y2) is np.ndarray:
            y1, y2, sample_weight = as_columns(y1, y2, sample_weight)
            orders = _category_orders(y1) + _category_orders(y2)
        counter = single_labels(y1, y2, sample_weight, ALL_PAIRS)
        if orders:
            labels = _grades(orders, counter.all_margins()[0])
        order = np.arange(len(chosen := _matrix_labels(counter, labels, "y1")))
        rows, columns, amounts = counter.cells(chosen)
        counts = Tally.of_margins(order, Sparse((order, order), (rows, columns), amounts).margin_amounts()[1]).counts
        power = 1 if weights == "linear" else 2
        graded = (rows, columns, amounts.limbs.integers(), counts, power)
        agreement = kappa(counts, np.nan) if weights is None else _graded_kappa(*graded)
    if agreement.filled:
        warn(f"Kappa is undefined, since y1 and y2 share at most one label; it is set to {replace_undefined_by}.")
        return replace_undefined_by
    return float(agreement.value)
