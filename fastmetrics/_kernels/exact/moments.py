"""Exact sums of w * x and w * x * z, from products that lose nothing."""

from typing import NamedTuple

from ..lowlevel.blocks import BLOCK
from ..lowlevel.compile import kernel
from ..lowlevel.memory import FloatPointer, do_not_inline, stack_floats
from ..lowlevel.vectors import LANES, MAGNITUDE, fma, from_bits, load, store, to_bits, where
from .table import Sink
from .terms import PRODUCT, ROUNDING_ERROR, SQUARE, VALUE, Extent, Terms, add_terms, extent_of, guess_for

# A product of three numbers between 2**-256 and 2**256 neither overflows nor loses low bits. Rarer numbers are
# scaled into that range, one band of 512 exponents at a time.
_BAND_BITS = 512
_ONE = 1023 << 52


class Factor(NamedTuple):
    """A block of numbers, and the largest and least of their magnitudes."""

    values: FloatPointer
    extent: Extent


@kernel
def _band(magnitude: float) -> int:
    return (to_bits(magnitude) - _ONE + (_BAND_BITS << 51)) >> 61


@kernel
def _within_band(factor: Factor, size: int, band: int, scaled: FloatPointer) -> Factor:
    """The values of one band, scaled to around 1, with zeros for the rest."""
    do_not_inline()
    if _band(factor.extent[0]) | _band(factor.extent[1]) == 0:
        return factor
    root = from_bits(_ONE - (band * _BAND_BITS << 51))
    i = 0
    while i < size:
        value = load(factor.values, i)
        bands = ((to_bits(value) & MAGNITUDE) - _ONE + (_BAND_BITS << 51)) >> 61
        store(scaled, i, where(bands == band, value * root * root, 0.0))
        i += LANES
    return Factor(scaled, extent_of(scaled, size))


@kernel
def _add_products(sink: Sink, index: int, x: Factor, z: Factor, size: int, shift: int, guesses: int) -> None:
    for form, guessed_as in ((PRODUCT, SQUARE), (ROUNDING_ERROR, ROUNDING_ERROR)):
        terms = Terms(form, x.values, z.values, size, shift)
        add_terms(sink, index, terms, x.extent, z.extent, guess_for(guesses, guessed_as))


@kernel
def add_moments(
    sink: Sink, index: int, linear: int, x: Factor, z: Factor, w: Factor, weighted: bool, size: int, guesses: int
) -> None:
    """Add w * x * z to sum `index`. Unless `linear` is negative, z is x, and w * x goes to that sum."""
    do_not_inline()
    x_room, z_room, w_room = stack_floats(BLOCK), stack_floats(BLOCK), stack_floats(BLOCK)
    high, low = stack_floats(BLOCK), stack_floats(BLOCK)
    if (x.extent[0] == 0) | (z.extent[0] == 0) | (w.extent[0] == 0):
        return
    x_band, w_band = _band(x.extent[1]), _band(w.extent[1])
    is_scaled = (x_band != 0) | (_band(x.extent[0]) != 0)
    if weighted | (linear < 0) | is_scaled:
        guesses = 0  # the loop summed only x and its square, as they are
    while w_band <= _band(w.extent[0]):
        own_x, own_w = _within_band(x, size, x_band, x_room), _within_band(w, size, w_band, w_room)
        i = 0
        while weighted & (i < size):
            product = load(own_w.values, i) * load(own_x.values, i)
            store(high, i, product)
            store(low, i, fma(load(own_w.values, i), load(own_x.values, i), -product))
            i += LANES
        largest, least = own_w.extent[0] * own_x.extent[0], own_w.extent[1] * own_x.extent[1]
        part, parts = Factor(high if weighted else own_x.values, (largest, least)), 1 + weighted
        shift = _BAND_BITS * (w_band + x_band)
        while parts:
            if linear >= 0:
                terms = Terms(VALUE, part.values, low, size, shift)
                add_terms(sink, linear, terms, part.extent, w.extent, guess_for(guesses, VALUE))
            z_band, last_band = (x_band, x_band) if linear >= 0 else (_band(z.extent[1]), _band(z.extent[0]))
            while z_band <= last_band:
                own_z = own_x if linear >= 0 else _within_band(z, size, z_band, z_room)
                _add_products(sink, index, part, own_z, size, shift + _BAND_BITS * z_band, guesses)
                z_band += 1
            part, parts = Factor(low, (largest * 2.0**-53, 0.0)), parts - 1
        x_band += 1
        if x_band > _band(x.extent[0]):
            x_band, w_band = _band(x.extent[1]), w_band + 1
