"""Evaluate ten million regression predictions and ten million class predictions."""

import time

import numpy as np

import fastmetrics as fm

ROWS = 10_000_000


def show(title, evaluate):
    evaluate()  # the first call compiles the kernels, or loads them from the cache
    start = time.perf_counter()
    report = evaluate()
    milliseconds = 1000 * (time.perf_counter() - start)
    print(f"{title}: {ROWS:,} rows in {milliseconds:.1f} ms on {fm.get_num_threads()} threads\n\n{report}\n")


rng = np.random.default_rng(0)
sales = rng.lognormal(3, 1, ROWS)
forecast = sales * rng.lognormal(0, 0.2, ROWS)
show("Regression", lambda: fm.regression(sales, forecast))

actual = rng.integers(4, size=ROWS)
predicted = np.where(rng.random(ROWS) < 0.8, actual, rng.integers(4, size=ROWS))
show("Classification", lambda: fm.classification(actual, predicted))
