import shutil

import pytest

from infra.emulator.account import NEW_ACCOUNT, Account
from infra.emulator.cloud import emulated
from infra.emulator.templates import template
from rowcast.service import resources
from tests.aws import policies
from tests.aws.driving import Team, until


@pytest.fixture(scope="session")
def synthesised():
    if not shutil.which("node"):
        pytest.skip("CDK needs Node.js")
    return template()


@pytest.fixture(scope="module")
def cloud(synthesised):
    with emulated(synthesised) as cloud:
        yield cloud


@pytest.fixture
def team(cloud):
    """Whatever a test does, it must leave nothing running, and no handler may make a call that its role forbids."""
    cloud.calls.clear()
    cloud.machines.clear()
    yield (team := Team(cloud))
    until(lambda: not team.left_running(), 30)
    assert not policies.refused(cloud)


@pytest.fixture
def needing(monkeypatch):
    """Has the resource manager take a small table for one that needs so many GB."""
    place = resources.place

    def need(gigabytes):
        estimate = resources.Estimate(seconds=5, memory_mb=1000 * gigabytes)
        monkeypatch.setattr(resources, "place", lambda _, *others: place(estimate, *others))

    return need


@pytest.fixture
def new_account(cloud, monkeypatch):
    monkeypatch.setattr(cloud, "account", Account(dict(NEW_ACCOUNT)))
    return cloud.account


@pytest.fixture
def idle_machines(cloud, monkeypatch):
    """Machines that stay up and do nothing."""
    monkeypatch.setattr(cloud, "run_command", lambda machine: None)
