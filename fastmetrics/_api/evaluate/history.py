"""A frame of past values, as the scaled errors take it."""

from __future__ import annotations

from collections.abc import Hashable

from ..._edges.frames import source_of
from ..._engine.key_display import KeyDisplay
from ..._errors import InvalidParameterError
from ..._inputs.column import Column
from ..._inputs.containers import as_column
from ..._inputs.faults import NUMBERS
from ..._inputs.labels import readable_labels, sorted_codes
from ..._inputs.rows import Rows
from ..._states.history import History
from ..._types import Data, IntArray
from .columns import Roles


def _places_in_order(times: Column) -> IntArray:
    """Times are ordered as keys are, but may have fractions."""
    if not times.shape[0]:
        raise ValueError("history is empty. Pass the training series.")
    (piece,) = Rows([readable_labels(times)], [NUMBERS]).whole(omit=False)
    distinct, places = sorted_codes(piece, times.name)
    return KeyDisplay.of(times).ranks(distinct)[places]


def history_of(history: Data, time: Hashable, roles: Roles) -> Data:
    """Anything but a frame is left as it is."""
    if time is None:
        if isinstance(history, dict) or any(hasattr(type(history), name) for name in ("columns", "schema")):
            raise InvalidParameterError("history is a frame, so name the column that orders its rows with time=.")
        return history
    source = source_of(history, "history")
    keys = roles.per or tuple(name for name in roles.by if name in source.dtypes and name != time)
    columns = list(dict.fromkeys([*roles.actual, *keys, time]))
    source.require(columns, "history")
    frame = source.collected(columns)
    values, times = frame[roles.actual[0]], _places_in_order(as_column(frame[time], f"history's {time!r}"))
    return History((values, {name: frame[name] for name in keys}) if keys else values, times)
