"""One metric of one or two models on the same checked rows, and the ways to resample those."""

from __future__ import annotations

from typing import cast

import numpy as np

from .._inputs.arguments import as_columns, with_keys
from .._inputs.column import from_piece
from .._inputs.labels import recoded, sorted_codes
from .._inputs.matching import matched
from .._lazy import lazy
from .._states.keys import numbered_keys
from .._states.protocol import KeyedState, State
from .._types import Data, IntArray
from . import resampling
from .groups import Grouped
from .plan import Plan
from .resampling import Draw, Resampler
from .rules import check_predictions
from .run import read_keys


class Comparison:
    """The plan is strict, and of one metric."""

    def __init__(
        self, plan: Plan, y_true: Data, y_pred: Data, baseline: Data, sample_weight: Data, groups: Data, per: Data
    ) -> None:
        y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)
        empty, rows = plan.states[0].draft().read(y_true, y_pred, sample_weight)
        sides = [rows]
        if baseline is not None:
            empty, other = empty.read(y_true, baseline, sample_weight)
            sides.append(other.with_predicted(matched(rows.predicted, other.predicted._replace(name="baseline"))))
        for side in sides if empty.omit_missing else ():
            check_predictions(side)

        # All the columns are screened together, so that both models and the keys keep the same rows.
        keys = read_keys(plan, y_true, y_pred, groups, per)
        joint = with_keys(rows, keys.columns, y_true, y_pred)
        for side in sides[1:]:
            joint = joint.with_column(side.predicted, side.roles[1])
        y, p, w, *rest = joint.whole(empty.omit_missing)
        self._key_pieces, predictions = rest[: len(keys.columns)], [p, *rest[len(keys.columns) :]]
        self._models = [side.of_pieces([y, predicted, w]) for side, predicted in zip(sides, predictions, strict=True)]
        self._plan, self._empty, self._keys, self._has_units = plan, empty, keys, per is not None

    def _empty_keyed(self, strict: bool) -> KeyedState:
        return cast(KeyedState, self._plan.empty_states(True, strict)[0].having_read(self._empty))

    def states(self) -> list[State | Grouped]:
        """One for each model."""
        if not self._has_units:
            return [self._empty.draft().added_rows(model) for model in self._models]
        units, columns = Grouped(self._empty_keyed(True)), [from_piece("per", piece) for piece in self._key_pieces]
        return [units.added_rows(with_keys(model, columns), self._keys._replace(names=())) for model in self._models]

    @lazy
    def _groups(self) -> IntArray | None:
        """Each row's number among the groups that occur."""
        if not self._key_pieces:
            return None
        codes = numbered_keys(self._key_pieces)[1].from_zero()
        return recoded(codes, np.cumsum(np.bincount(codes) > 0) - 1)

    def _drawing(self, draw_units: Draw) -> Resampler:
        models, groups = self._models, self._groups
        resampler = resampling.by_addends(self._empty_keyed(False), models, groups, draw_units)
        return resampler or resampling.by_draws(
            list(map(self._empty.reweigher, models)), models[0].n, groups, draw_units
        )

    def resampler(self, states: list[State | Grouped]) -> Resampler:
        """It draws rows, or units, or whole groups of either."""
        if self._has_units:
            formula = self._plan.formulas[self._plan.names[0]]
            return resampling.by_units(cast("list[Grouped]", states), formula.causes, len(self._keys.names))
        of_counts = self._empty.resamples_of_counts(self._models) if self._groups is None else None
        return Resampler(*of_counts) if of_counts else self._drawing(resampling.uniformly)

    def within_classes(self) -> Resampler:
        """A row, or a group of rows, belongs to the rarest actual class that it holds."""
        n, groups = self._models[0].n, self._groups
        y = self._models[0].actual.read(0, n)
        if y.values.ndim > 1:  # a multilabel row holds several classes, or none
            rows, classes = y.values.nonzero()
        else:
            rows, classes = np.arange(n), sorted_codes(y, "y_true")[1]
        rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))  # 0 for the rarest class
        strata = np.full(n if groups is None else groups.max() + 1, len(rarity))
        np.minimum.at(strata, rows if groups is None else groups[rows], rarity[classes])
        if np.count_nonzero(np.bincount(strata) == 1) > len(strata) / 2:  # they would be in every resample
            raise ValueError(
                f"{self._plan.names[0]} has no interval here: most resamples lack a class, and most classes have a "
                f"single {'row' if groups is None else 'group'}, so none can be drawn within them. "
                "Use a pooled metric such as accuracy or f1_micro."
            )
        return self._drawing(resampling.within_strata(strata))
