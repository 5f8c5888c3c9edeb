"""Time and memory at scale. Name a part: growth, threads, memmap, or dask (which needs the extra dask)."""

import os
import pickle
import sys
import tempfile
import time
import timeit
import tracemalloc

import data
import numpy as np

import fastmetrics as fm

M = 1_000_000


def measure(function):
    """The best time in seconds, and the most bytes allocated at once."""
    seconds = min(timeit.repeat(function, number=1, repeat=5))
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def jobs(n):
    (y, p), (a, b), keys = data.values(n), data.labels(n, "1000 classes"), np.arange(n) * 7919 % 1115
    return {
        "`regression`, all metrics": lambda: fm.regression(y, p),
        "`mean_squared_error`": lambda: fm.mean_squared_error(y, p),
        "`classification`, 1000 classes": lambda: fm.classification(a, b),
        "`score_groups`, 1115 groups": lambda: fm.score_groups(y, p, keys, ["rmse", "mae"]),
    }


def growth():
    for n in (10 * M, 100 * M):
        for name, function in jobs(n).items():
            seconds, peak = measure(function)
            print(f"| {name} | {n // M}M | {1e9 * seconds / n:.2f} ns a row | {peak / M:.1f} MB |")


def threads():
    most = fm.get_num_threads()
    for name, function in jobs(30 * M).items():
        times = {}
        for count in sorted({min(2**power, most) for power in range(11)}):
            fm.set_num_threads(count)
            times[count] = measure(function)[0]
        print(name, *(f"{count} threads: {times[1] / seconds:.2f}×" for count, seconds in times.items()), sep=" | ")


def memmap():
    block = np.array(data.values(10 * M))
    with tempfile.TemporaryDirectory() as folder:
        stored = np.memmap(os.path.join(folder, "rows"), np.float64, "w+", shape=(2, 300 * M))
        for start in range(0, 300 * M, 10 * M):
            stored[:, start : start + 10 * M] = block
        stored.flush()
        for n in (3 * M, 30 * M, 300 * M):
            seconds, peak = measure(lambda n=n: fm.regression(stored[0, :n], stored[1, :n]))
            print(f"| {16 * n / 1e9:.2f} GB | {seconds:.3f} s | {peak / M:.2f} MB |")


def dask():
    import resource

    import dask.array as da
    from distributed import Client, LocalCluster

    def lazy(n):
        rng = da.random.default_rng(0)
        y = 1 + rng.random(n, chunks=4 * M)
        return y, y + rng.random(n, chunks=4 * M) - 0.5

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        fm.regression(*lazy(16 * M))
        start = time.perf_counter()
        report = fm.regression(*lazy(1000 * M))
        seconds = time.perf_counter() - start
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        state = pickle.dumps(fm.RegressionAccumulator().update(*(side.compute() for side in lazy(4 * M))))
    assert report.n == 1000 * M
    assert abs(report.mae - 0.25) < 1e-4
    print(f"{seconds:.1f} s, {1000 / seconds:.0f}M rows a second")
    print(f"peak memory of a worker: {max(peaks.values()) / 1000:.0f} MB; a partition's state: {len(state)} bytes")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, threads, memmap, dask)}
    parts.get(sys.argv[-1], lambda: sys.exit(__doc__))()
