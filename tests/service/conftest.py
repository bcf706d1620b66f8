import shutil

import pytest

from tests.service.bench import Bench


@pytest.fixture
def bench(home):
    return Bench(home)


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory):
    bench = Bench(path := tmp_path_factory.mktemp("trained"))
    assert bench.train(positive="left")["status"] == "succeeded"
    yield path  # The bench lives on, so that SQLite leaves the files alone while they are copied.


@pytest.fixture
def trained(trained_home, home):
    """A bench with version 1 of "customers", which ranks "left"."""
    shutil.copytree(trained_home, home)
    return Bench(home)
