"""The confusion matrix as a dense array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .counter import MOST_MATRIX_CLASSES, Counter


def dense_matrix(counter: Counter, labels: NDArray[Any]) -> NDArray[Any]:
    """Rows are actual labels and columns predicted ones: int64 counts, or float64 weights."""
    if len(labels) > MOST_MATRIX_CLASSES:
        raise ValueError(
            f"A matrix of {len(labels):,} classes would take {8 * len(labels) ** 2 / 1e9:,.1f} GB; the limit is "
            f"{MOST_MATRIX_CLASSES:,} classes. Read the per_class scores, or pass labels= to choose some classes."
        )
    rows, columns, amounts = counter.cells(labels)
    values = amounts.rounded()
    matrix = np.zeros((len(labels), len(labels)), values.dtype)
    matrix[rows, columns] = values
    return matrix
