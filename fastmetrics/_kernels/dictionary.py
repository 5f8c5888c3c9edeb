"""Number the distinct byte strings of a column with a hash table. Integers and dates are byte strings too."""

from typing import NamedTuple

from .lowlevel.arrays import ABSENT, Array
from .lowlevel.blocks import BLOCK, read_ints
from .lowlevel.compile import entry, kernel
from .lowlevel.memory import IntPointer, advance, bytes_at, int32s_at, ints_at, stack_ints
from .lowlevel.vectors import larger, smaller, wrapping_product

FIXED_WIDTH, OFFSETS_32, OFFSETS_64, VIEWS = range(4)  # NumPy's layout, and Arrow's three
HEAD, TAIL, LENGTH, ADDRESS, ROW, ENTRY_FIELDS = range(6)  # what is kept of each distinct string
_MIX, _STIR = -0x61C8864680B583EB, 0x2545F4914F6CDD1D
_INLINE_BYTES = 12


class Strings(NamedTuple):
    """`items` is the address of the strings, their offsets or their views; `data` that of what these point into."""

    layout: int
    rows: int
    items: int
    data: int
    width: int = 0
    step: int = 0


@kernel
def _locate(strings: Strings, row: int) -> tuple[int, int]:
    layout, items = strings.layout, strings.items
    if layout == FIXED_WIDTH:
        return items + row * strings.step, strings.width
    if layout == OFFSETS_32:
        return strings.data + int32s_at(items)[row], int32s_at(items)[row + 1] - int32s_at(items)[row]
    if layout == OFFSETS_64:
        return strings.data + ints_at(items)[row], ints_at(items)[row + 1] - ints_at(items)[row]
    view = int32s_at(items + 16 * row)
    is_long = view[0] > _INLINE_BYTES  # used as a factor: a branch on it would be mispredicted
    inline = items + 16 * row + 4
    return inline + is_long * (ints_at(strings.data)[view[2] * is_long] + view[3] - inline), view[0]


@kernel
def _ends(address: int, length: int, readable_end: int, fixed: bool) -> tuple[int, int]:
    """The first and last eight bytes, which with the length identify a string of up to sixteen."""
    if length == 8 and fixed:
        return ints_at(address)[0], 0
    if address + 8 <= readable_end:  # no branch on the length, which would be mispredicted
        spare = 4 * larger(8 - length, 0)
        head, tail = ints_at(address)[0], ints_at(address + larger(length - 8, 0))[0]
        return wrapping_product(head, (1 << spare) << spare), tail * (length > 8)
    if length >= 8:
        return ints_at(address)[0], ints_at(address + length - 8)[0] * (length > 8)
    head = 0
    while length:
        head = (head >> 8) & (2**56 - 1) | bytes_at(address)[0] << 56
        address, length = address + 1, length - 1
    return head, 0


@kernel
def _matches(known: IntPointer, head: int, tail: int, address: int, length: int) -> bool:
    difference, i = (known[HEAD] ^ head) | (known[TAIL] ^ tail) | (known[LENGTH] ^ length), 8
    while (i + 8 < length) & (difference == 0):
        difference = ints_at(known[ADDRESS] + i)[0] ^ ints_at(address + i)[0]
        i += 8
    return difference == 0


@entry
def encode(strings: Strings, missing: Array, codes: Array, slots: Array, entries: Array) -> int:
    """Write each row's code, and an entry for each code. Return how many there are, or -1 if `entries` is too short.

    `slots` is zeroed int32, a power of two long and longer than `entries`. Missing rows get code 0.
    """
    table, known, out = int32s_at(slots.address), ints_at(entries.address), int32s_at(codes.address)
    if strings.layout == VIEWS:
        readable_end = 2**63 - 1  # a view holds twelve bytes itself, and points only to longer strings
    else:
        last_address, last_length = _locate(strings, strings.rows - 1)
        readable_end = last_address + last_length
    distinct = row = 0
    while row < strings.rows:
        out[row] = 0
        if missing.format == ABSENT or bytes_at(missing.address)[row] == 0:
            address, length = _locate(strings, row)
            head, tail = _ends(address, length, readable_end, strings.layout == FIXED_WIDTH)
            mixed, i = head + wrapping_product(tail ^ length, _STIR), 8
            while i + 8 < length:
                mixed = wrapping_product(mixed ^ (mixed >> 32), _STIR) ^ ints_at(address + i)[0]
                i += 8
            slot = (wrapping_product(mixed ^ (mixed >> 32), _MIX) >> 32) & (slots.rows - 1)
            while table[slot] and not _matches(
                advance(known, ENTRY_FIELDS * (table[slot] - 1)), head, tail, address, length
            ):
                slot = (slot + 1) & (slots.rows - 1)
            if table[slot] == 0:
                if distinct == entries.rows:
                    return -1
                new = advance(known, ENTRY_FIELDS * distinct)
                new[HEAD], new[TAIL], new[LENGTH], new[ADDRESS], new[ROW] = head, tail, length, address, row
                distinct += 1
                table[slot] = distinct
            out[row] = table[slot] - 1
        row += 1
    return distinct


@entry
def recode(codes: Array, places: Array, out: Array) -> None:
    """out = places[codes], as int32. `np.take` would first copy the codes to a wider type."""
    buffer, start = stack_ints(BLOCK), 0
    while start < codes.rows:
        size, i = smaller(codes.rows - start, BLOCK), 0
        block = read_ints(codes, start, size, buffer)
        while i < size:
            int32s_at(out.address)[start + i] = ints_at(places.address)[smaller(larger(block[i], 0), places.rows - 1)]
            i += 1
        start += size
