import logging
from logging.handlers import QueueHandler
from queue import SimpleQueue

import pytest
from hypothesis import HealthCheck, settings

from derive.checking import slips

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def internal_errors():
    """Fails a test in which the checker crashed. Users get `unchecked` then, which many tests would accept."""
    records = SimpleQueue()
    handler, logger = QueueHandler(records), logging.getLogger("derive")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    yield records
    logger.removeHandler(handler)
    if not records.empty():
        pytest.fail(
            f"{records.qsize()} internal error(s), first: {records.get().getMessage()}", pytrace=False
        )


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """No test sees the verdicts of another, or of the user."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture
def no_search(monkeypatch):
    """The search for the slip takes most of the time, and changes no status."""
    monkeypatch.setattr(slips, "named", lambda verdict, *_: verdict)
