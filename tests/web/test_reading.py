"""Long names can be read, small figures told apart, and the keyboard keeps its place."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.samples import customers, noise, saved
from tests.web.using import ask, button, choose_file, job_of, open_tab

LONG = "Escalated to the regional customer relations team, group "
# The elements that hold a long name and cut it short or have it off the screen's side.
CUT = """(start) => [...document.querySelectorAll("main :is(th, span, p, label, li)")]
    .filter((one) => one.textContent.includes(start) && one.checkVisibility() && !one.closest(".unseen, .preview td"))
    .filter((one) => one.scrollWidth > one.clientWidth + 1
        || (one.getBoundingClientRect().right > innerWidth && !one.closest(".preview")))
    .map((one) => one.outerHTML)"""


def graded(classes, columns=7):
    table = noise(25 * classes, columns)
    grades = table["x0"].rank().sub(1).floordiv(25).astype(int)
    return table.assign(label=[f"{LONG}{grade}" for grade in grades]).rename(columns=lambda name: LONG + name)


@pytest.mark.parametrize("width", [360, 1280])
def test_long_names_are_shown_whole(page, server, check_page, width):
    job_of(server, graded(8), f"long{width}.csv", model="decision_tree")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server.url}/#/models/long{width}")
    ask(page)
    assert page.evaluate(CUT, LONG) == []
    matrix = page.get_by_role("region", name="Where it goes wrong").get_by_role("group")
    assert matrix.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    expect(matrix.get_by_role("columnheader", name=f"{LONG}7")).to_be_visible()
    check_page()
    open_tab(page, "Retrain")
    expect(page.get_by_role("columnheader", name=f"{LONG}x6")).to_be_attached()
    assert page.evaluate(CUT, LONG) == []


def test_a_whole_file_lists_its_columns_and_every_answer(page, server, tmp_path):
    table = graded(14)
    job_of(server, table, "grades.csv", model="decision_tree", select_features=False)
    page.goto(f"{server.url}/#/models/grades/file")
    expect(page.get_by_role("region", name="Answer a whole file").get_by_role("listitem")).to_have_count(7)
    choose_file(page, saved(tmp_path, table))
    button(page, "Show 2 more").click()
    expect(page.get_by_role("region", name="Answers for").locator(".bars li")).to_have_count(14)


def test_a_rare_outcome_s_cut_offs_can_be_told_apart(page, server):
    table = noise(3000).assign(label=lambda rows: np.where(rows["x0"] > 2.3, "fraud", "fine"))
    job_of(server, table, "rare.csv")
    page.goto(f"{server.url}/#/models/rare")
    slider, label = page.get_by_role("slider", name="Cut-off"), page.get_by_text("Cut-off: flag")
    steps, seen = int(slider.get_attribute("max")), []
    for position in range(0, steps, max(1, steps // 10)):
        slider.fill(str(position))
        seen.append(label.inner_text())
    assert not any("<0.1%" in text for text in seen)
    assert len(set(seen)) > len(seen) / 2


def test_the_focus_stays_near_a_control_that_goes_away(page, server):
    for _ in range(2):
        job_of(server, customers(60), "focus.csv")
    page.goto(f"{server.url}/#/models/focus")
    page.get_by_label("spend").fill("1")
    button(page, "Back to the typical row").press("Enter")
    expect(page.get_by_role("region", name="Try a case")).to_be_focused()
    open_tab(page, "Versions")
    button(page, "Roll back to version 1").press("Enter")
    expect(page.locator("[aria-live]", has_text="Version 1 is now in use")).to_be_attached()
    expect(page.get_by_label("Compare version 1 with")).to_be_visible()
    assert page.evaluate("document.activeElement.closest('main') !== null")
