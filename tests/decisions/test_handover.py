"""The commands, and the page to hand over."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

import rowcast
from rowcast.cli.main import main
from rowcast.model.presenting.handover import page
from rowcast.model.report import LatestPeriod
from tests.decisions.loans import loans
from tests.samples import saved

STORED = sorted((Path(__file__).parents[1] / "stored").glob("model-*.rowcast"))


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += f"{data}\n"


def test_the_page_leads_with_the_action_needs_nothing_else_and_keeps_users_text_as_text(loan_model, tmp_path):
    loan_model.save(tmp_path / "<i>.rowcast")
    assert main(["report", str(tmp_path / "<i>.rowcast"), "-o", str(tmp_path / "out.html"), "--cutoff", "0.3"]) == 0
    shown = Page((tmp_path / "out.html").read_text())
    order = ["<i>.rowcast", "30.0% chance", "the profit is", "Before you rely", "Audit by sex", "<b>south</b>", "rises"]
    places = [shown.text.index(words) for words in order]
    assert places == sorted(places)
    assert "svg" in shown.tags
    assert not shown.tags & {"b", "i", "script", "link", "img"}
    assert not shown.attributes & {"src", "href"}
    assert "lighthouse" not in shown.text


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_model_has_a_page_too(path):
    report = rowcast.load(path).with_rule(review_below=0.8).report
    assert "go to a person" in Page(page(report, {})).text


def test_figures_from_all_periods_are_labelled_when_the_latest_lead(loan_model):
    figures = {"accuracy": 0.6, "accuracy_interval": (0.5, 0.7), "baseline_accuracy": 0.5, "log_loss": 1}
    latest = LatestPeriod(column="day", start="2024", rows=99, clearly_worse=True, **figures)
    report = loan_model.report.model_copy(update={"latest_period": latest})
    assert Page(page(report, {})).text.count("from all periods mixed") == 6


def test_the_terminal_has_one_share_of_cases_found_and_shows_coverage(loan_model, tmp_path, capsys):
    loan_model.save(tmp_path / "loans.rowcast")
    assert main(["report", str(tmp_path / "loans.rowcast"), "--review-below", "0.85"]) == 0
    out, found = capsys.readouterr().out, f"{loan_model.report.ranking.chosen.recall:.0%}"
    assert all(words in out for words in (f"finds {found} of the cases", f"({found})", "85% (the rule)", "too small"))
    assert "Found (recall)" not in out


def test_the_options_reach_the_model_and_the_answers(tmp_path, capsys):
    table, model, held_out = str(saved(tmp_path, loans(300))), str(tmp_path / "m.rowcast"), tmp_path / "held.csv"
    options = ["--cost", "1", "--gain", "5", "--review-below", "0.7", "--audit", "sex", "--budget", "0.5"]
    assert main(["train", table, "-o", model, "--held-out", str(held_out), "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["rule"]["cutoff"] == 0.2
    assert pd.read_csv(held_out).suspect.dtype == bool
    asking = ["--top", "3", "--what-if", "--fixed", "age", "--success-rate", "0.5"]
    assert main(["predict", model, table, "--json", *asking]) == 0
    answers = json.loads(capsys.readouterr().out)
    assert [one["rank"] for one in answers["predictions"]] == [1, 2, 3]
    assert {"review", "what_if", "expected_profit"} <= answers["predictions"][0].keys()
    assert answers["summary"]["rule"]["cutoff"] == 0.4
