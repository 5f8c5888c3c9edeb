"""DeLong's test of three models, beside their three areas alone. It should take at most twice as long."""

from functools import partial

import data
import numpy as np
from job import AREAS_ALONE, US, Job, M

import fastmetrics as fm


def delong(n, decimals=None):
    y, scores = data.scores(n)
    noisy = scores + np.random.default_rng(0).normal(0, 0.1, (3, n))
    models = dict(zip("abc", noisy if decimals is None else noisy.round(decimals), strict=True))
    return {
        US: lambda: fm.compare(y, models, "roc_auc").value,
        AREAS_ALONE: lambda: sorted((fm.score(y, own, "roc_auc") for own in models.values()), reverse=True),
    }


def jobs():
    for n in (3 * M, 100_000, 1000):
        yield Job("DeLong's test of three models", n, delong, tolerance=0)
    yield Job("DeLong's test, scores of two decimals", 3 * M, partial(delong, decimals=2), tolerance=0)
