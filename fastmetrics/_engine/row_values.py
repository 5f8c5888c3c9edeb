"""What each row adds to a metric that is a mean over the rows. The numbers themselves show whether it is one."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._inputs.rows import Rows
from .._states.protocol import Codes
from .._threads import each
from .._types import FloatArray, IntArray
from .comparison import Comparison
from .units import left_out, plain_mean

_BATCH_ITEMS = 2**15  # a keyed state takes far more memory than its rows
_TOLERANCE = 1e-11  # of the mean magnitude; each row's value is off by a few roundings at most
_TRIAL_ROWS, _MOST_REPEATS = 1024, 8


class RowValues(NamedTuple):
    """Their mean is the metric, or if they `are_squares`, its square."""

    by_model: list[FloatArray]
    are_squares: bool

    def are_zero_or_one(self) -> bool:
        return all(((own == 0) | (own == 1)).all() for own in self.by_model)


def _of_each_row(comparison: Comparison, model: Rows) -> FloatArray:
    """The metric of each row alone. It is NaN for a row that does not count, whatever was predicted."""
    state, rows = comparison.empty_keyed(False).prepared(model)
    causes, step = comparison.plan.formulas[comparison.metric].causes, max(_BATCH_ITEMS // model.width, 1)

    def of_batch(start: int) -> FloatArray:
        size = min(step, rows.n - start)
        empty = state.spread(size, np.empty(0, np.intp))
        filled = empty.added(rows.read((start, start + size)), Codes(np.arange(size)), True)
        assert filled is not None
        if not filled.rows:  # they are all ignored
            return np.full(size, np.nan)
        n, (values,), (codes,) = filled.finish()
        return np.where((n == 0) | left_out(codes, causes), np.nan, values)

    return np.concatenate(each(of_batch, range(0, rows.n, step)))


def _is_mean(value: float, of_rows: FloatArray, are_squares: bool) -> bool:
    of_rows = of_rows[~np.isnan(of_rows)]
    if are_squares:
        with np.errstate(over="ignore"):
            return math.isclose(value, math.sqrt(plain_mean(of_rows * of_rows)), rel_tol=_TOLERANCE)
    return abs(value - plain_mean(of_rows)) <= _TOLERANCE * plain_mean(np.abs(of_rows)) < math.inf


def _repeats(n: int) -> IntArray:
    """Any fixed numbers would do that follow no pattern."""
    return np.random.default_rng(0).integers(1, _MOST_REPEATS, n, np.int32, endpoint=True)


def row_values(comparison: Comparison) -> RowValues | None:
    """For rows without weights or keys, and a metric of one output. None if it is no mean over the rows."""
    by_model = [_of_each_row(comparison, model) for model in comparison.models]
    counts = ~np.isnan(by_model[0])
    if not counts.any() or any((np.isnan(own) == counts).any() for own in by_model[1:]):
        return None

    trials = list(zip(comparison.values, by_model, strict=True))
    if len(counts) <= _TRIAL_ROWS:
        # A median of few rows can equal their mean by chance, but hardly again once some are repeated.
        repeats = _repeats(len(counts))
        for model, own in zip(comparison.models, by_model, strict=True):
            trials.append((float(comparison.empty.reweigher(model)(repeats)), own.repeat(repeats)))
    for are_squares in (False, True):
        if all(_is_mean(value, own, are_squares) for value, own in trials):
            kept = by_model if counts.all() else [own[counts] for own in by_model]
            return RowValues([own * own for own in kept] if are_squares else kept, are_squares)
    return None
