"""Tables that hold only the cells that occur, with their axes matched by value."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._inputs.labels import export_labels, restore_labels, unify
from .._kernels.classification.cells import FP
from .amounts import Amounts, concatenate


class Sparse(NamedTuple):
    """Cell i lies at `keys[axis][places[axis][i]]` on each axis.

    Pairs have two axes, the actual and the predicted label. Margins have the label, after the group if there is
    one, and three amounts to a cell.
    """

    keys: tuple[NDArray[Any], ...]
    places: tuple[NDArray[Any], ...]
    amounts: Amounts

    @property
    def size(self) -> int:
        return len(self.amounts.table)

    @property
    def rows(self) -> int:
        """The rows counted. In margins, each is a false negative or a true positive of its actual label."""
        rows = self.amounts.rows
        return int(rows.sum() if rows.ndim == 1 else rows[:, :FP].sum())

    def margin_amounts(self) -> tuple[NDArray[Any], Amounts]:
        """From pairs, the labels on either axis and each one's fn, tp and fp."""
        labels, (actual_places, predicted_places) = unify(self.keys)
        actual, predicted = actual_places[self.places[0]], predicted_places[self.places[1]]
        hit = actual == predicted
        by_actual = self.amounts.summed_by(2 * actual + hit, 2 * len(labels)).table
        by_predicted = self.amounts.summed_by(predicted, len(labels)).table
        fn, tp = by_actual[::2], by_actual[1::2]
        return labels, self.amounts.like(np.stack([fn, tp, by_predicted - tp], axis=1))

    def export(self) -> dict[str, Any]:
        places = [axis.tolist() for axis in self.places]
        return {"keys": [export_labels(keys) for keys in self.keys], "places": places, "amounts": self.amounts.export()}

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Sparse":
        places = tuple(np.array(axis, np.intp) for axis in stored["places"])
        return Sparse(tuple(map(restore_labels, stored["keys"])), places, Amounts.restore(stored["amounts"]))


def margins_of(labels: NDArray[Any], amounts: Amounts) -> Sparse:
    """The margins of the labels that occur, from those of all of them."""
    occurring = np.flatnonzero(amounts.rows.any(axis=1))
    if len(occurring) < len(labels):
        labels, amounts = labels[occurring], amounts.like(amounts.table[occurring])
    return Sparse((labels,), (np.arange(len(labels)),), amounts)


def merged(parts: Sequence[Sparse]) -> Sparse:
    """The sum of the tables, its cells in the order of their keys."""
    return parts[0] if len(parts) == 1 else _summed(parts)


def relabelled(table: Sparse, labels: NDArray[Any]) -> Sparse:
    """The table with other labels, in any order, on its last axis."""
    return _summed([table._replace(keys=(*table.keys[:-1], labels))])


def _summed(parts: Sequence[Sparse]) -> Sparse:
    keys, flat = [], np.zeros(sum(part.size for part in parts), np.int64)
    for axis in range(len(parts[0].keys)):
        union, moved = unify([part.keys[axis] for part in parts])
        keys.append(union)
        flat = flat * len(union) + np.concatenate(
            [new[part.places[axis]] for new, part in zip(moved, parts, strict=True)]
        )
    order = np.argsort(flat, kind="stable")  # each part is a sorted run
    flat, amounts = flat[order], concatenate([part.amounts for part in parts])
    starts = np.flatnonzero(np.diff(flat, prepend=-1))
    table = np.add.reduceat(amounts.table[order], starts) if len(starts) else amounts.table
    places = np.divmod(flat[starts], max(len(keys[1]), 1)) if len(keys) == 2 else (flat[starts],)
    return Sparse(tuple(keys), places, amounts.like(table).carried())


def appended(parts: Sequence[Sparse], *more: Sparse) -> list[Sparse]:
    """The parts and more, merged once the later ones outweigh the first, so that each cell is merged seldom."""
    parts = [*parts, *more]
    if len(parts) > 16 or (len(parts) > 2 and sum(part.size for part in parts[1:]) > parts[0].size):
        return [merged(parts)]
    return parts
