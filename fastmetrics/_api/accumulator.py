"""What every accumulator does alike: change all at once or not at all, merge, add, reset and be stored."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

from .. import _forks
from .._edges import dask
from .._engine import run
from .._engine.plan import Plan
from .._engine.results import Results
from .._inputs.bare import bare
from .._inputs.chunks import NO_HEADINGS, ChunkHeadings, matched_chunk
from .._states.protocol import Undo
from .._types import Data, Keywords, Stored
from . import stored

MOST_ROWS = 2**60  # so that sums of a few counts stay within int64
Held = tuple[run.States, ChunkHeadings]  # the states, and the names of their outputs


def _take_back(steps: Undo) -> None:
    for step in reversed(steps):
        step()


class BaseAccumulator:
    """Only `_change` replaces `_held`."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._lock = _forks.new_lock()
        self._held: Held = plan.states, NO_HEADINGS

    def _arguments(self) -> Keywords:
        """What makes another like it."""
        return {"metrics": list(self._plan.asked), **self._plan.options}

    def _emptied(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        BaseAccumulator.__init__(twin, self._plan)
        return twin

    def _change(self, changed: Callable[[run.States, ChunkHeadings, Undo], Held]) -> Self:
        """If this raises, on Ctrl-C too, the accumulator is as it was."""
        with _forks.turnstile:  # let a fork that is waiting go first
            pass
        undo: Undo = []
        after = None
        try:
            with self._lock:
                before = self._held
                try:
                    states, headings = changed(*before, undo)
                    self._held = after = [state.settled() for state in states], headings
                except BaseException:
                    _take_back(undo)
                    raise
        except BaseException:
            with self._lock:
                if self._held is after:  # Ctrl-C came as the lock was released
                    self._held = before
                    _take_back(undo)
            raise
        return self

    def _add(
        self,
        y_true: Data,
        y_pred: Data,
        sample_weight: Data = None,
        groups: Data = None,
        per: Data = None,
        first_row: int = 0,
    ) -> Self:
        if dask.holds_any(y_true, y_pred, sample_weight, groups, per):
            arguments = {
                "y_true": y_true,
                "y_pred": y_pred,
                "sample_weight": sample_weight,
                "groups": groups,
                "per": per,
            }
            return self.merge(dask.accumulate(self._emptied(), arguments))

        if groups is None and per is None:
            y_true, y_pred, sample_weight = bare(y_true, y_pred, sample_weight)

        def added(states: run.States, headings: ChunkHeadings, undo: Undo) -> Held:
            actual, predicted = y_true, y_pred
            if self._plan.has_outputs:
                actual, predicted, headings = matched_chunk(headings, y_true, y_pred)
            return run.updated(
                self._plan, states, actual, predicted, sample_weight, groups, per, first_row, undo
            ), headings

        return self._change(added)

    def _snapshot(self) -> Held:
        with self._lock:
            states, headings = self._held
            return [state.snapshot() for state in states], headings

    def _results(self) -> Results:
        return run.finished(self._plan, self._snapshot()[0])

    def merge(self, other: Self) -> Self:
        """Add the rows that `other` has seen, in place. If this raises, nothing was added."""
        if type(other) is not type(self):
            raise TypeError(f"Only a {type(self).__name__} can be merged into one, not {type(other).__name__}.")
        if other._plan is not self._plan:
            stored.require_alike(stored.description(self._plan), stored.description(other._plan), "merge accumulators")
        theirs, their_headings = other._snapshot()

        def merged(ours: run.States, headings: ChunkHeadings, _: Undo) -> Held:
            if max(state.rows for state in ours) + max(state.rows for state in theirs) > MOST_ROWS:
                raise ValueError("An accumulator counts at most 2**60 rows. Was one added to itself again and again?")
            order = headings.order_for_merging(their_headings)
            matched = theirs if order is None else [one.reordered(order, their_headings.predicted) for one in theirs]
            return run.added(ours, matched), headings.or_else(their_headings)

        return self._change(merged)

    def reset(self) -> None:
        """Forget all rows, and keep the options."""
        self._change(lambda *_: (self._plan.states, NO_HEADINGS))

    def state_dict(self) -> Stored:
        """The rows so far as plain data (dicts, lists, strings and numbers), for a checkpoint."""
        return stored.to_state_dict(type(self).__name__, self._plan, *self._snapshot())

    def load_state_dict(self, state: Mapping[str, Any]) -> Self:
        """Replace the rows with those in the `state_dict()` of an accumulator that was made by the same call."""
        held = stored.from_state_dict(type(self).__name__, self._plan, state)
        return self._change(lambda *_: held)

    def __add__(self, other: Self) -> Self:
        return self._emptied().merge(self).merge(other)

    def __radd__(self, zero: int) -> Self:
        """Let `sum` add accumulators."""
        return self._emptied().merge(self) if zero == 0 else NotImplemented

    def __getstate__(self) -> Stored:
        return {"options": self._arguments(), **stored.export(self._plan, *self._snapshot())}

    def __setstate__(self, pickled: Stored) -> None:
        stored.require_known_format(pickled["format"])
        type(self).__init__(self, **pickled["options"])
        self._held = stored.restore(self._plan, pickled)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._arguments().items())})"
