"""Run each job for every contender in turns, and check that they all give our answer."""

import itertools
import time

import numpy as np
import pytest
from jobs import READ, US

TURNS, SECONDS_A_TURN = 5, 0.04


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


@pytest.mark.filterwarnings("ignore")
def test_job(benchmark, job, results):
    contenders = job.build(job.rows)
    expected, times = flat(contenders[US]()), {}
    for name, function in contenders.items():
        start, answer = time.perf_counter(), function()
        times[name] = time.perf_counter() - start
        if name != READ:
            given = np.isfinite(flat(answer))
            assert given.any()
            np.testing.assert_allclose(flat(answer)[given], expected[given], rtol=job.tolerance, err_msg=name)

    turns = itertools.count()

    def others_take_their_turn():
        first = not next(turns)
        for name, function in contenders.items():
            if first or times[name] < 0.5 or name == US:  # a call of seconds is timed only twice
                times[name] = min(times[name], best_time(function))

    benchmark.pedantic(contenders[US], setup=others_take_their_turn, rounds=TURNS)
    benchmark.extra_info["seconds"] = times
    results.append((job, times))
