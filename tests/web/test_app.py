"""The web app as a user meets it: Chromium against `rowcast serve`."""

import io
import json
import re
import shlex

import httpx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

import rowcast
from benchmarks.browser import first_answer
from benchmarks.service import multiply
from rowcast.settings import Settings
from tests.local.server import reached, upload
from tests.samples import customers, noise, saved
from tests.web.using import ask, button, choose_file, downloaded, drop_files, open_tab, settings_sent, train

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def customers_page(context, server, tmp_path_factory):
    """The address of a model that was trained on `samples.customers()` by dropping the file on the first page."""
    with context.new_page() as page:
        page.goto(server.url)
        drop_files(page, customers=customers().to_csv(index=False))
        expect(button(page, "Classify")).to_be_visible()
        return page.url


def test_a_dropped_file_leads_to_a_report_and_a_form_that_answers(page, server, customers_page, check_page):
    page.goto(customers_page)
    expect(page.get_by_role("heading", name=re.compile(r"Right about \d+ times in 100"))).to_be_visible()
    expect(page.get_by_role("status", include_hidden=True)).to_have_text([""])
    controls = page.locator("form :is(input, select)")
    assert controls.evaluate_all("(all) => all.slice(0, 2).map((one) => one.labels[0].textContent)") == [
        "spend",
        "plan",
    ]
    expect(page.get_by_label("joined")).to_have_attribute("type", "text")

    page.get_by_label("spend").fill("-90000")
    page.get_by_label("plan").select_option("basic")
    row = ask(page)
    answer = httpx.post(f"{server.url}/v1/models/customers/classify", json={"rows": [row]}).json()["predictions"][0]
    status = page.get_by_role("status")
    shown = dict(re.findall(r"(left|stayed)\s+[<>]?([\d.]+)%", status.inner_text()))
    assert {label: float(text) / 100 for label, text in shown.items()} == pytest.approx(
        answer["probabilities"], abs=0.006
    )
    assert answer["label"] == "left"
    expect(status).to_contain_text('spend: "-90000" is outside the training range')
    expect(page.get_by_text("spend is -90000")).to_be_visible()

    page.get_by_label("spend").fill("2900")
    page.keyboard.press("Enter")
    expect(status.locator(".label")).to_have_text("stayed")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_text("About 100% are decided alone")).to_be_visible()
    page.get_by_text("The technical figures").click()
    expect(page.get_by_role("group", name="Members")).to_contain_text("%")
    check_page()
    page.emulate_media(color_scheme="dark")
    check_page()


def test_a_whole_file_is_answered_scored_and_checked_for_drift(page, customers_page, check_page, tmp_path):
    rows = customers(120, seed=1).assign(visits=500, note="=1+1", code="007")
    page.goto(customers_page)
    open_tab(page, "Whole file")
    choose_file(page, saved(tmp_path, rows.drop(columns="spend")))
    expect(page.get_by_role("alert")).to_contain_text('needs column "spend"')

    choose_file(page, saved(tmp_path, rows, "march.csv"))
    expect(page.get_by_text("right, of 120 known outcomes")).to_be_visible()
    page.reload()
    expect(page.get_by_text('"visits" has higher values than in training')).to_be_visible()
    check_page()

    name, content = downloaded(page, "Download CSV")
    answered = pd.read_csv(io.BytesIO(content), dtype={"code": str})
    assert name.endswith(".csv")
    pd.testing.assert_frame_equal(answered[["spend", "joined", "code"]], rows[["spend", "joined", "code"]])
    assert (answered["prediction"] == rows["churned"]).mean() > 0.8
    assert "reasons" not in answered

    page.get_by_label("Add each row's reasons").check()
    _, content = downloaded(page, "Download Excel")
    header, first, *_ = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    cells = {title.value: cell for title, cell in zip(header, first, strict=True)}
    assert "spend" in cells["reasons"].value
    assert (cells["note"].value, cells["note"].data_type) == ("=1+1", "s")


