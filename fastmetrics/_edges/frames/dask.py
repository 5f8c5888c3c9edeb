"""A Dask frame. Each partition fills one total, and these are added in a tree on the active scheduler."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from typing import Any

import dask
from dask.diagnostics import ProgressBar

from ..._threads import serial
from ..dask.subtotals import Outcome, Subtotal, accumulator_of, delayed_total
from .source import Filled, Frame, Source, Total, filled, within_partition


def _fill(empty: Total, partition: Frame, columns: Sequence[Hashable]) -> Outcome:
    try:
        with serial():  # Dask's own threads fill the cores
            return Subtotal(filled(0 + empty, [partition], columns, lambda rows: None), {})
    except (ValueError, TypeError) as error:
        return within_partition(error)


def _computed_with_progress(total: Any) -> Outcome:
    client = getattr(dask.base.get_scheduler(collections=[total]), "__self__", None)
    if client is None:
        with ProgressBar(out=sys.stderr):
            return total.compute()
    future = client.compute(total)
    sys.modules["distributed"].progress(future)
    return future.result()


class DaskFrame(Source):
    is_remote = True

    def __init__(self, frame: Any) -> None:
        self._frame, self.library = frame, "pandas"
        self.dtypes = {
            name: "category" if dtype == "category" and not frame[name].cat.known else dtype
            for name, dtype in frame.dtypes.items()
        }

    def collected(self, columns: Sequence[Hashable]) -> Frame:
        return self._frame[list(columns)].compute()

    def reduced(self, empty: Filled, columns: Sequence[Hashable], progress: bool) -> Filled:
        fill, shared = dask.delayed(_fill), dask.delayed(empty, traverse=False)
        total = delayed_total([fill(shared, part, columns) for part in self._frame[list(columns)].to_delayed()])
        return accumulator_of(_computed_with_progress(total) if progress else total.compute())
