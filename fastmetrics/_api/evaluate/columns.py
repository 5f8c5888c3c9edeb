"""Which columns of a frame are what."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from ..._edges.frames import Batch
from ..._engine.models import ModelRows, SharedKeys
from ..._errors import require
from ..._inputs.column import Column
from ..._inputs.containers import as_column, from_frame
from ..._states.keys import KeyColumns

Names = tuple[Hashable, ...]
Named = Hashable | Iterable[Hashable]  # a column, or several


def _can_be_keys(names: Names) -> bool:
    try:
        hash(names)
    except TypeError:
        return False
    return True


def names_of(named: Named, argument: str) -> Names:
    """None gives none."""
    if named is None:
        return ()
    names: tuple[Any, ...] = (
        (named,) if isinstance(named, str | bytes) or not isinstance(named, Iterable) else tuple(named)
    )
    is_data = getattr(named, "shape", ()) != () and not all(isinstance(name, str) for name in names[:1])
    if is_data or not _can_be_keys(names):
        raise TypeError(f"{argument} takes names of columns, not their data or expressions. For arrays, use fm.score.")
    require(len(set(names)) == len(names), argument, named, "names of columns, each once")
    return names


def _column(batch: Batch, names: Names) -> Column:
    label = ", ".join(map(repr, names))
    return from_frame([as_column(batch[name], repr(name)) for name in names], names, label)


def key_columns(batch: Batch, groups: Names, units: Names) -> KeyColumns:
    return KeyColumns(groups, [as_column(batch[name], repr(name)) for name in groups + units], units)


def shared_keys(batch: Batch, groups: Names, units: Names) -> SharedKeys | None:
    return SharedKeys.of(key_columns(batch, groups, units)) if groups or units else None


class Roles(NamedTuple):
    """`groups` has only those columns that are drawn whole, and that `by` and `per` leave open."""

    actual: Names
    models: dict[Hashable, Names]
    weight: Names
    by: Names
    per: Names
    groups: Names

    @staticmethod
    def of(
        actual: Named,
        predicted: Named | Mapping[Hashable, Named],
        weight: Hashable,
        by: Named,
        per: Named,
        groups: Named,
    ) -> Roles:
        if isinstance(predicted, Mapping):
            models = {model: names_of(columns, f"predicted[{model!r}]") for model, columns in predicted.items()}
        else:
            models = {name: (name,) for name in names_of(predicted, "predicted")}
        require(bool(models) and all(models.values()), "predicted", predicted, "the columns of one or more models")
        actuals, weights = names_of(actual, "actual"), names_of(weight, "weight")
        require(bool(actuals), "actual", actual, "the name of a column")
        require(len(weights) < 2, "weight", weight, "the name of one column")
        keys, units, drawn = names_of(by, "by"), names_of(per, "per"), names_of(groups, "groups")
        open_groups = tuple(name for name in drawn if name not in keys)
        require(bool(open_groups) or not drawn, "groups", groups, "a column that varies within each key of by")
        return Roles(actuals, models, weights, keys, units, () if drawn == units else open_groups)

    @property
    def columns(self) -> Names:
        predicted = (name for names in self.models.values() for name in names)
        return tuple(dict.fromkeys((*self.actual, *predicted, *self.weight, *self.by, *self.per, *self.groups)))

    def actuals(self, batch: Batch) -> Column:
        return _column(batch, self.actual)

    def weights(self, batch: Batch) -> Column | None:
        return _column(batch, self.weight) if self.weight else None

    def rows(self, batch: Batch, first_row: int) -> ModelRows:
        predictions = [_column(batch, names) for names in self.models.values()]
        return ModelRows(self.actuals(batch), predictions, self.weights(batch), first_row)
