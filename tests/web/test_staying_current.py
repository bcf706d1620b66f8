"""Pages neither go stale nor lose work."""

import pytest
from playwright.sync_api import expect

from tests.local.server import until
from tests.samples import customers, saved
from tests.web.using import api, ask, button, choose_file, drop_files, job_of, open_tab

TABLE = customers(60)


@pytest.fixture(scope="module")
def model(server):
    """The address of a model with two versions, pinned to the second, as training leaves it."""
    for _ in range(2):
        job_of(server, TABLE, "customers.csv")
    return f"{server.url}/#/models/customers?version=2"


@pytest.fixture
def held(page, server, tmp_path):
    """The route of an upload that has begun, and goes no further until the test lets it."""
    routes = []
    page.route("**/v1/uploads/*", lambda route: routes.append(route))
    page.goto(server.url)
    with page.expect_request("**/v1/uploads/*"):
        choose_file(page, saved(tmp_path, TABLE, "slow.csv"))
    expect(page.get_by_role("region", name="Upload")).to_contain_text("Sending slow.csv")
    return routes[0]


def waiting_for_files(server):
    return [job for job in api(server, "jobs")["jobs"] if job["status"] == "awaiting_upload"]


def choose_for(server, job):
    with server.client() as client:
        client.post(f"/v1/jobs/{job['id']}/choice", json={"model": "naive_bayes"}).raise_for_status()


def test_a_failed_poll_keeps_the_page_and_its_edits(page, server):
    job = job_of(server, TABLE, "polled.csv", "choosing", choose=True)
    page.goto(f"{server.url}/#/jobs/{job['id']}")
    page.get_by_label("Use plan as").select_option("Left out")
    page.route("**/v1/jobs/*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("keeps trying")
    choose_for(server, job)
    page.unroute("**/v1/jobs/*")
    expect(page.get_by_text("Training has finished")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_label("Use plan as")).to_have_value("left out")


def test_the_form_and_a_scored_file_outlast_a_change_of_tabs(page, model, tmp_path):
    page.goto(model)
    page.get_by_label("spend").fill("123")
    ask(page)
    open_tab(page, "Whole file")
    choose_file(page, saved(tmp_path, TABLE[:1], "one.csv"))
    expect(page.get_by_text("row answered")).to_be_visible()
    open_tab(page, "Result")
    expect(page.get_by_label("spend")).to_have_value("123")
    expect(page.get_by_role("status")).to_contain_text("%")
    open_tab(page, "Whole file")
    expect(page.get_by_role("region", name="Answers for one.csv")).to_be_visible()


def test_after_a_rollback_every_tab_shows_the_version_in_use(page, model):
    page.goto(model.replace("?", "/versions?against=2&"))
    expect(page.get_by_label("Compare version 2 with")).to_have_value("1")
    button(page, "Roll back to version 1").click()
    expect(page.get_by_label("Compare version 1 with")).to_have_value("2")
    expect(page.locator("main > header")).to_contain_text("Version 1")
    open_tab(page, "API")
    expect(page.get_by_role("group", name="The command")).not_to_contain_text('"version"')


def test_models_follows_a_running_job(page, server):
    job = job_of(server, TABLE, "followed.csv", "choosing", choose=True)
    page.goto(f"{server.url}/#/models")
    expect(page.get_by_text("Waiting for your choice")).to_be_visible()
    choose_for(server, job)
    expect(page.get_by_role("link", name="followed", exact=True)).to_be_visible()
    expect(page.get_by_role("link", name="followed.csv")).to_be_hidden()


def test_deleting_a_stale_row_spares_a_finished_model_s_upload(page, server):
    job = job_of(server, TABLE, "stale.csv", "choosing", choose=True)
    page.goto(f"{server.url}/#/models")
    button(page, "Delete the upload stale.csv").click()
    page.route("**/v1/jobs?*", lambda route: route.abort())
    choose_for(server, job)
    until(lambda: api(server, f"jobs/{job['id']}")["status"] == "succeeded")
    button(page, "Delete for good").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("has finished")
    assert api(server, f"jobs/{job['id']}/preview")["rows"] == len(TABLE)


def test_a_reload_during_an_upload_leaves_no_job_waiting(page, server, held):
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text('The upload of "slow.csv" stopped')
    until(lambda: not waiting_for_files(server))


def test_an_upload_refuses_a_second_file_aloud_and_can_be_cancelled(page, server, held, check_page):
    drop_files(page, second="a,b")
    expect(page.get_by_role("alert")).to_contain_text('"second.csv" was not taken')
    check_page()
    button(page, "Cancel the upload").click()
    expect(page.get_by_role("region", name="Upload")).to_be_hidden()
    assert waiting_for_files(server) == []
    drop_files(page, one="a,b", two="a,b")
    expect(page.get_by_role("alert")).to_contain_text("Which file has one row for each case?")


def test_an_upload_that_ends_elsewhere_is_announced_and_moves_nobody(page, held):
    open_tab(page, "History")
    held.continue_()
    expect(page.locator("[aria-live]", has_text="slow.csv has been sent")).to_be_attached()
    assert page.url.endswith("#/history")
    page.get_by_role("link", name="See how it is going").click()
    expect(button(page, "Classify")).to_be_visible()
