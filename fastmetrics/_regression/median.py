"""The median absolute error, which needs a selection and so cannot stream."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._inputs.rows import Rows, Span, no_rows
from .._threads import each
from .totals import ascending_order, running_totals


def absolute_errors(rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
    """A row of errors for each output, and the weights, without the rows of weight 0."""
    if not rows.n:
        raise no_rows()
    errors = np.empty((*rows.predicted.shape[1:], rows.n))
    weights = None if rows.columns[2] is None else np.empty(rows.n)

    def write(span: Span) -> None:
        y, p, w = rows.screened(rows.read(span), span[0], omit=False)
        part = errors[..., slice(*span)].T
        with np.errstate(over="ignore"):
            np.abs(np.subtract(y.values, p.values, out=part, dtype=np.float64), out=part)
        if weights is not None:
            weights[slice(*span)] = w.values

    each(write, rows.spans(3.0, most_rows=2**16))
    errors = errors.reshape(-1, rows.n)
    if weights is None or weights.all():
        return errors, weights
    if not weights.any():
        raise no_rows()
    return errors[:, weights > 0], weights[weights > 0]


def median(values: NDArray[Any], weights: NDArray[np.float64] | None) -> float:
    """Where half the weight lies on each side of a gap, its middle. This reorders `values`."""
    if weights is None:
        middle = len(values) // 2
        values.partition(middle)
        low, high = values[middle] if len(values) % 2 else values[:middle].max(), values[middle]
    else:
        order = ascending_order(np.minimum(values, np.finfo(np.float64).max))
        below = running_totals(weights[order] * (2.0**-64 if weights.max() > 1e280 else 1))  # so the total is finite
        # Decimal weights such as 0.1 and 0.2 against 0.3 balance only to rounding.
        half, slack = below[-1] / 2, below[-1] * 2.0**-53
        low, high = (values[order[np.searchsorted(below, half + side * slack) - 1]] for side in (-1, 2))
    return float(low if low == high else low / 2 + high / 2)
