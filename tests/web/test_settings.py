"""The settings form has one state, which it both shows and sends."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.samples import customers, noise
from tests.web.using import api, button, job_of, open_tab, settings_sent


@pytest.fixture(scope="module")
def book(server):
    """The Retrain tab of a workbook's model, in which a column is left out and another is given a type."""
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        customers(120).to_excel(writer, sheet_name="Customers", index=False)
        noise(30).to_excel(writer, sheet_name="Other", index=False)
    options = {"target": "churned", "positive": "left", "exclude": ["JOINED"], "types": {"visits": "category"}}
    job_of(server, content.getvalue(), "book.xlsx", **options)
    return f"{server.url}/#/models/book/data"


def said(page, *names):
    sent = settings_sent(page)
    return [sent[name] for name in names]


def test_looking_at_another_sheet_or_target_and_coming_back_changes_nothing(page, book):
    page.goto(book)
    page.get_by_label("Use spend as").select_option("Left out")
    for column in ("spend", "joined", "visits", "churned"):
        page.get_by_label("Column to predict").select_option(column)
    page.get_by_label("Sheet", exact=True).select_option("Other")
    page.get_by_label("Sheet", exact=True).select_option("Customers")
    open_tab(page, "Versions")
    open_tab(page, "Retrain")

    expect(page.get_by_label("Use spend as")).to_have_value("left out")
    expect(page.get_by_label("Outcome that matters most")).to_have_value("left")
    expected = ["churned", "left", ["spend", "joined"], {"visits": "category"}, None]
    assert said(page, "target", "positive", "exclude", "types", "sheet") == expected
    page.get_by_label("Use joined as").select_option("Date")
    page.get_by_text("More settings").click()
    page.get_by_label("How many cases a row stands for").select_option("visits")
    assert said(page, "exclude", "weight") == [["spend"], "visits"]


def test_another_sheet_s_columns_are_chosen_before_training_on_it(page, book, check_page):
    page.goto(book)
    page.get_by_label("Sheet", exact=True).select_option("Other")
    page.get_by_label("Use x1 as").select_option("Left out")
    page.get_by_label("Outcome that matters most").select_option("yes")
    expected = ["Other", None, "yes", ["x1"], {}]
    assert said(page, "sheet", "target", "positive", "exclude", "types") == expected
    check_page()


def test_a_bad_value_in_the_folded_settings_is_shown(page, book):
    page.goto(book)
    page.get_by_text("More settings").click()
    page.get_by_label("Random seed").fill("-1")
    page.get_by_text("More settings").click()
    expect(page.get_by_text("Random seed: -1")).to_be_visible()
    button(page, "Train again").click()
    expect(page.get_by_label("Random seed")).to_be_focused()


def test_codes_can_be_unticked(page, server):
    table = customers(100).assign(churned=lambda rows: (rows["churned"] == "left").astype(int))
    job_of(server, table, "coded.csv", types={"churned": "category"})
    page.goto(f"{server.url}/#/models/coded/data")
    page.get_by_label("Its numbers are codes").uncheck()
    assert said(page, "types") == [{}]
    page.get_by_label("Column to predict").select_option("plan")
    expect(page.get_by_label("Use churned as")).to_have_value("number")


def test_an_undone_edit_keeps_the_choice_open_and_a_pick_is_for_that_table_only(page, server):
    page.goto(f"{server.url}/#/jobs/{job_of(server, customers(100), 'picked.csv', 'choosing', choose=True)['id']}")
    tree = page.get_by_role("radio", name="Decision tree")
    tree.check()
    for label, there, back in (("Use plan as", "Left out", "Category"), ("Column to predict", "plan", "churned")):
        page.get_by_label(label).select_option(there)
        expect(button(page, "Train this model")).to_be_disabled()
        page.get_by_label(label).select_option(back)
        expect(button(page, "Train this model")).to_be_enabled()

    page.get_by_label("Use visits as").select_option("Left out")
    first = page.url
    button(page, "Train again").click()
    expect(page).not_to_have_url(first)
    expect(tree).to_be_checked()
    button(page, "Train this model").click()
    expect(page.get_by_text("with one classic model: Decision tree")).to_be_visible()
    open_tab(page, "Versions")
    expect(page.get_by_role("region", name="Versions")).to_contain_text("Decision tree")
    open_tab(page, "Retrain")
    expect(page.get_by_text("Classic model: Decision tree").filter(has_text="the table's")).to_be_visible()
    expect(page.get_by_label("Let me choose")).not_to_be_checked()

    later = job_of(server, customers(100), "picked.csv")["settings"]
    assert (later["method"], later["model"], later["exclude"]) == ("auto", None, ["visits"])


def test_columns_that_selection_dropped_are_not_shown_as_used(page, server):
    table = noise(400, 8).assign(label=lambda rows: np.where(rows["x0"] > 0, "high", "low"))
    job_of(server, table, "selected.csv", select_features=True, budget=None)
    dropped = api(server, "models/selected/versions/1")["report"]["excluded_columns"][0]["name"]
    page.goto(f"{server.url}/#/models/selected/data")
    expect(page.get_by_label(f"Use {dropped} as").locator("option:checked")).to_have_text("Left out by Rowcast")
    expect(page.get_by_label("Use x0 as")).to_have_value("number")
    page.get_by_text("More settings").click()
    page.get_by_label("Keep only the columns that help").select_option("No")
    expect(page.get_by_label(f"Use {dropped} as")).to_have_value("number")


def test_every_column_of_a_wide_table_can_be_reached(page, server, check_page):
    table = noise(12, 600).assign(x598=["a", "b"] * 6, label="same")
    page.goto(f"{server.url}/#/jobs/{job_of(server, table, 'wide.csv')['id']}")
    button(page, "Later columns").click()
    expect(page.get_by_label(re.compile("^Use x50 as"))).to_be_visible()
    page.get_by_label("Find a column").fill("x599")
    page.get_by_label("Use x599 as").select_option("Left out")
    page.get_by_label("Column to predict").select_option("x598")
    page.get_by_label("Outcome that matters most").select_option("b")
    assert said(page, "target", "positive", "exclude") == ["x598", "b", ["x599"]]
    check_page()
