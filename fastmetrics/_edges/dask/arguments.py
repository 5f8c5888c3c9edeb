"""Tell the kinds of argument apart."""

import sys
from typing import Any

# Each of y_true, y_pred, sample_weight, groups and per that was given, by name: Dask collections, or data in memory.
Arguments = dict[str, Any]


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
