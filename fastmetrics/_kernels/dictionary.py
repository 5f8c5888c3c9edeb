"""Number the distinct byte strings of a column with a hash table. Integers and dates are byte strings too."""

from typing import NamedTuple

from .lowlevel.arrays import Array
from .lowlevel.blocks import BLOCK, read_ints
from .lowlevel.compile import entry, kernel
from .lowlevel.memory import IntPointer, address_of, advance, bytes_at, do_not_inline, int32s_at, ints_at, stack_ints
from .lowlevel.vectors import if_negative, larger, smaller, wrapping_product

FIXED_WIDTH, OFFSETS_32, OFFSETS_64, VIEWS = range(4)  # NumPy's layout, and Arrow's three
HEAD, TAIL, LENGTH, ADDRESS, ROW, ENTRY_FIELDS = range(6)  # what is kept of each distinct string
_MIX, _STIR = -0x61C8864680B583EB, 0x2545F4914F6CDD1D
TOO_MANY, MALFORMED = -1, -2  # why `encode` gave up
_INLINE_BYTES = 12
_BATCH = 256
_KEYS = _BATCH * ENTRY_FIELDS


class Strings(NamedTuple):
    """`items` is the address of the strings, their offsets or their views; `data` that of what these point into.

    Views point into a list of `buffers` buffers, whose lengths are at the address `buffer_sizes`.
    """

    layout: int
    rows: int
    items: int
    data: int
    width: int = 0
    step: int = 0
    buffers: int = 0
    buffer_sizes: int = 0


@kernel
def _locate(strings: Strings, row: int) -> tuple[int, int]:
    """The address and length of a string that is not a view."""
    items = strings.items
    if strings.layout == FIXED_WIDTH:
        return items + row * strings.step, strings.width
    if strings.layout == OFFSETS_32:
        return strings.data + int32s_at(items)[row], int32s_at(items)[row + 1] - int32s_at(items)[row]
    return strings.data + ints_at(items)[row], ints_at(items)[row + 1] - ints_at(items)[row]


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
def _describe(strings: Strings, missing: int, start: int, size: int, keys: IntPointer) -> int:
    """Write an entry's first fields for each row, a missing one as if it were empty. Return the greatest length."""
    do_not_inline()
    last_address, last_length = _locate(strings, strings.rows - 1)
    i = longest = 0
    while i < size:
        key = advance(keys, ENTRY_FIELDS * i)
        if strings.width == 8:
            key[HEAD], key[TAIL], key[LENGTH] = ints_at(strings.items + (start + i) * strings.step)[0], 0, 8
        elif missing and bytes_at(missing)[start + i]:
            key[HEAD] = key[TAIL] = key[LENGTH] = 0
        else:
            address, length = _locate(strings, start + i)
            has_room = address + 8 <= last_address + last_length
            key[HEAD], key[TAIL] = _ends(address, length) if has_room else _ends_bytewise(address, length)
            key[ADDRESS], key[LENGTH], longest = address, length, larger(longest, length)
        i += 1
    return longest


@kernel
def _describe_views(strings: Strings, missing: int, start: int, size: int, keys: IntPointer) -> int:
    """Like `_describe`, or MALFORMED. A view is a length, then the text or else a prefix, a buffer and an offset."""
    do_not_inline()
    i = longest = 0
    while i < size:
        key, view = advance(keys, ENTRY_FIELDS * i), int32s_at(strings.items + 16 * (start + i))
        length = 0 if missing and bytes_at(missing)[start + i] else view[0]  # a missing row's view may point anywhere
        if_long = if_negative(_INLINE_BYTES - length)
        buffer, offset = view[2] & if_long, view[3] & if_long
        if (length | buffer | offset | ((strings.buffers - 1 - buffer) & if_long)) < 0:
            return MALFORMED
        if (ints_at(strings.buffer_sizes)[buffer] - offset - length) & if_long < 0:
            return MALFORMED
        inline = address_of(view) + 4
        address = inline + (if_long & (ints_at(strings.data)[buffer] + offset - inline))
        key[HEAD], key[TAIL] = _ends(address, length)
        key[ADDRESS], key[LENGTH], longest = address, length, larger(longest, length)
        i += 1
    return longest


@kernel
def _hash(key: IntPointer, any_long: bool) -> int:
    mixed, i = key[HEAD] + wrapping_product(key[TAIL] ^ key[LENGTH], _STIR), 8
    while any_long and i + 8 < key[LENGTH]:
        mixed = wrapping_product(mixed ^ (mixed >> 32), _STIR) ^ ints_at(key[ADDRESS] + i)[0]
        i += 8
    return wrapping_product(mixed ^ (mixed >> 32), _MIX) >> 32


@kernel
def _matches(known: IntPointer, key: IntPointer, any_long: bool) -> bool:
    difference, i = (known[HEAD] ^ key[HEAD]) | (known[TAIL] ^ key[TAIL]) | (known[LENGTH] ^ key[LENGTH]), 8
    while any_long and (i + 8 < key[LENGTH]) & (difference == 0):
        difference = ints_at(known[ADDRESS] + i)[0] ^ ints_at(key[ADDRESS] + i)[0]
        i += 8
    return difference == 0


@kernel
def _look_up(
    keys: IntPointer, start: int, size: int, any_long: bool, codes: int, slots: int, mask: int, known: IntPointer
) -> int:
    """Write the codes of rows until one is new. Return how many were not, with the new one's free slot as its code."""
    do_not_inline()
    i = 0
    while i < size:
        key = advance(keys, ENTRY_FIELDS * i)
        slot = _hash(key, any_long) & mask
        code = int32s_at(slots)[slot] - 1
        while code >= 0 and not _matches(advance(known, ENTRY_FIELDS * code), key, any_long):
            slot = (slot + 1) & mask
            code = int32s_at(slots)[slot] - 1
        if code < 0:
            int32s_at(codes)[start + i] = slot
            break
        int32s_at(codes)[start + i] = code
        i += 1
    return i


@entry
def encode(strings: Strings, missing: Array, codes: Array, slots: Array, entries: Array) -> int:
    """Write each row's code, and an entry for each code. Return how many there are, or TOO_MANY or MALFORMED.

    `slots` is zeroed int32, a power of two long and longer than `entries`. Missing rows get any code.
    """
    keys, known, out = stack_ints(_KEYS), ints_at(entries.address), int32s_at(codes.address)
    distinct = start = 0
    while start < strings.rows:
        size, i = smaller(strings.rows - start, _BATCH), 0
        if strings.layout == VIEWS:
            longest = _describe_views(strings, missing.address, start, size, keys)
        else:
            longest = _describe(strings, missing.address, start, size, keys)
        if longest == MALFORMED:
            return MALFORMED
        while True:
            i += _look_up(
                advance(keys, ENTRY_FIELDS * i),
                start + i,
                size - i,
                longest > 16,
                codes.address,
                slots.address,
                slots.rows - 1,
                known,
            )
            if i == size:
                break
            if missing.address and bytes_at(missing.address)[start + i]:
                out[start + i] = 0
            elif distinct == entries.rows:
                return TOO_MANY
            else:
                key, new = advance(keys, ENTRY_FIELDS * i), advance(known, ENTRY_FIELDS * distinct)
                new[HEAD], new[TAIL], new[LENGTH], new[ADDRESS], new[ROW] = (
                    key[HEAD],
                    key[TAIL],
                    key[LENGTH],
                    key[ADDRESS],
                    start + i,
                )
                int32s_at(slots.address)[out[start + i]] = distinct + 1
                out[start + i] = distinct
                distinct += 1
            i += 1
        start += size
    return distinct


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
