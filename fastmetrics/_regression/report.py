"""The result of `fm.regression`."""

from typing import Any

import numpy as np

from .._errors import unknown_name, warn
from .._inputs.chunks import ChunkHeadings
from .._inputs.rows import no_rows
from .._tables import ByName, Table, Tabular
from .causes import first_cause
from .request import REPORTED, Request, rows_in
from .state import Sums

_MOST_OUTPUTS_SHOWN = 8


class RegressionReport(ByName, Tabular):
    """Regression metrics, as attributes or by name: floats, or for several outputs arrays with one value each."""

    def __init__(self, request: Request, sums: Sums | None, headings: ChunkHeadings) -> None:
        self.n = 0 if sums is None else rows_in(sums)
        if sums is None or not self.n:
            raise no_rows()
        self._values = sums.evaluate(request.numbers, request.plan, request.n_features)
        self._request, self._sums, self._names = request, sums, request.metrics
        self._headings = headings

    def to_dict(self) -> dict[str, Any]:
        """`n` and every computed metric. This does not warn; `undefined` holds the causes."""
        values = self._values
        metrics = {"n": self.n}
        metrics.update(zip(self._names, values.tolist()[0] if len(values) == 1 else values.T.copy(), strict=False))
        return metrics

    @property
    def undefined(self) -> dict[str, str]:
        """The cause of each metric that is NaN or infinite, or has its value only by convention."""
        columns = zip(self._names, self._values.T.tolist(), strict=True)
        return {
            name: cause for name, values in columns if (cause := first_cause(name, values, self._request, self._sums))
        }

    def __getitem__(self, name: str) -> Any:
        if name == "n":
            return self.n
        if name not in self._names:
            if name not in REPORTED:
                raise KeyError(unknown_name("regression metric", name, REPORTED))
            mend = "Pass n_features=, and keep it in metrics=." if name == "adjusted_r2" else "Add it to metrics=."
            raise KeyError(f"{name} was not computed. {mend}")
        place = self._names.index(name)
        values = [self._values.item(place)] if len(self._values) == 1 else self._values[:, place].tolist()
        if cause := first_cause(name, values, self._request, self._sums):
            warn(f"{name} is undefined: {cause}.")
        return values[0] if len(values) == 1 else np.array(values)

    def _layout(self) -> tuple[list[Table], list[str]]:
        outputs, shown = len(self._values), self._values[:_MOST_OUTPUTS_SHOWN]
        names = self._headings.completed()[0].columns or [f"output {index}" for index in range(len(shown))]
        headings = ["value"] if outputs == 1 else names[: len(shown)]
        table: list[list[Any]] = [["metric", *headings], ["n", *[self.n] * len(shown)]]
        table += [[name, *values] for name, values in zip(self._names, shown.T.tolist(), strict=True)]
        notes = [f"{name} is undefined: {cause}." for name, cause in self.undefined.items()]
        return [table], notes + [f"{outputs - len(shown)} more outputs are not shown."] * (outputs > len(shown))
