"""What every accumulator does alike: change all at once or not at all, merge, add, reset and pickle."""

from __future__ import annotations

import abc
import copy
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from . import _forks
from ._inputs.chunks import NO_HEADINGS, ChunkHeadings
from ._inputs.headings import Headings

State = TypeVar("State")
FORMAT_VERSION = 2
MOST_ROWS = 2**60  # so that sums of a few counts stay within int64
Undo = list[Callable[[], None]]  # steps that take back what a change did to a state in place


def _run(steps: Undo) -> None:
    for step in steps:
        step()


class Accumulator(abc.ABC, Generic[State]):
    """`_held` is the state, and the names of its outputs. Only `_change` replaces it."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._lock = _forks.new_lock()
        self._held = self._empty(), NO_HEADINGS

    @abc.abstractmethod
    def _empty(self) -> State: ...

    @abc.abstractmethod
    def _combined(self, ours: State, theirs: State) -> State:
        """The sum of two states. It may use up `theirs`, and leaves `ours` as it is."""

    @abc.abstractmethod
    def _reordered(self, state: State, order: list[int], headings: ChunkHeadings) -> State:
        """The state whose output i is this one's output `order[i]`."""

    @abc.abstractmethod
    def _rows_in(self, state: State) -> int: ...

    @abc.abstractmethod
    def _export(self, state: State) -> Any:
        """The state as lists, dicts, strings and numbers."""

    @abc.abstractmethod
    def _restore(self, exported: Any) -> State: ...

    def _change(self, changed: Callable[[State, ChunkHeadings, Undo], tuple[State, ChunkHeadings]]) -> Self:
        """If this raises, on Ctrl-C too, the accumulator is as it was."""
        with _forks.turnstile:  # let a fork that is waiting go first
            pass
        undo: Undo = []
        after = None
        try:
            with self._lock:
                before = self._held
                try:
                    self._held = after = changed(*before, undo)
                except BaseException:
                    _run(undo)
                    raise
        except BaseException:
            with self._lock:
                if self._held is after:  # Ctrl-C came as the lock was released
                    self._held = before
                    _run(undo)
            raise
        return self

    def _snapshot(self) -> tuple[State, ChunkHeadings]:
        with self._lock:
            state, headings = self._held
            return copy.copy(state), headings

    def _require_same_options(self, other: Self) -> None:
        for option in self._options.keys() | other._options.keys():
            ours, theirs = self._options.get(option), other._options.get(option)
            if option == "metrics":
                ours, theirs = sorted(ours or ()), sorted(theirs or ())
            if option == "multilabel":  # unset, it counts as False does
                ours, theirs = bool(ours), bool(theirs)
            if ours != theirs and (ours == ours or theirs == theirs):  # NaN matches NaN
                raise ValueError(
                    f"Cannot merge accumulators with different options: {option} is {ours!r} and {theirs!r}."
                )

    def merge(self, other: Self) -> Self:
        """Add the rows that `other` has seen, in place. If this raises, nothing was added."""
        if type(other) is not type(self):
            raise TypeError(f"Only a {type(self).__name__} can be merged into one, not {type(other).__name__}.")
        self._require_same_options(other)
        theirs, their_headings = other._snapshot()

        def merged(ours: State, headings: ChunkHeadings, _: Undo) -> tuple[State, ChunkHeadings]:
            if self._rows_in(ours) + self._rows_in(theirs) > MOST_ROWS:
                raise ValueError("An accumulator counts at most 2**60 rows. Was one added to itself again and again?")
            order = headings.order_for_merging(their_headings)
            matched = theirs if order is None else self._reordered(theirs, order, their_headings)
            return self._combined(ours, matched), headings.or_else(their_headings)

        return self._change(merged)

    def reset(self) -> None:
        """Forget all rows, and keep the options."""
        self._change(lambda *_: (self._empty(), NO_HEADINGS))

    def __add__(self, other: Self) -> Self:
        return type(self)(**self._options).merge(self).merge(other)

    def __radd__(self, zero: int) -> Self:
        """Let `sum` add accumulators."""
        return type(self)(**self._options).merge(self) if zero == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        state, headings = self._snapshot()
        return {
            "format": FORMAT_VERSION,
            "options": self._options,
            "state": self._export(state),
            "headings": list(map(list, headings)),
        }

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """Format 2 only adds fields to format 1, so each is read with a default."""
        if stored["format"] > FORMAT_VERSION:
            raise ValueError(
                f"This accumulator was stored in format version {stored['format']}, and this release of fastmetrics "
                f"reads up to version {FORMAT_VERSION}. Open it with a newer release."
            )
        type(self).__init__(self, **stored["options"])
        headings = ChunkHeadings(*(Headings(*side) for side in stored.get("headings", ())))
        self._held = self._restore(stored["state"]), headings

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"
