"""The names that a container puts on its axes and columns, and the keys that it puts on its rows."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .spelling import distinguishing_words

_PROBED_KEYS = 16


class Headings(NamedTuple):
    """`numbered` means that nobody chose the columns' names: they are the library's default."""

    axes: tuple[Hashable, ...] | None = None
    columns: tuple[Hashable, ...] | None = None
    numbered: bool = False

    def or_else(self, other: "Headings") -> "Headings":
        """These headings, completed by those of later rows."""
        prefer_other = self.columns is None or (self.numbered and other.columns is not None and not other.numbered)
        named = other if prefer_other else self
        return Headings(self.axes or other.axes, named.columns, named.numbered)


UNNAMED = Headings()


def frame_headings(columns: Any) -> Headings:
    """From a list of names or a pandas index."""
    names = tuple(columns.tolist() if hasattr(columns, "tolist") else columns)
    if type(columns).__name__ == "RangeIndex":
        return Headings(None, names, columns.start == 0)
    return Headings(None, names, all(name == f"column_{place}" for place, name in enumerate(names)))


def _places(wanted: Sequence[Hashable], found: Sequence[Hashable]) -> list[int] | None:
    """Where each wanted name is found, if the two hold the same names, each once."""
    places = {name: place for place, name in enumerate(found)}
    if len(places) == len(found) == len(wanted) and places.keys() == set(wanted):
        return [places[name] for name in wanted]
    return None


def _column_places(wanted: Headings, found: Headings) -> list[int] | None:
    if wanted.columns is None or found.columns is None:
        return None
    places = _places(wanted.columns, found.columns)
    if places is None and not (wanted.numbered or found.numbered):
        return _places(distinguishing_words(wanted.columns), distinguishing_words(found.columns))
    return places


def _require_unrelated(wanted: tuple[Hashable, ...], found: tuple[Hashable, ...], what: str) -> None:
    """Names that do not all match may pair by position only if none says otherwise."""
    shared = set(found)
    for place, name in enumerate(wanted):
        if name in shared and found[place : place + 1] != (name,):
            raise ValueError(
                f"The {what} share the name {name!r} at different places, but not all their names match one to one. "
                "Give both the same names, or pair them by position with to_numpy()."
            )


def have_the_same_columns(first: Headings, second: Headings) -> bool:
    """Whether their names match one to one, in any order."""
    return _column_places(first, second) is not None


def column_order(wanted: Headings, found: Headings, whose: str) -> list[int] | None:
    """Where each wanted column is found. None if the columns pair by position: in one order, or unrelated."""
    if wanted.columns is None or found.columns is None or wanted.columns == found.columns:
        return None
    places = _column_places(wanted, found)
    if places is None and not (wanted.numbered or found.numbered):
        _require_unrelated(wanted.columns, found.columns, f"columns of {whose}")
    return None if places is None or places == sorted(places) else places


def axis_order(wanted: Headings, found: Headings, whose: str) -> list[int] | None:
    """Like `column_order`, for named axes."""
    if wanted.axes is None or found.axes is None or wanted.axes == found.axes:
        return None
    places = _places(wanted.axes, found.axes)
    if places is None:
        _require_unrelated(wanted.axes, found.axes, f"axes of {whose}")
    return places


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
    if first_index.nlevels > 1 and _places(first_index.names, second_index.names):
        second_index = second_index.reorder_levels(first_index.names)
    if _hold_the_same_keys(first_index, second_index) and not first_index.astype(object).equals(
        second_index.astype(object)
    ):
        raise ValueError(
            f"{first_name} and {second_name} have the same index keys in different orders. To pair them by key, "
            f"reindex {second_name} like {first_name}; to pair them by position, pass {second_name}.to_numpy()."
        )
