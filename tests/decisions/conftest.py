import pytest

import rowcast
from tests.decisions.loans import loans


@pytest.fixture(scope="session")
def held_out_path(tmp_path_factory):
    return tmp_path_factory.mktemp("loans") / "held-out.csv"


@pytest.fixture(scope="session")
def loan_model(held_out_path, _home_for_wider_fixtures):
    """Its cut-off is 10 / (75 * 0.8), which is no round number."""
    terms = {"cost": 10, "gain": 75, "success_rate": 0.8}
    return rowcast.train(loans(), **terms, exclude="sex", audit=["sex", "age", "branch"], held_out=held_out_path)


@pytest.fixture(scope="session")
def plain_model(_home_for_wider_fixtures):
    return rowcast.train(loans(600))
