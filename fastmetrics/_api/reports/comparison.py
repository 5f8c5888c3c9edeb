"""The table that `compare` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._edges.plots.comparison import Bar, comparison_chart
from ..._errors import unknown_name
from ..._types import FloatArray, Label
from ..json_values import json_scalar
from ..tables import MOST_ROWS, Table, Tabular, pandas_frame

MethodName = Literal["delong", "mcnemar", "diebold_mariano", "bootstrap"]
TITLES: dict[MethodName, str] = {
    "delong": "DeLong's test",
    "mcnemar": "McNemar's exact test",
    "diebold_mariano": "the Diebold-Mariano test",
    "bootstrap": "the paired bootstrap",
}


class Standing(NamedTuple):
    """One model's row."""

    model: Label
    value: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    p_value: float
    p_adjusted: float


class _Column:
    """An attribute that gives the column of its name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, report: ComparisonReport | None, owner: type | None = None) -> FloatArray:
        if report is None:
            return self  # type: ignore[return-value]
        return np.array([getattr(row, self._name) for row in report._rows], np.float64)


@dataclass(frozen=True, repr=False, eq=False)
class ComparisonReport(Tabular):
    """The result of `fm.compare`. Each column is an attribute, and is also read as `report["p_value"]`.

    Attributes
    ----------
    model : list
        The names, best first.
    value, low, high : ndarray
        Each model's metric, and its interval.
    difference, difference_low, difference_high : ndarray
        Its value minus the baseline's, and the interval of that. The baseline's own are 0.
    p_value, p_adjusted : ndarray
        Two-sided, before and after Holm's adjustment. The baseline's own are 1.
    metric, method, baseline, confidence
        What was used. `method` is never "auto".
    notes : tuple of str
        The sentences that are printed below the table.
    """

    metric: str
    method: MethodName
    baseline: Label
    confidence: float
    notes: tuple[str, ...]
    _rows: tuple[Standing, ...]

    value, low, high = _Column(), _Column(), _Column()
    difference, difference_low, difference_high = _Column(), _Column(), _Column()
    p_value, p_adjusted = _Column(), _Column()
    __iter__ = None  # `__getitem__` takes names, not positions

    @property
    def model(self) -> list[Label]:
        return [row.model for row in self._rows]

    def __getitem__(self, column: str) -> Any:
        if column not in Standing._fields:
            raise KeyError(unknown_name("column", column, Standing._fields))
        return getattr(self, column)

    def to_dict(self) -> dict[str, Any]:
        """A list for each column, and what was used, as plain data. A name that JSON cannot hold becomes text."""
        columns = {name: list(column) for name, *column in zip(Standing._fields, *self._rows, strict=True)}
        return columns | {
            "model": list(map(json_scalar, self.model)),
            "metric": self.metric,
            "method": self.method,
            "baseline": json_scalar(self.baseline),
            "confidence": self.confidence,
        }

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame."""
        return pandas_frame([Standing._fields, *self._rows])

    def plot(self, ax: Any = None) -> Any:
        """Draw each model's difference from the baseline, with its interval and adjusted p-value; return the axes.

        A filled dot is a difference that is clear at the level `1 - confidence`. A single model shows its value.
        """
        title = f"{100 * self.confidence:g}% intervals, {TITLES[self.method]}"
        if len(self._rows) == 1:
            (only,) = self._rows
            return comparison_chart(
                [Bar(only.model, only.value, only.low, only.high, "", True)], 0, self.metric, title, "", ax
            )
        baseline, bars = self.model.index(self.baseline), []
        for place, row in enumerate(self._rows):
            remark = "baseline" if place == baseline else f"{row.p_adjusted:.2g}"
            is_clear = row.p_adjusted <= 1 - self.confidence
            bars.append(Bar(row.model, row.difference, row.difference_low, row.difference_high, remark, is_clear))
        quantity = f"{self.metric} minus the baseline's {self._rows[baseline].value:.4g}"
        return comparison_chart(bars, baseline, quantity, title, "adjusted p", ax)

    def _layout(self) -> tuple[list[Table], list[str]]:
        notes = list(self.notes)
        if len(self._rows) > MOST_ROWS:
            notes.insert(0, f"{len(self._rows) - MOST_ROWS:,} more models are not shown.")
        return [[Standing._fields, *self._rows[:MOST_ROWS]]], notes
