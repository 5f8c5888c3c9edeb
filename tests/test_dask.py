import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from support import VALUES, assert_same, labels_of

import fastmetrics as fm

N = 20_000
pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_sides_chunked_differently(rng):
    (y, p), w = VALUES["outliers"](rng, N), rng.random(N)
    expected = fm.regression(y, p, sample_weight=w).to_dict()
    for weights in (da.from_array(w, 9000), w, pd.Series(w, index=rng.permutation(N))):
        assert_same(
            fm.regression(da.from_array(y, 700), da.from_array(p, 3001), sample_weight=weights).to_dict(), expected
        )


def test_outputs_and_masks(rng):
    y, p = rng.integers(0, 4, (2, 900, 6))
    lazy = da.from_array(y, (100, 2)), da.from_array(p, (333, 6))
    for report in (fm.regression, fm.classification):
        assert_same(report(*lazy).to_dict(), report(y, p).to_dict())


def test_series_with_a_class_in_one_partition(rng):
    y, p = labels_of(rng, N, ["a", "b"])
    y[-1] = "z"
    frame = pd.DataFrame({"y": y, "p": pd.Categorical(p), "w": rng.random(N)})
    first, second = dd.from_pandas(frame, 7), dd.from_pandas(frame, 3)
    report = fm.classification(first.y, second.p, sample_weight=first.w, pos_label="a")
    expected = fm.classification(y, p, sample_weight=frame.w, pos_label="a")
    assert_same(report.to_dict(), expected.to_dict())
    assert_same(report.matrix, expected.matrix)


def test_unknown_and_empty_partitions_pair_by_position(rng):
    y = np.arange(N)
    kept = (y > 6000) & (rng.random(N) < 0.5)
    lazy = da.from_array(y, 2500)[da.from_array(kept, 2500)]
    assert fm.regression(lazy, da.from_array(y[kept], 1000)).max_error == 0
    with pytest.raises(ValueError, match="same length"):
        fm.regression(lazy, da.from_array(y, 2500))


def test_columns_of_a_shuffled_frame_stay_paired(rng):
    frame = dd.from_pandas(
        pd.DataFrame({"y": np.arange(N), "p": np.arange(N), "key": rng.integers(0, 50, N)}), 8
    ).shuffle("key")
    report = fm.regression(frame.y, frame.p)
    assert (report.n, report.max_error) == (N, 0)


@pytest.mark.parametrize("method", ["disk", "p2p"])
def test_separate_runs_of_a_shuffle_are_refused(method):
    rows = np.arange(1000)
    frame = dd.from_pandas(pd.DataFrame({"y": rows, "p": rows, "key": rows % 50}), 8).shuffle(
        "key", shuffle_method=method
    )
    for sides in [(frame.y.values, frame.p.values), (frame.y, rows)]:
        with pytest.raises(ValueError, match="persist"):
            fm.regression(*sides)
    if method == "p2p":
        frame = frame.persist()
        assert fm.regression(frame.y.values, frame.p.values).max_error == 0


def test_other_functions_refuse_lazy_arguments():
    for lazy in (da.ones(3), dd.from_pandas(pd.Series([1.0] * 3))):
        with pytest.raises(TypeError, match="lazy Dask"):
            fm.mean_absolute_error(lazy, np.ones(3))
    with pytest.raises(TypeError, match="lazy Dask"):
        fm.regression(da.ones(()), da.ones(()))


def test_bad_data_raises_the_usual_error():
    y = np.ones(N)
    y[[12_345, 19_000]] = np.nan
    with pytest.raises(ValueError, match=r"y_pred .* row 12345\b"):
        fm.regression(da.ones(N, chunks=1000), da.from_array(y, 1000))
    assert fm.classification(da.ones(N, chunks=1000), da.from_array(y, 1000), nan_policy="omit").n == N - 2


def test_workers_start_no_threads_of_their_own(client):
    def own_threads():
        import threading

        return [thread.name for thread in threading.enumerate() if thread.name.startswith("fastmetrics")]

    assert fm.regression(da.ones(4_000_000, chunks=2_000_000), da.zeros(4_000_000, chunks=2_000_000)).mae == 1
    assert list(client.run(own_threads).values()) == [[], []]


def test_the_active_scheduler_is_used(client):
    calls = []

    def scheduler(graph, keys, **_):
        calls.append(keys)
        return dask.get(graph, keys)

    with dask.config.set(scheduler=scheduler):
        assert fm.regression(da.arange(100, chunks=3), da.zeros(100, chunks=3)).max_error == 99
    assert calls


def test_a_worker_lost_in_mid_run(client, rng, tmp_path):
    y, p = VALUES["plain"](rng, N)
    marker, test_process = tmp_path / "died", os.getpid()

    def die_once(block, block_id=None):
        if block_id == (25,) and os.getpid() != test_process and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    report = fm.regression(da.from_array(y, 500).map_blocks(die_once, dtype=float), da.from_array(p, 500))
    assert marker.exists()
    assert_same(report.to_dict(), fm.regression(y, p).to_dict())
    client.wait_for_workers(2)
