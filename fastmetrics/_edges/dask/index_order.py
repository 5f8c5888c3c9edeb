"""Notice two indexes that hold the same keys in another order, across partitions and without collecting them.

A sum of the keys' hashes does not depend on their order. So if two indexes differ somewhere, and yet their sums
are equal in the end, one is the other reordered.
"""

import itertools
from collections.abc import Iterable
from typing import Any

from .arguments import Arguments, indexes_of

# For each two arguments whose indexes are not equal: the first's sum of hashes, less the second's.
IndexDifferences = dict[tuple[str, str], int]
_HASH_RANGE = 2**64


def compare_indexes(rows: Arguments) -> IndexDifferences:
    indexes = indexes_of(rows)
    return {
        (first, second): _sum_of_hashes(indexes[first]) - _sum_of_hashes(indexes[second])
        for first, second in itertools.combinations(indexes, 2)
        if not indexes[first].equals(indexes[second])
    }


def _sum_of_hashes(index: Any) -> int:
    import pandas as pd  # type: ignore[import-untyped]

    # Equal keys must hash alike, whatever their width or unit.
    if index.dtype.kind in "iu" and not index.hasnans:
        index = index.astype("int64")
    elif isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        index = index.as_unit("us")
    return int(pd.util.hash_pandas_object(index).to_numpy().sum())


def combine_differences(parts: Iterable[IndexDifferences]) -> IndexDifferences:
    total: IndexDifferences = {}
    for part in parts:
        for names, difference in part.items():
            total[names] = total.get(names, 0) + difference
    return total


def refuse_reordered(differences: IndexDifferences) -> None:
    for (first, second), difference in differences.items():
        if difference % _HASH_RANGE == 0:
            raise ValueError(
                f"{first} and {second} have the same index keys in another order. To pair by key, join them into one "
                "frame, or reindex them in pandas. To pair by position, pass .values, or .to_numpy() for pandas."
            )
