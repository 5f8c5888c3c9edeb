"""The accumulators, and the functions that score all their rows at once."""

from __future__ import annotations

from typing import Any, Self

from .._edges import dask
from .._engine.plan import Plan, plan_for
from .._engine.results import Results
from .._engine.run import finished, measure
from .._metrics.bound import Metrics, as_several
from .._types import Data, Keywords, Label, NanPolicy, ZeroActual, ZeroDivision
from .accumulator import BaseAccumulator
from .reports.classification import ClassificationReport, classification_plan
from .reports.regression import RegressionReport, regression_plan
from .result_table import ResultTable


def plan_beside_n(metrics: Metrics, options: Keywords) -> Plan:
    wanted = tuple(metric for metric in as_several(metrics) if not (isinstance(metric, str) and metric == "n"))
    if not wanted:
        raise ValueError("metrics must name at least one metric besides 'n', which is always given.")
    return plan_for(wanted, options)


def _table(results: Results) -> ResultTable:
    assert results.keys is not None
    for name in results.keys.keys() & {"n", *results.plan.reported}:
        raise ValueError(f"A key column and a result are both named {name!r}. Rename the column, or the metric.")
    return ResultTable(results.keys | {"n": results.n} | results.read_all())


def _require_groups(groups: Data) -> None:
    if groups is None:
        raise TypeError("groups is None. Pass a key for each row, or use fm.score or fm.Accumulator.")


class Accumulator(BaseAccumulator):
    """Any metrics, with the options of `fm.score`, for all the rows of any number of updates.

    >>> from fastmetrics import Accumulator
    >>> acc = Accumulator(["roc_auc", "brier"]).update([0, 1], [0.0, 0.5]).update([1, 0], [1.0, 0.5])
    >>> acc.compute()
    {'n': 4, 'roc_auc': 0.875, 'brier': 0.125}
    """

    __module__ = "fastmetrics"  # the name that pickles hold

    def __init__(self, metrics: Metrics, **options: Any) -> None:
        super().__init__(plan_beside_n(metrics, options))

    def update(self, y_true: Data, y_pred: Data, sample_weight: Data = None, *, per: Data = None) -> Self:
        """Add a chunk. If this raises, nothing was added. A unit of `per` may have rows in any chunks."""
        return self._add(y_true, y_pred, sample_weight, None, per)

    def compute(self) -> dict[str, Any]:
        """The rows counted, under "n", and each metric under its name. Updating may go on."""
        results = self._results()
        return {"n": int(results.n)} | results.read_all()


class GroupedAccumulator(BaseAccumulator):
    """`score_groups` for rows that come in chunks.

    >>> from fastmetrics import GroupedAccumulator
    >>> acc = GroupedAccumulator(["mae"]).update([1, 2], [2, 2], ["a", "b"]).update([1], [4], ["a"])
    >>> acc.compute()["mae"].tolist()
    [2.0, 0.0]
    """

    __module__ = "fastmetrics"

    def __init__(self, metrics: Metrics, **options: Any) -> None:
        super().__init__(plan_beside_n(metrics, options))

    def update(self, y_true: Data, y_pred: Data, groups: Data, sample_weight: Data = None, *, per: Data = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        _require_groups(groups)
        return self._add(y_true, y_pred, sample_weight, groups, per)

    def compute(self) -> ResultTable:
        """The table that `score_groups` gives for the rows so far. Updating may go on."""
        return _table(self._results())


class RegressionAccumulator(BaseAccumulator):
    """Takes the options of `fm.regression`, and gives its report for all the rows of any number of updates.

    >>> from fastmetrics import RegressionAccumulator
    >>> RegressionAccumulator().update([1, 2], [1, 4]).update([3], [2]).compute().mae
    1.0
    """

    __module__ = "fastmetrics"

    def __init__(
        self,
        *,
        metrics: Metrics | None = None,
        n_features: int | None = None,
        zero_actual: ZeroActual = "inf",
        nan_policy: NanPolicy = "raise",
    ) -> None:
        plan, self._names = regression_plan(metrics, n_features, zero_actual, nan_policy)
        super().__init__(plan)

    def _arguments(self) -> Keywords:
        defaults = {"n_features": None, "zero_actual": "inf", "nan_policy": "raise"}
        return {"metrics": list(self._plan.asked) if self._names else ["n"], **defaults, **self._plan.options}

    def update(self, y_true: Data, y_pred: Data, sample_weight: Data = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        return self._add(y_true, y_pred, sample_weight)

    def compute(self) -> RegressionReport:
        """The report on the rows so far. Updating may go on."""
        states, headings = self._held
        return RegressionReport(finished(self._plan, states), self._names, headings)


class ClassificationAccumulator(BaseAccumulator):
    """Takes the options of `fm.classification`, and gives its report for all the rows of any number of updates.

    >>> from fastmetrics import ClassificationAccumulator
    >>> ClassificationAccumulator().update(["a", "b"], ["a", "a"]).update(["c", "c"], ["c", "c"]).compute().accuracy
    0.75
    """

    __module__ = "fastmetrics"

    def __init__(
        self,
        *,
        labels: Data = None,
        pos_label: Label = None,
        ignore_label: Label = None,
        zero_division: ZeroDivision = "warn",
        nan_policy: NanPolicy = "raise",
        multilabel: bool | None = None,
        threshold: float | None = None,
        class_axis: int | None = None,
        logits: bool = False,
    ) -> None:
        super().__init__(
            classification_plan(
                labels, pos_label, ignore_label, zero_division, nan_policy, multilabel, class_axis, logits, threshold
            )
        )

    def _arguments(self) -> Keywords:
        return self._plan.options

    def update(self, y_true: Data, y_pred: Data, sample_weight: Data = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        return self._add(y_true, y_pred, sample_weight)

    def compute(self) -> ClassificationReport:
        """The report on the rows so far. Updating may go on."""
        return ClassificationReport(self._snapshot()[0][0])


def results_of(plan: Plan, y_true: Data, y_pred: Data, sample_weight: Data, groups: Data, per: Data) -> Results:
    """Of arguments in memory, or in Dask."""
    if not dask.holds_any(y_true, y_pred, sample_weight, groups, per):
        return measure(plan, y_true, y_pred, sample_weight, groups, per)
    return Accumulator(plan.asked, **plan.options)._add(y_true, y_pred, sample_weight, groups, per)._results()


def score_groups(
    y_true: Data,
    y_pred: Data,
    groups: Data,
    metrics: Metrics,
    *,
    sample_weight: Data = None,
    per: Data = None,
    **options: Any,
) -> ResultTable:
    """Metrics for each group, each exactly as `score` gives it for that group alone.

    Parameters
    ----------
    groups : array-like, or a frame, mapping or struct of several columns
        Each row's key. Keys come back as they were given, and ordered categories in their own order.
    y_true, y_pred, metrics, sample_weight, per, **options
        As in `score`.

    Returns
    -------
    ResultTable
        A dict of arrays, ready for a data frame: the sorted keys under "group" or the names of their columns, the
        rows under "n", and each metric under its name.

    Examples
    --------
    >>> table = score_groups([1, 2, 3], [2, 2, 6], ["a", "b", "a"], ["mae"])
    >>> table["group"].tolist(), table["mae"].tolist()
    (['a', 'b'], [2.0, 0.0])
    """
    _require_groups(groups)
    return _table(results_of(plan_beside_n(metrics, options), y_true, y_pred, sample_weight, groups, per))
