"""The table of jobs. `build` makes a job's data and returns its contenders, each a function of no arguments."""

import importlib.util
import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import data
import numba
import numpy as np
import pandas as pd
import peers
import polars as pl
import pyarrow as pa
import rapidstats
from peers import EIGHT, E, bare_read
from sklearn import metrics as sk

import fastmetrics as fm

US, SKLEARN, READ = "fastmetrics", "scikit-learn", "bare read"
M = 1_000_000


class Job(NamedTuple):
    suite: str
    name: str
    rows: int
    build: Callable
    target: float | None = None  # our speed over the fastest peer's
    tolerance: float = 1e-9  # how closely the peers must agree with us


def eight_values(report):
    return list(report.to_dict().values())[1:]


def eight(n, kind="plain"):
    y, p = data.values(n, kind)
    return {
        US: lambda: eight_values(fm.regression(y, p, metrics=EIGHT)),
        "Polars": peers.polars_regression(EIGHT, y, p),
        "NumPy": lambda: peers.numpy_eight(y, p),
        SKLEARN: lambda: peers.sklearn_eight(y, p),
        READ: bare_read(y, p),
    }


def one_value_metric(function, name, n, weighted=None):
    (y, p), w = data.values(n), data.weights(n, weighted)
    ours, theirs = getattr(fm, function), getattr(sk, function)
    return {
        US: lambda: ours(y, p, sample_weight=w),
        "Polars": peers.polars_regression([name], y, p, w),
        **({"NumPy": lambda: peers.numpy_mse(y, p)} if name == "mse" else {}),
        SKLEARN: lambda: theirs(y, p, sample_weight=w),
        READ: bare_read(y, p, w),
    }


def binary_f1(n, kind="binary"):
    y, p = data.labels(n, kind)
    contenders = {US: lambda: fm.f1_score(y, p), "NumPy": lambda: peers.numpy_binary_f1(y, p)}
    if importlib.util.find_spec("fast_stats"):
        import fast_stats

        contenders["fast-stats"] = lambda: fast_stats.binary_f1_score(y, p)
    return contenders | {SKLEARN: lambda: sk.f1_score(y, p), READ: bare_read(y, p)}


def macro_f1(k, n, report=False):
    y, p = data.labels(n, f"{k} classes")
    return {
        US: lambda: fm.classification(y, p).macro.f1 if report else fm.f1_score(y, p, average="macro"),
        "NumPy": lambda: peers.numpy_macro_f1(y, p, k),
        SKLEARN: lambda: sk.f1_score(y, p, average="macro"),
        READ: bare_read(y, p),
    }


def string_f1(n):
    y, p = map(pl.Series, data.labels(n, "strings"))
    return {US: lambda: fm.f1_score(y, p, average="macro"), "Polars": peers.polars_macro_f1(y, p)}


def roc_auc(n):
    y, s = data.scores(n)
    return {
        US: lambda: fm.roc_auc_score(y, s),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, s),
        SKLEARN: lambda: sk.roc_auc_score(y, s),
        READ: bare_read(y, s),
    }


def best_threshold(n):
    y, s = data.scores(n)

    def by_sklearn():
        precision, recall, _ = sk.precision_recall_curve(y, s)
        return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))

    return {
        US: lambda: fm.thresholds(y, s).best("f1")[1],
        "rapidstats": lambda: rapidstats.metrics.confusion_matrix_at_thresholds(y, s, metrics=["fbeta"])["value"].max(),
        SKLEARN: by_sklearn,
        READ: bare_read(y, s),
    }


def many(n, held=np.asarray):
    y, _ = data.values(n)
    matrix = y + np.random.default_rng(0).normal(size=(1000, n))
    candidates = held(matrix)
    return {
        US: lambda: fm.score_many(y, candidates, "rmse"),
        "NumPy": lambda: np.sqrt([peers.numpy_mse(y, p) for p in candidates]),
        READ: bare_read(matrix),
    }


def groups(count, n):
    (y, p), keys = data.values(n), np.random.default_rng(0).integers(1, count + 1, n)
    query = (
        pl.LazyFrame({"y": y, "p": p, "g": keys})
        .group_by("g")
        .agg(rmse=(E * E).mean().sqrt(), mae=E.abs().mean())
        .sort("g")
    )
    return {
        US: lambda: fm.score_groups(y, p, keys, ["rmse", "mae"])["rmse"],
        "Polars": lambda: query.collect(engine="streaming")["rmse"].to_numpy(),
        READ: bare_read(y, p, keys),
    }


