"""Choose the jobs, and print the ratios when they have run.

To compare two commits, time one and then the other, with each checkout in turn on PYTHONPATH:

    PYTHONPATH=../before ./run bench --no-peers --save-times=before.json
    ./run bench --no-peers --compare-times=before.json
"""

import importlib
import json
import os
import sys
from pathlib import Path

import pytest
from job import US
from summary import save_chart, table

# `python -m pytest` puts the current folder first, which would hide a fastmetrics on PYTHONPATH.
sys.path[:0] = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]

SUITES = ["main", "functions", "interfaces", "data"]
RESULTS = pytest.StashKey[list]()
SAVED_TIMES = pytest.StashKey[dict]()


def pytest_addoption(parser):
    parser.addoption("--suite", choices=[*SUITES, "all"], default="main", help="which jobs to run")
    parser.addoption("--chart", help="also draw the main jobs' ratios in this image file")
    parser.addoption("--no-peers", action="store_true", help="time only fastmetrics")
    parser.addoption("--save-times", type=Path, help="write our best time for each job to this JSON file")
    parser.addoption("--compare-times", type=Path, help="show our speed over that in a file from --save-times")


def pytest_configure(config):
    config.stash[RESULTS] = []
    path = config.getoption("compare_times")  # read it now, so that a wrong name does not waste a whole run
    config.stash[SAVED_TIMES] = json.loads(path.read_text("utf-8")) if path else {}


def jobs_of(suite):
    return list(importlib.import_module(f"suite_{suite}").jobs())


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.getoption("suite")
    jobs = [job for suite in SUITES if chosen in (suite, "all") for job in jobs_of(suite)]
    metafunc.parametrize("job", jobs, ids=lambda job: job.key)


@pytest.fixture
def results(request):
    return request.config.stash[RESULTS]


def pytest_terminal_summary(terminalreporter, config):
    results = config.stash[RESULTS]
    if not results:
        return
    terminalreporter.section("our speed over theirs, and our time over a bare read's")
    terminalreporter.write_line(f"Timed {Path(sys.modules['fastmetrics'].__file__).parent}")
    terminalreporter.write_line(table(results, config.stash[SAVED_TIMES]))
    if path := config.getoption("save_times"):
        path.write_text(json.dumps({job.key: times[US] for job, times in results}, indent=2) + "\n", "utf-8")
    if path := config.getoption("chart"):
        main_keys = {job.key for job in jobs_of("main")}
        save_chart([(job, times) for job, times in results if job.key in main_keys], path)
