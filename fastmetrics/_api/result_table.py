"""The result that is a dict of arrays."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from .._types import Labels
from .json_values import Scalar, json_list, json_scalar
from .tables import frame_of_columns


def output_heading(taken: Collection[Hashable]) -> str:
    """The name of the column that says which output a row is for. Users' own names come first."""
    heading = "output"
    while heading in taken:
        heading += "_"
    return heading


class ResultTable(dict[Hashable, Labels]):
    """A dict with an array for each column, which pandas, Polars and PyArrow take as it is.

    Examples
    --------
    >>> from fastmetrics import score_groups
    >>> score_groups([1, 2, 3], [2, 2, 6], ["a", "b", "a"], ["mae"]).to_dict()
    {'group': ['a', 'b'], 'n': [2, 1], 'mae': [2.0, 0.0]}
    """

    __module__ = "fastmetrics"  # the name that pickles hold
    __slots__ = ()

    def to_dict(self) -> dict[Scalar, list[object]]:
        """A list for each column, as plain data. A key that JSON cannot hold becomes text."""
        return {json_scalar(name): json_list(np.asarray(column)) for name, column in self.items()}

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame. With several outputs, each row is repeated for each, under "output"."""
        tables = [column for column in self.values() if np.ndim(column) > 1]
        if not tables:
            return frame_of_columns(self)
        rows, outputs = tables[0].shape
        columns: dict[Hashable, Labels] = {}
        for name, column in self.items():
            if np.ndim(column) == 1:
                columns[name] = np.repeat(column, outputs)
            else:
                columns.setdefault(output_heading(self), np.tile(np.arange(outputs), rows))
                columns[name] = column.ravel()
        return frame_of_columns(columns)
