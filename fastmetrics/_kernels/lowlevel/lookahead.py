"""Prefetch later rows a little at a time, so that memory stays busy while several loops work on one block."""

from .arrays import Array
from .blocks import BLOCK
from .compile import kernel
from .memory import IntPointer, prefetch

Cursor = tuple[int, int, int, int, int, int]  # for each of three arrays, an address and its step
CURSOR_FIELDS = 6


@kernel
def share_of_each(loops: int) -> int:
    """The sixty-fourths of a block that each of this many loops must prefetch."""
    return (63 + loops) // loops


@kernel
def aim(saved: IntPointer, a: Array, b: Array, c: Array, start: int, share: int) -> None:
    field = 0
    for array in (a, b, c):
        saved[field] = array.address + (start + BLOCK) * array.row_step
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
