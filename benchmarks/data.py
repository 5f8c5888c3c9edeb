"""Seeded inputs. The last few are kept, since neighbouring jobs share them."""

from functools import lru_cache

import numpy as np

VALUE_KINDS = (
    "plain", "heavy tails", "outliers", "saturated", "float32", "mixed dtypes", "strided",
    "4 outputs, C", "4 outputs, F",
)  # fmt: skip
LABEL_KINDS = (
    "10 classes",
    "sorted",
    "rare positives",
    "sparse ids",
    "1000 classes",
    "100,000 classes",
    "uint8",
    "strings",
)


@lru_cache(2)
def values(n, kind="plain"):
    rng = np.random.default_rng(1)
    y = rng.lognormal(3, 5 if kind == "heavy tails" else 1, n)
    p = y * rng.lognormal(0, 0.2, n)
    if kind == "outliers":
        p[rng.integers(n, size=n // 500 + 1)] *= 1e12
    if kind == "saturated":
        p = 1 / (1 + np.exp(rng.normal(0, 30, n)))
        y = 1.0 * ((p > 0.5) ^ (rng.random(n) < 0.05))
    if kind == "float32":
        return y.astype(np.float32), p.astype(np.float32)
    if kind == "mixed dtypes":
        return y.astype(np.int32) + 1, p.astype(np.float32)
    if kind == "strided":
        return tuple(np.stack([y, p, y], axis=1).T[:2])
    if "outputs" in kind:
        return tuple(np.asarray(side.reshape(-1, 4), order=kind[-1]) for side in (y, p))
    return y, p


@lru_cache(2)
def labels(n, kind="binary"):
    rng = np.random.default_rng(2)
    classes = (
        2
        if kind in ("binary", "bool", "rare positives")
        else int(kind.split()[0].replace(",", ""))
        if "classes" in kind
        else 10
    )
    y = 1 * (rng.random(n) < 0.001) if kind == "rare positives" else rng.integers(classes, size=n)
    if kind == "sorted":
        y.sort()
    p = np.where(
        rng.random(n) < (0.999 if kind in ("rare positives", "sorted") else 0.8), y, rng.integers(classes, size=n)
    )
    if kind in ("sparse ids", "strings"):
        names = (
            rng.integers(2**62, size=10) if kind == "sparse ids" else np.array([f"class {'x' * i}" for i in range(10)])
        )
        return names[y], names[p]
    if kind == "short strings":
        names = np.array([f"class {i}" for i in range(10)])
        return names[y], names[p]
    dtype = {"bool": bool, "uint8": np.uint8}.get(kind, np.int64)
    return y.astype(dtype), p.astype(dtype)


@lru_cache(1)
def scores(n):
    rng = np.random.default_rng(3)
    y = rng.integers(2, size=n)
    return y, 1 / (1 + np.exp(-rng.normal(y - 0.5, 1)))


def logits(n, classes):
    rng = np.random.default_rng(6)
    y, table = rng.integers(classes, size=n), rng.normal(0, 2, (n, classes)).astype(np.float32)
    table[np.arange(n), y] += 4
    return y, table


@lru_cache(2)
def weights(n, kind="weighted"):
    if kind == "decaying weights":
        return np.exp(np.linspace(-700, 0, n))
    return np.random.default_rng(4).random(n) if kind == "weighted" else None


def group_keys(n, count):
    return np.random.default_rng(0).integers(count, size=n)


def series_names(n, run):
    """Keys as in a table of forecasts: each series' rows are together, and the series are in no order."""
    series = np.random.default_rng(5).permutation(n // run)
    return np.array([f"item_{i // 10:04}_store_{i % 10}" for i in series]).repeat(run)
