"""The main jobs, each beside the fastest peers that we know."""

import importlib.util
from functools import partial

import data
import jobs_compare
import numkong
import numpy as np
import peers
import polarbearings
import polars as pl
import rapidstats
import scors
import torch_peers
from job import ONE_CALL, READ, SKLEARN, US, Job, M, metric_values
from peers import EIGHT, E, P, Y, bare_read
from sklearn import metrics as sk
from torch_peers import compiled
from utilsforecast import losses
from utilsforecast.evaluation import evaluate as forecast_table

import fastmetrics as fm

TORCH = "torch.compile"


def eight(n, kind="plain"):
    y, p = data.values(n, kind)
    return {
        US: lambda: metric_values(fm.regression(y, p, metrics=EIGHT)),
        TORCH: compiled(torch_peers.eight, y, p),
        "Polars": peers.polars_regression(EIGHT, y, p),
        "NumPy": lambda: peers.numpy_eight(y, p),
        SKLEARN: lambda: peers.sklearn_eight(y, p),
        READ: bare_read(y, p),
    }


def mse(n):
    y, p = data.values(n)
    return {
        US: lambda: fm.mean_squared_error(y, p),
        TORCH: compiled(torch_peers.mse, y, p),
        "NumKong": lambda: numkong.sqeuclidean(y, p) / n,
        "Polars": peers.polars_regression(["mse"], y, p),
        "NumPy": lambda: peers.numpy_mse(y, p),
        SKLEARN: lambda: sk.mean_squared_error(y, p),
        READ: bare_read(y, p),
    }


def r2(n):
    y, p = data.values(n)
    return {
        US: lambda: fm.r2_score(y, p),
        TORCH: compiled(torch_peers.r2, y, p),
        "Polars": peers.polars_regression(["r2"], y, p),
        SKLEARN: lambda: sk.r2_score(y, p),
        READ: bare_read(y, p),
    }


def weighted_mae(n):
    (y, p), w = data.values(n), data.weights(n)
    return {
        US: lambda: fm.mean_absolute_error(y, p, sample_weight=w),
        TORCH: compiled(torch_peers.weighted_mae, y, p, w),
        "Polars": peers.polars_regression(["mae"], y, p, w),
        SKLEARN: lambda: sk.mean_absolute_error(y, p, sample_weight=w),
        READ: bare_read(y, p, w),
    }


def tweedie(n):
    y, p = data.values(n)
    return {
        US: lambda: fm.mean_tweedie_deviance(y, p, power=1.5),
        TORCH: compiled(torch_peers.tweedie, y, p),
        SKLEARN: lambda: sk.mean_tweedie_deviance(y, p, power=1.5),
        READ: bare_read(y, p),
    }


def of_logits(n):
    (y, logits), names = data.logits(n, 100), ["accuracy", "top_k_accuracy", "log_loss"]
    return {
        US: lambda: list(fm.score(y, logits, names, k=5, class_axis=1, logits=True).values()),
        TORCH: compiled(torch_peers.of_logits, y, logits),
        READ: bare_read(logits),
    }


def _lopsided_loss(y, p):
    return 3.0 * (y - p) if y > p else (p - y) ** 2


def custom(n):
    (y, p), metric = data.values(n), fm.custom_metric(greater_is_better=False)(_lopsided_loss)
    return {US: lambda: metric(y, p), "Numba by hand": peers.numba_mean(_lopsided_loss, y, p), READ: bare_read(y, p)}


def binary_f1(n, kind="binary"):
    y, p = data.labels(n, kind)
    contenders = {
        US: lambda: fm.f1_score(y, p),
        TORCH: compiled(torch_peers.binary_f1, y, p, options=torch_peers.FOR_INTEGERS),
        "NumPy": lambda: peers.numpy_binary_f1(y, p),
    }
    if importlib.util.find_spec("fast_stats"):  # it has no wheels past Python 3.11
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


def string_f1(kind, n):
    y, p = map(pl.Series, data.labels(n, kind))
    return {US: lambda: fm.f1_score(y, p, average="macro"), "Polars": peers.polars_macro_f1(y, p)}


