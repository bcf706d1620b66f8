"""From a result to a decision, in the browser."""

import io

import httpx
import pandas as pd
from playwright.sync_api import expect

from tests.decisions.loans import loans
from tests.samples import saved
from tests.web.using import api, ask, button, choose_file, downloaded, job_of, open_tab, settings_sent


def test_costs_review_what_ifs_a_list_and_the_report(page, server, check_page, tmp_path):
    job_of(server, loans(600), "loans.csv", audit=["branch"])
    page.goto(f"{server.url}/#/models/loans")
    flagging = page.get_by_role("region", name="Which rows to flag")
    page.get_by_label("Cost of acting").fill("10")
    page.get_by_label("Gain from a true case").fill("100")
    page.get_by_label("Success rate").fill("50")
    expect(flagging).to_contain_text("from a 20.0% chance")
    assert api(server, "models/loans/rule")["rule"]["cost"] is None
    button(page, "Use these costs").click()
    expect(flagging).to_contain_text("In use by the form")
    button(page, "Use this for review").click()
    expect(page.get_by_text("Answers are marked for review")).to_be_visible()
    terms = {"cutoff": None, "cost": 10, "gain": 100, "success_rate": 0.5, "review_below": 0.8}
    assert api(server, "models/loans")["current"]["terms"] == terms
    expect(page.get_by_role("region", name="Audit by branch")).to_contain_text("<b>south</b>")

    page.get_by_label("debt", exact=True).fill("99")
    ask(page)
    button(page, "Cannot change: debt").click()
    expect(page.get_by_text('Kept as given: "debt"')).to_be_visible()
    check_page()

    httpx.put(f"{server.url}/v1/models/loans/cutoff", json={"cutoff": 0.55})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(flagging).to_contain_text("from a 55.0% chance")
    assert b"from a 55.0% chance" in downloaded(page, "Download the report")[1]
    assert len(pd.read_csv(io.BytesIO(downloaded(page, "Find suspect labels")[1])).suspect) == 600

    open_tab(page, "Whole file")
    choose_file(page, saved(tmp_path, loans(100, seed=1)))
    expect(page.get_by_text("known cases found by the flags")).to_be_visible()
    page.get_by_label("Only the likeliest").fill("5")
    assert pd.read_csv(io.BytesIO(downloaded(page, "Download CSV")[1]))["rank"].tolist() == [1, 2, 3, 4, 5]
    expect(page.get_by_text("in the 5 listed rows, for an expected profit")).to_be_visible()

    open_tab(page, "Result")
    button(page, "Reset").click()
    expect(flagging).to_contain_text("balances missed cases")

    open_tab(page, "Retrain")
    page.get_by_text("More settings").click()
    page.get_by_label("Also audit by").select_option("sex")
    sent = settings_sent(page)
    assert (sent["audit"], "cost" in sent) == (["branch", "sex"], False)
