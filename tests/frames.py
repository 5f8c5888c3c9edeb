"""The frames and calls that every engine of `evaluate` is tested on."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import fastmetrics as fm

N = 3000


@fm.custom_metric(greater_is_better=False)
def shortfall(y, p):
    return 3 * (y - p) if y > p else p - y


def predictions():
    rng = np.random.default_rng(0)
    series, y, grade = rng.integers(60, size=N), rng.gamma(2, 5, N), rng.integers(3, size=N)
    is_fraud, classes = rng.random(N) < 0.3, np.array(["high", "low", "mid"])
    shares = softmax(np.eye(3)[grade] + rng.normal(size=(N, 3)), axis=1)
    return pd.DataFrame(
        {
            "series": [f"s{number}" for number in series],
            "store": series % 4,
            "horizon": rng.integers(1, 3, N),
            "w": rng.integers(0, 4, N) * 0.5,
            "y": y,
            "ets": y * rng.lognormal(0, 0.3, N),
            "lgbm.v2": (y * rng.lognormal(0, 0.2, N)).astype(np.float32),
            "lo": y * rng.random(N) * 1.1,
            "hi": y * 1.1,
            "label": np.where(is_fraud, "fraud", "ok"),
            "a": expit(is_fraud + rng.normal(size=N)),
            "b": expit(2 * is_fraud + rng.normal(size=N)).round(2),
            "grade": classes[grade],
        }
        | {f"p_{classes[place]}": shares[:, place] for place in (1, 2, 0)}
    )


def past():
    rng = np.random.default_rng(1)
    rows = [
        (f"s{number}", day, rng.gamma(2, 5)) for number in range(61) for day in pd.date_range("2020-01-01", periods=20)
    ]
    return pd.DataFrame(rows, columns=["series", "date", "y"]).sample(frac=1, random_state=0)


VALUES = {"actual": "y", "predicted": ["lgbm.v2", "ets"]}
SCORES = {"actual": "label", "predicted": ["a", "b"], "pos_label": "fraud"}
SCALED = {"history": past(), "time": "date", "season": 7}
INTERVAL = {"confidence": 0.9, "n_resamples": 20}
CALLS = {
    "values": VALUES | {"metrics": ["mae", "r2", "median_ae", "spearman", shortfall], "weight": "w"},
    "scaled by keys": VALUES
    | SCALED
    | INTERVAL
    | {"metrics": ["mase", "rmse"], "by": ["store", "horizon"], "per": "series"},
    "units in groups": VALUES | INTERVAL | {"metrics": "smape", "by": "horizon", "per": "series", "groups": "store"},
    "groups of values": VALUES
    | INTERVAL
    | {"metrics": ["rmse", "max_error", "median_ae", "gini"], "by": "horizon", "groups": "series"},
    "groups of scores": SCORES
    | INTERVAL
    | {"metrics": ["f1", "log_loss", "roc_auc"], "threshold": 0.6, "groups": "series"},
    "bins": SCORES | INTERVAL | {"metrics": "average_precision", "max_bins": 32, "by": "horizon", "groups": "store"},
    "classes": {
        "actual": "grade",
        "predicted": {"net": ["p_low", "p_mid", "p_high"]},
        "metrics": ["accuracy", "log_loss"],
        "class_axis": 1,
    },
    "intervals": {"actual": "y", "predicted": {"band": ("lo", "hi")}, "metrics": "coverage", "by": "series"},
}


def as_lists(table):
    """Of a frame of any library."""
    if isinstance(table, pd.DataFrame):
        return table.to_dict("list")
    return table.to_pydict() if hasattr(table, "to_pydict") else table.to_dict(as_series=False)


def in_memory(call):
    return as_lists(fm.evaluate(predictions(), **CALLS[call]))
