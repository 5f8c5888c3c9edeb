import pytest
from hypothesis import HealthCheck, settings

import fastmetrics as fm

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _restore_threads():
    yield
    fm.set_num_threads(None)
