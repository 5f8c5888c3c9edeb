"""Metrics for each group of rows, whole or in chunks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from .._accumulator import Accumulator, Undo
from .._by_name.families import families_for, options_for
from .._classification.multilabel import NO_ROWS, SINGLE_LABELS, Form, read_labels
from .._inputs.arguments import as_columns, with_groups
from .._inputs.chunks import ChunkHeadings, matched_chunk
from .._inputs.column import Column
from .._inputs.containers import as_column
from .._inputs.matching import are_named_after
from .._inputs.rows import no_rows
from .._metrics import LABEL, SCORE, VALUE
from .._regression.request import metric_names
from .._scores.ranking import AREAS
from .key_display import AS_HELD, KeyDisplay
from .keys import Table, joined
from .labels import GroupMargins
from .scores import GroupLosses, areas_by_group
from .values import GroupSums


class State(NamedTuple):
    parts: dict[str, Any]  # for each kind of metric, one of the states below
    display: KeyDisplay | None = None  # None until a key is seen
    form: Form = NO_ROWS


_STATES: dict[str, Any] = {VALUE: GroupSums, LABEL: GroupMargins, SCORE: GroupLosses}


def _requested(metrics: Any) -> list[str]:
    names = [name for name in metric_names(metrics) if name != "n"]
    if not names:
        raise ValueError("metrics must name at least one metric besides 'n', which is always given.")
    return names


class GroupedAccumulator(Accumulator[State]):
    """`score_groups` for rows that come in chunks. It takes every metric but the two that need a sort.

    >>> from fastmetrics import GroupedAccumulator
    >>> acc = GroupedAccumulator(["mae"]).update([1, 2], [2, 2], ["a", "b"]).update([1], [4], ["a"])
    >>> acc.compute()["mae"].tolist()
    [2.0, 0.0]
    """

    __module__ = "fastmetrics"  # the name that pickles hold

    def __init__(self, metrics: str | Iterable[str], **options: Any) -> None:
        self._names = _requested(metrics)
        self._families: dict[str, Any] = families_for(self._names, options)
        for name in set(self._names) & set(AREAS):
            raise ValueError(f"{name} needs all of a group's rows at once, so it cannot stream. Use fm.score_groups.")
        keywords = {option: value for family in self._families.values() for option, value in family.keywords.items()}
        super().__init__({"metrics": self._names, **keywords})

    def update(self, y_true: Any, y_pred: Any, groups: Any, sample_weight: Any = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        keys = as_column(groups, "groups")
        y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)

        def added(state: State, headings: ChunkHeadings, _: Undo) -> tuple[State, ChunkHeadings]:
            actual, predicted = y_true, y_pred
            if self._families.keys() != {LABEL} or self._options["multilabel"]:  # a mask's columns stand for nothing
                actual, predicted, headings = matched_chunk(headings, y_true, y_pred)
            return self._combined(state, self._chunk(actual, predicted, keys, sample_weight)), headings

        return self._change(added)

    def compute(self) -> Table:
        """The table that `score_groups` gives for the rows so far. Updating may go on."""
        return joined(self._tables(), self._names)

    def _tables(self) -> list[Table]:
        parts, display, form = self._held[0]
        if not parts:
            raise no_rows()
        form.require_clear(self._options.get("multilabel"))
        return [parts[kind].table(family, display or AS_HELD) for kind, family in self._families.items()]

    def _chunk(self, y_true: Any, y_pred: Any, keys: Column, sample_weight: Any) -> State:
        parts, form = {}, NO_ROWS
        for kind, family in self._families.items():
            if kind == LABEL:
                rows, form = read_labels(y_true, y_pred, sample_weight, family.options.multilabel)
            else:
                rows = family.rows(y_true, y_pred, sample_weight)
            rows = with_groups(rows, keys, y_true, y_pred)
            if rows.n:
                parts[kind] = _STATES[kind].of(family, rows)
        return State(parts, KeyDisplay.of(keys) if any(part.rows for part in parts.values()) else None, form)

    def _empty(self) -> State:
        return State({})

    def _combined(self, ours: State, theirs: State) -> State:
        form = ours.form.plus(theirs.form)
        parts = ours.parts | theirs.parts
        for kind in ours.parts.keys() & theirs.parts.keys():
            parts[kind] = ours.parts[kind].plus(theirs.parts[kind])
        if ours.display and theirs.display:
            return State(parts, ours.display.plus(theirs.display), form)
        return State(parts, ours.display or theirs.display, form)

    def _reordered(self, state: State, order: list[int], headings: ChunkHeadings) -> State:
        classes = state.parts[SCORE].classes if SCORE in state.parts else None
        if classes is not None and not are_named_after(headings.predicted, classes):
            raise ValueError(
                "The two accumulators had their columns of scores in different orders. Name them as the classes."
            )
        return state._replace(parts={kind: part.reordered(order) for kind, part in state.parts.items()})

    def _rows_in(self, state: State) -> int:
        return max((part.rows for part in state.parts.values()), default=0)

    def _export(self, state: State) -> Any:
        parts = {kind: part.export() for kind, part in state.parts.items()}
        return parts | {"display": state.display and state.display.export(), "form": [*state.form]}

    def _restore(self, exported: Any) -> State:
        parts = {kind: state.restore(exported[kind]) for kind, state in _STATES.items() if kind in exported}
        display, form = exported.get("display"), exported.get("form", SINGLE_LABELS if parts else NO_ROWS)
        return State(parts, display and KeyDisplay.restore(display), Form(*form))


def score_groups(
    y_true: Any, y_pred: Any, groups: Any, metrics: str | Iterable[str], *, sample_weight: Any = None, **options: Any
) -> dict[str, Any]:
    """Metrics for each group, each exactly as `score` gives it for that group alone.

    The result is a dict of arrays, ready for a data frame: the sorted keys under "group", the rows under "n", and
    each metric under its name. Keys come back as they were given, and ordered categories in their own order.

    >>> table = score_groups([1, 2, 3], [2, 2, 6], ["a", "b", "a"], ["mae"])
    >>> table["group"].tolist(), table["mae"].tolist()
    (['a', 'b'], [2.0, 0.0])
    """
    names = _requested(metrics)
    families_for(names, options)  # refuses an option that none of the metrics takes
    areas, streamed = [name for name in names if name in AREAS], [name for name in names if name not in AREAS]
    keys, tables = as_column(groups, "groups"), []
    y_true, y_pred, sample_weight = as_columns(y_true, y_pred, sample_weight)
    if streamed:
        total = GroupedAccumulator(streamed, **options_for(streamed, options))
        tables += total.update(y_true, y_pred, keys, sample_weight)._tables()
    if areas:
        family: Any = families_for(areas, options_for(areas, options))[SCORE]
        rows = with_groups(family.rows(y_true, y_pred, sample_weight), keys, y_true, y_pred)
        tables.append(areas_by_group(family, rows, KeyDisplay.of(keys)))
    return joined(tables, names)
