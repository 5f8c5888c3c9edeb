"""Make a base into a loop over one block of rows. Each loop is compiled and cached on its own, on first use."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..exact.terms import close_extent, open_extent, widen_extent
from ..lowlevel.compile import entry, kernel, user_entry
from ..lowlevel.lookahead import open_cursor, prefetch_next, save_cursor
from ..lowlevel.memory import floats_at, ints_at, read_tuple
from ..lowlevel.vectors import LANES, load, store, to_bits, where
from . import bases

# A loop takes the address of these fields. It reads the first seven, all but SIZE addresses, and writes the last two.
# PRESENT is 0 if every row counts; otherwise it points to a positive number for each row that does.
ACTUALS, PREDICTIONS, PRESENT, SIZE, PARAMETERS, VALUES, AHEAD, LARGEST_BITS, LEAST_BITS, BLOCK_FIELDS = range(10)


def _loop_over(base: kernel) -> Callable[[int], None]:
    n_parameters = base.source.__code__.co_argcount - 2

    def loop(address: int) -> None:
        block = ints_at(address)
        y, p, values = floats_at(block[ACTUALS]), floats_at(block[PREDICTIONS]), floats_at(block[VALUES])
        present, size, parameters = block[PRESENT], block[SIZE], read_tuple(block[PARAMETERS], n_parameters)
        extent, cursor = open_extent(), open_cursor(ints_at(block[AHEAD]))
        i = 0
        while i < size:
            cursor = prefetch_next(cursor)
            value = base(load(y, i), load(p, i), *parameters)
            if present:
                value = where(load(floats_at(present), i) > 0.0, value, 0.0)
            store(values, i, value)
            extent = widen_extent(extent, value)
            i += LANES
        save_cursor(ints_at(block[AHEAD]), cursor)
        largest, least = close_extent(extent)
        block[LARGEST_BITS], block[LEAST_BITS] = to_bits(largest), to_bits(least)

    loop.__name__ = f"{base.source.__name__}_loop"
    return loop


error_loop = kernel(_loop_over(bases.error))  # part of the driver, whose check of the input it is
_copy_loop = kernel(_loop_over(bases.actual))


@cache
def loop_of(base: kernel) -> entry:
    return entry(_loop_over(base))


def custom_loop(function: Callable[..., float], n_parameters: int) -> entry:
    """The loop of a user's compiled function of one row. A row for which it raises gives NaN."""

    def loop(address: int) -> None:
        block = ints_at(address)
        y, p, values = floats_at(block[ACTUALS]), floats_at(block[PREDICTIONS]), floats_at(block[VALUES])
        parameters = read_tuple(block[PARAMETERS], n_parameters)
        for i in range(block[SIZE]):
            arguments = (y[i], p[i]) + parameters  # noqa: RUF005 - Numba cannot unpack them within `try`
            try:
                values[i] = function(*arguments)
            except Exception:
                values[i] = np.nan
        actuals, block[ACTUALS] = block[ACTUALS], block[VALUES]
        _copy_loop(address)  # which masks the absent rows and finds the extent
        block[ACTUALS] = actuals

    return user_entry(loop)