def roc_auc(n, weighted=False):
    y, s = data.scores(n)
    w = data.weights(n) if weighted else None
    return {
        US: lambda: fm.roc_auc_score(y, s, sample_weight=w),
        "scors": lambda: scors.roc_auc(y, s, weights=w),
        "scors + np.argsort": lambda: peers.scors_on_sorted_rows(y, s, w),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, s, w),
        SKLEARN: lambda: sk.roc_auc_score(y, s, sample_weight=w),
        READ: bare_read(y, s, w),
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


def our_groups(y, p, keys, names):
    table = fm.score_groups(y, p, keys, names)
    return [table[name] for name in names]


def errors_by_group(keys):
    y, p = data.values(len(keys))
    return {
        US: lambda: our_groups(y, p, keys, ["rmse", "mae"]),
        "Polars": peers.polars_groups(y, p, keys, rmse=(E * E).mean().sqrt(), mae=E.abs().mean()),
    }


def scattered_groups(count, n):
    keys = data.group_keys(n, count)
    return errors_by_group(keys) | {READ: bare_read(*data.values(n), keys)}


def series_in_runs(n):
    return errors_by_group(pl.Series(data.series_names(n, run=28)))


def leaderboard(n):
    (y, p), models = data.values(n), ["ets", "arima", "lgbm", "naive"]
    columns = {model: p * (1 + place / 50) for place, model in enumerate(models)}
    frame = pl.DataFrame({"unique_id": data.series_names(n, run=84), "y": y, **columns})

    def ours():
        table = fm.evaluate(frame, "y", models, ["mae", "rmse", "smape"], by="unique_id")
        return [table["mae"].sum(), table["rmse"].sum(), table["smape"].sum() / 2]  # theirs has no factor 2

    def theirs():
        table = forecast_table(frame, [losses.mae, losses.rmse, losses.smape], models)
        totals = dict(table.group_by("metric").agg(pl.sum_horizontal(models).sum()).iter_rows())
        return [totals["mae"], totals["rmse"], totals["smape"]]

    return {US: ours, "utilsforecast": theirs}


def f1_by_group(count, n):
    (y, p), keys = data.labels(n), data.group_keys(n, count)
    return {
        US: lambda: our_groups(y, p, keys, ["f1"]),
        "Polars": peers.polars_groups(y, p, keys, f1=2 * (Y & P).sum() / (Y + P).sum()),
        READ: bare_read(y, p, keys),
    }


def roc_auc_by_group(count, n):
    (y, s), keys = data.scores(n), data.group_keys(n, count)
    return {
        US: lambda: our_groups(y, s, keys, ["roc_auc"]),
        "polarbearings": peers.polars_groups(y, s, keys, roc_auc=polarbearings.roc_auc("y", "p")),
        READ: bare_read(y, s, keys),
    }


def our_interval(y, p, metric, **options):
    interval = fm.bootstrap(y, p, metric, **options)
    return interval.low, interval.high


def bootstrap(metric, n):
    y, p = data.labels(n) if metric == "f1" else data.scores(n)
    resampler = rapidstats.Bootstrap(iterations=200, seed=0)
    intervals = {
        "f1": lambda: resampler.confusion_matrix(y, p).fbeta,
        "rmse": lambda: resampler.root_mean_squared_error(y, p),
        "roc_auc": lambda: resampler.roc_auc(y, p),
    }

    def by_rapidstats():
        low, _, high = intervals[metric]()
        return low, high

    return {US: lambda: our_interval(y, p, metric, n_resamples=200), "rapidstats": by_rapidstats}


def bootstrap_by_groups(count, n):
    (y, p), keys = data.values(n), data.group_keys(n, count)
    return {
        US: lambda: our_interval(y, p, "mae", groups=keys, n_resamples=1000),
        "NumPy": lambda: peers.numpy_mae_interval_by_groups(y, p, keys, resamples=1000),
    }


