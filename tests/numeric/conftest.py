import pytest
from threadpoolctl import threadpool_limits

import numeric


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Where the tests' workers fill the cores, BLAS's threads spend their time waiting for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def athletes():
    return numeric.load_athletes()


@pytest.fixture(scope="session")
def measurements(athletes):
    return {name: column for name, column in athletes.items() if name not in ("sex", "sport")}
