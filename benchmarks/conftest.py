"""Choose the jobs, and print the ratios when they have run."""

import pytest
from jobs import JOBS, SUITES
from summary import save_chart, table

RESULTS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--suite", choices=[*SUITES, "all"], default="targets", help="which jobs to run")
    parser.addoption("--chart", help="also draw the ratios in this image file")


def pytest_configure(config):
    config.stash[RESULTS] = []


def pytest_generate_tests(metafunc):
    jobs = [job for job in JOBS if metafunc.config.getoption("suite") in (job.suite, "all")]
    metafunc.parametrize("job", jobs, ids=lambda job: f"{job.name}-{job.rows}")


@pytest.fixture
def results(request):
    return request.config.stash[RESULTS]


def pytest_terminal_summary(terminalreporter, config):
    if results := config.stash[RESULTS]:
        terminalreporter.section("our speed over theirs, and our time over a bare read's")
        terminalreporter.write_line(table(results))
        if path := config.getoption("chart"):
            save_chart(results, path)
