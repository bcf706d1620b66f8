import os

import pytest
from hypothesis import HealthCheck, settings

import rowcast
from rowcast.training import pipeline
from tests.samples import customers

FITTING_SHARE = pipeline._FITTING_SHARE

os.environ.pop("AWS_PROFILE", None)
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_SESSION_TOKEN": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "ROWCAST_TEXT_MODEL": "none",  # Tests that want a sentence encoder name it.
}

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("Tests were skipped, and --fail-on-skip was given.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _home_for_wider_fixtures(tmp_path_factory):
    os.environ["ROWCAST_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def _distant_deadline():
    """A short budget still sizes a test's run, but a busy machine does not cut it short."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "_FITTING_SHARE", 1000)
        yield


@pytest.fixture
def real_deadline(monkeypatch):
    monkeypatch.setattr(pipeline, "_FITTING_SHARE", FITTING_SHARE)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROWCAST_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def churn_model(_home_for_wider_fixtures):
    """Trained on `samples.customers()`."""
    return rowcast.train(customers())
