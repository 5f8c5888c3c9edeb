"""The states of all the models, which batches of a frame fill and partitions send."""

from __future__ import annotations

from typing import NamedTuple

from ..._edges.frames import Batch
from ..._engine import run
from ..._engine.models import require_the_same_rows, updated_models
from ..._engine.plan import Plan, plan_for
from ..._inputs.chunks import NO_HEADINGS
from ..._metrics.bound import BoundMetric
from ..._types import Stored
from .. import stored
from ..metric import Metric
from .columns import Names, Roles, key_columns, shared_keys

MOST_KEPT_VALUES = 10_000_000  # in one state, where the frame is not in memory


def portable(metric: BoundMetric) -> Metric:
    return Metric(metric.declaration, metric.chosen, metric.name)


class Sheet(NamedTuple):
    """Some metrics, and the columns of their keys."""

    plan: Plan
    groups: Names
    units: Names

    def without_histories(self) -> Sheet:
        """A history is needed only to finish, so it need not travel."""
        metrics = [portable(metric) for metric in self.plan.metrics.values()]
        if not any(metric.holds_data for metric in metrics):
            return self
        light = [
            metric.with_options({"history": [0.0]}, metric.name) if metric.holds_data else metric for metric in metrics
        ]
        return self._replace(plan=plan_for(light, {}))


class Board:
    """`states` has those of each sheet and model. A board that `streams` keeps nothing of its batches."""

    def __init__(
        self, roles: Roles, sheets: list[Sheet], streams: bool, states: list[list[run.States]] | None = None
    ) -> None:
        self.roles, self.sheets, self._streams = roles, sheets, streams
        self.states = states or [[sheet.plan.states] * len(roles.models) for sheet in sheets]

    def _with(self, states: list[list[run.States]]) -> Board:
        if self._streams:
            states = [
                [_settled(sheet.plan, own) for own in models] for sheet, models in zip(self.sheets, states, strict=True)
            ]
        return Board(self.roles, self.sheets, self._streams, states)

    def with_batch(self, batch: Batch, first_row: int) -> Board:
        rows = self.roles.rows(batch, first_row)
        require_the_same_rows(self.sheets[0].plan, rows, key_columns(batch, self.roles.groups, ()).columns)
        keys = {names: shared_keys(batch, *names) for names in {sheet[1:] for sheet in self.sheets}}
        sheets = zip(self.sheets, self.states, strict=True)
        return self._with([updated_models(sheet.plan, states, rows, keys[sheet[1:]]) for sheet, states in sheets])

    def __add__(self, other: Board) -> Board:
        def added(ours: run.States, theirs: run.States) -> run.States:
            return run.added(ours, [state.snapshot() for state in theirs])

        sheets = zip(self.states, other.states, strict=True)
        return self._with([list(map(added, ours, theirs)) for ours, theirs in sheets])

    def __radd__(self, zero: int) -> Board:
        return Board(self.roles, self.sheets, self._streams) + self

    def _exported(self) -> list[list[Stored]]:
        sheets = zip(self.sheets, self.states, strict=True)
        return [[stored.export(sheet.plan, own, NO_HEADINGS) for own in models] for sheet, models in sheets]

    def __reduce__(self) -> tuple[object, ...]:
        return _restored, (self.roles, self.sheets, self._exported())

    def under(self, sheets: list[Sheet]) -> Board:
        """The same rows, for sheets that may differ in their histories."""
        if not any(metric.holds_data for metric in sheets[0].plan.metrics.values()):
            return self
        return _restored(self.roles, sheets, self._exported())


def _restored(roles: Roles, sheets: list[Sheet], exported: list[list[Stored]]) -> Board:
    by_sheet = zip(sheets, exported, strict=True)
    return Board(
        roles, sheets, True, [[stored.restore(sheet.plan, own)[0] for own in models] for sheet, models in by_sheet]
    )


def _settled(plan: Plan, states: run.States) -> run.States:
    settled = [state.settled() for state in states]
    for names, state in zip(plan.names_by_state, settled, strict=True):
        if state.kept_values > MOST_KEPT_VALUES:
            raise ValueError(
                f"{names[0]} needs a sort, and its state has passed {MOST_KEPT_VALUES:,} values. Pass max_bins= for an "
                "area in bounded memory, round the predictions so that equal ones pool, or collect the frame first."
            )
    return settled
