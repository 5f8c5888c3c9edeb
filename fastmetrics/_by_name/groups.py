"""Metrics for each group of rows, whole or in chunks."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._accumulator import Accumulator
from .._classification.scores import DIVIDED_BY_ZERO
from .._errors import warn
from .._inputs.arguments import with_groups
from .._inputs.labels import export_labels, restore_labels, sorted_codes, unify
from .._inputs.rows import Rows, no_rows
from .._metrics import LABEL, SCORE, VALUE
from .._regression.causes import cause_of
from .._regression.request import metric_names
from .._scores.thresholds import ONE_CLASS, weighty_rows
from .families import AREAS, ScoreMetrics, Target, families_for, options_for
from .group_states import GroupMargins, GroupSums

State = dict[str, Any]  # by VALUE, LABEL, or a loss's name; SCORE holds the labels seen and the columns of scores


def _requested(metrics: Any) -> list[str]:
    names = [name for name in metric_names(metrics) if name != "n"]
    if not names:
        raise ValueError("metrics must name at least one metric besides 'n', which is always given.")
    return names


def _warn_of_groups(name: str, keys: NDArray[Any], values: NDArray[Any], cause_for: Any) -> None:
    bad = np.flatnonzero(~np.isfinite(values).reshape(len(keys), -1).all(axis=1))
    if bad.size:
        warn(
            f"{name} is undefined in {bad.size} of {len(keys)} groups, first in {keys[bad[0]]!s}: {cause_for(bad[0])}."
        )


def _require_same_rows(counts: list[NDArray[Any]]) -> None:
    if not all(np.array_equal(counts[0], other) for other in counts):
        raise ValueError(
            "ignore_label drops rows for only some of these metrics. Score the label metrics on their own."
        )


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
        if unstreamed := [name for name in self._names if name in AREAS]:
            raise ValueError(
                f"{unstreamed[0]} needs all of a group's rows at once, so it cannot be accumulated. Use fm.score_groups."
            )
        checked: dict[str, Any] = {}
        for kind, family in self._families.items():
            spelled = options if kind == VALUE else family.options.as_keywords()
            checked |= {option: spelled.get(option, default) for option, default in family.defaults.items()}
        super().__init__({"metrics": self._names, **checked})

    def update(self, y_true: Any, y_pred: Any, groups: Any, sample_weight: Any = None) -> Self:
        """Add a chunk. If this raises, nothing was added."""
        chunk: State = {}
        for kind, family in self._families.items():
            rows = with_groups(family.rows(y_true, y_pred, sample_weight), groups)
            if not rows.n:
                return self
            if kind == VALUE:
                chunk[kind] = GroupSums.of(family.request, rows, family.omit_missing)
            elif kind == LABEL:
                chunk[kind] = GroupMargins.of(family, rows)
            else:
                chunk |= self._losses(family, rows)
        with self._lock:
            self._state = self._combined(self._state, chunk)
        return self

    def _losses(self, family: ScoreMetrics, rows: Rows) -> State:
        found, by_class = family.found_labels(rows), len(rows.columns[1].shape) > 1  # type: ignore[union-attr]
        if not len(found):
            return {}
        target = (
            family.target(found, rows)
            if by_class
            else Target(1 if family.options.pos_label is None else family.options.pos_label)
        )
        state: State = {SCORE: (found, target.classes)}
        for name in family.names:
            loss = target.loss(name)[0]
            state[name] = GroupSums.of(loss.request, loss.rows(rows, family.omit_missing), family.omit_missing)
        return state

    def compute(self) -> dict[str, Any]:
        """The table that `score_groups` gives for the rows so far. Updating may go on."""
        state, columns, results = self._snapshot(), {}, []
        if not state or (LABEL in state and not state[LABEL].parts):
            raise no_rows()
        if VALUE in state:
            request, sums = self._families[VALUE].request, state[VALUE]
            keys, counts, values = sums.evaluate(request)
            results.append((keys, counts))
            for name, column in zip(request.metrics, values, strict=True):
                columns[name] = column
                table_rows = np.flatnonzero(sums.sums.counts()).reshape(len(keys), sums.outputs)
                _warn_of_groups(
                    name,
                    keys,
                    column,
                    lambda i: cause_of(name, request, sums.sums, table_rows[i, np.isfinite(column[i]).argmin()]),
                )
        if LABEL in state:
            family = self._families[LABEL]
            keys, counts, scores = state[LABEL].evaluate(family)
            results.append((keys, counts))
            for name, (column, filled) in scores.items():
                columns[name] = column
                if family.options.zero_division == "warn":
                    _warn_of_groups(name, keys, column, lambda _: "its class does not occur there")
                    if filled:
                        warn(f"{name} is undefined in some groups: {DIVIDED_BY_ZERO}.")
        if SCORE in state:
            family, (found, classes) = self._families[SCORE], state[SCORE]
            target = family.target(found, None) if classes is None else Target(None, classes)
            for name in family.names:
                loss, factor = target.loss(name)
                keys, counts, (column,) = state[name].evaluate(loss.request)
                results.append((keys, counts))
                columns[name] = column * factor
        keys, counts = results[0]
        if not len(keys):
            raise no_rows()
        _require_same_rows([counts for _, counts in results])
        return {"group": keys, "n": counts} | {name: columns[name] for name in self._names}

    def _empty(self) -> State:
        return {}

    def _combined(self, ours: State, theirs: State) -> State:
        combined = ours | theirs
        for part in ours.keys() & theirs.keys() - {SCORE}:
            combined[part] = ours[part].plus(theirs[part])
        if SCORE in ours and SCORE in theirs:
            if not np.array_equal(ours[SCORE][1], theirs[SCORE][1]):
                raise ValueError("The columns of y_pred stand for different classes in different chunks. Pass labels=.")
            combined[SCORE] = unify([ours[SCORE][0], theirs[SCORE][0]])[0], ours[SCORE][1]
        return combined

    def _export(self, state: State) -> Any:
        return {
            part: [None if labels is None else export_labels(labels) for labels in held]
            if part == SCORE
            else held.export()
            for part, held in state.items()
        }

    def _restore(self, exported: Any) -> State:
        return {
            part: tuple(labels and restore_labels(labels) for labels in held)
            if part == SCORE
            else (GroupMargins if part == LABEL else GroupSums).restore(held)
            for part, held in exported.items()
        }


def _areas_by_group(family: ScoreMetrics, rows: Rows) -> dict[str, Any]:
    target = family.target(family.found_labels(rows), rows)
    actual, scores, weights, groups = weighty_rows(rows, family.omit_missing)
    keys, codes = sorted_codes(groups, "groups")
    counts = np.bincount(codes, minlength=len(keys))
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts[counts > 0])[:-1])
    table = {"group": keys[counts > 0], "n": counts[counts > 0]}
    for name in family.names:
        table[name] = np.array(
            [
                target.area(name, actual.where(part), scores.values[part], weights and weights.values[part])
                for part in members
            ]
        )
        _warn_of_groups(name, table["group"], table[name], lambda _: ONE_CLASS)
    return table


def score_groups(
    y_true: Any, y_pred: Any, groups: Any, metrics: str | Iterable[str], *, sample_weight: Any = None, **options: Any
) -> dict[str, Any]:
    """Metrics for each group, each exactly as `score` gives it for that group alone.

    The result is a dict of arrays, ready for a data frame: the sorted keys under "group", the rows under "n", and
    each metric under its name. Keys are integers, strings or dates.

    >>> table = score_groups([1, 2, 3], [2, 2, 6], ["a", "b", "a"], ["mae"])
    >>> table["group"].tolist(), table["mae"].tolist()
    (['a', 'b'], [2.0, 0.0])
    """
    names = _requested(metrics)
    families_for(names, options)  # refuses an option that none of the metrics takes
    areas, streamed = [name for name in names if name in AREAS], [name for name in names if name not in AREAS]
    table: dict[str, Any] = {}
    if streamed:
        table |= (
            GroupedAccumulator(streamed, **options_for(streamed, options))
            .update(y_true, y_pred, groups, sample_weight)
            .compute()
        )
    if areas:
        family: Any = families_for(areas, options_for(areas, options))[SCORE]
        by_area = _areas_by_group(family, with_groups(family.rows(y_true, y_pred, sample_weight), groups))
        _require_same_rows([by_area["n"], table.get("n", by_area["n"])])
        table |= by_area
    return {name: table[name] for name in ("group", "n", *names)}
