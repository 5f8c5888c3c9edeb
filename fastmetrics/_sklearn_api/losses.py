"""scikit-learn's losses of predicted probabilities."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.counter import distinct_labels
from .._classification.options import is_zero_one, positive_label, preview, read_label_list
from .._errors import require_flag, warn
from .._inputs.arguments import score_rows
from .._inputs.containers import as_column
from .._inputs.labels import as_label, positions, unify
from .._inputs.rows import LABELS, Rows, no_rows
from .._scores.probabilities import Loss, require_columns
from .targets import dtype_of, indicator_piece, is_multilabel


def _rows_and_labels(y_true: Any, y_proba: Any, sample_weight: Any) -> tuple[Rows, NDArray[Any]]:
    actual, found = as_column(y_true, "y_true"), None
    if is_multilabel(actual):
        one_hot = np.concatenate([indicator_piece(actual, span) for span in Rows([actual], [LABELS]).spans(1.0)])
        if not (one_hot.sum(axis=1) == 1).all():
            raise ValueError(
                "y_true has several columns, so each row must mark exactly one class. Score multilabel targets column by column."
            )
        y_true, found = one_hot.argmax(axis=1), np.arange(actual.shape[1])
    rows = score_rows(y_true, y_proba, sample_weight, "y_proba")
    if not rows.n:
        raise no_rows()
    return rows, distinct_labels(rows.columns[0]) if found is None else found  # type: ignore[arg-type]


def _classes(found: NDArray[Any], labels: Any) -> NDArray[Any]:
    """The classes that the columns of probabilities stand for, which are always in sorted order."""
    if labels is None:
        if len(found) < 2:
            raise ValueError(f"y_true contains only one label ({found[0]}). Pass all the classes as labels=.")
        return found
    given = read_label_list(labels)
    classes = unify([given])[0]
    if not np.array_equal(classes, given):
        warn(
            f"The columns of y_proba are taken in sorted order, {preview(classes)}, not in that of labels=.",
            UserWarning,
        )
    if (strangers := found[positions(classes, found)[0] < 0]).size:
        raise ValueError(
            f"y_true contains values {preview(strangers)} not belonging to the passed labels {preview(given)}."
        )
    if len(classes) < 2:
        raise ValueError(f"The labels array needs to contain at least two labels, got {preview(classes)}.")
    return classes


def _loss(name: str, rows: Rows, classes: NDArray[Any], y_proba: Any) -> float:
    dtype = dtype_of(y_proba)
    epsilon = float(np.finfo(dtype if dtype.kind == "f" else float).eps)
    columns = require_columns(rows, classes)
    loss = Loss(name, classes[-1], classes if columns > 1 else None, max(epsilon, 2.0**-52))
    value = loss.of(rows)
    if loss.worst_row_sum > math.sqrt(epsilon) + 1e-8:
        warn("The y_prob values do not sum to one. Make sure to pass probabilities.", UserWarning)
    return value


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean of -log(the actual class's probability), which is first clipped at its dtype's epsilon."""
    require_flag("normalize", normalize)
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise ValueError("Cannot use both `y_pred` and `y_proba`. Pass only `y_proba`.")
        warn("`y_pred` was renamed to `y_proba` in scikit-learn 1.9. Use `y_proba`.", FutureWarning)
        y_proba = y_pred
    rows, found = _rows_and_labels(y_true, y_proba, sample_weight)
    return _loss("log_loss" if normalize else "total_log_loss", rows, _classes(found, labels), y_proba)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared distance of the probabilities from certainty in the actual class; halved for two classes."""
    if not (isinstance(scale_by_half, str) and scale_by_half == "auto"):
        require_flag("scale_by_half", scale_by_half)
    rows, found = _rows_and_labels(y_true, y_proba, sample_weight)
    columns = math.prod(rows.columns[1].shape[1:])  # type: ignore[union-attr]
    halved = columns < 3 if scale_by_half == "auto" else scale_by_half
    if columns > 1:
        return _loss("brier", rows, _classes(found, labels), y_proba) / (2 if halved else 1)
    if len(found) > 2:
        raise ValueError(
            "The type of the target inferred from y_true is multiclass, so y_proba needs a column for each class."
        )
    if pos_label is None and found.dtype != np.object_ and not is_zero_one(found):
        pos_label = found[-1]
    return Loss("brier", positive_label(as_label(pos_label, "pos_label"), found)).of(rows) * (1 if halved else 2)
