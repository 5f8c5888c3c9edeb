"""Give group keys back as they came: in their time zone, and in the order of their categories."""

import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import import_extra
from .._inputs.column import Column
from .._inputs.key_types import common_zone, zone_name, zone_named
from .._inputs.labels import common_order, export_labels, plain_labels, positions, restore_labels, unify


def _zone_of(keys: Column) -> datetime.tzinfo | None:
    if keys.array is None or keys.array.dtype != np.object_:
        return keys.key_type.zone
    items = keys.array.ravel().tolist()
    if not any(issubclass(kind, datetime.datetime) for kind in set(map(type, items))):
        return None
    times = [item for item in items if isinstance(item, datetime.date) and item == item]
    return common_zone([getattr(time, "tzinfo", None) for time in times] or [None])


class KeyDisplay(NamedTuple):
    zone: datetime.tzinfo | None
    order: NDArray[Any] | None  # None where the keys' own order serves

    @staticmethod
    def of(keys: Column) -> "KeyDisplay":
        orders = [plain_labels(order, keys.name) for order in keys.key_type.orders]
        unsorted = [order for order in orders if not np.array_equal(order, unify([order])[0])]
        return KeyDisplay(_zone_of(keys), common_order(unsorted))

    def plus(self, other: "KeyDisplay") -> "KeyDisplay":
        orders = [order for order in (self.order, other.order) if order is not None]
        return KeyDisplay(common_zone([self.zone, other.zone]), common_order(orders))

    def ranks(self, keys: NDArray[Any]) -> NDArray[np.intp] | slice:
        """An index that puts sorted keys in the order of the categories, and any others after them."""
        if self.order is None:
            return slice(None)
        (places,) = positions(self.order, keys)
        return np.argsort(np.where(places < 0, len(self.order), places), kind="stable")

    def shown(self, keys: NDArray[Any]) -> NDArray[Any]:
        if self.zone is None or keys.dtype.kind != "M":
            return keys
        microseconds = keys.astype("M8[us]")
        if (microseconds != keys).any():
            pandas = import_extra("pandas", "pandas", "A key with nanoseconds and a time zone")
            return np.asarray(pandas.DatetimeIndex(keys, tz="UTC").tz_convert(self.zone), object)
        times = (time.replace(tzinfo=datetime.UTC).astimezone(self.zone) for time in microseconds.tolist())
        return np.fromiter(times, object, len(keys))

    def export(self) -> dict[str, Any]:
        zone = self.zone and (zone_name(self.zone) or self.zone)
        return {"zone": zone, "order": None if self.order is None else export_labels(self.order)}

    @staticmethod
    def restore(stored: dict[str, Any]) -> "KeyDisplay":
        zone, order = stored["zone"], stored["order"]
        return KeyDisplay(zone_named(zone) if isinstance(zone, str) else zone, order and restore_labels(order))


AS_HELD = KeyDisplay(None, None)
