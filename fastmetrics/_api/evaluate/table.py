"""Finish a board, and lay out its results with a row for each key and model."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from ..._edges.frames import Source
from ..._edges.frames.tables import Repeated
from ..._engine.plan import Plan
from ..._engine.results import Results
from ..._errors import warn
from ..._types import FloatArray, Numbers
from .columns import Roles


def _result_names(plan: Plan, has_intervals: bool) -> list[str]:
    ends = [f"{name}_{end}" for name in plan.names for end in ("low", "high")] if has_intervals else []
    return [*plan.reported, *ends]


def require_distinct_names(roles: Roles, plan: Plan, has_intervals: bool) -> None:
    names = [*roles.by, "model", "n", *_result_names(plan, has_intervals)]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"Two columns of the result would be named {name!r}. Rename the column, or the metric.")


def require_one_output(results: Results) -> None:
    for name in results.plan.names:
        if np.ndim(results.value(name)) > (results.keys is not None):
            raise ValueError(
                f"{name} has a value for each of several outputs. Evaluate one column of actuals at a time."
            )


def warn_of_causes(by_model: Sequence[Results], models: Sequence[Hashable]) -> None:
    """What holds for every model is said once."""
    whose: dict[str, list[Hashable]] = {}
    for model, results in zip(models, by_model, strict=True):
        for name in results.plan.names:
            for message in results.warnings(name):
                whose.setdefault(message, []).append(model)
    for message, own in whose.items():
        warn(message if len(own) == len(models) else f"For {', '.join(map(repr, own))}: {message}")


def columns_of(
    by_model: Sequence[Results], roles: Roles, ends: dict[str, FloatArray], source: Source
) -> dict[Hashable, Repeated | Numbers]:
    first, n_models = by_model[0], len(by_model)
    n_keys = np.size(first.n)
    columns: dict[Hashable, Repeated | Numbers] = {
        name: Repeated(labels, np.arange(n_keys).repeat(n_models), source.dtypes[name])
        for name, labels in (first.keys or {}).items()
    }
    is_of_one_type = set(map(type, roles.models)) in ({str}, {int})  # as all but pandas need a column to be
    names = roles.models if is_of_one_type or source.library == "pandas" else map(str, roles.models)
    columns["model"] = Repeated(np.fromiter(names, object, n_models), np.tile(np.arange(n_models), n_keys))
    columns["n"] = np.column_stack([results.n for results in by_model]).ravel()
    for name in first.plan.reported:
        columns[name] = np.column_stack([results.value(name) for results in by_model]).ravel()
        if name in ends:
            columns[f"{name}_low"], columns[f"{name}_high"] = ends[name].reshape(-1, 2).T.copy()
    return columns
