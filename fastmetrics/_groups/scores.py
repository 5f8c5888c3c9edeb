"""Metrics of scores for each group: the losses stream, and the areas sort each group."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._by_name.families import ScoreMetrics, Target
from .._classification.scores import ONE_CLASS
from .._inputs.labels import export_labels, restore_labels, sorted_codes, unify
from .._inputs.rows import Rows, no_rows
from .key_display import KeyDisplay
from .keys import Table, keyed_table, warn_if_undefined
from .values import GroupSums


class GroupLosses(NamedTuple):
    """`found` holds the actual labels seen, and `classes` those of the columns of probabilities, if several."""

    found: NDArray[Any]
    classes: NDArray[Any] | None
    sums: dict[str, GroupSums]

    @staticmethod
    def of(family: ScoreMetrics, rows: Rows) -> "GroupLosses":
        found, pos_label = family.found_labels(rows), family.options.pos_label
        if not len(found):
            return GroupLosses(found, None, {})
        if rows.width > 1:
            target, rows = family.target(found, rows)
        else:  # whether the positive class suits the labels can be judged only when all chunks are in
            target = Target(1 if pos_label is None else pos_label)
        losses, omit = {name: target.loss(name)[0] for name in family.names}, family.omit_missing
        sums = {name: GroupSums.for_request(loss.request, loss.rows(rows, omit), omit) for name, loss in losses.items()}
        return GroupLosses(found, target.classes, sums)

    def plus(self, other: "GroupLosses") -> "GroupLosses":
        if not (self.sums and other.sums):
            return self if self.sums else other
        if not np.array_equal(np.asarray(self.classes), np.asarray(other.classes)):
            raise ValueError("The columns of y_pred stand for different classes in different chunks. Pass labels=.")
        sums = {name: ours.plus(other.sums[name]) for name, ours in self.sums.items()}
        return GroupLosses(unify([self.found, other.found])[0], self.classes, sums)

    @property
    def rows(self) -> int:
        return max((sums.rows for sums in self.sums.values()), default=0)

    def reordered(self, order: list[int]) -> "GroupLosses":
        """Columns that are named after the classes were put in their order as they came."""
        return self

    def table(self, family: ScoreMetrics, display: KeyDisplay) -> Table:
        if not self.sums:
            raise no_rows()
        target, table = family.single_target(self.found) if self.classes is None else Target(None, self.classes), {}
        for name, sums in self.sums.items():
            loss, factor = target.loss(name)
            table.update(sums.table_for(loss.request, (name,), display))
            table[name] = table[name] * factor
        return table

    def export(self) -> dict[str, Any]:
        return {
            "found": export_labels(self.found),
            "classes": None if self.classes is None else export_labels(self.classes),
            "sums": {name: sums.export() for name, sums in self.sums.items()},
        }

    @staticmethod
    def restore(stored: dict[str, Any]) -> "GroupLosses":
        sums = {name: GroupSums.restore(one) for name, one in stored["sums"].items()}
        return GroupLosses(
            restore_labels(stored["found"]), stored["classes"] and restore_labels(stored["classes"]), sums
        )


def areas_by_group(family: ScoreMetrics, rows: Rows, display: KeyDisplay) -> Table:
    target, rows = family.target(family.found_labels(rows), rows)
    actual, scores, weights, groups = rows.whole(family.omit_missing)
    keys, codes = sorted_codes(groups, "groups")
    counts = np.bincount(codes, minlength=len(keys))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts[counts > 0])[:-1])
    table = keyed_table(keys[counts > 0], counts[counts > 0], display)
    for name in family.names:
        areas, all_positive = np.empty(len(members)), np.zeros((len(members), 1), bool)
        for group, part in enumerate(members):
            own = actual.where(part)
            areas[group] = target.area(name, own, scores.values[part], weights and weights.values[part])
            all_positive[group] = target.lacks_negatives(name, own)
        table[name] = areas
        warn_if_undefined(table, name, ONE_CLASS, all_positive)
    return table
