"""Draw bootstrap resamples and score them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._inputs.column import Piece
from .._inputs.labels import sorted_codes
from .._inputs.rows import Rows
from .._kernels.draws import MOST_UNITS, draw
from .._states.protocol import Batch, Cause, Reweigher, State, Values
from .._threads import each
from .._types import FloatArray, IntArray
from .groups import Grouped
from .keys import numbered_keys
from .units import group_starts, left_out, plain_mean

Draw = Callable[[np.random.Generator, int], IntArray]  # how often each of so many units comes up
_BATCH_DRAWS = 2**19  # a batch has its own generator, so that threads cannot change what is drawn
_DRAWS_A_CALL = 2**13  # what scoring one resample costs besides its rows


class Resampler(NamedTuple):
    """A way to draw and score batches of resamples, and roughly the draws that one resample costs."""

    batch: Batch
    cost: int

    def samples(self, n_resamples: int, generator: np.random.Generator) -> FloatArray:
        """The metric of each resample, or the difference between two models; NaN where it is undefined."""
        step = max(_BATCH_DRAWS // self.cost, 1)
        sizes = [min(step, n_resamples - first) for first in range(0, n_resamples, step)]
        entropy = generator.integers(2**63)

        def drawn_batch(index: int) -> FloatArray:
            # A fresh stream for each batch, always of 64-bit words, whatever kind of generator `seed` was.
            return self.batch(np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(index,))), sizes[index])

        drawn = np.concatenate(each(drawn_batch, range(len(sizes))), axis=1)
        drawn = np.where(np.isfinite(drawn), drawn, np.nan)
        return drawn[0] if len(drawn) == 1 else drawn[0] - drawn[1]


def _times_drawn(generator: np.random.Generator, units: int) -> IntArray:
    """How often each unit comes up in `units` draws with replacement."""
    times, wanted = np.zeros(units, np.int32), units
    while wanted:
        wanted = draw.call(generator.bit_generator.random_raw(min(wanted // 2 + 8, 2**16)), wanted, times)
    return times


def _within(strata: IntArray) -> Draw:
    """Each unit is replaced by one of its own stratum."""
    members, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    ends = np.cumsum(sizes)
    low, high = (ends - sizes)[strata], ends[strata]
    return lambda generator, units: np.bincount(members[generator.integers(low, high)], minlength=units)


def group_numbers(pieces: Sequence[Piece]) -> IntArray:
    return np.unique(numbered_keys(pieces)[1].values, return_inverse=True)[1]


def _by_draws(reweighers: list[Reweigher], n: int, groups: IntArray | None, draw_units: Draw) -> Resampler:
    units = n if groups is None else int(groups.max()) + 1
    if groups is not None and units < 2:
        raise ValueError("There is a single group, so every resample would be the same. Pass two or more, or none.")
    if units > MOST_UNITS:
        raise ValueError(f"A bootstrap draws from at most {MOST_UNITS:,} rows or groups. Pass groups=, or a sample.")

    def batch(generator: np.random.Generator, size: int) -> FloatArray:
        values = []
        for _ in range(size):
            drawn = draw_units(generator, units)
            by_row = drawn if groups is None else drawn[groups]
            values.append([reweighed(by_row) for reweighed in reweighers])
        return np.array(values, np.float64).swapaxes(0, 1)

    return Resampler(batch, n + _DRAWS_A_CALL)


def of_rows(state: State, models: list[Rows], groups: IntArray | None) -> Resampler:
    """Rows are drawn, or whole groups of them."""
    of_counts = state.resamples_of_counts(models) if groups is None else None
    return (
        Resampler(*of_counts)
        if of_counts
        else _by_draws(list(map(state.reweigher, models)), models[0].n, groups, _times_drawn)
    )


def within_classes(state: State, models: list[Rows], groups: IntArray | None, name: str) -> Resampler:
    """A row, or a group of rows, belongs to the rarest actual class that it holds."""
    n = models[0].n
    y = models[0].actual.read(0, n)
    if y.values.ndim > 1:  # a multilabel row holds several classes, or none
        rows, classes = y.values.nonzero()
    else:
        rows, classes = np.arange(n), sorted_codes(y, "y_true")[1]
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))  # 0 for the rarest class
    strata = np.full(n if groups is None else groups.max() + 1, len(rarity))
    np.minimum.at(strata, rows if groups is None else groups[rows], rarity[classes])
    if np.count_nonzero(np.bincount(strata) == 1) > len(strata) / 2:  # they would be in every resample
        raise ValueError(
            f"{name} has no interval here: most resamples lack a class, and most classes have a single "
            f"{'row' if groups is None else 'group'}, so none can be drawn within them. "
            "Use a pooled metric such as accuracy or f1_micro."
        )
    return _by_draws(list(map(state.reweigher, models)), n, groups, _within(strata))


def of_units(models: list[Grouped], causes: Sequence[Cause], group_columns: int) -> Resampler:
    """Each unit is scored once, and then drawn: alone, or with its group, whose keys are the first columns."""

    def reweigher(values: Values, codes: Values) -> Reweigher:
        by_output, is_in = values.reshape(len(values), -1).T, ~left_out(codes, causes).reshape(len(values), -1).T

        def reweighed(drawn: IntArray) -> Values:
            means = [plain_mean(own.repeat(drawn * kept)) for own, kept in zip(by_output, is_in, strict=True)]
            return np.reshape(means, values.shape[1:])

        return reweighed

    finished = [model.finish() for model in models]
    keys = finished[0][0]
    if len(np.unique(np.column_stack(keys.places[group_columns:]), axis=0)) < keys.size:
        raise ValueError("Some unit of per= lies in several groups, so it cannot be drawn whole. Pass coarser groups.")
    sizes = np.diff(group_starts(keys, group_columns or len(keys.places)))
    reweighers = [reweigher(own.values[0].astype(np.float64), own.codes[0]) for _, own in finished]
    return _by_draws(reweighers, keys.size, np.repeat(np.arange(len(sizes)), sizes), _times_drawn)