def bootstrap(metric, sampling, n):
    y, p = data.labels(n) if metric == "f1" else data.scores(n)
    resampler = rapidstats.Bootstrap(iterations=200, seed=0, sampling_method=sampling)

    def ours():
        found = fm.bootstrap(y, p, metric, n_resamples=200)
        return found.low, found.high

    def theirs():
        return (resampler.confusion_matrix(y, p).fbeta if metric == "f1" else resampler.root_mean_squared_error(y, p))[
            ::2
        ]

    return {US: ours, "rapidstats": theirs}


def in_chunks(make, metric, source, n):
    y, p = source(n)

    def on_one_thread(step):
        threads, total = fm.get_num_threads(), make()
        fm.set_num_threads(1)
        for start in range(0, n, step):
            total.update(y[start : start + step], p[start : start + step])
        fm.set_num_threads(threads)
        return total.compute()[metric]

    return {US: partial(on_one_thread, 2**16), "one call": partial(on_one_thread, n)}


def _targets():
    mse = partial(one_value_metric, "mean_squared_error", "mse")
    yield "eight regression metrics", 10 * M, eight, 5, 1e-8
    yield "eight metrics, float32", 10 * M, partial(eight, kind="float32"), 4, 1e-2
    yield "eight regression metrics", 100_000, eight, 3
    yield "eight regression metrics", 1000, eight, 2
    for n, target in ((10 * M, 2), (100_000, 1), (1000, 1)):
        yield "mean_squared_error", n, mse, target
    yield "r2_score", 10 * M, partial(one_value_metric, "r2_score", "r2"), 2
    yield (
        "weighted mean_absolute_error",
        10 * M,
        partial(one_value_metric, "mean_absolute_error", "mae", weighted="weighted"),
        1.5,
    )
    yield "binary F1, int64", 10 * M, binary_f1, 4
    yield "binary F1, bool", 10 * M, partial(binary_f1, kind="bool"), 5
    yield "binary F1, int64", 1000, binary_f1, 1.5
    for k, target in ((10, 5), (1000, 3)):
        yield f"macro F1, {k} classes", 10 * M, partial(macro_f1, k), target
        yield f"report's macro F1, {k} classes", 10 * M, partial(macro_f1, k, report=True), target
    yield "macro F1, Polars strings", 2 * M, string_f1, 1
    yield "roc_auc_score", 3 * M, roc_auc, 4
    yield "best F1 threshold", M, best_threshold, 4
    yield "score_many, matrix of 1000", 10_000, many, 2
    yield "score_many, list of 1000", 10_000, partial(many, held=list), 2
    yield "score_groups, 1115 groups", 10 * M, partial(groups, 1115), 1.5
    yield "score_groups, 100,000 groups", 10 * M, partial(groups, 100_000)
    for sampling, (metric, target) in itertools.product(("multinomial", "poisson"), (("f1", 100), ("rmse", 10))):
        yield f"bootstrap of {metric}, peer {sampling}", 100_000, partial(bootstrap, metric, sampling), target, 0.01
    for name, make, metric, source in (
        ("MSE", partial(fm.RegressionAccumulator, metrics=["mse"]), "mse", data.values),
        ("all regression metrics", fm.RegressionAccumulator, "r2", data.values),
        ("binary labels", fm.ClassificationAccumulator, "f1", data.labels),
        ("1000 classes", fm.ClassificationAccumulator, "f1_macro", partial(data.labels, kind="1000 classes")),
    ):
        yield f"chunks of 64k, {name}", 10 * M, partial(in_chunks, make, metric, source), 1 / 1.3


VALUE_FUNCTIONS = [
    "mean_absolute_error",
    "mean_squared_error",
    "root_mean_squared_error",
    "mean_absolute_percentage_error",
    "mean_squared_log_error",
    "root_mean_squared_log_error",
    "r2_score",
    "explained_variance_score",
    "max_error",
    "mean_pinball_loss",
    "median_absolute_error",
]
LABEL_FUNCTIONS = [
    "confusion_matrix",
    "multilabel_confusion_matrix",
    "accuracy_score",
    "balanced_accuracy_score",
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "precision_recall_fscore_support",
    "jaccard_score",
    "matthews_corrcoef",
    "cohen_kappa_score",
    "hamming_loss",
    "zero_one_loss",
    "classification_report",
]
SCORE_FUNCTIONS = [
    "roc_auc_score",
    "average_precision_score",
    "roc_curve",
    "precision_recall_curve",
    "log_loss",
    "brier_score_loss",
]


