"""The form sends what was typed, whatever the browser's language, and says how the server read it."""

import httpx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.web.conftest import PATIENCE_MS
from tests.web.using import ask, job_of

ROWS = 150
TYPED = [  # Into one form each: by column, the text and what is then said under it.
    {
        "profit": ("($804.19)", "Read as -$804.19"),
        "Betrag": ("2,5", "Read as 2,50 €"),
        "stored rate": ("5%", "Read as 0.05"),
        "written rate": ("0.35", "Read as 35%"),
        "signed": ("03/11/2024", "Read as 3 November 2024"),
        "branch": ("00999", "This was never seen in training"),
        "start": ("14:35:20", "Read as 14:35:20"),
        "pressure": ("120 / 80", "Read as 120 and 80"),
    },
    {"profit": ("4.5k", "Read as $4500"), "Betrag": ("-80,50", "Read as -80,50 €"), "signed": ("n/a", "Read as blank")},
    {"Betrag": ("4.500,00 €", "Read as 4500 €"), "profit": ("lots", "This could not be read as a number")},
]


@pytest.fixture(scope="module", params=["en-US", "de-DE"])
def context(browser, request):
    context = browser.new_context(locale=request.param)
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture(scope="module")
def model(server, tmp_path_factory):
    random = np.random.default_rng(0)
    profit, amount = random.uniform(-5000, 5000, (2, ROWS))
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 3 * 10**7, ROWS), unit="s")
    table = {
        "profit": [f"${one:,.2f}" if one > 0 else f"(${-one:,.2f})" for one in profit],
        "Betrag": [f"{one:,.2f} €".translate(str.maketrans(",.", ".,")) for one in amount],
        "stored rate": random.uniform(0, 0.6, ROWS).round(3),
        "written rate": [f"{one}%" for one in random.integers(1, 90, ROWS)],
        "signed": moments.strftime("%d/%m/%Y"),
        "branch": random.choice(["00412", "00998", "07030"], ROWS),
        "start": moments.strftime("%H:%M:%S"),
        "pressure": [f"{high}/{low}" for high, low in random.integers((100, 60), (140, 90), (ROWS, 2))],
        "channels": [";".join(random.permutation(["Chat", "Email", "Post"])[:size]) for size in [1, 2] * (ROWS // 2)],
        "outcome": np.where(profit + amount > 0, "good", "bad"),
    }
    path = tmp_path_factory.mktemp("typed") / "typed.xlsx"
    pd.DataFrame(table).to_excel(path, index=False)
    return job_of(server, path.read_bytes(), path.name, method="auto", independent_rows=True)["model"]


def test_each_spelling_gets_the_answer_of_the_api(page, server, model, check_page):
    page.goto(f"{server.url}/#/models/{model}")
    for typed in TYPED:
        for name, (text, _) in typed.items():
            page.get_by_label(name, exact=True).clear()
            page.get_by_label(name, exact=True).press_sequentially(text)
        with page.expect_response("**/classify") as answered:
            row = ask(page)
        for name, (text, said) in typed.items():
            expect(page.locator(".field", has=page.get_by_label(name, exact=True)).locator(".reading")).to_have_text(
                said
            )
            assert row[name] == text
        (answer,) = httpx.post(f"{server.url}/v1/models/{model}/classify", json={"rows": [row]}).json()["predictions"]
        assert answered.value.json()["predictions"][0]["probabilities"] == answer["probabilities"]
        expect(page.get_by_role("status")).to_contain_text(answer["label"])
    check_page()


def test_the_form_starts_in_the_sheet_s_spelling_and_only_typing_changes_it(page, server, model):
    page.goto(f"{server.url}/#/models/{model}")
    page.get_by_label("profit", exact=True).click()
    page.mouse.wheel(0, 200)
    for choice in ("Post", "Email", "Chat"):
        page.get_by_label(choice, exact=True).set_checked(choice != "Email")
    row = ask(page)
    fields = {field["name"]: field for field in httpx.get(f"{server.url}/v1/models/{model}/form").json()["fields"]}
    assert row["profit"] == fields["profit"]["written_typical"]
    assert row["channels"] == "Chat;Post"
    assert row["Betrag"].endswith(" €")
    assert pd.to_datetime(row["signed"], format="%d/%m/%Y") == pd.Timestamp(fields["signed"]["typical"])
    expect(page.get_by_text("Usually {} to {}".format(*fields["Betrag"]["written_usual"]))).to_be_visible()
