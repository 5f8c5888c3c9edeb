"""A search space of lists, ranges and Optuna distributions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_STORABLE = (type(None), bool, int, float, str)  # what Optuna takes as a choice


class Dimension:
    """`values` is None if it is continuous."""

    def __init__(self, name: str, given: Any, distributions: Any) -> None:
        self.name, self._by_position = name, False
        self.values: Sequence[Any] | None
        given = given.choices if isinstance(given, distributions.CategoricalDistribution) else given
        if isinstance(given, distributions.BaseDistribution):
            self.distribution, self.values = given, _values_of(given)
            return
        if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray):
            raise TypeError(
                f"space[{name!r}] must be a list, a range or an Optuna distribution. Got {given!r} instead."
            )
        if not len(given):
            raise ValueError(f"space[{name!r}] is empty. Give it at least one value.")
        if isinstance(given, range):
            low, high = sorted((given[0], given[-1]))
            self.distribution, self.values = distributions.IntDistribution(low, high, step=abs(given.step)), given
            return
        items = [item.item() if isinstance(item, np.generic) else item for item in given]
        # 1, 1.0 and True are equal to Optuna, and different to an estimator.
        self.values = list(
            {(type(item), item if isinstance(item, _STORABLE) else id(item)): item for item in items}.values()
        )
        self._by_position = not all(isinstance(item, _STORABLE) for item in items) or len(set(items)) < len(self.values)
        self.distribution = distributions.CategoricalDistribution(
            range(len(self.values)) if self._by_position else self.values
        )

    def choices(self) -> Sequence[Any]:
        """Every value, as the sampler knows it."""
        if self.values is None:
            raise ValueError(
                f"space[{self.name!r}] is continuous, so it has no grid. List its values, or use another method."
            )
        return range(len(self.values)) if self._by_position else self.values

    def suggested(self, trial: Any) -> Any:
        given = self.distribution
        if hasattr(given, "choices"):
            return trial.suggest_categorical(self.name, given.choices)
        suggest = trial.suggest_int if isinstance(given.low, int) else trial.suggest_float
        return suggest(self.name, given.low, given.high, step=given.step, log=given.log)

    def value(self, choice: Any) -> Any:
        return self.values[choice] if self._by_position and self.values else choice


def _values_of(distribution: Any) -> Sequence[Any] | None:
    low, high, step = distribution.low, distribution.high, distribution.step
    if isinstance(low, int):
        return range(low, high + 1, step)
    if step is None:
        return [low] if low == high else None
    return [min(low + index * step, high) for index in range(round((high - low) / step) + 1)]


def read_space(space: Any, distributions: Any) -> list[Dimension]:
    if not isinstance(space, Mapping):
        raise TypeError(f"space must be a dict from each parameter's name to its values. Got {space!r} instead.")
    if not space:
        raise ValueError("space is empty. Give at least one parameter to search over.")
    return [Dimension(name, given, distributions) for name, given in space.items()]


def size_of(dimensions: list[Dimension]) -> float:
    return math.prod(math.inf if dimension.values is None else len(dimension.values) for dimension in dimensions)
