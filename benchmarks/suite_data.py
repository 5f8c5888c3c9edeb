"""Awkward values, labels, layouts and weights, at each size."""

import itertools
from functools import partial

import data
import peers
from job import READ, US, Job, M, metric_values, name_from
from peers import EIGHT, bare_read

import fastmetrics as fm


def awkward_values(names, kind, weighting, n):
    y, p = data.values(n, kind)
    w = data.weights(len(y), weighting)
    contenders = {US: lambda: metric_values(fm.regression(y, p, sample_weight=w, metrics=names))}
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


def jobs():
    value_cases = [*itertools.product(data.VALUE_KINDS, ("", "weighted")), ("plain", "decaying weights")]
    label_cases = [*itertools.product(data.LABEL_KINDS, ("", "weighted")), ("10 classes", "decaying weights")]
    for n in (100, 10_000, M, 30 * M):
        for (kind, weighting), names in itertools.product(value_cases, (["mse"], EIGHT)):
            name = name_from("mse" if len(names) == 1 else "eight", kind, weighting)
            yield Job(name, n, partial(awkward_values, names, kind, weighting), tolerance=0.05)
        for (kind, weighting), report in itertools.product(label_cases, (False, True)):
            name = name_from("report" if report else "macro F1", kind, weighting)
            rows = min(n, 5 * M) if kind == "strings" else n
            yield Job(name, rows, partial(awkward_labels, kind, weighting, report))
