"""Three months of one table, in the browser and by the example script."""

from playwright.sync_api import expect

from examples import monthly
from tests.months import month, three_months
from tests.samples import saved
from tests.web.using import api, button, choose_file, job_of, open_tab

QUICK = {"model": "naive_bayes", "budget": None}


def february_and_march(page, tmp_path):
    """From the page of a model "churn": each month is scored, gets its outcomes and becomes a version."""

    def bring(tab, table, filename):
        open_tab(page, tab)
        expect(page.get_by_role("link", name=tab, exact=True)).to_have_attribute("aria-current", "page")
        choose_file(page, saved(tmp_path, table, filename))

    for number, name in ((2, "february"), (3, "march")):
        table = month(number, 800)
        bring("Whole file", table.drop(columns="left"), f"{name}-customers.csv")
        expect(page.get_by_text('remembered by "customer_id"')).to_be_visible()
        open_tab(page, "Health")
        page.get_by_label("Ids that the file does not list").select_option("no")
        choose_file(page, saved(tmp_path, table[table.left == "yes"][["customer_id", "left"]], "leavers.csv"))
        expect(page.get_by_role("heading", name=f"Version {number - 1} works as promised")).to_be_visible()
        bring("Retrain", table, f"{name}.csv")
        expect(page.get_by_text(f"Trained on {name}.csv and")).to_be_visible()
    open_tab(page, "Health")
    expect(page.get_by_role("img", name="AUC by month")).to_be_visible()


def test_three_months_go_through_upload_contest_outcomes_and_health(page, server, check_page, tmp_path):
    job_of(server, month(1, 800), "january.csv", name="churn", **QUICK)
    page.goto(f"{server.url}/#/models/churn")
    february_and_march(page, tmp_path)
    check_page()

    table = month(4, 1600)
    open_tab(page, "New")
    page.get_by_label("Which model").select_option("churn")
    choose_file(page, saved(tmp_path, table.assign(left=table.left.map({"yes": "no", "no": "yes"})), "april.csv"))
    expect(page.get_by_text("the API still answers with version 3")).to_be_visible()
    open_tab(page, "Models")
    page.get_by_role("link", name="Version 4 is waiting for you").click()
    expect(page.get_by_text(api(server, "models/churn/versions/4")["contest"]["summary"])).to_be_visible()
    check_page()
    button(page, "Dismiss version 4").click()
    expect(page.get_by_text("Waiting for you")).to_have_count(0)
    button(page, "Delete version 4").click()
    button(page, "Delete for good").click()
    expect(page.get_by_role("link", name="Version 4")).to_have_count(0)


def test_another_table_of_the_same_name_can_start_afresh(page, server, check_page, tmp_path):
    job_of(server, month(1, 200), "sales.csv", exclude=["balance"], **QUICK)
    page.goto(server.url)
    choose_file(page, saved(tmp_path, month(2, 200).rename(columns={"left": "won", "balance": "size"}), "sales.csv"))
    expect(page.get_by_role("alert")).to_contain_text('no column "balance"')
    expect(page.get_by_text("Kept from version 1")).to_be_visible()
    check_page()
    button(page, "Start afresh").click()
    expect(page.get_by_text('It predicts "won"')).to_be_visible()


def test_the_example_script_takes_three_months(server, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("ROWCAST_URL", server.url)
    job_of(server, month(0, 500), "scripted.csv", **QUICK)
    three_months(lambda arguments: monthly.main(["scripted", *arguments[1:]]), tmp_path)
    printed = capsys.readouterr().out
    assert printed.count("works as promised") == 2 and "Version 4 scored 500 rows" in printed
