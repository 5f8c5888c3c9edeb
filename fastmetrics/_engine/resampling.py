"""Draw bootstrap resamples and score them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._inputs.rows import Rows
from .._kernels.draws import MOST_UNITS, draw, weigh
from .._states.protocol import Batch, Cause, Codes, KeyedState, Reweigher, Values
from .._threads import each
from .._types import FloatArray, IntArray
from .groups import Grouped
from .units import group_starts, left_out, plain_mean

Draw = Callable[[np.random.Generator, int], IntArray]  # how often each of so many units comes up
_BATCH_DRAWS = 2**19  # a batch has its own generator, so that threads cannot change what is drawn
_MOST_ADDENDS = 2**26  # integers in the tables of all units' states
_USUAL_WIDTH = 32
_DRAWS_A_CALL = 2**13  # what scoring one resample costs besides its rows


class Resampler(NamedTuple):
    """A way to draw and score batches of resamples, and roughly the draws that one resample costs."""

    batch: Batch
    cost: int
    finish: Callable[[Values], FloatArray] = np.asarray  # what is left to do with all the batches

    def samples(self, n_resamples: int, generator: np.random.Generator) -> FloatArray:
        """The metric of each resample, or the difference between two models; NaN where it is undefined."""
        step = max(_BATCH_DRAWS // self.cost, 1)
        sizes = [min(step, n_resamples - first) for first in range(0, n_resamples, step)]
        entropy = generator.integers(2**63)

        def drawn_batch(index: int) -> FloatArray:
            # A fresh stream for each batch, always of 64-bit words, whatever kind of generator `seed` was.
            return self.batch(np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(index,))), sizes[index])

        drawn = self.finish(np.concatenate(each(drawn_batch, range(len(sizes))), axis=1))
        drawn = np.where(np.isfinite(drawn), drawn, np.nan)
        return drawn[0] if len(drawn) == 1 else drawn[0] - drawn[1]


def times_drawn(generator: np.random.Generator, units: int) -> IntArray:
    """How often each unit comes up in `units` draws with replacement."""
    times, wanted = np.zeros(units, np.int32), units
    while wanted:
        wanted = draw.call(generator.bit_generator.random_raw(min(wanted // 2 + 8, 2**16)), wanted, times)
    return times


def within_strata(strata: IntArray) -> Draw:
    """Each unit is replaced by one of its own stratum."""
    members, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
    ends = np.cumsum(sizes)
    low, high = (ends - sizes)[strata], ends[strata]
    return lambda generator, units: np.bincount(members[generator.integers(low, high)], minlength=units).astype(
        np.int32
    )


def _count_units(n: int, groups: IntArray | None) -> int:
    units = n if groups is None else int(groups.max()) + 1
    if groups is not None and units < 2:
        raise ValueError("There is a single group, so every resample would be the same. Pass two or more, or none.")
    if units > MOST_UNITS:
        raise ValueError(f"A bootstrap draws from at most {MOST_UNITS:,} rows or groups. Pass groups=, or a sample.")
    return units


def by_addends(empty: KeyedState, models: list[Rows], groups: IntArray | None, draw_units: Draw) -> Resampler | None:
    """Each unit's state is made once, and a resample is the exact sum of those that are drawn."""
    n, units, addends = models[0].n, _count_units(models[0].n, groups), []
    if not empty.is_a_sum or units * models[0].width * _USUAL_WIDTH > _MOST_ADDENDS:
        return None
    for model in models:
        state, rows = empty.prepared(model)
        codes = Codes(np.arange(n) if groups is None else groups)
        filled = state.spread(units, np.empty(0, np.intp)).added(rows.read((0, n)), codes, True)
        own = None if filled is None else filled.as_addends()
        if own is None or own.table.max() >= 2**31:
            return None
        addends.append(own)
    table = np.concatenate([own.table.T for own in addends])
    varies = (table != table[:, :1]).any(axis=1)  # the other sums are the same in every resample
    varying = np.ascontiguousarray(table[varies], np.int32)

    def batch(generator: np.random.Generator, size: int) -> Values:
        totals = np.empty((1, size, len(varying)), np.int64)
        for own in totals[0]:
            weigh.call(draw_units(generator, units), varying, own)
        return totals

    def finish(drawn: IntArray) -> FloatArray:
        totals = np.tile(table[:, 0] * units, (drawn.shape[1], 1))
        totals[:, varies] = drawn[0]
        by_model = np.split(totals, np.cumsum([own.table.shape[1] for own in addends])[:-1], axis=1)
        return np.array([own.score(np.ascontiguousarray(part)) for own, part in zip(addends, by_model, strict=True)])

    return Resampler(batch, n + _DRAWS_A_CALL, finish)


def by_draws(reweighers: list[Reweigher], n: int, groups: IntArray | None, draw_units: Draw) -> Resampler:
    units = _count_units(n, groups)

    def batch(generator: np.random.Generator, size: int) -> FloatArray:
        values = []
        for _ in range(size):
            drawn = draw_units(generator, units)
            by_row = drawn if groups is None else drawn[groups]
            values.append([reweighed(by_row) for reweighed in reweighers])
        return np.array(values, np.float64).swapaxes(0, 1)

    return Resampler(batch, n + _DRAWS_A_CALL)


def by_units(models: list[Grouped], causes: Sequence[Cause], group_columns: int) -> Resampler:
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
    return by_draws(reweighers, keys.size, np.repeat(np.arange(len(sizes)), sizes), times_drawn)
