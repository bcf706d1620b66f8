"""What a user does on the page, for every file of browser tests."""

import httpx
from playwright.sync_api import expect

from tests.local.server import reached, upload
from tests.samples import QUICK


def button(page, name):
    return page.get_by_role("button", name=name)


def choose_file(page, path):
    page.set_input_files("input[type=file]", path)


def drop_files(page, **texts):
    """Drops a CSV file of each name on the page."""
    dropped = page.evaluate_handle(
        """(texts) => {
            const data = new DataTransfer();
            for (const [name, text] of Object.entries(texts)) data.items.add(new File([text], `${name}.csv`));
            return data;
        }""",
        texts,
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})


def train(page, server, path):
    page.goto(server.url)
    choose_file(page, path)
    expect(button(page, "Classify")).to_be_visible()


def ask(page):
    """Presses Classify, and returns the row that was sent."""
    with page.expect_response("**/classify") as answered:
        button(page, "Classify").click()
    expect(page.get_by_role("status")).to_contain_text("%")
    return answered.value.request.post_data_json["rows"][0]


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def open_tab(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def settings_sent(page):
    """Presses Train again, and returns the request's body, which is kept from the server."""
    page.route("**/retrain", lambda route: route.abort(), times=1)
    with page.expect_request("**/retrain") as sent:
        button(page, "Train again").click()
    expect(page.get_by_text("Check your connection")).to_be_visible()
    return sent.value.post_data_json


def job_of(server, content, filename, *statuses, **options):
    """A job made without the browser, once it has ended or has one of the statuses."""
    with server.client() as client:
        return reached(client, upload(client, content, filename, **QUICK | options), *statuses)


def api(server, path):
    return httpx.get(f"{server.url}/v1/{path}").json()
