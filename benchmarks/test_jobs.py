"""Run each job for every contender in turns, and check that they all give our answer."""

import time

import numpy as np
import pytest
from job import READ, US

TURNS, SECONDS_A_TURN = 5, 0.08


def flat(answer):
    if isinstance(answer, dict | tuple | list):
        return np.concatenate([flat(part) for part in (answer.values() if isinstance(answer, dict) else answer)])
    return np.ravel(answer).astype(float)


def best_time(function):
    """The least time of a call, over batches long enough for the clock."""
    best, calls, deadline = np.inf, 1, time.perf_counter() + SECONDS_A_TURN
    while time.perf_counter() < deadline or best == np.inf:
        start = time.perf_counter()
        for _ in range(calls):
            function()
        elapsed = time.perf_counter() - start
        best, calls = min(best, elapsed / calls), calls * 2 if elapsed < 2e-4 else calls
    return best


def wait_for_idle_threads():
    """OpenMP's and BLAS's threads spin for a while after a call, and would take cores from the next contender."""
    pause = 0.02
    for _ in range(25):
        before = time.process_time()
        time.sleep(pause)
        if time.process_time() - before < pause / 10:
            return


@pytest.mark.filterwarnings("ignore")
def test_job(benchmark, job, results, pytestconfig):
    contenders = job.build(job.rows)
    if pytestconfig.getoption("no_peers"):
        contenders = {US: contenders[US]}

    expected = flat(contenders[US]())
    for name in contenders.keys() - {US}:
        answer = flat(contenders[name]())  # this first call also compiles, where there is anything to compile
        if name != READ:
            given = ~np.isnan(answer)  # a peer gives NaN for a metric that it lacks
            assert given.any()
            np.testing.assert_allclose(answer[given], expected[given], rtol=job.tolerance, err_msg=name)

    times = {name: [] for name in contenders}

    def take_turns():
        for name, function in contenders.items():
            if name != US and len(times[name]) >= 2 and min(times[name]) > 0.5:
                continue  # more turns of so slow a peer would add minutes, and no precision
            wait_for_idle_threads()
            times[name].append(best_time(function))
        wait_for_idle_threads()

    benchmark.pedantic(contenders[US], setup=take_turns, rounds=TURNS)
    best = {name: min(seconds) for name, seconds in times.items()}
    benchmark.extra_info["seconds"] = best
    results.append((job, best))
