"""Number the distinct byte strings of a column with a hash table. Integers and dates are byte strings too."""

from typing import NamedTuple

from .lowlevel.arrays import Array
from .lowlevel.blocks import BLOCK, read_ints
from .lowlevel.compile import entry, kernel
from .lowlevel.memory import IntPointer, address_of, advance, bytes_at, int32s_at, ints_at, prefetch, stack_ints
from .lowlevel.vectors import if_negative, larger, smaller, wrapping_product

# The layouts: NumPy's items of 8 bytes and of any size, and then Arrow's.
WORDS, FIXED_WIDTH, OFFSETS_32, OFFSETS_64, SHORT_VIEWS, VIEWS = range(6)
HEAD, TAIL, LENGTH, ADDRESS, ROW, ENTRY_FIELDS = range(6)  # what is kept of each distinct string
TOO_MANY, MALFORMED = -1, -2  # why an encoder gave up
SEPARATOR = 0xFF  # a byte that UTF-8 never holds
_MIX, _STIR = -0x61C8864680B583EB, 0x2545F4914F6CDD1D
_INLINE_BYTES = 12
_AHEAD = 128  # rows

Key = tuple[int, int, int, int]  # an entry's first fields


class Strings(NamedTuple):
    """`items` is the address of the strings, their offsets or their views, `step` bytes apart. These point into `data`.

    Nothing may be read from the address `end` on. Views have none, but point into a list of `buffers` buffers, whose
    lengths are at the address `buffer_sizes`.
    """

    layout: int
    rows: int
    items: int
    step: int
    data: int = 0
    end: int = 0
    width: int = 0
    buffers: int = 0
    buffer_sizes: int = 0


@kernel
def _ends(address: int, length: int) -> tuple[int, int]:
    """The first and last eight bytes, which with the length identify a string of up to sixteen. It reads eight."""
    if_long = if_negative(8 - length)
    spare = 4 * (8 - length) & ~if_long
    return (ints_at(address)[0] << spare) << spare, ints_at(address + (length - 8 & if_long))[0] & if_long


@kernel
def _ends_bytewise(address: int, length: int) -> tuple[int, int]:
    """`_ends` of a short string that lies too near the end of its buffer."""
    head = 0
    while length:
        head = (head >> 8) & (2**56 - 1) | bytes_at(address)[0] << 56
        address, length = address + 1, length - 1
    return head, 0


@kernel
def _key_at(address: int, length: int, end: int) -> Key:
    head, tail = _ends(address, length) if address + 8 <= end else _ends_bytewise(address, length)
    return head, tail, length, address


@kernel
def _word(strings: Strings, row: int) -> Key:
    return ints_at(strings.items + row * strings.step)[0], 0, 8, 0


@kernel
def _fixed_width(strings: Strings, row: int) -> Key:
    return _key_at(strings.items + row * strings.step, strings.width, strings.end)


@kernel
def _by_short_offset(strings: Strings, row: int) -> Key:
    offsets = int32s_at(strings.items)
    return _key_at(strings.data + offsets[row], offsets[row + 1] - offsets[row], strings.end)


@kernel
def _by_long_offset(strings: Strings, row: int) -> Key:
    offsets = ints_at(strings.items)
    return _key_at(strings.data + offsets[row], offsets[row + 1] - offsets[row], strings.end)


@kernel
def _by_short_view(strings: Strings, row: int) -> Key:
    """Without buffers, a view is a length and the text. Padding that is not 0 only gives one text several codes."""
    view = ints_at(strings.items + 16 * row)
    length = view[0] & 0xFFFFFFFF
    return view[0], view[1], length if length <= _INLINE_BYTES else MALFORMED, address_of(view) + 4


