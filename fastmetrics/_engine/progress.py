"""Show on stderr how far a long run has come."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from .._errors import printable

Advance = Callable[[int], None]  # takes how many more items are done; any thread may call it
_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.1, 5.0  # between two reports


class _Indicator:
    """On a terminal it rewrites one line. Elsewhere each report is a line, so they come seldom."""

    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._total, self._stream = printable(label), total, sys.stderr
        self._is_terminal = self._stream.isatty()
        self._pause = _SECONDS_ON_A_TERMINAL if self._is_terminal else _SECONDS_IN_A_LOG
        self._done, self._lock = 0, threading.Lock()
        self._started = self._reported = time.monotonic()

    def advance(self, items: int) -> None:
        with self._lock:
            self._done += items
            if time.monotonic() - self._reported >= self._pause:
                self.report()

    def report(self, is_last: bool = False) -> None:
        self._reported = time.monotonic()
        count = f"{self._done:,}"
        if self._total:
            count += f"/{self._total:,} ({100 * self._done // self._total}%)"
        line = f"{self._label}: {count}, {self._reported - self._started:.0f} s"
        if self._is_terminal:
            print(f"\r{line}", end="\n" if is_last else "", file=self._stream, flush=True)
        else:
            print(line, file=self._stream, flush=True)


@contextlib.contextmanager
def progress_of(label: str, total: int | None, shown: bool) -> Iterator[Advance]:
    """Count the items of a run, of which there are `total` if that is known."""
    if not shown or sys.stderr is None:  # a windowed program has no stderr
        yield lambda items: None
        return
    indicator = _Indicator(label, total)
    indicator.report()
    try:
        yield indicator.advance
    finally:
        indicator.report(is_last=True)
