"""Put one argument's axes and columns in the order of another's, or of the classes, where their names say how."""

from __future__ import annotations

import decimal
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_sparse
from .column import Column, Piece, from_labelled
from .containers import as_column
from .headings import UNNAMED, Headings, axis_order, column_order, require_one_order


def with_columns(column: Column, order: Sequence[int]) -> Column:
    """The column whose i-th column is this one's `order[i]`."""

    def reordered(piece: Piece) -> Piece:
        return Piece(piece.values[:, order], None if piece.missing is None else piece.missing[:, order], piece.names)

    headings = column.headings
    names = headings.columns and tuple(headings.columns[place] for place in order)
    return column.mapped(reordered)._replace(headings=Headings(headings.axes, names), indexes=column.indexes[:1])


def _arranged(wanted: Headings, column: Column, whose: str) -> Column:
    if (order := axis_order(wanted, column.headings, whose)) is not None:
        assert column.array is not None and column.headings.axes is not None  # noqa: PT018
        axes, indexes = ([along[axis] for axis in order] for along in (column.headings.axes, column.indexes))
        column = from_labelled(column.name, column.array.transpose(order), axes, indexes)
    order = column_order(wanted, column.headings, whose)
    return column if order is None else with_columns(column, order)


def matched(first: Column, second: Column) -> Column:
    """`second`, with its named axes and columns in the order of the same names in `first`."""
    if first.headings is UNNAMED or second.headings is UNNAMED:
        return second
    second = _arranged(first.headings, second, f"{first.name} and {second.name}")
    if len(first.shape) > 2:  # Rows compares the first axis
        for ours, theirs in zip(first.indexes[1:], second.indexes[1:], strict=False):
            require_one_order(first.name, ours, second.name, theirs)
    return second


def matched_chunk(earlier: Headings, y_true: Any, y_pred: Any) -> tuple[Any, Any, Headings]:
    """A chunk's arguments in the order of the earlier chunks' names, and the names from now on."""
    if type(y_true) is type(y_pred) is np.ndarray or is_sparse(y_true) or is_sparse(y_pred):
        return y_true, y_pred, earlier
    actual = as_column(y_true, "y_true")
    sides = [actual, matched(actual, as_column(y_pred, "y_pred"))]
    tables = [side for side in sides if len(side.shape) > 1]
    named = next((side for side in tables if side.headings is not UNNAMED), None)
    if named is None or not named.shape[0]:
        return sides[0], sides[1], earlier
    arranged = _arranged(earlier, named, "this chunk and earlier ones")
    if arranged is named:
        return sides[0], sides[1], earlier.or_else(named.headings)
    if any(side.headings[:2] != named.headings[:2] for side in tables):
        raise ValueError(
            f"{named.name} has its columns or axes in another order than in earlier chunks, and the other argument "
            "has no such names to go by. Give both the same names, or keep one order."
        )
    actual, predicted = (_arranged(earlier, side, "") if len(side.shape) > 1 else side for side in sides)
    return actual, predicted, earlier


def spelling(label: Hashable) -> Hashable:
    """What is left of a label without its spacing, its case, and the way that a number is written."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = "".join(c for c in unicodedata.normalize("NFKC", text).casefold() if c.isprintable() and not c.isspace())
    try:
        number = decimal.Decimal({"true": "1", "false": "0"}.get(text, text))
    except decimal.InvalidOperation:
        return text
    return number if number.is_finite() else text


def _names_for(labels: list[Any], names: tuple[Hashable, ...]) -> list[Hashable]:
    """The name that each label's column has if they are named after the labels, as "b", " B" or "proba_b" for "b"."""
    wanted = set(names)
    by_spelling = {spelling(name): name for name in names}
    candidates = [labels, [by_spelling.get(spelling(label)) for label in labels]]
    texts, first = list(map(str, labels)), str(names[0])
    for text in texts:
        if text and text in first:
            for before, _, after in (first.rpartition(text), first.partition(text)):
                candidates.append([f"{before}{other}{after}" for other in texts])
    return next((candidate for candidate in candidates if set(candidate) == wanted), labels)


def named_after(scores: Column, classes: NDArray[Any]) -> bool:
    names = scores.headings.columns
    return names is not None and not scores.headings.numbered and set(_names_for(classes.tolist(), names)) == set(names)


def in_class_order(scores: Column, classes: NDArray[Any]) -> Column:
    """A column of scores for each class, in their order. Columns that are not named after them go by position."""
    headings = scores.headings
    if headings.columns is None or headings.numbered:
        return scores
    wanted = Headings(None, tuple(_names_for(classes.tolist(), headings.columns)))
    order = column_order(wanted, headings, f"{scores.name} and the classes")
    return scores if order is None else with_columns(scores, order)
