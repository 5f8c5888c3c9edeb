"""What every accumulator does alike: merge, add, reset and pickle."""

import abc
import copy
import threading
from typing import Any, Generic, Self, TypeVar

State = TypeVar("State")
FORMAT_VERSION = 1


class Accumulator(abc.ABC, Generic[State]):
    """A subclass keeps all its data in `_state`, and changes it only under `_lock`, all at once or not at all."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._lock = threading.Lock()
        self._state = self._empty()

    @abc.abstractmethod
    def _empty(self) -> State: ...

    @abc.abstractmethod
    def _combined(self, ours: State, theirs: State) -> State:
        """The sum of two states, which may use up both unless it raises."""

    @abc.abstractmethod
    def _export(self, state: State) -> Any:
        """The state as lists, dicts, strings and numbers."""

    @abc.abstractmethod
    def _restore(self, exported: Any) -> State: ...

    def _snapshot(self) -> State:
        with self._lock:
            return copy.copy(self._state)

    def merge(self, other: Self) -> Self:
        """Add the rows that `other` has seen, in place."""
        if type(other) is not type(self):
            raise TypeError(f"Only a {type(self).__name__} can be merged into one, not {type(other).__name__}.")
        for option in self._options.keys() | other._options.keys():
            ours, theirs = self._options.get(option), other._options.get(option)
            if option == "metrics":
                ours, theirs = sorted(ours or ()), sorted(theirs or ())
            if ours != theirs and (ours == ours or theirs == theirs):  # NaN matches NaN
                raise ValueError(
                    f"Cannot merge accumulators with different options: {option} is {ours!r} and {theirs!r}."
                )
        theirs = other._snapshot()
        with self._lock:
            self._state = self._combined(self._state, theirs)
        return self

    def reset(self) -> None:
        """Forget all rows, and keep the options."""
        with self._lock:
            self._state = self._empty()

    def __add__(self, other: Self) -> Self:
        return type(self)(**self._options).merge(self).merge(other)

    def __radd__(self, zero: int) -> Self:
        """Let `sum` add accumulators."""
        return type(self)(**self._options).merge(self) if zero == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, "options": self._options, "state": self._export(self._snapshot())}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored["format"] != FORMAT_VERSION:
            raise ValueError(
                f"This accumulator was stored in format version {stored['format']}, and this release of fastmetrics "
                f"reads version {FORMAT_VERSION}. Open it with a newer release."
            )
        type(self).__init__(self, **stored["options"])
        self._state = self._restore(stored["state"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"
