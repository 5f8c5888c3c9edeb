"""Turn a generator's raw bits into a bootstrap resample."""

from .lowlevel.arrays import Array
from .lowlevel.compile import entry
from .lowlevel.memory import int32s_at

MOST_UNITS = 2**31 - 1
_LOW = 2**32 - 1


@entry
def draw(bits: Array, wanted: int, times: Array) -> int:
    """Count up to `wanted` uniform draws of 32 bits each in `times`. Return how many are still wanted."""
    halves, counts, units = int32s_at(bits.address), int32s_at(times.address), times.rows
    biased = (_LOW + 1) % units  # Lemire's method: rejecting these few products makes every unit equally likely
    i = 0
    while (i < 2 * bits.rows) & (wanted > 0):
        product = (halves[i] & _LOW) * units
        if product & _LOW >= biased:
            counts[product >> 32] += 1
            wanted -= 1
        i += 1
    return wanted
