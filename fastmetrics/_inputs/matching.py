"""Put one argument's axes and columns in the order of another's, or of the classes, where their names say how."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .column import Column, Piece, from_labelled
from .headings import UNNAMED, Headings, axis_order, column_order, have_the_same_columns, require_one_order


def _with_columns(column: Column, order: Sequence[int]) -> Column:
    """The column whose i-th column is this one's `order[i]`."""

    def reordered(piece: Piece) -> Piece:
        return Piece(piece.values[:, order], None if piece.missing is None else piece.missing[:, order], piece.names)

    headings = column.headings
    names = headings.columns and tuple(headings.columns[place] for place in order)
    return column.mapped(reordered)._replace(headings=Headings(headings.axes, names), indexes=column.indexes[:1])


def arranged(wanted: Headings, column: Column, whose: str) -> Column:
    """The column with its axes and columns in the wanted order: itself, if they are or the names are unrelated."""
    if (order := axis_order(wanted, column.headings, whose)) is not None:
        assert column.array is not None and column.headings.axes is not None  # noqa: PT018
        axes, indexes = ([along[axis] for axis in order] for along in (column.headings.axes, column.indexes))
        column = from_labelled(column.name, column.array.transpose(order), axes, indexes)
    order = column_order(wanted, column.headings, whose)
    return column if order is None else _with_columns(column, order)


def matched(first: Column, second: Column) -> Column:
    """`second`, with its named axes and columns in the order of the same names in `first`."""
    if first.headings is UNNAMED or second.headings is UNNAMED:
        return second
    second = arranged(first.headings, second, f"{first.name} and {second.name}")
    if len(first.shape) > 2:  # Rows compares the first axis
        for ours, theirs in zip(first.indexes[1:], second.indexes[1:], strict=False):
            require_one_order(first.name, ours, second.name, theirs)
    return second


def are_named_after(scores: Headings, classes: NDArray[Any]) -> bool:
    return not scores.numbered and have_the_same_columns(Headings(None, tuple(classes.tolist())), scores)


def in_class_order(scores: Column, classes: NDArray[Any]) -> Column:
    """A column of scores for each class, in their order. Columns that are not named after them go by position."""
    if scores.headings.columns is None or scores.headings.numbered:
        return scores
    return arranged(Headings(None, tuple(classes.tolist())), scores, f"{scores.name} and the classes")
