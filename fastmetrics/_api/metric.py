"""Metrics as values: ours with their parameters chosen, and users' own."""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from .._errors import require, require_flag
from .._metrics.bound import BoundMetric, MetricLike, one_metric, sign_of
from .._metrics.custom import CustomDeclaration, compiled_function, declaration_of
from .._metrics.registry import DECLARATIONS, REQUIRED, declaration_named
from .._types import Data, Stored
from .result_table import ResultTable
from .score import score


class Metric(BoundMetric):
    """A metric with its parameters, made by `fm.metric` or `fm.custom_metric`. It goes wherever a name goes.

    It is immutable and can be pickled, and it can be called in Python and inside `@njit`.
    """

    __module__ = "fastmetrics"  # the name that pickles hold
    __slots__ = ()

    @property
    def greater_is_better(self) -> bool | None:
        """None for a metric that has no direction."""
        return None if self.declaration.better is None else self.sign > 0

    def __call__(self, y_true: Data, y_pred: Data, sample_weight: Data = None, **options: Any) -> float:
        """`fm.score` of this metric."""
        return score(y_true, y_pred, self, sample_weight=sample_weight, **options)

    def __repr__(self) -> str:
        arguments = [repr(self.declaration.name), *(f"{option}={value!r}" for option, value in self.chosen.items())]
        if self.name != self.with_options({}).name:
            arguments.append(f"name={self.name!r}")
        return f"metric({', '.join(arguments)})"

    def __getstate__(self) -> Stored:
        """A user's function is stored by its name where that can be imported, and otherwise whole."""
        stored, declaration = {"options": self.chosen, "name": self.name}, self.declaration
        if not isinstance(declaration, CustomDeclaration):
            return stored | {"metric": declaration.name}
        module, path = declaration.source.__module__, declaration.source.__qualname__
        found = reduce(lambda owner, name: getattr(owner, name, None), path.split("."), sys.modules.get(module))
        if module != "__main__" and isinstance(found, Metric) and found.declaration is declaration:
            return stored | {"import": f"{module}:{path}"}
        return stored | {"function": declaration.function, "better": declaration.better, "declared": declaration.name}

    def __setstate__(self, stored: Stored) -> None:
        if "metric" in stored:
            declaration = declaration_named(stored["metric"])
        elif "import" in stored:
            declaration = pkgutil.resolve_name(stored["import"]).declaration
        else:
            declaration = declaration_of(stored["function"], stored["better"], stored["declared"])
        BoundMetric.__init__(self, declaration, stored["options"], stored["name"])


def metric(metric: MetricLike, /, *, name: str | None = None, **options: Any) -> Metric:
    """A metric with its parameters or options chosen.

    Parameters
    ----------
    metric : a name or a Metric
    name : str, optional
        Its key in results. By default that spells out what was chosen, as in "pinball(alpha=0.1)".
    **options
        Its parameters, and any options that `fm.score` would take for it.

    Examples
    --------
    >>> q90 = metric("pinball", alpha=0.9, name="q90")
    >>> q90([10], [0]), q90.name, q90.greater_is_better
    (9.0, 'q90', False)
    """
    require(name is None or (isinstance(name, str) and name not in ("", "n")), "name", name, "a string other than 'n'")
    original = one_metric(metric)
    return Metric(original.declaration, original.chosen | options, name or (None if options else original.name))


def custom_metric(*, greater_is_better: bool | None, name: str | None = None) -> Callable[[Callable[..., Any]], Metric]:
    """Make a function of one row into a Metric: the weighted mean of what it gives.

    The function takes the actual value, the prediction and any parameters, all as floats. Numba compiles it on first
    use. A row for which it gives NaN, or raises, leaves the metric undefined.

    Parameters
    ----------
    greater_is_better : bool or None
        None says that it has no direction.
    name : str, optional
        By default the function's own.

    Examples
    --------
    >>> @custom_metric(greater_is_better=False)
    ... def shortfall(y, p, penalty=3.0):
    ...     return penalty * (y - p) if y > p else p - y
    >>> shortfall([2, 2], [1, 3]), shortfall([2, 2], [1, 3], penalty=5)
    (2.0, 3.0)
    """
    if greater_is_better is not None:
        require_flag("greater_is_better", greater_is_better)

    def declared(function: Callable[..., Any]) -> Metric:
        better = None if greater_is_better is None else "greater" if greater_is_better else "less"
        compiled = compiled_function(function)
        own_name = compiled.py_func.__name__ if name is None else name
        return metric(BoundMetric(declaration_of(compiled, better, own_name), {}), name=own_name)

    return declared


def greater_is_better(metric: MetricLike) -> bool:
    """Whether a higher value of the metric means a better model. A metric with no direction is an error.

    >>> greater_is_better("rmse"), greater_is_better("f1_macro")
    (False, True)
    """
    return sign_of(metric) > 0


def list_metrics() -> ResultTable:
    """A dict of arrays of text, ready for a data frame, with a row for each metric that has a name.

    "kind" says what is predicted: "value", "label" or "score". "direction" is "greater", "less" or "none", by which
    is better. "parameters" shows any defaults.

    >>> table = list_metrics()
    >>> [column[table["name"] == "pinball"].item() for column in list(table.values())[:4]]
    ['pinball', 'value', 'less', 'alpha=0.5']
    """
    rows = []
    for one in DECLARATIONS.values():
        parameters = [name if value is REQUIRED else f"{name}={value!r}" for name, value in one.parameters.items()]
        rows.append((one.name, one.kind.name, one.better or "none", ", ".join(parameters), one.summary))
    return ResultTable(
        zip(("name", "kind", "direction", "parameters", "summary"), np.array(rows, object).T.copy(), strict=True)
    )
