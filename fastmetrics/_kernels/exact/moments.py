"""Exact sums of w * x and w * x**2, from products that lose nothing."""

from ..lowlevel.blocks import BLOCK
from ..lowlevel.compile import kernel
from ..lowlevel.memory import FloatPointer, do_not_inline, stack_floats
from ..lowlevel.vectors import LANES, MAGNITUDE, fma, from_bits, load, store, to_bits, where
from .table import Sink
from .terms import PRODUCT, ROUNDING_ERROR, VALUE, Terms, add_terms, extent

# A product of three numbers between 2**-256 and 2**256 neither overflows nor loses low bits. Rarer numbers are
# scaled into that range, one band of 512 exponents at a time.
_BAND_BITS = 512
_ONE = 1023 << 52


@kernel
def _band(magnitude: float) -> int:
    return (to_bits(magnitude) - _ONE + (_BAND_BITS << 51)) >> 61


@kernel
def _scale_band(values: FloatPointer, size: int, band: int, scaled: FloatPointer) -> float:
    """Copy the values of one band, scaled to around 1, with zeros for the rest; return the largest."""
    do_not_inline()
    root = from_bits(_ONE - (band * _BAND_BITS << 51))
    i = 0
    while i < size:
        value = load(values, i)
        bands = ((to_bits(value) & MAGNITUDE) - _ONE + (_BAND_BITS << 51)) >> 61
        store(scaled, i, where(bands == band, value * root * root, 0.0))
        i += LANES
    return extent(scaled, size)[0]


@kernel
def add_moments(sink: Sink, index: int, values: FloatPointer, weights: FloatPointer, weighted: bool, size: int) -> None:
    """Add w * x to sum `index`, and w * x**2 to the next."""
    do_not_inline()
    scaled_x, scaled_w, high, low = stack_floats(BLOCK), stack_floats(BLOCK), stack_floats(BLOCK), stack_floats(BLOCK)
    largest_x, least_x = extent(values, size)
    largest_w, least_w = extent(weights, size) if weighted else (1.0, 1.0)
    if (largest_x == 0) | (largest_w == 0):
        return
    top_x, top_w, x_band, w_band = _band(largest_x), _band(largest_w), _band(least_x), _band(least_w)
    plain = top_x | top_w | x_band | w_band == 0
    x, w = (values, weights) if plain else (scaled_x, scaled_w)
    while w_band <= top_w:
        if not plain:
            largest_x = _scale_band(values, size, x_band, x)
            largest_w = _scale_band(weights, size, w_band, w) if weighted else 1.0
        i = 0
        while weighted & (i < size):
            product = load(w, i) * load(x, i)
            store(high, i, product)
            store(low, i, fma(load(w, i), load(x, i), -product))
            i += LANES
        shift = _BAND_BITS * (w_band + x_band)
        part, largest, parts = high if weighted else x, largest_w * largest_x, 1 + weighted
        while parts:
            add_terms(sink, index, Terms(VALUE, part, x, size, shift), largest, 1.0)
            add_terms(sink, index + 1, Terms(PRODUCT, part, x, size, shift + _BAND_BITS * x_band), largest, largest_x)
            add_terms(
                sink, index + 1, Terms(ROUNDING_ERROR, part, x, size, shift + _BAND_BITS * x_band), largest, largest_x
            )
            part, largest, parts = low, largest * 2.0**-53, parts - 1
        x_band += 1
        if x_band > top_x:
            x_band, w_band = _band(least_x), w_band + 1