def test_a_whole_file_s_sheet_is_picked_from_a_list(page, customers_page, check_page, tmp_path):
    with pd.ExcelWriter(tmp_path / "months.xlsx") as book:
        customers(11).to_excel(book, sheet_name="May", index=False)
        customers(17).to_excel(book, sheet_name="June", index=False)
    page.goto(customers_page)
    open_tab(page, "Whole file")
    choose_file(page, tmp_path / "months.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("“Sheet”")
    for sheet, rows in (("June", 17), ("May", 11)):
        page.get_by_label("Sheet", exact=True).select_option(sheet)
        button(page, "Read that sheet").click()
        expect(page.get_by_role("region", name=f'sheet "{sheet}"')).to_contain_text(f"of {rows} known outcomes")
    check_page()


def test_retraining_makes_a_version_to_compare_use_and_roll_back(page, server, customers_page, check_page, tmp_path):
    page.goto(customers_page)
    open_tab(page, "Retrain")
    expect(page.get_by_label("Column to predict")).to_have_value("churned")
    expect(page.get_by_label("Use joined as")).to_have_value("date")
    page.get_by_label("Use joined as").select_option("Left out")
    page.get_by_label("Use visits as").select_option("Category")
    page.get_by_label("Outcome that matters most").select_option("left")
    page.get_by_text("More settings").click()
    page.get_by_label("Random seed").fill("7")
    page.get_by_label("Time budget").fill("0.5")
    check_page()
    button(page, "Train again").click()

    expect(page.get_by_text("the API still answers with version 1")).to_be_visible()
    expect(page.get_by_role("combobox", name="visits")).to_be_visible()
    assert set(ask(page)) == {"spend", "plan", "visits"}
    second = f"{server.url}/v1/models/customers/versions/2"
    assert httpx.get(second).json()["settings"]["seed"] == 7

    page.get_by_role("slider", name="Cut-off").press("End")
    assert httpx.get(second).json()["cutoff"] is None
    button(page, "Use this cut-off").click()
    expect(page.get_by_text("In use by version 2")).to_be_visible()
    version = httpx.get(second).json()
    assert version["cutoff"] == version["report"]["ranking"]["chosen"]["cutoff"] < 0.05
    check_page()

    button(page, "Use version 2 from now on").click()
    expect(page.get_by_text("the API still answers")).to_be_hidden()
    open_tab(page, "Versions")
    expect(page.get_by_text('Version 2 no longer uses "joined"')).to_be_visible()
    check_page()
    button(page, "Roll back to version 1").click()
    expect(button(page, "Use version 2")).to_be_visible()
    assert httpx.get(f"{server.url}/v1/models/customers").json()["current"]["number"] == 1
    _, content = downloaded(page, "Download version 2")
    assert set(rowcast.load(saved(tmp_path, content, "second.rowcast")).inputs) == {"spend", "plan", "visits"}

    open_tab(page, "History")
    expect(page.get_by_role("group", name="Your own tables")).to_contain_text("customers.csv")
    expect(page.get_by_role("group", name="Similar tables")).to_contain_text("%")
    check_page()


def test_deep_settings_are_sent_and_outlast_a_lost_connection(page, customers_page):
    page.goto(customers_page)
    open_tab(page, "Retrain")
    page.get_by_text("More settings").click()
    page.get_by_label("Method").select_option("Deep networks")
    page.get_by_label("Each row holds").select_option("image")
    page.get_by_label("Height and width").fill("2x2")
    page.get_by_label("Keep only the columns that help").select_option("No")
    changes = settings_sent(page)
    assert changes.pop("choose") is False
    assert Settings.checked(**changes) == Settings(method="deep", structure="image:2x2", select_features=False)
    expect(page.get_by_label("Height and width")).to_have_value("2x2")


def test_the_example_can_be_cancelled_restarted_with_a_chosen_model_and_deleted(page, server, check_page):
    page.goto(server.url)
    page.get_by_label("Let me choose").check()
    check_page()
    button(page, "Try the penguins example").click()
    page.get_by_label("Use year as").select_option("Left out")
    expect(button(page, "Train this model")).to_be_disabled()
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")

    expect(page.get_by_label("Let me choose")).to_be_checked()
    button(page, "Train again").click()
    expect(page.get_by_role("radio")).to_have_count(6)
    page.reload()
    expect(page.get_by_role("cell", name="Torgersen").first).to_be_visible()
    page.get_by_role("radio", name=re.compile(r"Decision tree.*%.* s to train")).check()
    check_page()
    button(page, "Train this model").click()
    ask(page)
    expect(page.get_by_role("status")).to_contain_text("Chinstrap")
    members = httpx.get(f"{server.url}/v1/models/penguins/versions/1").json()["report"]["members"]
    assert [member["family"] for member in members] == ["decision_tree"]
    expect(page.get_by_role("region", name="Left out of training")).to_contain_text('"year"')

    open_tab(page, "Models")
    button(page, "Delete penguins").click()
    check_page()
    button(page, "Delete for good").click()
    expect(page.get_by_role("link", name="penguins", exact=True)).to_be_hidden()
    assert httpx.get(f"{server.url}/v1/models/penguins").status_code == 404


def test_a_bad_file_says_what_to_do_and_another_target_needs_no_new_upload(page, server, check_page, tmp_path):
    page.goto(server.url)
    choose_file(page, saved(tmp_path, b"", "empty.csv"))
    expect(page.get_by_role("alert")).to_contain_text("empty")

    choose_file(page, saved(tmp_path, noise(150).assign(source="shop"), "orders.csv"))
    expect(page.get_by_role("alert")).to_contain_text("Choose another column to predict")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    page.get_by_label("Column to predict").select_option("label")
    check_page()
    button(page, "Train again").click()
    expect(page.get_by_role("heading", name="no better than guessing")).to_be_visible()

    page.goto(f"{server.url}/#/models/absent")
    expect(page.get_by_role("alert").get_by_role("link")).to_be_visible()


def test_markup_in_names_headers_and_cells_stays_text(page, server, check_page, tmp_path):
    quote, labels = 'it\'s "$(id)" </script>', {"left": "<b>left</b>", "stayed": "__proto__"}
    table = customers(150).rename(columns={"spend": MARKUP, "visits": quote, "joined": "constructor"})
    table = table.assign(plan=table["plan"].replace("basic", MARKUP), churned=table["churned"].map(labels))
    train(page, server, saved(tmp_path, table, "<i>#1?%.csv"))
    page.get_by_label("plan").select_option(MARKUP)
    assert ask(page)["plan"] == MARKUP
    expect(page.get_by_role("status")).to_contain_text("<b>left</b>")
    expect(page.get_by_role("status")).to_contain_text("__proto__")
    injected = page.locator("main :is(img, b, script)")
    assert injected.count() == 0

    open_tab(page, "Retrain")
    expect(page.get_by_role("columnheader", name=MARKUP, exact=True)).to_be_visible()
    expect(page.get_by_role("cell", name=MARKUP, exact=True).first).to_be_visible()
    expect(page.get_by_text("Trained on <i>#1?%.csv")).to_be_visible()
    assert injected.count() == 0

    open_tab(page, "API")
    _, url, *_, body = shlex.split(page.locator("pre").inner_text().replace("\\\n", ""))
    assert quote in json.loads(body)["rows"][0]
    assert httpx.post(url, json=json.loads(body)).json()["predictions"][0]["label"] in labels.values()
    check_page()


def test_a_workbook_s_other_sheet_and_a_wide_table_s_form(page, server, tmp_path):
    random = np.random.default_rng(0)
    wide = noise(120, 14).drop(columns="label")
    wide["rate"] = [f"{rate:.1f}%".replace(".", ",") for rate in random.uniform(1, 60, 120)]
    wide["seen"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 10**7, 120), unit="s")).astype(str)
    wide["rare"] = wide["x0"].where(wide["x1"] > 0.5)
    wide["label"] = np.where(wide["x9"] > 0, "high", "low")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        wide.to_excel(book, sheet_name="Readings", index=False)
        noise(900).assign(label="same").to_excel(book, sheet_name="Archive", index=False)
    page.goto(server.url)
    choose_file(page, tmp_path / "book.xlsx")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Sheet", exact=True).select_option("Readings")
    button(page, "Train again").click()

    row = ask(page)
    expect(page.locator("form label:visible")).to_have_count(6)
    expect(page.locator("form label").first).to_have_text("x9")
    typical = {
        field["name"]: field["written_typical"]
        for field in httpx.get(f"{server.url}/v1/models/book/form").json()["fields"]
    }
    assert row == typical | {"rare": ""}
    assert row["rate"].endswith("%")


