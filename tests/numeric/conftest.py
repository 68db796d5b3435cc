import pytest

import numeric


@pytest.fixture(scope="session")
def athletes():
    return numeric.load_athletes()


@pytest.fixture(scope="session")
def measurements(athletes):
    return {name: column for name, column in athletes.items() if name not in ("sex", "sport")}
