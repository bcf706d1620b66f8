"""A model of an amount, on every page."""

from playwright.sync_api import expect

from tests.amounts.rents import flats, in_dollars, with_ids
from tests.samples import saved
from tests.web.using import button, choose_file, downloaded, job_of, open_tab


def test_an_amount_goes_through_result_form_file_and_versions(page, server, check_page, tmp_path):
    job_of(server, in_dollars(flats()), "rents.csv", audit=["district"])
    page.goto(f"{server.url}/#/models/rents")
    expect(page.get_by_role("heading", name="Usually within $")).to_be_visible()
    expect(page.get_by_role("img", name="The average true amount")).to_be_visible()
    button(page, "Estimate").click()
    expect(page.get_by_text("Nine cases in ten like this one lie between $")).to_be_visible()
    check_page()
    assert downloaded(page, "Download the report")

    open_tab(page, "Whole file")
    choose_file(page, saved(tmp_path, in_dollars(new := with_ids(flats(100, seed=1))), "new.csv"))
    expect(page.get_by_text("off on average, over 100 known outcomes")).to_be_visible()
    open_tab(page, "Health")
    expect(page.get_by_role("heading", name="Version 1 works as promised")).to_be_visible()
    choose_file(page, saved(tmp_path, in_dollars(new.assign(rent=1.5 * new.rent)), "paid.csv"))
    expect(page.get_by_role("heading", name="Version 1 is failing")).to_be_visible()
    expect(page.get_by_role("table")).to_contain_text("-$")
    check_page()
    open_tab(page, "API")
    expect(page.get_by_text("Ask from your own software")).to_be_visible()
    open_tab(page, "Retrain")
    expect(page.get_by_label("Its numbers are codes")).not_to_be_checked()

    job_of(server, in_dollars(flats(seed=2)), "rents.csv")
    page.goto(f"{server.url}/#/models/rents/versions")
    page.reload()
    expect(page.get_by_role("table").filter(has_text="On the same rows")).to_contain_text("Mean error$")


def test_one_button_switches_between_classes_and_an_amount(page, server):
    job_of(server, flats().assign(rent=lambda rows: rows.rent // 400), "stars.csv")
    page.goto(f"{server.url}/#/models/stars")
    button(page, "It is an amount: train on that").click()
    expect(page.get_by_role("heading", name="Usually within")).to_be_visible()
    page.get_by_role("link", name="Compare the versions").click()
    expect(page.get_by_text("one predicts classes, and the other an amount").first).to_be_visible()
    open_tab(page, "Result")
    button(page, "Its numbers are codes: train on classes").click()
    expect(page.get_by_role("heading", name="times in 100")).to_be_visible()
