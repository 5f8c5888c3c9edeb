"""How much falls in each cell of a table: a number of rows and, with weights, their exact sum."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..limbs import Limbs, covering


class Amounts(NamedTuple):
    """The last axis holds the number of rows, and then, if `first_limb` is set, the limbs of their weight."""

    table: NDArray[np.int64]
    first_limb: int | None = None

    @property
    def rows(self) -> NDArray[np.int64]:
        return self.table[..., 0]

    @property
    def limbs(self) -> Limbs:
        """The weight, which is 1 for a row that has none."""
        return Limbs(self.table, 0) if self.first_limb is None else Limbs(self.table[..., 1:], self.first_limb)

    def like(self, table: NDArray[np.int64]) -> "Amounts":
        return Amounts(table, self.first_limb)

    @property
    def exact(self) -> NDArray[np.int64]:
        """The rows, or the limbs of their weight."""
        return self.table[..., 0] if self.first_limb is None else self.table[..., 1:]

    def rounded(self) -> NDArray[Any]:
        return self.rows if self.first_limb is None else self.limbs.rounded()

    def where(self, entries: NDArray[Any]) -> "Amounts":
        return self.like(self.table[entries])

    def multiplied(self, times: NDArray[Any]) -> "Amounts":
        """Each entry of the first axis so many times. They must be carried."""
        return self.like((self.table.T * times).T)

    def summed_by(self, places: NDArray[Any], size: int) -> "Amounts":
        """Add the entries of the first axis into `size` new ones."""
        total = np.zeros((size, *self.table.shape[1:]), np.int64)
        width = math.prod(total.shape[1:])
        targets = places if width == 1 else (places[:, None] * np.int64(width) + np.arange(width)).ravel()
        np.add.at(total.reshape(-1), targets, self.table.ravel())
        return self.like(total)

    def carried(self) -> "Amounts":
        if self.first_limb is None:
            return self
        limbs = self.limbs.carried()
        return Amounts(np.concatenate([self.table[..., :1], limbs.digits], axis=-1), limbs.first)

    def export(self) -> dict[str, Any]:
        return {"shape": list(self.table.shape), "first_limb": self.first_limb, "table": self.table.ravel().tolist()}

    @staticmethod
    def restore(stored: dict[str, Any]) -> "Amounts":
        amounts = Amounts(np.array(stored["table"], np.int64).reshape(stored["shape"]), stored["first_limb"])
        amounts.limbs.checked()
        return amounts


def concatenate(parts: Sequence[Amounts]) -> Amounts:
    if all(part.first_limb is None for part in parts):
        return Amounts(np.concatenate([part.table for part in parts]))
    first, end = covering((part.limbs.first, part.limbs.end) for part in parts)
    tables = [np.concatenate([part.table[..., :1], part.limbs.within(first, end)], axis=-1) for part in parts]
    return Amounts(np.concatenate(tables), first)
