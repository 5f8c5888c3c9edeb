"""Read two arguments as scikit-learn does: as one label for each row, or as multilabel indicators."""

import math
import sys
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._classification.amounts import Amounts, concatenate
from .._classification.counter import ALL_PAIRS, NO_PAIRS, PAIRS_IF_FEW, Counter, Counting
from .._classification.counts import Counts, require_light
from .._classification.dense import sum_by_key
from .._inputs.arguments import paired_labels, read_weights, require_same_shape
from .._inputs.column import Column, Piece
from .._inputs.containers import as_column, is_sparse
from .._inputs.numbers import readable_numbers
from .._inputs.rows import LABELS, WEIGHTS, Rows, Span, no_rows
from .._threads import each

_CASES = [2, 3, 1]  # fn, tp and fp, as twice the actual indicator plus the predicted one
_COUNTING = [Counting(pairs, count_weightless=True) for pairs in (NO_PAIRS, PAIRS_IF_FEW, ALL_PAIRS)]
_ITEMS = 2**17


def target_column(source: Any, name: str) -> Column:
    """Like `as_column`, but a sparse matrix is taken, and its pieces stay sparse."""
    if not is_sparse(source):
        return as_column(source, name)
    if source.ndim != 2 or source.shape[1] < 2:
        raise TypeError(f"{name} is sparse with a single column. Pass {name}.toarray().")
    matrix = sys.modules["scipy.sparse"].csr_array(source)
    return Column(name, matrix.shape, lambda start, stop: Piece(matrix[start:stop]), matrix.dtype)


def is_multilabel(column: Column) -> bool:
    if len(column.shape) > 2:
        raise ValueError(
            f"{column.name} has shape {column.shape}, which is not supported here. fm.classification takes any rank."
        )
    return math.prod(column.shape[1:]) > 1


def indicator_piece(column: Column, span: Span) -> Any:
    """Rows of a multilabel column as int8, dense or sparse, checked to hold only 0 and 1."""
    piece = readable_numbers(column).read(*span)
    values: Any = piece.values
    if is_sparse(values):
        values.sum_duplicates()
        stored = values.data
    else:
        stored = values = Rows([column], [LABELS]).screened([piece], span[0], omit=False)[0].values
    if stored.dtype.kind != "b" and not ((stored == 0) | (stored == 1)).all():
        raise ValueError(
            f"{column.name} has several columns and values besides 0 and 1: multiclass-multioutput is not supported. "
            "Pass 0/1 indicators, or use fm.classification, which takes each element as a row."
        )
    return (values != 0).astype(np.int8)


class Indicators:
    """Multilabel rows. `chosen` picks and orders the columns."""

    def __init__(self, actual: Column, predicted: Column, sample_weight: Any, chosen: NDArray[Any] | None) -> None:
        require_same_shape(actual, predicted)
        weights = read_weights(sample_weight)
        self._rows = Rows((actual, predicted, weights), (LABELS, LABELS, WEIGHTS))
        self.n, width = actual.shape
        self.weights = weights and Rows([weights], [WEIGHTS]).whole(omit=False)[0].values.astype(np.float64)
        if not self.n or (self.weights is not None and not self.weights.any()):
            raise no_rows()
        if chosen is not None and (chosen.dtype.kind != "i" or not 0 <= chosen.min() <= chosen.max() < width):
            raise ValueError(f"For multilabel targets, labels= must hold column numbers from 0 to {width - 1}.")
        self._chosen = chosen
        self.labels = np.arange(width) if chosen is None else chosen
        all_sparse = all(is_sparse(column.read(0, 1).values) for column in (actual, predicted))
        self._spans = self._rows.spans(3.0 * width, 1, 2**16 if all_sparse else max(_ITEMS // width, 1))

    def _cases(self, span: Span) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The row, the column and the case of each element, broadcastable; sparse input omits true negatives."""
        actual, predicted = (indicator_piece(column, span) for column in self._rows.columns[:2] if column)
        cases = actual + actual + predicted
        cases = cases if self._chosen is None else cases[:, self._chosen]
        if is_sparse(cases):
            cases = cases.tocoo()
            return cases.row.astype(np.intp), cases.col.astype(np.intp), cases.data
        return np.arange(len(cases), dtype=np.int32)[:, None], np.arange(cases.shape[1], dtype=np.int32), cases

    @cached_property
    def by_label(self) -> Counts:
        def count(span: Span) -> Amounts:
            rows, columns, cases = self._cases(span)
            # Key 0 takes each row once, for the total.
            keys = np.concatenate([(4 * columns + 4 + cases).ravel(), np.zeros(span[1] - span[0], np.int32)])
            weights = None if self.weights is None else self.weights[slice(*span)]
            if weights is not None:
                weights = np.concatenate([np.broadcast_to(weights[rows], cases.shape).ravel(), weights])
            amounts = sum_by_key(keys, weights, 4 * len(self.labels) + 4)
            return amounts.like(amounts.table[None]).carried()

        parts = concatenate(each(count, self._spans))
        exact = parts.like(parts.table.sum(axis=0)).exact
        counts = Counts(np.array([exact[4 + case :: 4] for case in _CASES]), exact[0], parts.first_limb)
        require_light(counts.rounded(counts.total))
        return counts

    def _row_counts(self, span: Span) -> NDArray[np.int64]:
        rows, _, cases = self._cases(span)
        return sum_by_key((4 * rows + cases).ravel(), None, 4 * (span[1] - span[0])).rows.reshape(-1, 4).T[_CASES]

    @cached_property
    def by_row(self) -> Counts:
        """Each row's counts over the labels, without weights."""
        return Counts(np.concatenate(each(self._row_counts, self._spans), axis=1), len(self.labels))

    def exact_rows(self) -> NDArray[np.bool_]:
        """Which rows have neither a false negative nor a false positive."""
        return np.concatenate(each(lambda span: ~self._row_counts(span)[::2].any(axis=0), self._spans))


def read_targets(
    y_true: Any, y_pred: Any, sample_weight: Any, labels: NDArray[Any] | None = None, pairs: int = NO_PAIRS
) -> Counter | Indicators:
    """Single labels are counted at once; a row of weight 0 keeps its labels."""
    counter = Counter(_COUNTING[pairs])
    if counter.add_plain(y_true, y_pred, sample_weight):
        return counter
    actual, predicted = target_column(y_true, "y_true"), target_column(y_pred, "y_pred")
    if is_multilabel(actual) != is_multilabel(predicted):
        raise ValueError(
            "The targets are a mix of single labels and several columns: "
            f"y_true has shape {actual.shape} and y_pred {predicted.shape}. Take the argmax of probabilities."
        )
    if is_multilabel(actual):
        return Indicators(actual, predicted, sample_weight, labels)
    return counter.add(paired_labels(actual, predicted, sample_weight))


def single_labels(y_true: Any, y_pred: Any, sample_weight: Any, pairs: int = NO_PAIRS) -> Counter:
    targets = read_targets(y_true, y_pred, sample_weight, None, pairs)
    if isinstance(targets, Indicators):
        raise ValueError(
            "multilabel-indicator is not supported here. Use multilabel_confusion_matrix, or score each column."
        )
    return targets


def dtype_of(source: Any) -> np.dtype[Any]:
    """The dtype of an argument that has been checked; for categories, that of their values."""
    return source.dtype if type(source) is np.ndarray else as_column(source, "").read(0, 1).decoded().dtype
