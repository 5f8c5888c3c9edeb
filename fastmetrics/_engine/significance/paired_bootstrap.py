"""Percentile intervals and p-values, from resamples that all the models share."""

from __future__ import annotations

import math

import numpy as np

from ..._states.protocol import Cause
from ..._types import FloatArray
from ..comparison import Comparison
from ..schemes import Scheme, percentile_interval, resampled
from .method import Finding, distributions, standard_score


def _undefined(samples: FloatArray) -> Cause | None:
    count = np.count_nonzero(np.isnan(samples))
    return (
        Cause(f"the metric is undefined in {count} of {len(samples)} resamples; they are left out") if count else None
    )


class PairedBootstrap:
    def __init__(self, comparison: Comparison, scheme: Scheme) -> None:
        self.values, self.n, self._special = comparison.values, comparison.models[0].n, distributions()
        if self.n < 2:
            raise ValueError("There is a single row, so every resample would be the same. Pass two or more.")
        self.resamples = resampled(comparison, scheme)

    def interval(self, model: int, confidence: float) -> Finding:
        samples = self.resamples.samples[model]
        low, high = percentile_interval(samples, confidence).tolist()
        return Finding(low, high, caveat=_undefined(samples))

    def difference(self, model: int, baseline: int, confidence: float) -> Finding:
        gaps = self.resamples.samples[model] - self.resamples.samples[baseline]
        low, high = percentile_interval(gaps, confidence).tolist()
        defined = gaps[~np.isnan(gaps)]
        return Finding(low, high, self._p_value(defined) if len(defined) else math.nan, _undefined(gaps))

    def _p_value(self, gaps: FloatArray) -> float:
        """Twice the share of the differences that lie at 0 or on its rarer side, with one more such resample.

        With few draws that share is too small, as a normal tail is beside Student's, and it is corrected alike.
        """
        beyond_zero, draws = int(min(np.count_nonzero(gaps <= 0), np.count_nonzero(gaps >= 0))), self.resamples.draws
        tail = (beyond_zero + 1) / (len(gaps) + 1)
        if tail >= 0.5:
            return 1.0
        score = -float(self._special.ndtri(tail))
        if not beyond_zero:  # the share then says only that 0 is at least so far away
            scaled = gaps / np.abs(gaps).max()
            score = max(score, standard_score(float(scaled.mean()), float(scaled.std())))
        corrected = 2 * float(self._special.stdtr(draws - 1, -score * math.sqrt((draws - 1) / draws)))
        unanimous = 2 * 0.5**draws  # the chance that all the rows or groups favour one of two equal models
        return max(corrected, 2 * tail, unanimous)
