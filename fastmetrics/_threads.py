"""Share tasks among Python threads. Kernels release the GIL, and unlike Numba's own pools this survives a fork."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from numba import config

from ._errors import require_whole

Task = TypeVar("Task")
State = TypeVar("State")
_MOST_THREADS = 1024


class _Caller(threading.local):
    serial = False


_caller = _Caller()
_num_threads: int | None = None


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, "fastmetrics")  # it starts threads only as they are needed


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)


def get_num_threads() -> int:
    """The number of threads that a large call uses: by default `NUMBA_NUM_THREADS`, or else every usable core."""
    return 1 if _caller.serial else _num_threads or int(config.NUMBA_NUM_THREADS)


def set_num_threads(n: int) -> None:
    """Set the number of threads for the whole process. Results do not depend on it."""
    global _num_threads
    _num_threads = require_whole("n", n, 1, _MOST_THREADS)


@contextlib.contextmanager
def serial() -> Iterator[None]:
    """Keep this thread's calls to itself, where something else already fills the cores."""
    before, _caller.serial = _caller.serial, True
    try:
        yield
    finally:
        _caller.serial = before


def fold(tasks: Sequence[Task], start: Callable[[], State], step: Callable[[State, Task], State]) -> list[State]:
    """Fold the tasks into one state for each thread. Of several errors, the earliest task's is raised."""
    threads = min(len(tasks), get_num_threads()) if len(tasks) > 1 else 1
    if threads == 1:
        state = start()
        for task in tasks:
            state = step(state, task)
        return [state]

    waiting = deque(range(len(tasks)))
    states: list[State] = []
    errors: dict[int, Exception] = {}

    def work() -> None:
        state = start()
        with serial():
            while True:
                try:
                    index = waiting.popleft()
                except IndexError:
                    break
                try:
                    state = step(state, tasks[index])
                except Exception as error:
                    errors[index] = error
                    waiting.clear()
        states.append(state)

    helpers: list[Future[None]] = []
    try:
        with contextlib.suppress(RuntimeError):  # no new thread at interpreter exit: this one does it all
            helpers.extend(_pool.submit(work) for _ in range(threads - 1))
        work()
    finally:
        waiting.clear()  # on Ctrl-C, helpers stop after their current task
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if errors:
        raise errors[min(errors)]
    return states


def each(function: Callable[[Task], State], tasks: Sequence[Task]) -> list[State]:
    """`map`, on threads."""
    results: dict[int, State] = {}
    fold(range(len(tasks)), lambda: None, lambda _, index: results.__setitem__(index, function(tasks[index])))
    return [results[index] for index in range(len(tasks))]
