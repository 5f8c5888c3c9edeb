"""Tell the kinds of argument apart."""

import sys
from collections.abc import Mapping
from typing import Any

# Each of y_true, y_pred, sample_weight, groups and per that was given, by name: Dask collections, or data in memory.
Arguments = dict[str, Any]


def flattened(given: Arguments) -> Arguments:
    """Those that are not None, with each column of a mapping or lazy tuple apart: "groups.store", "y_pred#0"."""
    flat: Arguments = {}
    for name, source in given.items():
        if isinstance(source, Mapping):
            flat |= {f"{name}.{key}": column for key, column in source.items()}
        elif is_lazy_tuple(source):
            flat |= {f"{name}#{place}": column for place, column in enumerate(source)}
        elif source is not None:
            flat[name] = source
    return flat


def nested(flat: Arguments) -> Arguments:
    given: Arguments = {}
    for name, source in flat.items():
        argument, is_column, key = name.partition(".")
        argument, is_item, _ = argument.partition("#")
        if is_column:
            given[argument] = given.get(argument, {}) | {key: source}
        else:
            given[argument] = (*given.get(argument, ()), source) if is_item else source
    return given


def is_lazy(source: object) -> bool:
    return (
        type(source).__module__.startswith("dask.") and hasattr(source, "to_delayed") and getattr(source, "ndim", 0) > 0
    )


def is_lazy_tuple(source: object) -> bool:
    """Such as the ends of an interval. A long tuple of numbers is not searched."""
    return type(source) is tuple and bool(source) and hasattr(source[0], "shape") and any(map(is_lazy, source))


def is_lazy_array(source: object) -> bool:
    return is_lazy(source) and hasattr(type(source), "chunks")


def indexes_of(arguments: Arguments) -> dict[str, Any]:
    """The index of each pandas series or frame."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return {}
    return {name: data.index for name, data in arguments.items() if isinstance(data, pandas.Series | pandas.DataFrame)}
