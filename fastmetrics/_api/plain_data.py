"""Spell out the objects that labels and names can be, so that a `state_dict` needs no class to load."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, str)
_TAG = "object of"

# For each class, the arguments that make an object again.
_ARGUMENTS: dict[str, Callable[[Any], dict[str, object]]] = {
    "pandas.Period": lambda period: {"ordinal": period.ordinal, "freq": period.freqstr},
    "pandas.Interval": lambda interval: {"left": interval.left, "right": interval.right, "closed": interval.closed},
    "pandas.Timestamp": lambda time: {"ts_input": time.isoformat()},
    "pandas.Timedelta": lambda duration: {"value": duration.value},
    "uuid.UUID": lambda key: {"hex": key.hex},
    "datetime.date": lambda day: {field: getattr(day, field) for field in ("year", "month", "day")},
    "datetime.time": lambda time: {
        field: getattr(time, field) for field in ("hour", "minute", "second", "microsecond", "tzinfo")
    },
}


def _mapped(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {convert(key): convert(item) for key, item in value.items()}
    is_flat = set(map(type, value)) <= set(_PLAIN)  # as the long lists are
    return value if is_flat else type(value)(map(convert, value))


def to_plain(value: Any) -> Any:
    if type(value) in _PLAIN:
        return value
    if type(value) in (dict, list, tuple):
        return _mapped(to_plain, value)
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    kind = f"{type(value).__module__.partition('.')[0]}.{type(value).__name__}"
    if kind not in _ARGUMENTS:
        raise TypeError(f"A state_dict holds plain data, and {value!r} is a {kind}. Pickle the accumulator instead.")
    return {_TAG: kind, **to_plain(_ARGUMENTS[kind](value))}


def from_plain(value: Any) -> Any:
    if type(value) not in (dict, list, tuple):
        return value
    inner = _mapped(from_plain, value)
    if not (isinstance(inner, dict) and inner.get(_TAG) in _ARGUMENTS):
        return inner
    module, _, name = inner.pop(_TAG).partition(".")
    return getattr(importlib.import_module(module), name)(**inner)
