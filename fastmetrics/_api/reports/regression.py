"""The result of `fm.regression`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..._engine.plan import Plan, plan_for
from ..._engine.results import Results
from ..._inputs.chunks import ChunkHeadings
from ..._metrics.bound import BoundMetric, MetricLike, Metrics, as_several, one_metric
from ..._metrics.kinds import VALUES
from ..._metrics.registry import DECLARATIONS, names_of, unknown_metric
from ..._types import FloatArray
from ..result_table import output_heading
from ..tables import ByName, Table, Tabular, frame_of_columns

Value = float | FloatArray  # an array has one for each output
_MOST_OUTPUTS_SHOWN = 8


def _planned(
    metrics: Metrics | None, n_features: Any, zero_actual: Any, nan_policy: Any
) -> tuple[Plan, tuple[str, ...]]:
    if metrics is None:
        reported = names_of(VALUES, only_reported=True)
        metrics = [
            name for name in reported if n_features is not None or "n_features" not in DECLARATIONS[name].parameters
        ]
    wanted = [metric for metric in as_several(metrics) if not (isinstance(metric, str) and metric == "n")]
    for metric in wanted:
        if (isinstance(metric, str) and metric not in DECLARATIONS) or one_metric(
            metric
        ).declaration.kind is not VALUES:
            raise ValueError(unknown_metric(getattr(metric, "name", metric), names_of(VALUES), "regression metric"))
    given = {"n_features": n_features, "zero_actual": zero_actual, "nan_policy": nan_policy}
    defaults, checked = VALUES.checked(), VALUES.checked(**given)
    options = {option: value for option, value in checked.items() if value != defaults[option]}
    plan = plan_for(wanted or "max_error", options)  # some sum must count the rows
    return plan, plan.names if wanted else ()


_remembered = lru_cache(256, typed=True)(_planned)


def regression_plan(
    metrics: Any, n_features: object, zero_actual: object, nan_policy: object
) -> tuple[Plan, tuple[str, ...]]:
    """The plan for the report's options, and the names to report."""
    several = metrics if metrics is None else tuple(metrics) if type(metrics) is list else as_several(metrics)
    try:
        return _remembered(several, n_features, zero_actual, nan_policy)
    except TypeError:  # an option is wrong, perhaps because it cannot be hashed: that is said below
        pass
    return _planned(several, n_features, zero_actual, nan_policy)


class RegressionReport(ByName, Tabular):
    """Regression metrics, as attributes or by name: floats, or for several outputs arrays with one value each."""

    mae: Value
    mse: Value
    rmse: Value
    max_error: Value
    mean_residual: Value
    mape: Value
    mape_percent: Value
    rmspe: Value
    smape: Value
    wape: Value
    msle: Value
    rmsle: Value
    ss_res: Value
    ss_tot: Value
    r2: Value
    adjusted_r2: Value
    explained_variance: Value

    def __init__(self, results: Results, names: tuple[str, ...], headings: ChunkHeadings) -> None:
        self._results, self._names, self._headings = results, names, headings
        self.n: int = self._results.n

    def to_dict(self) -> dict[str, Any]:
        """`n` and every computed metric. This does not warn; `undefined` holds the causes."""
        values, places = self._results.values, self._results.plan.places
        if type(values[0]) is not float:
            values = list(map(np.array, values))
        metrics: dict[str, Any] = {"n": self.n}
        for name in self._names:
            metrics[name] = values[places[name]]
        return metrics

    def to_frame(self) -> Any:
        """A pandas DataFrame of `to_dict()`, with a row for each output.

        If there are several, the column "output" has their names, or else their numbers.
        """
        outputs, headings = np.size(self._results.values[0]), self._headings.completed()[0]
        columns: dict[str, object] = {}
        if outputs > 1:
            columns[output_heading(self._names)] = list(headings.columns or range(outputs))
        for name, value in self.to_dict().items():
            columns[name] = np.full(outputs, value)
        return frame_of_columns(columns)

    @property
    def undefined(self) -> dict[str, str]:
        """The cause of each metric that is NaN or infinite, or has its value only by convention."""
        return {name: cause for name in self._names if (cause := self._results.cause(name))}

    def __getitem__(self, metric: MetricLike) -> Value:
        name = metric.name if isinstance(metric, BoundMetric) else metric
        if name in self._names:
            value = self._results.read(name)
            return value if type(value) is float else value.copy()
        if name == "n":
            return self.n
        if name not in names_of(VALUES):
            raise KeyError(unknown_metric(name, (*self._names, *names_of(VALUES)), "regression metric"))
        needs_features = "n_features" in DECLARATIONS[name].parameters
        mend = "Pass n_features=, and keep it in metrics=." if needs_features else "Add it to metrics=."
        raise KeyError(f"{name} was not computed. {mend}")

    def _layout(self) -> tuple[list[Table], list[str]]:
        outputs = np.size(self._results.values[0])
        shown = min(outputs, _MOST_OUTPUTS_SHOWN)
        names = self._headings.completed()[0].columns or [f"output {index}" for index in range(shown)]
        table: list[list[Any]] = [["metric", *(["value"] if outputs == 1 else names[:shown])], ["n", *[self.n] * shown]]
        table += [[name, *np.ravel(self._results.value(name))[:shown].tolist()] for name in self._names]
        notes = [f"{name} is undefined: {cause}." for name, cause in self.undefined.items()]
        return [table], notes + [f"{outputs - shown} more outputs are not shown."] * (outputs > shown)
