"""Regression metrics of rows that come in chunks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from .._accumulator import Accumulator, Undo
from .._inputs.chunks import ChunkHeadings, matched_chunk
from .report import RegressionReport
from .request import parse_options, require_outputs, rows_in
from .state import Sums


class RegressionAccumulator(Accumulator[Sums | None]):
    """Takes the options of `fm.regression`, and gives its report for all the rows of any number of updates.

    >>> from fastmetrics import RegressionAccumulator
    >>> RegressionAccumulator().update([1, 2], [1, 4]).update([3], [2]).compute().mae
    1.0
    """

    __module__ = "fastmetrics"  # the name that pickles hold

    def __init__(
        self,
        *,
        metrics: Iterable[str] | None = None,
        n_features: int | None = None,
        zero_actual: str = "inf",
        nan_policy: str = "raise",
    ) -> None:
        self._request = parse_options(metrics, n_features, zero_actual, nan_policy)
        super().__init__(
            {
                "metrics": ["n", *self._request.metrics],
                "n_features": None if n_features is None else int(n_features),
                "zero_actual": zero_actual,
                "nan_policy": nan_policy,
            }
        )

    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        return self._add(y_true, y_pred, sample_weight, 0)

    def compute(self) -> RegressionReport:
        """The report on the rows so far. Updating may go on."""
        return RegressionReport(self._request, *self._held)

    def _add(self, y_true: Any, y_pred: Any, sample_weight: Any, first_row: int) -> Self:
        def added(sums: Sums | None, headings: ChunkHeadings, _: Undo) -> tuple[Sums | None, ChunkHeadings]:
            actual, predicted, headings = matched_chunk(headings, y_true, y_pred)
            return self._request.add_arguments(sums, actual, predicted, sample_weight, first_row), headings

        return self._change(added)

    def _empty(self) -> Sums | None:
        return None

    def _combined(self, ours: Sums | None, theirs: Sums | None) -> Sums | None:
        if ours is None or theirs is None:
            return ours or theirs
        require_outputs(len(ours.table), len(theirs.table))
        return ours.plus(theirs)

    def _reordered(self, state: Sums | None, order: list[int], headings: ChunkHeadings) -> Sums | None:
        return state and state._replace(table=state.table[order])

    def _rows_in(self, state: Sums | None) -> int:
        return rows_in(state) if state else 0

    def _export(self, state: Sums | None) -> Any:
        return state and state.export()

    def _restore(self, exported: Any) -> Sums | None:
        return exported and Sums.restore(exported)
