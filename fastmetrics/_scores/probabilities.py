"""Log loss and the Brier score, streamed: each turns labels and probabilities into rows for the regression pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.options import preview
from .._inputs.column import Piece
from .._inputs.faults import NUMBERS, PROBABILITIES
from .._inputs.labels import coded, kind_of, label_kind, outside, plain_labels, positions, unify
from .._inputs.matching import in_class_order
from .._inputs.rows import Rows, Span
from .._kernels.classification.probabilities import row_losses
from .._kernels.regression.sums import EPSILON
from .._regression.request import Request, request_for
from .ranking import rows_with

Derive = Callable[[Piece, NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]]


class DerivedRows(Rows):
    """Labels and probabilities that read, once checked, as two columns of numbers."""

    def __init__(self, rows: Rows, derive: Derive, omit_missing: bool) -> None:
        self._source = Rows(rows.columns, (rows.roles[0], PROBABILITIES, *rows.roles[2:]), rows.offset)
        self._derive, self._omit_missing = derive, omit_missing
        flat = [column and column._replace(shape=column.shape[:1]) for column in rows.columns]
        super().__init__(flat, (NUMBERS, NUMBERS, *rows.roles[2:]), rows.offset)

    def spans(self, row_cost: float, least_rows: int = 1, most_rows: int = 2**26) -> list[Span]:
        width = self._source.width
        return self._source.spans(row_cost + width, least_rows, min(most_rows, max(2**17 // width, least_rows)))

    def read(self, span: Span) -> list[Any]:
        actual, probabilities, *rest = self._source.screened(self._source.read(span), span[0], self._omit_missing)
        return [*map(Piece, self._derive(actual, probabilities.values)), *rest]


def class_places(actual: Piece, classes: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's position among the classes."""
    values, last = actual.values, len(classes) - 1
    numbered = actual.names is None and values.dtype.kind in "iu" and classes.dtype.kind == "i"
    if (
        numbered
        and (classes == np.arange(last + 1)).all()
        and 0 <= values.min(initial=0) <= values.max(initial=0) <= last
    ):
        return np.ascontiguousarray(values, np.intp)
    codes, _, names = coded(actual, "y_true")
    assert names is not None
    places = positions(classes, names)[0].take(codes)
    if places.min(initial=0) < 0:
        raise _not_among(names[np.unique(codes[places < 0])], classes)
    return places


def _not_among(strangers: NDArray[Any], classes: NDArray[Any]) -> ValueError:
    return ValueError(f"y_true holds {preview(strangers)}, but the scores are for the labels {preview(classes)}.")


def require_known(found: NDArray[Any], classes: NDArray[Any]) -> None:
    if (strangers := outside(classes, found)).size:
        raise _not_among(strangers, classes)


def scored_classes(found: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """The actual labels, and any that these rows lack but that columns of scores are named as."""
    headings = rows.predicted.headings
    if headings.columns is None or headings.numbered or not 0 < len(found) < rows.width:
        return found
    if {label_kind(name) for name in headings.columns} != {kind_of(found)}:
        return found
    named = plain_labels(np.fromiter(headings.columns, object, rows.width), rows.predicted.name)
    classes = unify([named, found])[0]
    return classes if len(classes) == rows.width else found


def by_class(rows: Rows, classes: NDArray[Any]) -> Rows:
    """The rows with a column of scores for each class, in their order; or with one, for the second of two."""
    if len(classes) != max(rows.width, 2):
        raise ValueError(
            f"The number of classes is {len(classes)} in y_true and {max(rows.width, 2)} in {rows.predicted.name}. "
            f"Pass a column for each of {preview(classes)}, or name all the classes in labels=."
        )
    return rows.with_predicted(in_class_order(rows.predicted, classes))


class Loss:
    """How log loss or the Brier score is made of the probabilities of `positive`, or of a column for each class."""

    def __init__(
        self, name: str, positive: Any = None, classes: NDArray[Any] | None = None, clip: float = EPSILON
    ) -> None:
        self._is_log, self._positive, self._classes, self._clip = name.endswith("log_loss"), positive, classes, clip
        self.worst_row_sum = 0.0  # how far from 1
        if classes is None:
            formula = name if self._is_log else "mse"
        else:  # each row's loss is summed as if it were an error
            formula = "total_error" if name == "total_log_loss" else "mean_residual"
        self.request: Request = request_for((formula,))._replace(parameter=clip)

    def rows(self, rows: Rows, omit_missing: bool = False) -> Rows:
        return DerivedRows(rows, self._binary if self._classes is None else self._by_class, omit_missing)

    def of(self, rows: Rows, omit_missing: bool = False) -> float:
        return float(self.request.evaluate(self.request.add(None, self.rows(rows, omit_missing)))[0, 0])

    def _binary(self, actual: Piece, probabilities: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        is_positive = rows_with(actual, self._positive)
        return (is_positive * np.int8(2) - np.int8(1) if self._is_log else is_positive), probabilities

    def _by_class(self, actual: Piece, probabilities: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        assert self._classes is not None
        marked = actual.values if actual.values.ndim > 1 else class_places(actual, self._classes)
        losses = np.empty(len(marked))
        worst = row_losses.call(marked, probabilities, self._is_log, self._clip, losses)
        if worst > self.worst_row_sum:
            self.worst_row_sum = worst
        return losses, np.broadcast_to(0.0, losses.shape)