def in_chunks(make, metric, source, n):
    y, p = source(n)

    def on_one_thread(step):
        threads, total = fm.get_num_threads(), make()
        fm.set_num_threads(1)
        for start in range(0, n, step):
            total.update(y[start : start + step], p[start : start + step])
        fm.set_num_threads(threads)
        return total.compute()[metric]

    return {US: partial(on_one_thread, 2**16), ONE_CALL: partial(on_one_thread, n)}


def jobs():
    yield Job("eight regression metrics", 10 * M, eight, tolerance=1e-8)
    yield Job("eight metrics, float32", 10 * M, partial(eight, kind="float32"), tolerance=1e-2)
    for n in (100_000, 1000):
        yield Job("eight regression metrics", n, eight)
    for n in (10 * M, 100_000, 1000):
        yield Job("mean_squared_error", n, mse)
    yield Job("r2_score", 10 * M, r2)
    yield Job("weighted mean_absolute_error", 10 * M, weighted_mae)
    yield Job("a custom metric", 10 * M, custom)

    yield Job("Tweedie deviance, power 1.5", 10 * M, tweedie)
    yield Job("accuracy, top-5 and log loss of 100 float32 logits", 200_000, of_logits, tolerance=1e-5)
    yield Job("binary F1, int64", 10 * M, binary_f1)
    yield Job("binary F1, bool", 10 * M, partial(binary_f1, kind="bool"))
    yield Job("binary F1, int64", 1000, binary_f1)
    for k in (10, 1000):
        yield Job(f"macro F1, {k} classes", 10 * M, partial(macro_f1, k))
        yield Job(f"report's macro F1, {k} classes", 10 * M, partial(macro_f1, k, report=True))
    yield Job("report's macro F1, 10 classes", 1000, partial(macro_f1, 10, report=True))
    # Polars is far quicker on strings of up to 12 bytes, which it holds in the row itself.
    yield Job("macro F1, short Polars strings", 2 * M, partial(string_f1, "short strings"))
    yield Job("macro F1, longer Polars strings", 2 * M, partial(string_f1, "strings"))

    yield Job("roc_auc_score", 3 * M, roc_auc)
    yield Job("weighted roc_auc_score", 3 * M, partial(roc_auc, weighted=True))
    yield Job("best F1 threshold", M, best_threshold)
    yield Job("score_many, matrix of 1000", 10_000, many)
    yield Job("score_many, list of 1000", 10_000, partial(many, held=list))

    for count in (1115, 100_000):
        yield Job(f"RMSE and MAE of {count:,} groups", 10 * M, partial(scattered_groups, count))
    yield Job("RMSE and MAE of 30,000 series, string keys", 30_000 * 28, series_in_runs)
    yield Job("evaluate: 3 metrics of 4 models for 30,000 series", 30_000 * 84, leaderboard)
    yield Job("F1 of 50,000 groups", 5 * M, partial(f1_by_group, 50_000))
    yield Job("ROC AUC of 50,000 groups", 5 * M, partial(roc_auc_by_group, 50_000))

    # The peers draw other resamples, so the intervals agree only to within the noise of sampling.
    for name, metric in (("F1", "f1"), ("RMSE", "rmse"), ("ROC AUC", "roc_auc")):
        yield Job(f"200 resamples of {name}", 100_000, partial(bootstrap, metric), tolerance=2e-3)
    yield Job("1000 resamples of MAE by 30,000 groups", 2_500_000, partial(bootstrap_by_groups, 30_000), tolerance=1e-3)

    yield from jobs_compare.jobs()
    for name, make, metric, source in (
        ("MSE", partial(fm.RegressionAccumulator, metrics=["mse"]), "mse", data.values),
        ("all regression metrics", fm.RegressionAccumulator, "r2", data.values),
        ("binary labels", fm.ClassificationAccumulator, "f1", data.labels),
        ("1000 classes", fm.ClassificationAccumulator, "f1_macro", partial(data.labels, kind="1000 classes")),
    ):
        yield Job(f"chunks of 64k, {name}", 10 * M, partial(in_chunks, make, metric, source))
