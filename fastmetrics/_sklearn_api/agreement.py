"""scikit-learn's confusion matrix, and its scores of all classes together."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import ALL_PAIRS, PAIRS_IF_FEW, Counter
from .._classification.formulas import Counts, divide
from .._classification.matrix import dense_matrix
from .._classification.options import read_label_list
from .._classification.quick import quick_score
from .._classification.scores import Tally
from .._classification.sparse import FP, Sparse
from .._errors import require, require_choice, require_flag, warn
from .._inputs.labels import positions
from .._inputs.rows import no_rows
from .._kernels.classification.entries import ACCURACY, HITS, MISS_RATE, MISSES
from .targets import Indicators, count_labels, dtype_kind, read_targets


def _matches(y_true: Any, y_pred: Any, sample_weight: Any, metric: int, whole_rows: bool = True) -> float:
    """The hits or misses, as a number or a share: of whole rows, or else of multilabel elements."""
    value = quick_score(y_true, y_pred, sample_weight, metric)
    if value >= 0:
        return value
    targets = read_targets(y_true, y_pred, sample_weight)
    if not isinstance(targets, Indicators):
        counts = Tally.of(count_labels(targets)).counts
        total, misses = counts.total, counts.fn.sum()
    elif whole_rows:
        exact = targets.by_row.fp + targets.by_row.fn == 0
        return _matches(exact, np.ones(len(exact), bool), targets.weights, metric)
    else:
        counts = targets.by_label
        total, misses = counts.total * len(targets.labels), (counts.fp + counts.fn).sum()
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
            "A single label was found in 'y_true' and 'y_pred'. Pass labels= for a confusion matrix of the full shape.",
            UserWarning,
        )


def _all_counts(y_true: Any, y_pred: Any, sample_weight: Any) -> Counts:
    tally = Tally.of(count_labels(read_targets(y_true, y_pred, sample_weight)))
    _warn_if_single(tally.labels)
    return tally.counts


def balanced_accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False) -> float:
    """The mean recall of the classes in `y_true`; if `adjusted`, rescaled so that chance scores 0."""
    require_flag("adjusted", adjusted)
    counts = _all_counts(y_true, y_pred, sample_weight)
    classes = np.count_nonzero(counts.tp + counts.fn)
    if classes < len(counts.tp):
        warn("y_pred contains classes not in y_true", UserWarning)
    value = np.float64(counts.balanced_accuracy().value)
    return float((value - 1 / classes) / (1 - 1 / classes) if adjusted else value)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation between actual and predicted labels; 0 if either side is constant."""
    return float(_all_counts(y_true, y_pred, sample_weight).mcc(0.0).value)


def _matrix_labels(counter: Counter, labels: Any, actual_name: str) -> NDArray[Any]:
    margins = counter.all_margins()
    chosen = None if labels is None else read_label_list(labels)
    if margins is None or not np.count_nonzero(margins.amounts.limbs.digits):
        raise no_rows()
    found = margins.keys[0]
    if chosen is not None and not margins.amounts.rows[positions(chosen, found)[0] >= 0, :FP].any():
        raise ValueError(f"At least one label specified must be in {actual_name}.")
    _warn_if_single(found if chosen is None else chosen)
    return found if chosen is None else chosen


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> Any:
    """Rows are actual labels and columns predicted ones. Rows with a label outside `labels` are left out."""
    require_choice("normalize", normalize, ("true", "pred", "all", None))
    targets: Any = read_targets(y_true, y_pred, sample_weight)
    counter = count_labels(targets, PAIRS_IF_FEW if labels is None else ALL_PAIRS)
    matrix = dense_matrix(counter, _matrix_labels(counter, labels, "y_true"))
    if normalize:
        totals = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
        return matrix / np.where(totals, totals, 1)
    return matrix.astype(np.int64) if sample_weight is not None and dtype_kind(targets.columns[2]) in "biu" else matrix


def _graded_kappa(rows: NDArray[Any], columns: NDArray[Any], cells: NDArray[Any], counts: Counts, power: int) -> Any:
    """Kappa where a miss costs the distance between the labels' positions, to this power. All in exact integers."""
    actual, predicted = (counts.tp + counts.fn).astype(object), (counts.tp + counts.fp).astype(object)
    total, place = actual.sum(), np.arange(len(actual)).astype(object)
    if power == 2:
        expected = total * ((actual + predicted) @ place**2) - 2 * (actual @ place) * (predicted @ place)
    else:  # a pair's distance is the number of cuts between positions that part it
        below, predicted_below = actual.cumsum(), predicted.cumsum()
        expected = below @ (total - predicted_below) + predicted_below @ (total - below)
    return divide(
        expected - total * (cells.astype(object) @ (abs(rows - columns) ** power).astype(object)), expected, np.nan
    )


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. `weights` makes a miss cost more the further apart its labels are in order."""
    require_choice("weights", weights, ("linear", "quadratic", None))
    valid = isinstance(replace_undefined_by, float | numbers.Real) and not abs(replace_undefined_by) > 1
    require(valid, "replace_undefined_by", replace_undefined_by, "a number from -1 to 1, or np.nan")
    if labels is None and weights is None:
        kappa = _all_counts(y1, y2, sample_weight).kappa(np.nan)
    else:
        counter = count_labels(read_targets(y1, y2, sample_weight), ALL_PAIRS)
        order = np.arange(len(chosen := _matrix_labels(counter, labels, "y1")))
        rows, columns, amounts = counter.cells(chosen)
        counts = Tally.of_margins(order, Sparse((order, order), (rows, columns), amounts).margin_amounts()[1]).counts
        power = 1 if weights == "linear" else 2
        kappa = (
            counts.kappa(np.nan) if weights is None else _graded_kappa(rows, columns, amounts.exact()[0], counts, power)
        )
    if kappa.filled:
        warn(
            f"`cohen_kappa_score` is undefined, since y1 and y2 use at most one of the labels; it is set to {replace_undefined_by}."
        )
        return replace_undefined_by
    return float(kappa.value)
