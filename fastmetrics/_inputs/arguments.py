"""The sets of arguments that metrics take, as Rows."""

import math
from typing import Any

from .column import Column, flattened
from .containers import as_column
from .labels import readable_labels
from .numbers import read_numbers, readable_numbers
from .rows import LABELS, NUMBERS, WEIGHTS, Rows


def _without_unit_axis(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[:1] if shape[1:] == (1,) else shape


def require_same_shape(first: Column, second: Column) -> None:
    a, b = first.shape, second.shape
    if a == b or a[0] == b[0] == 0 or _without_unit_axis(a)[1:] == _without_unit_axis(b)[1:] == ():
        return  # Rows compares plain lengths
    raise ValueError(
        f"{first.name} has shape {a} and {second.name} has shape {b}. Nothing is broadcast, so reshape them to match."
    )


def read_weights(sample_weight: Any) -> Column | None:
    if sample_weight is None:
        return None
    weights = read_numbers(sample_weight, "sample_weight")
    if len(weights.shape) > 1:
        raise ValueError(f"sample_weight has shape {weights.shape}. Pass a 1D array, with one weight for each row.")
    return weights


def value_rows(y_true: Any, y_pred: Any, sample_weight: Any, offset: int = 0) -> Rows:
    actual, predicted = read_numbers(y_true, "y_true"), read_numbers(y_pred, "y_pred")
    require_same_shape(actual, predicted)
    return Rows((actual, predicted, read_weights(sample_weight)), (NUMBERS, NUMBERS, WEIGHTS), offset)


def label_rows(y_true: Any, y_pred: Any, sample_weight: Any, offset: int = 0) -> Rows:
    """Every element is a row, whatever the rank."""
    return paired_labels(as_column(y_true, "y_true"), as_column(y_pred, "y_pred"), sample_weight, offset)


def paired_labels(actual: Column, predicted: Column, sample_weight: Any, offset: int = 0) -> Rows:
    require_same_shape(actual, predicted)
    weights = None
    if sample_weight is not None:
        weights = as_column(sample_weight, "sample_weight")
        if len(weights.shape) > 1:
            require_same_shape(actual, weights)
        weights = readable_numbers(flattened(weights))
    return Rows(
        (readable_labels(actual), readable_labels(predicted), weights),
        (LABELS, LABELS, WEIGHTS),
        offset and offset * math.prod(actual.shape[1:]),
    )


def score_rows(y_true: Any, y_score: Any, sample_weight: Any, name: str = "y_score") -> Rows:
    """One label for each row, with its score or its row of class scores."""
    actual = as_column(y_true, "y_true")
    if len(_without_unit_axis(actual.shape)) > 1:
        raise ValueError(
            f"y_true has shape {actual.shape}, and must hold one label for each row. Flatten both arguments."
        )
    return Rows(
        (readable_labels(actual), read_numbers(y_score, name), read_weights(sample_weight)), (LABELS, NUMBERS, WEIGHTS)
    )


def with_groups(rows: Rows, groups: Any) -> Rows:
    return rows.with_column(readable_labels(as_column(groups, "groups")), LABELS)
