"""Arguments whose rows lie along several axes, as an image's pixels do, with or without an axis of classes."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from .._types import Numbers
from .column import Column, Piece, flattened, from_array
from .headings import UNNAMED, Headings, axis_order, frame_headings
from .matching import matched

Shape = tuple[int, ...]
_LEAST_VIEWED_ROWS = 2**13  # of one image; smaller ones are copied, several to a piece


def without_axis(shape: Shape, axis: int) -> Shape:
    return shape[: axis % len(shape)] + shape[axis % len(shape) + 1 :]


def require_class_axis(scores: Column, axis: int) -> None:
    rank = len(scores.shape)
    if rank < 2 or not -rank <= axis < rank or scores.shape[axis] < 2:
        raise ValueError(
            f"{scores.name} has shape {scores.shape}, so class_axis={axis} is no axis of two or more classes. "
            "A single column of scores is cut with threshold=."
        )


def _as_table(values: Numbers, axis: int) -> Numbers:
    return np.moveaxis(values, axis, -1).reshape(-1, values.shape[axis])


def classes_last(scores: Column, axis: int) -> Column:
    """As a table with a column for each class. Arrays are read where they lie, whole or an image at a time."""
    axis %= len(scores.shape)
    if (axis, len(scores.shape)) == (1, 2):
        return scores
    array, shape = scores.array, (math.prod(without_axis(scores.shape, axis)), scores.shape[axis])
    names = scores.indexes[axis] if axis < len(scores.indexes) else None
    headings = UNNAMED if names is None else frame_headings(names)
    if axis == 0:  # each row has a part in every piece
        array = np.concatenate([_filled(scores.read(*span)) for span in _spans(scores)]) if array is None else array
        return from_array(scores.name, _as_table(array, 0))._replace(headings=headings)
    if not shape[0] or (array is not None and np.moveaxis(array, axis, -1).flags.c_contiguous):
        table = np.empty(shape) if array is None else _as_table(array, axis)
        return from_array(scores.name, table)._replace(headings=headings, indexes=scores.indexes[:1])
    inner = shape[0] // scores.shape[0]

    @lru_cache(2)  # a large image serves many spans, and reading it may convert it
    def images(first: int, end: int) -> Numbers:
        return _as_table(_filled(scores.read(first, end)), axis)

    def read(start: int, stop: int) -> Piece:
        first = start // inner
        return Piece(images(first, math.ceil(stop / inner))[start - first * inner : stop - first * inner])

    if inner < _LEAST_VIEWED_ROWS:
        dtype, breaks = None, [image * inner for image in scores.breaks]
    else:
        dtype, breaks = scores.dtype, list(range(inner, shape[0], inner))
    return Column(scores.name, shape, read, dtype, breaks, None, scores.indexes[:1], headings)


def _spans(column: Column) -> list[tuple[int, int]]:
    return list(zip([0, *column.breaks], [*column.breaks, column.shape[0]], strict=True))


def _filled(piece: Piece) -> Numbers:
    return piece.decoded() if piece.missing is None else np.where(piece.missing, np.nan, piece.decoded())


def _require_one_axis_order(actual: Column, scores: Column, axis: int) -> None:
    if scores.headings.axes is not None and len(actual.shape) < len(scores.shape):
        others = [name for name in scores.headings.axes if name != scores.headings.axes[axis]]
        if axis_order(actual.headings, Headings(tuple(others)), f"{actual.name} and {scores.name}") is not None:
            raise ValueError(
                f"{actual.name} and {scores.name} have their named axes in different orders. Transpose one."
            )


def _flat_weights(weights: Column | None, actual: Column, row_shape: Shape) -> Column | None:
    if weights is None or len(weights.shape) == 1 or len(row_shape) == 1:
        return weights
    weights = matched(actual, weights)
    if weights.shape not in (row_shape, actual.shape):
        raise ValueError(
            f"sample_weight has shape {weights.shape}. Pass one weight for each row, of shape {row_shape}."
        )
    return flattened(weights)


def along_class_axis(
    actual: Column, scores: Column, weights: Column | None, axis: int
) -> tuple[Column, Column, Column | None]:
    """A label for each row, or a table of soft ones, beside a table of scores."""
    if scores.shape == (0,):
        return actual, scores, weights
    require_class_axis(scores, axis)
    row_shape = without_axis(scores.shape, axis)
    _require_one_axis_order(actual, scores, axis)
    weights = _flat_weights(weights, actual, row_shape)
    if len(actual.shape) == len(scores.shape) and actual.shape[axis] > 1:
        if matched(actual, scores).headings.axes != scores.headings.axes or actual.shape != scores.shape:
            raise ValueError(f"{actual.name} has shape {actual.shape}. Soft labels need the axes of {scores.name}.")
        return classes_last(actual, axis), classes_last(scores, axis), weights
    own_shape = without_axis(actual.shape, axis) if len(actual.shape) == len(scores.shape) else actual.shape
    if own_shape != row_shape:
        raise ValueError(
            f"{actual.name} has shape {actual.shape} and {scores.name} has shape {scores.shape}. "
            f"With class_axis={axis}, the labels need the shape {row_shape}."
        )
    return flattened(actual), classes_last(scores, axis), weights


def by_element(actual: Column, scores: Column, weights: Column | None) -> tuple[Column, Column, Column | None]:
    """Masks of labels and of scores, which are paired already, with each element as a row."""
    return flattened(actual), flattened(scores), _flat_weights(weights, actual, actual.shape)
