"""Turn a generator's raw bits into a bootstrap resample, and add up what was drawn."""

from .lowlevel.arrays import Array
from .lowlevel.compile import entry
from .lowlevel.memory import int32s_at, ints_at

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


@entry
def weigh(times: Array, table: Array, totals: Array) -> None:
    """totals = table @ times, from int32 to int64, which NumPy does not vectorise."""
    counts, row = int32s_at(times.address), 0
    while row < table.rows:
        amounts, total = int32s_at(table.address + row * table.row_step), 0
        for i in range(times.rows):
            total += counts[i] * amounts[i]
        ints_at(totals.address)[row] = total
        row += 1
