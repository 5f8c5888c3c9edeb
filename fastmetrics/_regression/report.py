"""The result of `fm.regression`."""

from typing import Any

from .._errors import unknown_name, warn
from .._inputs.headings import UNNAMED, Headings
from .._tables import ByName, Table, Tabular
from .causes import first_cause
from .request import REPORTED, Request, rows_in
from .state import Sums

_MOST_OUTPUTS_SHOWN = 8


class RegressionReport(ByName, Tabular):
    """Regression metrics, as attributes or by name: floats, or for several outputs arrays with one value each."""

    def __init__(self, request: Request, sums: Sums | None, headings: Headings = UNNAMED) -> None:
        self._values = request.evaluate(sums)
        assert sums is not None
        self._request, self._sums, self._names = request, sums, request.metrics
        self._outputs = headings.columns
        self.n = rows_in(sums)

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
        column = self._values[:, self._names.index(name)]
        values = column.tolist()
        if cause := first_cause(name, values, self._request, self._sums):
            warn(f"{name} is undefined: {cause}.")
        return values[0] if len(values) == 1 else column.copy()

    def _layout(self) -> tuple[list[Table], list[str]]:
        outputs, shown = len(self._values), self._values[:_MOST_OUTPUTS_SHOWN]
        names = self._outputs or [f"output {index}" for index in range(len(shown))]
        headings = ["value"] if outputs == 1 else names[: len(shown)]
        table: list[list[Any]] = [["metric", *headings], ["n", *[self.n] * len(shown)]]
        table += [[name, *values] for name, values in zip(self._names, shown.T.tolist(), strict=True)]
        notes = [f"{name} is undefined: {cause}." for name, cause in self.undefined.items()]
        return [table], notes + [f"{outputs - len(shown)} more outputs are not shown."] * (outputs > len(shown))
