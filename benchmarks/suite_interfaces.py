"""What each container and each other way of calling costs, beside the plain function on NumPy arrays."""

import itertools
from functools import partial

import data
import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from job import US, Job, M

import fastmetrics as fm

CONTAINERS = {
    "pandas": pd.Series,
    "pandas nullable": lambda array: pd.Series(pd.array(array)),
    "pandas Arrow": lambda array: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(array))),
    "Polars": pl.Series,
    "Arrow": pa.array,
    "Arrow, 10 chunks": lambda array: pa.chunked_array(np.array_split(array, 10)),
}


@numba.njit
def _compiled_mse(y, p):
    return fm.mean_squared_error(y, p)


@numba.njit
def _compiled_f1(y, p):
    return fm.f1_score(y, p)


INTERFACES = {
    "mse": {
        "report": lambda y, p: fm.regression(y, p, metrics=["mse"]).mse,
        "accumulator": lambda y, p: fm.RegressionAccumulator(metrics=["mse"]).update(y, p).compute().mse,
        "by name": lambda y, p: fm.score(y, p, "mse"),
        "@njit": _compiled_mse,
    },
    "f1": {
        "report": lambda y, p: fm.classification(y, p).f1,
        "accumulator": lambda y, p: fm.ClassificationAccumulator().update(y, p).compute().f1,
        "by name": lambda y, p: fm.score(y, p, "f1"),
        "by name, with options": lambda y, p: fm.score(y, p, "f1", pos_label=1),
        "@njit": _compiled_f1,
    },
}


def through(metric, way, n):
    """The peer here is our own scikit-learn function on NumPy arrays."""
    (y, p), plain = (data.values(n), fm.mean_squared_error) if metric == "mse" else (data.labels(n), fm.f1_score)
    ours = (
        partial(plain, CONTAINERS[way](y), CONTAINERS[way](p))
        if way in CONTAINERS
        else partial(INTERFACES[metric][way], y, p)
    )
    return {US: ours, "plain call": partial(plain, y, p)}


def jobs():
    for metric, n in itertools.product(INTERFACES, (100, 10_000, M, 10 * M, 30 * M)):
        for way in [*INTERFACES[metric], *CONTAINERS]:
            yield Job(f"{metric}, {way}", n, partial(through, metric, way))
