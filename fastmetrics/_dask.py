"""Fill an accumulator from Dask collections: one for each partition, merged in a tree on the active scheduler."""

import bisect
import itertools
import math
import sys
from typing import Any, NamedTuple, TypeVar

from ._inputs.containers import as_column
from ._inputs.rows import length_mismatch
from ._threads import serial

Filled = TypeVar("Filled")
_FAN_IN = 16
_UNORDERED = ("diskshuffle", "p2pshuffle", "hashjoinp2p")
_NAMES = ("y_true", "y_pred", "sample_weight")


def _is_collection(source: Any) -> bool:
    return (
        type(source).__module__.startswith(("dask.", "dask_expr"))
        and hasattr(source, "to_delayed")
        and getattr(source, "ndim", 0) > 0
    )


def holds_any(*sources: Any) -> bool:
    return "dask" in sys.modules and any(map(_is_collection, sources))


class _Partitioned(NamedTuple):
    parts: list[Any]
    starts: list[int]  # each part's first row, and then the number of rows

    def cut(self, start: int, stop: int) -> tuple[Any, int, int, int]:
        """The part that holds these rows, its length, and their range within it."""
        index = bisect.bisect_right(self.starts, start) - 1
        first, end = self.starts[index : index + 2]
        return self.parts[index], end - first, start - first, stop - first


def _parts(collection: Any) -> tuple[list[Any], list[Any]]:
    """Delayed partitions along the rows, and their lengths, which are delayed too where they are not known."""
    import dask

    # Optimising each argument alone could compute a shared shuffle twice, in different row orders.
    if hasattr(collection, "chunks"):
        whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        parts, lengths = list(whole_rows.to_delayed(optimize_graph=False).ravel()), collection.chunks[0]
    else:
        parts = collection.to_delayed(optimize_graph=False)
        lengths = [math.nan] * len(parts)
    return parts, [
        dask.delayed(len)(part) if math.isnan(length) else length for part, length in zip(parts, lengths, strict=True)
    ]


def _shuffles(parts: list[Any]) -> frozenset[str]:
    """The steps behind these partitions that may order their rows differently in each run."""
    names = {key[0] for key in parts[0].__dask_graph__() if isinstance(key, tuple)}
    return frozenset(name for name in names if isinstance(name, str) and name.startswith(_UNORDERED))


def _rows(data: Any, start: int, stop: int) -> Any:
    return getattr(data, "iloc", data)[start:stop]


def _fill(empty: Any, first_row: int, *cuts: tuple[Any, int, int, int]) -> Any:
    """An error is returned, not raised, so that the one about the earliest row reaches the caller."""
    if any(len(data) != length for data, length, _, _ in cuts):
        return ValueError("A Dask partition changed its length between two computations. Persist the collection first.")
    y_true, y_pred, *weights = (_rows(data, start, stop) for data, _, start, stop in cuts)
    try:
        with serial():  # Dask's own threads fill the cores
            return (0 + empty)._add(y_true, y_pred, weights[0] if weights else None, first_row)
    except (ValueError, TypeError) as error:
        return error


def _merge(*results: Any) -> Any:
    return next((result for result in results if isinstance(result, Exception)), None) or sum(results)


def accumulate(empty: Filled, y_true: Any, y_pred: Any, sample_weight: Any) -> Filled:
    import dask

    sources = dict(
        zip(_NAMES, (y_true, y_pred) if sample_weight is None else (y_true, y_pred, sample_weight), strict=False)
    )
    lazy = {name: _parts(source) for name, source in sources.items() if _is_collection(source)}
    if len({_shuffles(lazy[name][0]) if name in lazy else frozenset() for name in sources}) > 1:
        raise ValueError(
            "The arguments do not come from one run of a shuffle, merge or sort, so their rows may not pair. "
            "Pass series of one data frame, or persist the frame before taking its columns."
        )
    (lengths,) = dask.compute({name: lengths for name, (_, lengths) in lazy.items()})
    partitioned = {name: _Partitioned(lazy[name][0], [0, *itertools.accumulate(lengths[name])]) for name in lazy}
    sizes = {
        name: partitioned[name].starts[-1] if name in lazy else as_column(source, name).shape[0]
        for name, source in sources.items()
    }
    for name, size in sizes.items():
        if size != sizes["y_true"]:
            raise length_mismatch("y_true", sizes["y_true"], name, size)

    def cut(name: str, start: int, stop: int) -> tuple[Any, int, int, int]:
        if name in lazy:
            return partitioned[name].cut(start, stop)
        return dask.delayed(_rows(sources[name], start, stop), traverse=False), stop - start, 0, stop - start

    # Cutting at every side's boundaries pairs rows by position, however the sides are partitioned.
    edges = sorted({row for side in partitioned.values() for row in side.starts})
    fill, merge = dask.delayed(_fill), dask.delayed(_merge)
    level = [
        fill(empty, start, *(cut(name, start, stop) for name in sources)) for start, stop in itertools.pairwise(edges)
    ]
    while len(level) > 1:
        level = [merge(*level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)]
    result = level[0].compute() if level else empty
    if isinstance(result, Exception):
        raise result
    return result
