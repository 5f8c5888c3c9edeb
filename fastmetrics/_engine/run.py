"""Take a plan's states through rows, add them up, and finish them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from .._inputs.arguments import as_columns, unwrapped
from .._inputs.column import Column
from .._inputs.rows import no_rows
from .._states.keys import KeyColumns, Keys
from .._states.protocol import Finished, KeyedState, State, Undo, Values
from .._types import Data
from .groups import Grouped
from .plan import Plan
from .results import Results
from .units import group_starts, means_over_units, note_on

States = Sequence[State | Grouped]  # one for each of a plan's, all with keys or all without
_OTHER_ROWS = "ignore_label or nan_policy drops rows for only some of these metrics. Score those apart."


def empty_groups(plan: Plan, has_units: bool) -> list[Grouped]:
    """A unit is left out for what its actuals are, whatever was predicted. Only a strict state sees that."""
    return [Grouped(cast(KeyedState, state)) for state in plan.empty_states(True, plan.strict or has_units)]


def _require_no_rows(states: States) -> None:
    if any(state.rows for state in states):
        raise ValueError("Some rows come with per= and others without. Pass it with every chunk, or with none.")


def read_keys(plan: Plan, y_true: Data, y_pred: Data, groups: Data, per: Data) -> KeyColumns:
    """`y_true` and `y_pred` come from `as_columns`."""
    if isinstance(y_true, Column) and isinstance(y_pred, Column):
        return KeyColumns.read(groups, per, plan.states[0].mask_shape(y_true, y_pred))
    return KeyColumns.read(groups, per, None)


def _updated_without_keys(
    plan: Plan, states: list[State], y_true: Data, y_pred: Data, sample_weight: Data, first_row: int, undo: Undo | None
) -> list[State]:
    states = list(states)
    for places in plan.teams:
        first = states[places[0]]
        if len(places) == 1:
            states[places[0]] = first.update(y_true, y_pred, sample_weight, first_row, undo)
            continue
        team = first.update_team([states[place] for place in places], y_true, y_pred, sample_weight, first_row, undo)
        for place, state in zip(places, team, strict=True):
            states[place] = state
    return states


def updated(
    plan: Plan, states: States, y_true: Data, y_pred: Data, sample_weight: Data,
    groups: Data = None, per: Data = None, first_row: int = 0, undo: Undo | None = None,
) -> States:  # fmt: skip
    is_keyed = groups is not None or per is not None
    if is_keyed or len(states) > 1:
        y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)
    if not is_keyed:
        if isinstance(states[0], Grouped):
            _require_no_rows(states)
            states = plan.states
        return _updated_without_keys(plan, cast("list[State]", states), y_true, y_pred, sample_weight, first_row, undo)
    if not (isinstance(states[0], Grouped) and states[0].parts):
        _require_no_rows(states)
        states = empty_groups(plan, per is not None)
    grouped, keys = cast("list[Grouped]", states), read_keys(plan, y_true, y_pred, groups, per)
    if grouped[0].parts and grouped[0].has_units != (per is not None):
        _require_no_rows(states)
    return [one.update(y_true, y_pred, sample_weight, keys, first_row) for one in grouped]


def added(ours: States, theirs: States) -> States:
    """The sums of two plans' states. This may use up `theirs`, and leaves `ours` as they are."""
    if isinstance(ours[0], Grouped) or isinstance(theirs[0], Grouped):
        if not any(state.rows for state in theirs):
            return ours
        if not any(state.rows for state in ours):
            return theirs
        if getattr(ours[0], "has_units", False) != getattr(theirs[0], "has_units", False):
            _require_no_rows(ours)
    return [other.plus(state) for state, other in zip(ours, theirs, strict=True)]  # type: ignore[arg-type]


def finished(plan: Plan, states: States) -> Results:
    if isinstance(states[0], Grouped):
        return _finished_by_key(plan, cast("list[Grouped]", states))
    return _joined(plan, [state.finish() for state in cast("list[State]", states)])


def _joined(plan: Plan, parts: list[Finished]) -> Results:
    n, values, codes = parts[0]
    for part in parts:
        if not part.n:
            raise no_rows()
        if part.n != n and any(metric.settings.get("ignore_label") is not None for metric in plan.metrics.values()):
            raise ValueError(_OTHER_ROWS)
        if part is not parts[0]:
            n, values, codes = max(n, part.n), values + part.values, codes + part.codes
    return Results(plan, n, values, codes)


def _finished_by_key(plan: Plan, states: list[Grouped]) -> Results:
    tables: list[tuple[Keys, Finished]] = []
    notes: dict[str, str] = {}
    for state, metrics in zip(states, plan.names_by_state, strict=True):
        keys, own = state.finish()
        if state.has_units:
            causes = [plan.formulas[name].causes for name in metrics]
            notes |= {
                name: note
                for name, *of_one in zip(metrics, own.codes, causes, strict=True)
                if name in plan.metrics and (note := note_on(name, *of_one))
            }
            starts = group_starts(keys, len(state.names))
            keys, own = keys.where(starts[:-1]), means_over_units(own, causes, starts)
        tables.append((keys, own))
    values, codes = [one for _, own in tables for one in own.values], [one for _, own in tables for one in own.codes]
    (keys, first), names, displays = tables[0], states[0].names, states[0].displays
    if not names:
        return Results(plan, int(max(own.n[0] for _, own in tables)), _only(values), _only(codes), None, notes)
    columns = [keys.column(index) for index in range(len(names))]
    for other_keys, other in tables[1:]:
        same_keys = all(np.array_equal(column, other_keys.column(index)) for index, column in enumerate(columns))
        if not (same_keys and np.array_equal(first.n, other.n)):
            raise ValueError(_OTHER_ROWS)
    ranks = [
        display.ranks(labels)[places] for display, labels, places in zip(displays[: len(names)], *keys, strict=False)
    ]
    order = np.lexsort(ranks[::-1]) if any(display.orders for display in displays) else slice(None)
    shown = {
        name: display.shown(column[order]) for name, display, column in zip(names, displays, columns, strict=False)
    }
    values, codes = [one[order] for one in values], [one[order] for one in codes]
    numbered = keys.first_columns(len(names)).where(order)
    return Results(plan, first.n[order], values, codes, shown, notes, numbered)


def _only(arrays: list[Values]) -> list[Values]:
    """Without the axis of a single key."""
    return [array[0] if array.ndim > 1 else array.item() for array in arrays]


def measure(
    plan: Plan, y_true: Data, y_pred: Data, sample_weight: Data, groups: Data = None, per: Data = None
) -> Results:
    if groups is None and per is None and len(plan.states) == 1:
        state = plan.states[0]
        quick = state.finished_plain(y_true, y_pred, sample_weight)
        if quick is None:
            y_true, y_pred, sample_weight = unwrapped(y_true, y_pred, sample_weight)
            quick = state.finished_plain(y_true, y_pred, sample_weight)
        return _joined(plan, [quick or state.update(y_true, y_pred, sample_weight).finish()])
    return finished(plan, updated(plan, plan.states, y_true, y_pred, sample_weight, groups, per))
