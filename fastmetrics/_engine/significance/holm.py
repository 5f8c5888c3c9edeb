"""Holm's adjustment for making several tests."""

import math
from collections.abc import Sequence


def holm(p_values: Sequence[float], n_tests: int) -> list[float]:
    """Of `n_tests`, those that are not given, and any that are NaN, count as if their p-value were 1."""
    adjusted, largest = [math.nan] * len(p_values), 0.0
    ascending = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    for rank, (p, place) in enumerate(ascending):
        largest = max(largest, (n_tests - rank) * p)
        adjusted[place] = min(largest, 1.0)
    return adjusted
