"""A Spark frame. Each partition fills one total, one more task adds these, and only that sum reaches the driver."""

from __future__ import annotations

import contextlib
import pickle
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ..._engine.progress import progress_of
from ..._errors import import_extra
from ..._threads import serial
from .source import Filled, Frame, Source, Total, filled, within_partition
from .streams import joined_batches

pyarrow = import_extra("pyarrow", "pyarrow", "A Spark frame")
_SCHEMA = "outcome binary"
_SECONDS_A_LOOK = 0.2
# Tasks send their errors as results. Spark would run them again, and then bury the message in a Java trace.
Outcome = Total | ValueError | TypeError


def _as_batches(outcome: Outcome) -> Iterator[Any]:
    yield pyarrow.record_batch({"outcome": pyarrow.array([pickle.dumps(outcome)], pyarrow.binary())})


def _fill(
    empty: Total, columns: Sequence[Hashable], count: Callable[[int], None], batches: Iterable[Any]
) -> Iterator[Any]:
    outcome: Outcome
    try:
        with serial():  # Spark's own tasks fill the cores
            outcome = filled(
                0 + empty, (table.rename_columns(list(columns)) for table in joined_batches(batches)), columns, count
            )
    except (ValueError, TypeError) as error:
        outcome = within_partition(error)
    yield from _as_batches(outcome)


def _sum(empty: Total, pickles: Iterable[bytes]) -> Outcome:
    total = empty
    try:
        for outcome in map(pickle.loads, pickles):
            if isinstance(outcome, ValueError | TypeError):
                return outcome
            total += outcome
    except (ValueError, TypeError) as error:
        return error
    return total


def _add_up(empty: Total, batches: Iterable[Any]) -> Iterator[Any]:
    yield from _as_batches(_sum(empty, (cell.as_py() for batch in batches for cell in batch["outcome"])))


def _count_nothing(rows: int) -> None:
    pass


@contextlib.contextmanager
def _shown_count(frame: Any) -> Iterator[Callable[[int], None]]:
    """A function for tasks to count their rows with. Spark sends each task's count when that ends."""
    counter, is_over = frame.sparkSession.sparkContext.accumulator(0), threading.Event()

    def watch() -> None:
        with progress_of("rows", None, True) as advance:
            shown, is_last = 0, False
            while not is_last:
                is_last, counted = is_over.wait(_SECONDS_A_LOOK), counter.value
                advance(counted - shown)
                shown = counted

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield counter.add
    finally:
        is_over.set()
        watcher.join()


class SparkFrame(Source):
    is_remote = True

    def __init__(self, frame: Any) -> None:
        self._frame, self.library, self.dtypes = frame, "pandas", dict.fromkeys(frame.columns)

    def _selected(self, columns: Sequence[Hashable]) -> Any:
        """Quoted, since Spark takes a dot for a field of a struct."""
        return self._frame.select(*(f"`{str(column).replace('`', '``')}`" for column in columns))

    def collected(self, columns: Sequence[Hashable]) -> Frame:
        return self._selected(columns).toArrow()

    def reduced(self, empty: Filled, columns: Sequence[Hashable], progress: bool) -> Filled:
        with _shown_count(self._frame) if progress else contextlib.nullcontext(_count_nothing) as count:
            numbered = self._selected(columns).toDF(*(f"c{place}" for place in range(len(columns))))  # so no dots
            by_partition = numbered.mapInArrow(partial(_fill, empty, columns, count), _SCHEMA)
            rows = by_partition.repartition(1).mapInArrow(partial(_add_up, empty), _SCHEMA).collect()
        outcome = pickle.loads(rows[0].outcome) if rows else empty
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
