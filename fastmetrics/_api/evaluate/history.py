"""Put a frame of past values in time order, as the scaled errors take it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from ..._edges.frames import source_of
from ..._errors import InvalidParameterError
from ..._types import Data
from .columns import Roles


def history_of(history: Any, time: Hashable, roles: Roles) -> Data:
    """Anything but a frame is left as it is."""
    if time is None:
        if isinstance(history, dict) or any(hasattr(type(history), name) for name in ("columns", "schema")):
            raise InvalidParameterError("history is a frame, so name the column that orders its rows with time=.")
        return history
    import narwhals

    source = source_of(history, "history")
    source.require([*roles.actual, *roles.per, time], "history")
    others = [name for name in roles.by if name in source.dtypes and name != time and name not in roles.per]
    columns = list(dict.fromkeys([*roles.actual, *roles.per, *others, time]))
    # Under names of our own, since Narwhals takes only text, and Polars takes some text for patterns.
    own = {name: f"c{place}" for place, name in enumerate(columns)}
    frame: Any = narwhals.from_native(source.collected(columns), eager_only=True)
    frame = frame.rename(own)

    def has_repeats(keys: list[Hashable]) -> bool:
        return bool(frame.select(*(own[name] for name in [*keys, time])).is_duplicated().any())

    if frame[own[time]].is_null().any():
        raise ValueError(f"history has a missing value in {time!r}, so its order is not known. Drop such rows.")
    keys = list(roles.per or others)
    if has_repeats(keys):
        keys = [*others, *roles.per]  # the same unit may then be another series under each key of by
        if not (others and roles.per) or has_repeats(keys):
            raise ValueError(
                f"history has several rows for one {time!r} in a series. Name the series' columns in per=."
            )
    frame = frame.sort(own[time])
    values = frame[own[roles.actual[0]]].to_native()
    return (values, {name: frame[own[name]].to_native() for name in keys}) if keys else values
