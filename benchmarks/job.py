"""What a job is, and the names of the contenders that the summary treats specially."""

from collections.abc import Callable
from typing import NamedTuple

US, SKLEARN, READ = "fastmetrics", "scikit-learn", "bare read"
ONE_CALL = "one call"  # ourselves, on all the rows at once
AREAS_ALONE = "three calls of fm.score"  # ourselves, without a test of the differences
M = 1_000_000


class Job(NamedTuple):
    """`build(rows)` makes the data and returns the contenders by name, each a function of no arguments."""

    name: str
    rows: int
    build: Callable
    tolerance: float = 1e-9  # how closely the peers must agree with us

    @property
    def key(self):
        return f"{self.name}-{self.rows}"


def name_from(*parts):
    return ", ".join(part for part in parts if part)


def metric_values(report):
    return [value for name, value in report.to_dict().items() if name != "n"]
