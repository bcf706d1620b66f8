"""Lists hide nothing, however many records there are; and keys, which need a sign-in."""

import time

import pytest
from playwright.sync_api import expect

from rowcast.history.profiles import EVERY_RUN
from rowcast.local.home import Home
from rowcast.service.running import jobs
from tests.local.server import Server
from tests.samples import customers
from tests.web.using import button, job_of, open_tab


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served"), token="a secret with spaces in it") as running:
        running.failed = job_of(running, "a\n1\n", "broken.csv")
        running.trained = job_of(running, customers(60), "customers.csv")
        job_of(running, customers(60), "other.csv")
        yield running


def sign_in(page, token):
    page.get_by_label("Access token").fill(token)
    button(page, "Sign in").click()


def visit(page, server, place):
    page.goto(f"{server.url}/#/{place}")
    sign_in(page, server.token)


def make_key(server, **body):
    with server.client() as client:
        return client.post("/v1/keys", json=body).raise_for_status().json()


def test_a_wrong_token_and_a_one_model_key_are_refused_on_any_page(page, server):
    page.goto(f"{server.url}/#/models")
    key = make_key(server, name="one model", model="other")["key"]
    for token, message in (("wrong", "not valid"), (key, "only ask one model"), ("pässwörd€", "plain letters")):
        sign_in(page, token)
        expect(page.get_by_role("alert")).to_contain_text(message)
    sign_in(page, server.token)
    expect(page.get_by_role("heading", name="Your models")).to_be_visible()


def test_keys_are_made_once_told_apart_and_keep_their_secrets(page, server):
    visit(page, server, "models/customers/api")
    name, rows = page.get_by_label("What the key is for"), page.get_by_role("listitem").filter(has_text="the shop")
    name.fill("   ")
    button(page, "Make a key").click()
    expect(name).to_be_focused()
    for count in (1, 2):
        name.fill("the shop")
        button(page, "Make a key").dblclick()
        expect(rows).to_have_count(count)
    kept = rows.first.get_by_role("group", name="The key").inner_text()
    starts = [start.removesuffix("…") for start in rows.locator("code").all_inner_texts()]
    assert [start in kept for start in starts] == [True, False]

    button(rows.last, "Delete the key").click()
    button(page, "Delete for good").click()
    expect(rows).to_have_count(1)
    expect(page.get_by_role("region", name="Keys")).to_be_focused()
    open_tab(page, "Result")
    open_tab(page, "API")
    expect(page.get_by_role("group", name="The key")).to_have_text(kept)
    expect(page.get_by_role("region", name="Keys").get_by_role("listitem")).to_have_count(1)


def test_old_keys_and_keys_for_all_models_are_listed(page, server, check_page):
    make_key(server, name="for everything")
    make_key(server, name="the oldest", model="customers")
    for number in range(51):
        make_key(server, name=f"newer {number}", model="other")
    visit(page, server, "models/customers/api")
    expect(page.get_by_text("the oldest")).to_be_visible()
    expect(page.get_by_text("for everything")).to_be_visible()
    open_tab(page, "Keys")
    button(page, "Show more").click()
    expect(page.get_by_role("listitem").filter(has_text="for everything")).to_contain_text("all models")
    check_page()


def test_a_failed_upload_is_listed_behind_many_later_jobs(page, server):
    service = Home(server.home, None).service
    for name, original, count in (("done", server.trained, 60), ("failed", server.failed, 50)):
        job = jobs.get(service, original["id"])
        for number in range(count):
            copy = {"id": f"{name}{number}", "filename": "later.csv", "created": time.time()}
            jobs.settle(service, jobs.add(service, job.model_copy(update=copy)))
    visit(page, server, "models")
    button(page, "Show older tables").click()
    expect(page.get_by_role("link", name="broken.csv")).to_be_visible()
    expect(page.get_by_role("link", name="later.csv")).to_have_count(50)


def test_history_has_the_user_s_own_runs_with_their_models(page, server, check_page):
    history = Home(server.home, None).service.history
    run = history.runs(EVERY_RUN, 1)[0]
    for number in range(100):
        kind, table = ("explore", "explored.csv") if number % 2 else ("auto", "later.csv")
        history.add(run.model_copy(update={"id": str(number), "kind": kind, "table": table, "created": time.time()}))
    visit(page, server, "history")
    button(page, "Show more").click()
    row = page.get_by_role("row").filter(has_text="customers.csv")
    expect(row).to_contain_text('predicts "churned"')
    expect(row).to_contain_text(f"{server.trained['report']['metrics']['baseline_accuracy']:.0%}")
    expect(page.get_by_text("explored.csv")).to_have_count(0)
    check_page()
    row.get_by_role("link").click()
    expect(page.get_by_role("heading", name="customers", exact=True)).to_be_visible()