@kernel
def _by_view(strings: Strings, row: int) -> Key:
    """A longer text's view is its length, a prefix, a buffer and an offset. A bad one gives a negative length."""
    view = int32s_at(strings.items + 16 * row)
    length, inline = view[0], address_of(view) + 4
    if_long = if_negative(_INLINE_BYTES - length)
    buffer, offset = view[2] & if_long, view[3] & if_long
    if (length | buffer | offset | (strings.buffers - 1 - buffer)) < 0:
        return 0, 0, MALFORMED, 0
    if (ints_at(strings.buffer_sizes)[buffer] - offset - length) & if_long < 0:
        return 0, 0, MALFORMED, 0
    address = inline + (if_long & (ints_at(strings.data)[buffer] + offset - inline))
    head, tail = _ends(address, length)
    return head, tail, length, address


@kernel
def _hash(key: Key) -> int:
    head, tail, length, address = key
    mixed, i = head + wrapping_product(tail ^ length, _STIR), 8
    while i + 8 < length:
        mixed = wrapping_product(mixed ^ (mixed >> 32), _STIR) ^ ints_at(address + i)[0]
        i += 8
    return wrapping_product(mixed ^ (mixed >> 32), _MIX) >> 32


@kernel
def _matches(known: IntPointer, key: Key) -> bool:
    head, tail, length, address = key
    difference, i = (known[HEAD] ^ head) | (known[TAIL] ^ tail) | (known[LENGTH] ^ length), 8
    while i + 8 < length and difference == 0:
        difference = ints_at(known[ADDRESS] + i)[0] ^ ints_at(address + i)[0]
        i += 8
    return difference == 0


def _encoder(key_of: kernel) -> entry:
    def encode(strings: Strings, missing: Array, codes: Array, slots: Array, entries: Array) -> int:
        """Write each row's code, and an entry for each code. Return how many there are, or TOO_MANY or MALFORMED.

        `slots` is zeroed int32, a power of two long and longer than `entries`. Missing rows get the code 0.
        """
        known, numbers, out = ints_at(entries.address), int32s_at(slots.address), int32s_at(codes.address)
        distinct, mask = 0, slots.rows - 1
        for row in range(strings.rows):
            if missing.address and bytes_at(missing.address)[row]:  # its view may point anywhere
                out[row] = 0
                continue
            prefetch(strings.items + strings.step * (row + _AHEAD))
            key = key_of(strings, row)
            if key[LENGTH] < 0:
                return MALFORMED
            slot = _hash(key) & mask
            while numbers[slot] and not _matches(advance(known, ENTRY_FIELDS * (numbers[slot] - 1)), key):
                slot = (slot + 1) & mask
            if not numbers[slot]:
                if distinct == entries.rows:
                    return TOO_MANY
                new = advance(known, ENTRY_FIELDS * distinct)
                new[HEAD], new[TAIL], new[LENGTH], new[ADDRESS] = key
                new[ROW], numbers[slot], distinct = row, distinct + 1, distinct + 1
            out[row] = numbers[slot] - 1
        return distinct

    encode.__name__ = f"encode{key_of.source.__name__}"
    return entry(encode)


_KEYS_BY_LAYOUT = (_word, _fixed_width, _by_short_offset, _by_long_offset, _by_short_view, _by_view)
ENCODERS = tuple(map(_encoder, _KEYS_BY_LAYOUT))


@entry
def join(entries: Array, out: Array) -> None:
    """Copy each entry's bytes, and a SEPARATOR after them."""
    place = out.address
    for code in range(entries.rows):
        one = advance(ints_at(entries.address), ENTRY_FIELDS * code)
        for i in range(one[LENGTH]):
            bytes_at(place)[i] = bytes_at(one[ADDRESS])[i]
        bytes_at(place)[one[LENGTH]] = SEPARATOR
        place += one[LENGTH] + 1


@entry
def recode(codes: Array, places: Array, out: Array) -> None:
    """out = places[codes], as int32. `np.take` would first copy the codes to a wider type."""
    buffer, start = stack_ints(BLOCK), 0
    while (start < codes.rows) & (places.rows > 0):
        size, i = smaller(codes.rows - start, BLOCK), 0
        block = read_ints(codes, start, size, buffer)
        while i < size:
            int32s_at(out.address)[start + i] = ints_at(places.address)[smaller(larger(block[i], 0), places.rows - 1)]
            i += 1
        start += size