def test_many_classes_ordered_choices_and_a_column_that_next_month_lacks(page, server, check_page, tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"need": random.choice(["High", "Low", "Medium", "N/A"], 140), "note": "a"})
    table["waited"] = [f"{hours}:30:00" for hours in random.integers(30, 40, 140)]
    table["branch"] = [f"Branch {number}" for number in random.integers(1, 15, 140)]
    with server.client() as client:
        reached(client, upload(client, table, "branches.csv", exclude=["note"], model="naive_bayes"))
    page.goto(server.url)
    choose_file(page, saved(tmp_path, table.drop(columns="note"), "branches.csv"))
    expect(page.get_by_role("alert")).to_contain_text('no column "note"')
    button(page, "Train again").click()

    ask(page)
    assert page.get_by_label("need").locator("option").all_inner_texts()[:3] == ["Low", "Medium", "High"]
    expect(page.get_by_label("waited")).to_have_value(re.compile(r"3\d:30:00"))
    expect(page.get_by_text("Less likely outcomes")).to_be_visible()
    mistakes = page.get_by_role("region", name="Where it goes wrong").get_by_role("listitem")
    expect(mistakes).to_have_text([re.compile(r"Branch \d+ taken for Branch \d+")] * 8)
    check_page()


def test_a_file_takes_one_click_to_its_answer_and_long_lists_come_in_pages(browser, page, server, tmp_path):
    assert first_answer(browser, server.url, saved(tmp_path, customers(40), "timed.csv"), settle=0)[0] == 1
    multiply(server.home, 50)
    page.goto(f"{server.url}/#/models")
    expect(page.get_by_role("link", name=re.compile(r"^copy\d+$"))).to_have_count(50)
    expect(page.get_by_role("link", name="timed", exact=True)).to_be_hidden()
    button(page, "Show more").click()
    expect(page.get_by_role("link", name="timed", exact=True)).to_be_visible()
    expect(button(page, "Show more")).to_be_hidden()
