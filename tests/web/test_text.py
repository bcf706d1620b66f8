"""Free text in the form."""

from playwright.sync_api import expect

from tests.text.tickets import tickets
from tests.web.using import button, drop_files


def test_the_form_asks_for_a_text_and_marks_the_words_that_mattered(page, server, check_page):
    page.goto(server.url)
    drop_files(page, tickets=tickets().to_csv(index=False))
    button(page, "Classify").click()
    box, status = page.get_by_label("text", exact=True), page.get_by_role("status")
    expect(box).to_be_focused()
    assert box.evaluate("(box) => box.validity.valueMissing")
    expect(page.get_by_text("The answer will appear here.")).to_be_visible()

    box.fill("<b>On Monday</b> we asked the office\nabout our Parcel (again).")
    button(page, "Classify").click()
    expect(status.locator(".label")).to_have_text("delivery")
    expect(page.locator("mark")).to_have_text(["Parcel"])
    expect(page.locator(".marked")).to_contain_text("<b>On Monday</b>")
    check_page()

    box.fill("asdf qwer")
    button(page, "Classify").click()
    expect(status).to_contain_text("has no word that was common in training")
