"""Tell the kinds of argument apart."""

import sys
from collections.abc import Mapping
from typing import Any

# Each of y_true, y_pred, sample_weight, groups and per that was given, by name: Dask collections, or data in memory.
Arguments = dict[str, Any]


def flattened(given: Arguments) -> Arguments:
    """Those that are not None, with each column of a mapping as an argument such as "groups.store"."""
    flat: Arguments = {}
    for name, source in given.items():
        if isinstance(source, Mapping):
            flat |= {f"{name}.{key}": column for key, column in source.items()}
        elif source is not None:
            flat[name] = source
    return flat


def nested(flat: Arguments) -> Arguments:
    given: Arguments = {}
    for name, source in flat.items():
        argument, is_column, key = name.partition(".")
        given[argument] = given.get(argument, {}) | {key: source} if is_column else source
    return given


def is_lazy(source: object) -> bool:
    return (
        type(source).__module__.startswith("dask.") and hasattr(source, "to_delayed") and getattr(source, "ndim", 0) > 0
    )


def is_lazy_array(source: object) -> bool:
    return is_lazy(source) and hasattr(type(source), "chunks")


def indexes_of(arguments: Arguments) -> dict[str, Any]:
    """The index of each pandas series or frame."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return {}
    return {name: data.index for name, data in arguments.items() if isinstance(data, pandas.Series | pandas.DataFrame)}
