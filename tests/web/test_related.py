import pandas as pd
from playwright.sync_api import expect

from tests.related.shop import shop
from tests.web.using import ask, button, choose_file, drop_files, open_tab, settings_sent


def test_several_files_are_joined_drawn_and_asked_for_again(page, server, check_page):
    customers, orders = shop(100)
    files = {"orders": orders.to_csv(index=False), "buyers": customers.to_csv(index=False)}
    page.goto(server.url)
    drop_files(page, **files)
    button(page, "buyers.csv").click()
    expect(page.get_by_role("region", name="Related tables")).to_contain_text(
        "customer_id = customer_id", timeout=60_000
    )
    page.get_by_label("Work out the figures from related rows").check()
    one = customers.astype(str).iloc[0]
    page.get_by_label("customer_id", exact=True).fill(one.customer_id)
    page.get_by_label("as_of", exact=True).fill(one.as_of)
    page.get_by_label("Rows of orders").fill(orders.to_csv(index=False, sep="\t"))
    assert ask(page).keys() == {"customer_id", "as_of", "region"}
    check_page()

    open_tab(page, "Whole file")
    expect(page.get_by_text("Drop a file of new rows here")).to_be_visible()
    drop_files(page, **files)
    button(page, "buyers.csv").click()
    expect(button(page, "Download CSV")).to_be_visible()

    page.go_back()
    page.go_back()
    page.get_by_role("link", name="Change a join").click()
    page.get_by_text("More settings").click()
    expect(page.get_by_label("Joins")).to_have_value("orders.customer_id=main.customer_id@ordered")
    page.get_by_label("Joins").fill("orders.customer_id=main.customer_id@none")
    assert settings_sent(page)["join"] == ["orders.customer_id=main.customer_id@none"]


def test_workbooks_other_sheets_are_joined_in_one_click(page, server, tmp_path):
    with pd.ExcelWriter(tmp_path / "trade.xlsx") as book:
        for name, table in zip(("buyers", "orders"), shop(60), strict=True):
            table.to_excel(book, sheet_name=name, index=False)
    page.goto(server.url)
    choose_file(page, tmp_path / "trade.xlsx")
    page.get_by_role("region", name="Other sheets").get_by_role("button", name="buyers").click(timeout=60_000)
    expect(page.get_by_role("region", name="Related tables")).to_contain_text("dated by ordered", timeout=60_000)
    expect(page.get_by_role("region", name="Other sheets")).to_have_count(0)