def beside_sklearn(name, kind, weighted, n):
    y, p = (
        data.values(n)
        if name in VALUE_FUNCTIONS
        else data.scores(n)
        if name in SCORE_FUNCTIONS
        else data.labels(n, kind)
    )
    options = {"sample_weight": data.weights(n)} if weighted else {}
    options |= {
        "fbeta_score": {"beta": 2},
        "classification_report": {"output_dict": True},
        "roc_curve": {"drop_intermediate": False},
    }.get(name, {})
    if kind == "10 classes" and name.removesuffix("_score") in ("precision", "recall", "f1", "fbeta", "jaccard"):
        options["average"] = "macro"
    return {US: partial(getattr(fm, name), y, p, **options), SKLEARN: partial(getattr(sk, name), y, p, **options)}


def _functions():
    for n, target in ((1000, 20), (10 * M, 5)):
        for names, kind in (
            (VALUE_FUNCTIONS, ""),
            (LABEL_FUNCTIONS, "binary"),
            (LABEL_FUNCTIONS, "10 classes"),
            (SCORE_FUNCTIONS, ""),
        ):
            for name, weighted in itertools.product(names, ("", "weighted")):
                if not (weighted and name == "max_error"):
                    goal = 1 if name.startswith("median") else None if names is SCORE_FUNCTIONS else target
                    yield (
                        ", ".join(filter(None, [name, kind, weighted])),
                        n,
                        partial(beside_sklearn, name, kind, weighted),
                        goal,
                    )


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


def _interfaces():
    for metric, n in itertools.product(INTERFACES, (100, 10_000, M, 10 * M, 30 * M)):
        for way in [*INTERFACES[metric], *CONTAINERS]:
            yield (
                f"{metric}, {way}",
                n,
                partial(through, metric, way),
                1 / 1.2 if way in CONTAINERS and n == 10 * M else None,
            )


def awkward_values(names, kind, weighting, n):
    y, p = data.values(n, kind)
    w = data.weights(len(y), weighting)
    contenders = {US: lambda: eight_values(fm.regression(y, p, sample_weight=w, metrics=names))}
    if y.ndim == 1:
        contenders["Polars"] = peers.polars_regression(names, y, p, w)
    return contenders | {READ: bare_read(y, p, w)}


def awkward_labels(kind, weighting, report, n):
    (y, p), w = data.labels(n, kind), data.weights(n, weighting)
    contenders = {
        US: lambda: (
            fm.classification(y, p, sample_weight=w).macro.f1
            if report
            else fm.f1_score(y, p, average="macro", sample_weight=w)
        ),
        "Polars": peers.polars_macro_f1(y, p, w),
    }
    if kind not in ("sparse ids", "strings"):
        contenders["NumPy"] = partial(peers.numpy_macro_f1, y, p, int(max(y.max(), p.max())) + 1, w)
    return contenders | {READ: bare_read(y, p, w)}


def _data():
    for n in (100, 10_000, M, 30 * M):
        cases = [*itertools.product(data.VALUE_KINDS, ("", "weighted")), ("plain", "decaying weights")]
        for (kind, weighting), names in itertools.product(cases, (["mse"], EIGHT)):
            name = ", ".join(filter(None, ["mse" if len(names) == 1 else "eight", kind, weighting]))
            yield name, n, partial(awkward_values, names, kind, weighting), None, 0.05
        cases = [*itertools.product(data.LABEL_KINDS, ("", "weighted")), ("10 classes", "decaying weights")]
        for (kind, weighting), report in itertools.product(cases, (False, True)):
            name = ", ".join(filter(None, ["report" if report else "macro F1", kind, weighting]))
            yield name, min(n, 5 * M) if kind == "strings" else n, partial(awkward_labels, kind, weighting, report)


SUITES = {"targets": _targets, "functions": _functions, "interfaces": _interfaces, "data": _data}
JOBS = [Job(suite, *row) for suite, rows in SUITES.items() for row in rows()]
