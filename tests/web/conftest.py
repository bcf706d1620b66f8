"""One browser and one server for a file of tests. Any error on a page, or call to another host, fails the test."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import launch
from tests.local.server import Server

AXE = Path(__file__).parent / "node_modules" / "axe-core" / "axe.min.js"
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def context(browser):
    context = browser.new_context(locale="en-GB")
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture
def page(context):
    page, faults = context.new_page(), []

    def logged(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def requested(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "http://localhost:", "data:")):
            faults.append(request.url)

    page.on("console", logged)
    page.on("request", requested)
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def check_page(page):
    """Asserts that the page as it stands has no serious accessibility fault, and fits a phone."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `npm ci --prefix tests/web`")

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false}).then((all) => all.violations)")
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
        wide = page.viewport_size
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.set_viewport_size(wide)

    return check
