"""Classification scores of rows that come in chunks."""

from __future__ import annotations

from typing import Any, Self

from .._accumulator import Accumulator, Undo
from .._inputs.chunks import ChunkHeadings, matched_chunk
from .counter import Counter, count_labels
from .multilabel import renumbered
from .options import parse_options
from .report import ClassificationReport
from .sparse import margins_of, relabelled


class ClassificationAccumulator(Accumulator[Counter]):
    """Takes the options of `fm.classification`, and gives its report for all the rows of any number of updates.

    >>> from fastmetrics import ClassificationAccumulator
    >>> ClassificationAccumulator().update(["a", "b"], ["a", "a"]).update(["c", "c"], ["c", "c"]).compute().accuracy
    0.75
    """

    __module__ = "fastmetrics"  # the name that pickles hold

    def __init__(
        self,
        *,
        labels: Any = None,
        pos_label: Any = None,
        ignore_label: Any = None,
        zero_division: float | str = "warn",
        nan_policy: str = "raise",
        multilabel: bool | None = None,
    ) -> None:
        self._parsed = parse_options(labels, pos_label, ignore_label, zero_division, nan_policy, multilabel)
        super().__init__(self._parsed.as_keywords())

    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        return self._add(y_true, y_pred, sample_weight, 0)

    def compute(self) -> ClassificationReport:
        """The report on the rows so far. Updating may go on."""
        return ClassificationReport(self._snapshot()[0], self._parsed)

    def _add(self, y_true: Any, y_pred: Any, sample_weight: Any, first_row: int) -> Self:
        def added(counter: Counter, headings: ChunkHeadings, undo: Undo) -> tuple[Counter, ChunkHeadings]:
            actual, predicted = y_true, y_pred
            if self._parsed.multilabel:
                actual, predicted, headings = matched_chunk(headings, y_true, y_pred)
            counter = count_labels(counter.draft(undo), actual, predicted, sample_weight, first_row)
            counter.undo = None  # the steps hold the chunk's arrays
            return counter, headings

        return self._change(added)

    def _empty(self) -> Counter:
        return Counter(self._parsed.counting(with_matrix=True))

    def _combined(self, ours: Counter, theirs: Counter) -> Counter:
        theirs.counting = ours.counting  # theirs becomes the sum, and `multilabel` may be unset on one side
        return theirs.absorb(ours)

    def _reordered(self, state: Counter, order: list[int], headings: ChunkHeadings) -> Counter:
        margins = margins_of(*state.all_margins())
        state.dense, state.margins = None, [relabelled(margins, renumbered(margins.keys[0], order))]
        return state

    def _rows_in(self, state: Counter) -> int:
        return state.rows

    def _export(self, state: Counter) -> Any:
        return state.export()

    def _restore(self, exported: Any) -> Counter:
        return self._empty().restore(exported)
