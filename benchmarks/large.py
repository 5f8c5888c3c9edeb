"""Time and memory at scale. Name a part: growth, threads, memmap, dask, or parquet (which need the extra test)."""

import os
import pickle
import subprocess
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


def _write_forecasts(folder):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    for part in range(10):
        y = rng.lognormal(3, 1, 10 * M)
        models = {name: (y * rng.lognormal(0, 0.2, len(y))).astype(np.float32) for name in ("ets", "lgbm")}
        table = pa.table({"store": rng.integers(1115, size=len(y)), "y": y, **models})
        pq.write_table(table, os.path.join(folder, f"{part}.parquet"), row_group_size=M)


def _opened(engine, path):
    if engine == "Polars":
        import polars as pl

        return pl.scan_parquet(path)
    if engine == "Arrow dataset":
        import pyarrow.dataset as ds

        return ds.dataset(path)
    from pyspark.sql import SparkSession

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate().read.parquet(path)


def evaluate_parquet(engine, folder):
    """After one file to warm up. The peak is the sum of each process's own, which Linux reports."""
    import psutil

    arguments = {"actual": "y", "predicted": ["ets", "lgbm"], "metrics": ["mae", "rmse", "smape"], "by": "store"}
    processes = [psutil.Process()]
    for path in (os.path.join(folder, "0.parquet"), folder):
        frame, start = _opened(engine, path), time.perf_counter()
        table = fm.evaluate(frame, **arguments)
        seconds, rows = time.perf_counter() - start, int(np.asarray(table["n"]).sum()) // 2
        peaks = []
        for process in processes + processes[0].children(recursive=True):
            with open(f"/proc/{process.pid}/status") as status:
                peaks += [int(line.split()[1]) / 1000 for line in status if line.startswith("VmHWM")]
        checksum = hash(tuple(np.asarray(table["rmse"]).tolist())) % 10**6
        print(f"| {engine} | {rows // M}M | {seconds:.1f} s | {rows / M / seconds:.0f}M rows a second", end=" | ")
        print(f"{sum(peaks):.0f} MB in all, {peaks[0]:.0f} MB here | checksum {checksum} |")


def parquet():
    with tempfile.TemporaryDirectory() as folder:
        _write_forecasts(folder)
        for engine in ("Polars", "Arrow dataset", "Spark"):  # each in a new process, for its own peak of memory
            code = f"import large; large.evaluate_parquet({engine!r}, {folder!r})"
            subprocess.run([sys.executable, "-c", code], cwd=os.path.dirname(os.path.abspath(__file__)), check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, threads, memmap, dask, parquet)}
    parts.get(sys.argv[-1], lambda: sys.exit(__doc__))()
