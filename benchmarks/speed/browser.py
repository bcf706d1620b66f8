"""In Chromium: from the user's action until the page shows its result, or the download has come."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import launch
from benchmarks.jobs import upload_files
from benchmarks.speed import COSTS, LISTED, Steps
from benchmarks.speed.inputs import AUDITED, Inputs
from benchmarks.speed.service import warm_server
from tests.local.server import Server, reached
from tests.web.using import button, choose_file, downloaded, open_tab

_TRAINED, _SCORED = "Download the report", "Download CSV"


def steps(given: Inputs) -> Steps:
    with warm_server(given.folder / "browsed") as server, sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.set_default_timeout(300_000)
        yield from _steps(given, page, server)


def _steps(given: Inputs, page: Page, server: Server) -> Steps:
    def shown(text: str) -> None:
        """Looks at every frame. Playwright's own waits look less and less often, which would add to the time."""
        page.wait_for_function("(text) => document.body.textContent.includes(text)", arg=text)

    def until(text: str, *actions: Callable[[], object]) -> Callable[[], object]:
        def call() -> None:
            for action in actions:
                action()
            shown(text)

        return call

    def visit(place: str) -> None:
        page.goto("about:blank")
        page.goto(f"{server.url}/#/{place}")

    def choosing(table: Path, *related: Path) -> Callable[[], None]:
        def call() -> None:
            choose_file(page, [table, *related])
            if related:
                button(page, table.name).click()

        return call

    def tab(model: str, name: str) -> None:
        visit(f"models/{model}")
        open_tab(page, name)
        page.locator("[aria-current=page]", has_text=name).wait_for()

    def ask() -> None:
        with page.expect_response("**/classify"):
            button(page, "Classify").click()

    visit("")
    yield "train", until(_TRAINED, choosing(given.table))
    yield "one row with reasons", ask
    yield "report to hand over", partial(downloaded, page, "Download the report")
    page.get_by_text("Decide which rows to act on").click()
    page.get_by_label("Cost of acting").fill(str(COSTS["cost"]))
    yield "costs", until("90.9% chance", partial(page.get_by_label("Gain from a true case").fill, str(COSTS["gain"])))
    yield "held-out file", partial(downloaded, page, "Find suspect labels")
    for feature, path in (("SQLite file", given.database), ("workbook", given.workbook), ("file", given.new)):
        tab("table", "Whole file")
        yield feature, until(_SCORED, choosing(path))
    page.get_by_label("Only the likeliest").fill(str(LISTED))
    yield "top of a file", partial(downloaded, page, _SCORED)
    tab("table", "Health")
    yield "outcomes", until("AUC", choosing(given.outcomes))
    tab("table", "Versions")
    yield "health", until("AUC", partial(open_tab, page, "Health"))
    tab("table", "Retrain")
    yield "train on two files", until(f"Trained on {given.later.name} and", choosing(given.later))
    with server.client() as client:
        waiting = reached(client, upload_files(client, "/v1/jobs", given.weighted, choose=True), "choosing")
    visit(f"jobs/{waiting['id']}")
    page.get_by_text("More settings").click()
    page.get_by_label("How many cases a row stands for").select_option("cases")
    page.get_by_label("Audit by", exact=True).select_option(AUDITED)
    page.get_by_label("Let me choose the model").uncheck()
    yield "train with weights and audit", until(_TRAINED, button(page, "Train again").click)
    for kind, tables in (
        ("texts", [given.texts]),
        ("related tables", [given.buyers, given.orders]),
        ("amounts", [given.amounts]),
    ):
        visit("")
        yield f"{kind}: train", until(_TRAINED, choosing(*tables))
        tab(tables[0].stem, "Whole file")
        yield f"{kind}: file", until(_SCORED, choosing(*tables))
