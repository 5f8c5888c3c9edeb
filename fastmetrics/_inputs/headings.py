"""The names that a container puts on its axes and columns, and the keys that it puts on its rows."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

_PROBED_KEYS = 16


class Headings(NamedTuple):
    """`numbered` means that nobody chose the columns' names: they are the library's default."""

    axes: tuple[Hashable, ...] | None = None
    columns: tuple[Hashable, ...] | None = None
    numbered: bool = False

    def or_else(self, other: "Headings") -> "Headings":
        """These headings, completed by those of later rows."""
        named = other if self.columns is None else self
        return Headings(self.axes or other.axes, named.columns, named.numbered)


UNNAMED = Headings()


def frame_headings(columns: Any) -> Headings:
    """From a list of names or a pandas index."""
    names = tuple(columns.tolist() if hasattr(columns, "tolist") else columns)
    if type(columns).__name__ == "RangeIndex":
        return Headings(None, names, columns.start == 0)
    return Headings(None, names, all(name == f"column_{place}" for place, name in enumerate(names)))


def _order(
    wanted: Sequence[Hashable] | None, found: Sequence[Hashable] | None, what: str, strict: bool = True
) -> list[int] | None:
    if wanted is None or found is None or wanted == found:
        return None
    places = {name: place for place, name in enumerate(found)}
    if len(places) == len(found) == len(wanted) and places.keys() == set(wanted):
        return [places[name] for name in wanted]
    moved = [name for place, name in enumerate(wanted) if name in places and found[place : place + 1] != (name,)]
    if moved and strict:
        raise ValueError(
            f"The {what} share the name {moved[0]!r} at different places, but not all their names match one to one. "
            "Give both the same names, or pair them by position with to_numpy()."
        )
    return None


def column_order(wanted: Headings, found: Headings, whose: str) -> list[int] | None:
    """Where each wanted column is found. None if the columns pair by position: in one order, or unrelated."""
    return _order(wanted.columns, found.columns, f"columns of {whose}", not (wanted.numbered or found.numbered))


def axis_order(wanted: Headings, found: Headings, whose: str) -> list[int] | None:
    """Like `column_order`, for named axes."""
    return _order(wanted.axes, found.axes, f"axes of {whose}")


def _hold_the_same_keys(first: Any, second: Any) -> bool:
    if type(first).__name__ == "RangeIndex":
        first, second = second, first
    if type(second).__name__ == "RangeIndex":  # a fresh series of predictions; a few keys usually tell
        sample = first[:: len(first) // _PROBED_KEYS + 1]
        if not all(key in second for key in sample):
            return False
    return first.nlevels == second.nlevels and bool(first.isin(second).all() and second.isin(first).all())


def require_one_order(first_name: str, first_index: Any, second_name: str, second_index: Any) -> None:
    """Refuse two pandas indexes with the same keys in different orders: either pairing may be meant."""
    if first_index is None or second_index is None or first_index.equals(second_index):
        return
    if _hold_the_same_keys(first_index, second_index) and first_index.tolist() != second_index.tolist():
        raise ValueError(
            f"{first_name} and {second_name} have the same index keys in different orders. To pair them by key, "
            f"reindex {second_name} like {first_name}; to pair them by position, pass {second_name}.to_numpy()."
        )
