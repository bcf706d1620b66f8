"""The main path in a second browser: sign in, upload, ask, train again, answer a file, download, delete."""

import pandas as pd
import pytest

from tests.local.server import Server, until
from tests.samples import customers, saved
from tests.web.firefox import PROGRAM, firefox


def button(name):
    return f"//button[normalize-space()='{name}']"


def labelled(label):
    return f"//*[@id=//label[normalize-space()='{label}']/@for]"


@pytest.mark.skipif(not PROGRAM, reason="Firefox is not on PATH")
def test_the_main_path_works_in_firefox(tmp_path, tmp_path_factory):
    profile, downloads = tmp_path_factory.mktemp("profile"), tmp_path_factory.mktemp("downloads")
    with Server(tmp_path / "served", token="a-long-enough-secret") as server, firefox(profile, downloads) as tab:
        tab.open(server.url)
        tab.fill(labelled("Access token"), server.token)
        tab.click(button("Sign in"))
        tab.choose_file(saved(tmp_path, customers(150), "customers.csv"))
        assert tab.text("//section[@aria-label='Result']//h2").startswith("Right about")

        for spend, label in (("5", "left"), ("2900", "stayed")):
            tab.fill(labelled("spend"), spend)
            tab.click(button("Classify"))
            assert "%" in tab.text(f"//*[@role='status'][.//p[.='{label}']]")

        tab.click("//a[.='Retrain']")
        tab.fill("//select[@aria-label='Use visits as']", "L")
        tab.click(button("Train again"))
        assert '"visits"' in tab.text("//section[.//h2='Left out of training']")

        tab.click("//a[.='Whole file']")
        rows = customers(20, seed=1).drop(columns="visits")
        tab.choose_file(saved(tmp_path, rows, "march.csv"))
        tab.click(button("Download CSV"))
        answered = downloads / "march-classified.csv"
        until(lambda: answered.exists() and answered.stat().st_size)
        assert (pd.read_csv(answered)["prediction"] == rows["churned"]).mean() > 0.7

        tab.click("//a[.='Models']")
        tab.click("//button[@aria-label='Delete customers']")
        tab.click(button("Delete for good"))
        assert tab.text("//p[contains(., 'No models yet')]")
        assert tab.faults == []
