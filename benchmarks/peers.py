"""The quickest ways we know to get the same answers elsewhere."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import polars as pl
import scors
from sklearn import metrics as sk

import fastmetrics as fm

EIGHT = ["mae", "mse", "mape", "rmspe", "rmsle", "r2", "max_error", "mean_residual"]
Y, P, W = pl.col("y"), pl.col("p"), pl.col("w")
E = Y - P
_pool = ThreadPoolExecutor()


@numba.njit(nogil=True)
def _combine(words):
    total = np.uint64(0)
    for i in range(len(words)):
        total ^= words[i]
    return total


def bare_read(*arrays):
    """Touch every byte once, on as many threads as we use: the limit that memory sets."""
    words = [np.frombuffer((a if a.flags.forc else a.base).ravel("K"), np.uint8) for a in arrays if a is not None]
    words = list({part.ctypes.data: part[: len(part) // 8 * 8].view(np.uint64) for part in words}.values())
    threads = fm.get_num_threads() if sum(map(len, words)) > 2**19 else 1
    shares = list(zip(*(np.array_split(part, threads) for part in words), strict=True))

    def read(share):
        for part in share:
            _combine(part)

    def run():
        others = [_pool.submit(read, share) for share in shares[1:]]
        read(shares[0])
        for other in others:
            other.result()

    return run


def polars_regression(names, y, p, w=None):
    frame = pl.DataFrame({"y": y, "p": p} | ({} if w is None else {"w": w}))

    def mean(term):
        return term.mean() if w is None else (term * W).sum() / W.sum()

    formulas = {
        "mae": mean(E.abs()),
        "mse": mean(E * E),
        "mape": mean((E / Y).abs()),
        "rmspe": mean((E / Y) ** 2).sqrt(),
        "rmsle": mean((Y.log1p() - P.log1p()) ** 2).sqrt(),
        "r2": 1 - mean(E * E) / (Y.var(ddof=0) if w is None else mean(Y * Y) - mean(Y) ** 2),
        "max_error": E.abs().max(),
        "mean_residual": mean(E),
    }
    query = frame.lazy().select(**{name: formulas[name] for name in names})
    return lambda: query.collect(engine="streaming").row(0)


def numpy_eight(y, p):
    n, e = len(y), y - p
    absolute, ratio, log, centred, squares = np.abs(e), e / y, np.log1p(y) - np.log1p(p), y - y.mean(), e @ e
    return (
        absolute.mean(), squares / n, np.abs(ratio).mean(), np.sqrt(ratio @ ratio / n), np.sqrt(log @ log / n),
        1 - squares / (centred @ centred), absolute.max(), e.mean(),
    )  # fmt: skip


def sklearn_eight(y, p):
    """It has six of the eight; the other two are left out."""
    functions = (
        sk.mean_absolute_error, sk.mean_squared_error, sk.mean_absolute_percentage_error, None,
        sk.root_mean_squared_log_error, sk.r2_score, sk.max_error, None,
    )  # fmt: skip
    return [function(y, p) if function else np.nan for function in functions]


def numpy_mse(y, p):
    e = y - p
    return e @ e / len(e)


def numba_mean(function, y, p):
    """A parallel loop that may add in any order."""
    of_row = numba.njit(function, fastmath=True)

    @numba.njit(parallel=True, fastmath=True)
    def mean(y, p):
        total = 0.0
        for i in numba.prange(len(y)):
            total += of_row(y[i], p[i])
        return total / len(y)

    return lambda: mean(y, p)


def numpy_binary_f1(y, p):
    return 2 * np.count_nonzero(y & p) / (np.count_nonzero(y) + np.count_nonzero(p))


def _macro_f1(tp, actual, predicted):
    occurs = actual + predicted > 0
    return np.mean(2 * tp[occurs] / (actual + predicted)[occurs])


def numpy_macro_f1(y, p, k, w=None):
    if k > 3000:
        return _macro_f1(
            np.bincount(y, (y == p) * (1 if w is None else w), k), np.bincount(y, w, k), np.bincount(p, w, k)
        )
    matrix = np.bincount(y * k + p, w, k * k).reshape(k, k)
    return _macro_f1(matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0))


def polars_macro_f1(y, p, w=None):
    frame = pl.DataFrame({"y": y, "p": p} | ({} if w is None else {"w": w}))
    query = frame.lazy().group_by("y", "p").agg(n=pl.len() if w is None else W.sum())

    def run():
        cells = query.collect(engine="streaming")
        a, b = np.unique(np.stack([cells["y"], cells["p"]]), return_inverse=True)[1].reshape(2, -1)
        n, k = cells["n"].to_numpy(), max(a.max(), b.max()) + 1
        return _macro_f1(np.bincount(a, n * (a == b), k), np.bincount(a, n, k), np.bincount(b, n, k))

    return run


def scors_on_sorted_rows(y, scores, w):
    """NumPy's sort, where it has vector instructions, is quicker than the one inside scors."""
    order = np.argsort(scores)
    return scors.roc_auc(y[order], scores[order], None if w is None else w[order], scors.Order.ASCENDING)


def polars_groups(y, p, keys, **formulas):
    """Each formula's values, in the order of the keys, as we give them."""
    query = pl.LazyFrame({"y": y, "p": p, "key": keys}).group_by("key").agg(**formulas).sort("key")
    return lambda: query.collect(engine="streaming").drop("key").get_columns()


def numpy_mae_interval_by_groups(y, p, keys, resamples):
    """Sum each group once, and resample those sums. The keys count from 0."""
    sums, sizes = np.bincount(keys, np.abs(y - p)), np.bincount(keys)
    rng, samples = np.random.default_rng(0), []
    for _ in range(resamples):
        drawn = rng.integers(len(sums), size=len(sums))
        samples.append(sums.take(drawn).sum() / sizes.take(drawn).sum())
    return np.quantile(samples, [0.025, 0.975])
