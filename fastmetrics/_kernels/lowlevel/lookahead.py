"""Prefetch later rows a little at a time, so that memory stays busy while several loops work on one block."""

from .arrays import Array
from .blocks import BLOCK
from .compile import kernel
from .memory import IntPointer, prefetch

Cursor = tuple[int, int, int, int, int, int]  # for each of three arrays, an address and its step
LOOPS, CURSOR_FIELDS = 6, 7  # a saved cursor also counts the loops that used it


@kernel
def aim(saved: IntPointer, a: Array, b: Array, c: Array, start: int) -> None:
    """Point at a block after `start`, in steps that share it among as many loops as the last block took."""
    share = (63 + saved[LOOPS]) // saved[LOOPS]  # in sixty-fourths
    saved[LOOPS] = 0
    field, distance = 0, BLOCK if c.address else 2 * BLOCK  # three arrays fill L1 sooner
    for array in (a, b, c):
        saved[field] = array.address + (start + distance) * array.row_step
        saved[field + 1] = (array.row_step * share) >> 3
        field += 2
    if c.address == 0:  # prefetching an unmapped address is slow
        saved[4] = a.address


@kernel
def open_cursor(saved: IntPointer) -> Cursor:
    return saved[0], saved[1], saved[2], saved[3], saved[4], saved[5]


@kernel
def prefetch_next(cursor: Cursor) -> Cursor:
    a, a_step, b, b_step, c, c_step = cursor
    prefetch(a)
    prefetch(b)
    prefetch(c)
    return a + a_step, a_step, b + b_step, b_step, c + c_step, c_step


@kernel
def save_cursor(saved: IntPointer, cursor: Cursor) -> None:
    saved[0], _, saved[2], _, saved[4], _ = cursor
    saved[LOOPS] += 1
