import pytest

from evals.harness.scenarios import local_router


@pytest.fixture(scope="session")
def local():
    return local_router()
