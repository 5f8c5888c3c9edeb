"""Group keys, and the table of results by key."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import warn
from .._inputs.column import Piece
from .._inputs.labels import sorted_codes
from .._kernels.classification.cells import NOTHING
from .._kernels.classification.entries import label_range
from .key_display import KeyDisplay

KEYS = "the group keys are"
TASK_ROWS = 2**20  # each task copies the table once
_PLAIN_RANGE = 2**17  # integer keys within a range this wide are their own codes

Table = dict[str, Any]  # "group", "n" and metrics, each an array with one item for each key


def group_codes(piece: Piece) -> tuple[NDArray[Any], NDArray[Any], int]:
    """Sorted keys, some perhaps unused, and codes that give each row's key once the last item is subtracted."""
    if piece.names is None and piece.values.dtype.kind in "iu":
        low, high = label_range.call(piece.values, piece.values, NOTHING)
        if -(2**62) < low <= high < min(low + min(_PLAIN_RANGE, 2 * len(piece.values)), 2**62):
            return np.arange(low, high + 1), piece.values, low
    return *sorted_codes(piece, "groups"), 0


def keyed_table(keys: NDArray[Any], counts: NDArray[Any], display: KeyDisplay) -> Table:
    """The start of a table. Its rows stay sorted until `joined` puts them in the order under "rank"."""
    return {"group": display.shown(keys), "n": counts, "rank": display.ranks(keys)}


def warn_if_undefined(
    table: Table, name: str, cause: str | Callable[[int], str], by_convention: NDArray[np.bool_] | bool = False
) -> None:
    keys = table["group"]
    bad = np.flatnonzero((~np.isfinite(table[name]).reshape(len(keys), -1) | by_convention).any(axis=1))
    if bad.size:
        first = int(bad[0])
        reason = cause if isinstance(cause, str) else cause(first)
        warn(f"{name} is undefined in {bad.size} of {len(keys)} groups, first in {keys[first]}: {reason}.")


def joined(tables: list[Table], names: list[str]) -> Table:
    if not all(np.array_equal(tables[0]["n"], table["n"]) for table in tables):
        raise ValueError("ignore_label drops rows for only some of these metrics. Score the label metrics apart.")
    columns = {name: column for table in tables for name, column in table.items()}
    return {name: columns[name][columns["rank"]] for name in ("group", "n", *names)}
