"""An error stands beside the control that mends it."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.local.server import upload
from tests.samples import customers, noise
from tests.web.using import api, button, job_of


def open_job(page, server, *arguments, **options):
    page.goto(f"{server.url}/#/jobs/{job_of(server, *arguments, **options)['id']}")
    return page.get_by_role("alert")


def test_ambiguous_dates_are_mended_in_the_error_itself(page, server, check_page):
    days = np.random.default_rng(0).integers(1, 13, (100, 2))
    table = customers(100).assign(joined=[f"{day:02}/{month:02}/2024" for day, month in days])
    error = open_job(page, server, table, "dates.csv")
    expect(error).to_contain_text("“Date order”")
    expect(error).not_to_contain_text("date_order")
    check_page()
    error.get_by_label("Date order").select_option("Day first")
    button(error, "Try again").click()
    expect(button(page, "Classify")).to_be_visible()
    assert api(server, "models/dates")["current"]["settings"]["date_order"] == "dmy"
    assert api(server, "jobs?without_version=true&model=dates")["jobs"] == []


def test_a_wrong_type_is_named_and_mended(page, server):
    error = open_job(page, server, customers(100), "typed.csv", types={"plan": "number"})
    expect(error).to_contain_text('"plan"')
    expect(error).not_to_contain_text("blank in every row")
    error.get_by_role("combobox", name="plan").select_option("Category")
    button(error, "Try again").click()
    expect(page.get_by_role("combobox", name="plan", exact=True)).to_be_visible()


def test_the_wrong_column_is_questioned_and_the_corrected_model_takes_over(page, server, check_page):
    job_of(server, customers(200).assign(coin=noise(200)["label"]), "coin.csv")
    page.goto(f"{server.url}/#/models/coin")
    question = page.get_by_role("region", name='Is "coin" the column')
    expect(question).to_contain_text("because it is the last")
    check_page()
    question.get_by_role("combobox").select_option("churned")
    button(question, "Train on that column").click()
    expect(page.get_by_role("heading", name=re.compile("^Right about"))).to_be_visible()
    assert api(server, "models/coin")["current"]["target"] == "churned"


def test_a_classic_model_that_cannot_train_gets_no_figure(page, server, check_page):
    odd = pd.Series(np.arange(100) % 2 == 1)
    table = customers(100).assign(
        spend=lambda rows: rows["spend"].where(odd), visits=lambda rows: rows["visits"].mask(odd)
    )
    open_job(page, server, table, "gaps.csv", "choosing", choose=True)
    expect(page.get_by_role("radio", name="Cannot learn from this table", disabled=True)).to_have_count(5)
    expect(page.get_by_role("radio", name="%")).to_have_count(1)
    check_page()


def test_a_failed_rollback_and_a_damaged_address_say_so_in_view(page, server):
    for _ in range(2):
        job_of(server, customers(60), "twice.csv")
    page.set_viewport_size({"width": 360, "height": 400})
    page.goto(f"{server.url}/#/models/twice/versions?against=abc")
    page.route("**/current", lambda route: route.abort())
    button(page, "Roll back to version 1").click()
    expect(page.get_by_role("listitem").filter(has_text="Version 1").get_by_role("alert")).to_be_in_viewport()

    for version in ("abc", "0", "7"):
        page.goto(f"{server.url}/#/models/twice?version={version}")
        expect(page.get_by_role("alert")).to_contain_text("has no version")
        page.get_by_role("link", name="Open the version in use").click()
        expect(button(page, "Classify")).to_be_visible()


def test_a_column_that_may_give_the_answer_away_is_left_out_in_one_step(page, server):
    table = noise(200).assign(refund=lambda rows: (rows["label"] == "yes") * 50 + rows["x0"])
    (alternative,) = job_of(server, table, "leaky.csv", target="label", budget=None)["report"]["alternatives"]
    page.goto(f"{server.url}/#/models/leaky")
    button(page, alternative["action"]).click()
    expect(page.get_by_role("region", name="Left out of training")).to_contain_text('"refund"')


def test_a_file_that_cannot_be_read_offers_its_code_page(page, server):
    content = customers(60).replace("basic", "žlutý kůň").to_csv(index=False).encode("cp1250")
    error = open_job(page, server, content, "czech.csv", encoding="utf-8")
    error.get_by_label("Text encoding").select_option("Central European")
    button(error, "Try again").click()
    expect(page.get_by_label("plan")).to_contain_text("žlutý kůň")

    with server.client() as client:
        scoring = upload(client, content, "new.csv", "/v1/models/czech/files", encoding="utf-8")
    page.goto(f"{server.url}/#/jobs/{scoring}")
    error.get_by_label("Text encoding").select_option("Central European")
    button(error, "Read it that way").click()
    expect(page.get_by_text("rows answered")).to_be_visible()
