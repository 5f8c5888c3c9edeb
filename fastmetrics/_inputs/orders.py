"""One order of labels from the categories of several ordered columns or chunks."""

import graphlib
import heapq
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Labels
from .column import Column
from .labels import plain_labels, unify


def orders_of(column: Column) -> tuple[Labels, ...]:
    return tuple(plain_labels(order, column.name) for order in column.key_type.orders if order.size)


def distinct_orders(known: tuple[Labels, ...], more: Sequence[Labels]) -> tuple[Labels, ...]:
    for order in more:
        if not any(np.array_equal(order, one) for one in known):
            known = (*known, order)
    return known


def merged_order(orders: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], bool]:
    """The labels in an order that agrees with each given one, and whether no other would. Ties go by value."""
    labels, places = unify(orders)
    if all(np.array_equal(order, places[0]) for order in places):
        return labels[places[0]], True
    graph = graphlib.TopologicalSorter[int](dict.fromkeys(range(len(labels)), ()))
    for order in places:
        for lower, higher in itertools.pairwise(order.tolist()):
            graph.add(higher, lower)
    try:
        graph.prepare()
    except graphlib.CycleError:
        raise ValueError("The ordered categories disagree about their order. Give all the same categories.") from None
    ready: list[int] = []
    merged, is_unique = [], True
    while graph.is_active():
        for place in graph.get_ready():
            heapq.heappush(ready, place)
        is_unique &= len(ready) == 1
        merged.append(heapq.heappop(ready))
        graph.done(merged[-1])
    return labels[merged], is_unique
