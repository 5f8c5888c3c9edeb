"""Find the classes of a whole frame first, so that a batch or a key that lacks one is read like the others."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..._edges.frames import Batch, Source
from ..._engine.plan import Plan, plan_for
from ..._inputs.labels import find, readable_labels, unify
from ..._inputs.numbers import read_numbers
from ..._inputs.orders import orders_of
from ..._metrics.bound import BoundMetric
from ..._metrics.kinds import LABELS
from ..._states.confusion.state import distinct_labels
from ..._types import Labels
from .board import portable
from .columns import Roles


@dataclass(frozen=True)
class _Found:
    """The actual labels so far. Missing ones are left for the metrics to refuse or omit."""

    roles: Roles
    labels: Labels = field(default_factory=lambda: np.empty(0, np.int64))
    are_ordered: bool = False

    def with_batch(self, batch: Batch, first_row: int) -> _Found:
        actual, weights = self.roles.actuals(batch), self.roles.weights(batch)
        labels = distinct_labels(readable_labels(actual), True, weights and read_numbers(weights, weights.name))
        return self + _Found(self.roles, labels, bool(orders_of(actual)))

    def __add__(self, other: _Found) -> _Found:
        return _Found(self.roles, unify([self.labels, other.labels])[0], self.are_ordered or other.are_ordered)

    def __radd__(self, zero: int) -> _Found:
        return self


def _classes_needed(metric: BoundMetric, roles: Roles, draws_rows: bool) -> int | None:
    """How many classes its scores are for, if it has to know which they are."""
    settings, widths = metric.settings, {len(columns) for columns in roles.models.values()}
    if settings.get("labels", ()) is not None or settings["multilabel"] or len(roles.actual) > 1:
        return None
    if settings.get("threshold") is not None:
        return 2 if draws_rows else None
    return max(widths) if max(widths) > 1 else None


def with_classes(plan: Plan, roles: Roles, source: Source, draws_rows: bool) -> Plan:
    """This reads the column of actuals once more, where that is of use and can be done."""
    needed = {name: _classes_needed(metric, roles, draws_rows) for name, metric in plan.metrics.items()}
    if source.is_read_once or not any(needed.values()) or (source.is_in_memory and not draws_rows):
        return plan
    found, metrics = source.reduced(_Found(roles), list(dict.fromkeys(roles.actual + roles.weight)), False), []
    for name, metric in plan.metrics.items():
        labels, ignored = found.labels, metric.settings.get("ignore_label")
        if ignored is not None and len(labels) != needed[name] and (place := find(labels, ignored)) is not None:
            labels = np.delete(labels, place)
        reads_pairs = metric.declaration.kind is LABELS and bool(getattr(metric.formula(), "pairs", 0))
        would_reorder = found.are_ordered and reads_pairs
        is_of_use = len(labels) == needed[name] and not would_reorder
        metrics.append(portable(metric.with_options({"labels": labels}, name) if is_of_use else metric))
    return plan_for(metrics, {})
