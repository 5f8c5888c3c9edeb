"""Log loss and the Brier score, streamed: each turns labels and probabilities into rows for the regression pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.options import preview
from .._inputs.column import Piece
from .._inputs.labels import coded, positions
from .._inputs.rows import NUMBERS, PROBABILITIES, Rows, Span
from .._kernels.classification.probabilities import judge_rows
from .._kernels.regression.sums import EPSILON
from .._regression.request import Request, request_for
from .ranking import rows_with

Derive = Callable[[Piece, NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]]


class DerivedRows(Rows):
    """Labels and probabilities that read, once checked, as two columns of numbers."""

    def __init__(self, rows: Rows, derive: Derive, omit_missing: bool) -> None:
        actual, probabilities, *rest = rows.columns
        assert probabilities is not None
        self._source = Rows(rows.columns, (rows.roles[0], PROBABILITIES, *rows.roles[2:]), rows.offset)
        self._derive, self._omit_missing = derive, omit_missing
        flat = probabilities._replace(shape=probabilities.shape[:1])
        super().__init__((actual, flat, *rest), (NUMBERS, NUMBERS, *rows.roles[2:]), rows.offset)

    def spans(self, row_cost: float, least_rows: int = 1, most_rows: int = 2**26) -> list[Span]:
        width = int(np.prod(self._source.columns[1].shape[1:]))  # type: ignore[union-attr]
        return self._source.spans(row_cost + width, least_rows, min(most_rows, max(2**17 // width, least_rows)))

    def read(self, span: Span) -> list[Any]:
        actual, probabilities, *rest = self._source.screened(self._source.read(span), span[0], self._omit_missing)
        return [*map(Piece, self._derive(actual, probabilities.values)), *rest]


def class_places(actual: Piece, classes: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's position among the sorted classes."""
    values = actual.values
    if (
        actual.names is None
        and values.dtype.kind in "iu"
        and classes.dtype.kind == "i"
        and (classes[0], classes[-1]) == (0, len(classes) - 1)
    ):
        if not len(values) or 0 <= values.min() <= values.max() < len(classes):
            return np.ascontiguousarray(values, np.intp)
    codes, _, names = coded(actual, "y_true")
    assert names is not None
    places = positions(classes, names)[0].take(codes)
    if places.min(initial=0) < 0:
        strangers = names[np.unique(codes[places < 0])]
        raise ValueError(
            f"y_true contains values {preview(strangers)} not belonging to the passed labels {preview(classes)}."
        )
    return places


class Loss:
    """How log loss or the Brier score is made of the probabilities of `positive`, or of a column for each class."""

    def __init__(
        self, name: str, positive: Any = None, classes: NDArray[Any] | None = None, clip: float = EPSILON
    ) -> None:
        self._is_log, self._positive, self._classes = name.endswith("log_loss"), positive, classes
        self.worst_row_sum = 0.0  # how far from 1
        formula = name if self._is_log else "mse" if classes is None else "mean_residual"
        self.request: Request = request_for((formula,))._replace(parameter=clip)

    def rows(self, rows: Rows, omit_missing: bool = False) -> Rows:
        return DerivedRows(rows, self._binary if self._classes is None else self._multiclass, omit_missing)

    def of(self, rows: Rows, omit_missing: bool = False) -> float:
        return float(self.request.evaluate(self.request.add(None, self.rows(rows, omit_missing)))[0, 0])

    def _binary(self, actual: Piece, probabilities: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        is_positive = rows_with(actual, self._positive)
        return (is_positive * np.int8(2) - np.int8(1) if self._is_log else is_positive), probabilities

    def _multiclass(self, actual: Piece, probabilities: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        assert self._classes is not None
        chosen, distances = np.empty(len(probabilities)), np.empty(len(probabilities))
        worst = judge_rows.call(
            class_places(actual, self._classes), probabilities.astype(np.float64, copy=False), chosen, distances
        )
        if worst > self.worst_row_sum:
            self.worst_row_sum = worst
        ones_or_zeros = np.broadcast_to(float(self._is_log), chosen.shape)
        return (ones_or_zeros, chosen) if self._is_log else (distances, ones_or_zeros)


def require_columns(rows: Rows, classes: NDArray[Any]) -> int:
    """The number of columns of scores: one for each class, or one for the second of two."""
    scores = rows.columns[1]
    assert scores is not None
    columns = int(np.prod(scores.shape[1:]))
    if len(classes) != max(columns, 2):
        raise ValueError(
            f"y_true and {scores.name} contain different number of classes: {len(classes)} vs {max(columns, 2)}. "
            f"Pass a column for each of {preview(classes)}, or name all the classes in labels=."
        )
    return columns
