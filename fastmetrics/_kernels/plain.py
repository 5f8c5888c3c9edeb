"""Recognise the commonest arguments, so that small calls can skip the general reading of containers."""

from .lowlevel.arrays import Unchecked
from .lowlevel.blocks import are_paired
from .lowlevel.compile import entry


@entry
def plain_rows(y_true: Unchecked, y_pred: Unchecked, weights: Unchecked) -> int:
    """The length of the arguments if they are single columns that the kernels read as they are, else 0."""
    return y_true.rows if are_paired(y_true, y_pred, weights) else 0
