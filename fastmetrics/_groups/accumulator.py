"""Metrics for each group of rows, whole or in chunks."""

from collections.abc import Iterable
from typing import Any, Self

from .._accumulator import Accumulator
from .._by_name.families import families_for, options_for
from .._inputs.arguments import with_groups
from .._inputs.rows import no_rows
from .._metrics import LABEL, SCORE, VALUE
from .._regression.request import metric_names
from .._scores.ranking import AREAS
from .keys import Table, joined
from .labels import GroupMargins
from .scores import GroupLosses, areas_by_group
from .values import GroupSums

State = dict[str, Any]  # for each kind of metric, one of these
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
        chunk = {}
        for kind, family in self._families.items():
            rows = with_groups(family.rows(y_true, y_pred, sample_weight), groups)
            if rows.n:
                chunk[kind] = _STATES[kind].of(family, rows)
        with self._lock:
            self._state = self._combined(self._state, chunk)
        return self

    def compute(self) -> Table:
        """The table that `score_groups` gives for the rows so far. Updating may go on."""
        state = self._snapshot()
        if not state:
            raise no_rows()
        return joined([state[kind].table(family) for kind, family in self._families.items()], self._names)

    def _empty(self) -> State:
        return {}

    def _combined(self, ours: State, theirs: State) -> State:
        return ours | {kind: ours[kind].plus(part) if kind in ours else part for kind, part in theirs.items()}

    def _export(self, state: State) -> Any:
        return {kind: part.export() for kind, part in state.items()}

    def _restore(self, exported: Any) -> State:
        return {kind: _STATES[kind].restore(part) for kind, part in exported.items()}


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
    tables = []
    if streamed:
        total = GroupedAccumulator(streamed, **options_for(streamed, options))
        tables.append(total.update(y_true, y_pred, groups, sample_weight).compute())
    if areas:
        family: Any = families_for(areas, options_for(areas, options))[SCORE]
        tables.append(areas_by_group(family, with_groups(family.rows(y_true, y_pred, sample_weight), groups)))
    return joined(tables, names)
