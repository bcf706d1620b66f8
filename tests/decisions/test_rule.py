"""One rule drives the flag and every figure, and can be changed without the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.model.decisions.deciding import default_outcome
from tests.decisions.loans import loans
from tests.samples import PENGUINS, QUICK, noise, saved

NEW = loans(3000, seed=1)


def test_costs_name_the_outcome_and_set_the_cutoff_where_acting_pays(loan_model):
    assert (loan_model.rule.positive, loan_model.rule.cutoff) == ("yes", pytest.approx(1 / 6))
    answers = rowcast.Model.from_bytes(loan_model.to_bytes()).classify(NEW)
    assert (answers.flags == (answers.probabilities[:, 1] >= 1 / 6)).all()
    assert all(words in loan_model.report.decision.summary for words in ('defaulted = "yes"', "16.7%", "80%"))


def test_the_rule_earns_nearly_what_the_best_cutoff_would_have(loan_model):
    answers, gains = loan_model.classify(NEW), np.where(NEW.defaulted == "yes", 60, 0) - 10
    best, earned = gains[np.argsort(-answers.risks)].cumsum().max(), gains[answers.flags].sum()
    promise = loan_model.report.decision.profit
    assert earned >= 0.95 * best
    assert promise.low < earned / 2 < promise.high


@pytest.mark.parametrize(("terms", "slack"), [({}, 0), ({"cutoff": 0.42}, 0), ({"cost": 23.7}, 4), ({"cutoff": 1}, 0)])
def test_the_reports_figures_are_those_of_the_held_out_rows_under_any_rule(loan_model, held_out_path, terms, slack):
    report, rows = loan_model.with_rule(**terms).report, pd.read_csv(held_out_path)
    flagged, case = rows.probability_yes >= report.rule.cutoff, rows.defaulted == "yes"
    counted = [[((case == really) & (flagged == said)).sum() for said in (False, True)] for really in (False, True)]
    assert np.abs(np.subtract(report.decision.confusion, counted)).max() <= slack
    profit = 60 * counted[1][1] - report.rule.cost * flagged.sum()
    assert report.decision.profit.expected == pytest.approx(profit, abs=50 * slack + 0.01)
    assert report.decision.profit.acting_on_all == pytest.approx(60 * case.sum() - report.rule.cost * len(rows))
    assert report.ranking.chosen.cutoff == report.rule.cutoff


def test_a_typed_cutoff_overrules_costs_until_it_is_reset_or_new_costs_come(loan_model):
    typed = rowcast.Model.from_bytes(loan_model.with_rule(cutoff=0.7).to_bytes())
    assert (typed.rule.cutoff, typed.with_rule(review_below=0.8).rule.cutoff) == (0.7, 0.7)
    assert typed.with_rule(cutoff=None).report == loan_model.report
    assert typed.classify(NEW, gain=50).rule.cutoff == pytest.approx(0.25)
    assert typed.with_rule(cutoff=None, cost=None, gain=None).rule.cutoff == typed.report.ranking.trained_cutoff


def test_nothing_is_flagged_where_acting_can_never_pay(loan_model):
    model = loan_model.with_rule(cost=61)
    assert not model.classify(NEW).flags.any()
    assert (model.report.decision.profit.expected, "No row is flagged" in model.report.decision.summary) == (0, True)


def test_two_classes_have_no_flag_until_a_rule_asks_for_one(plain_model):
    assert (plain_model.report.ranking, plain_model.classify(NEW).flags) == (None, None)
    answers, costed = plain_model.classify(NEW, cutoff=0.3), plain_model.with_rule(cost=3, gain=10)
    assert (answers.flags == (answers.probabilities[:, 1] >= 0.3)).all()
    assert (costed.classify(NEW).flags == answers.flags).all()
    assert costed.report.decision.profit.expected > 0
    assert costed.with_rule(cost=None, gain=None).report == plain_model.report


def test_a_stored_model_that_never_ranked_takes_a_cutoff():
    for path in (Path(__file__).parents[1] / "stored").glob("model-1*.rowcast"):
        model = rowcast.load(path)
        if len(model.classes) == 2:
            assert model.with_rule(cutoff=0.2).rule.positive in model.classes
            assert model.with_rule(cutoff=0.2).with_rule(cutoff=None).report == model.report


@pytest.mark.parametrize(
    ("labels", "sizes", "outcome"),
    [(["left", "stayed"], [20, 80], "left"), (["no", "yes"], [45, 55], "yes"), (["no", "yes"], [25, 75], "no")],
)
def test_the_default_outcome_is_the_rarer_or_among_equals_the_yes(labels, sizes, outcome):
    assert default_outcome(labels, sizes) == outcome


def test_a_model_no_better_than_guessing_flags_nothing_unless_given_a_cutoff():
    table = noise(200)
    model = rowcast.train(table, cost=1, gain=100, **QUICK)
    assert not model.classify(table).flags.any()
    assert model.classify(table, cutoff=0.1).flags.all()
    assert model.report.effects == []


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"cost": 1}, "Give both cost="),
        ({"success_rate": 0.3}, "scales the gain"),
        ({"cost": 1, "gain": 2, "success_rate": 30}, "success_rate cannot be"),
        ({"cost": float("nan"), "gain": 2}, "cost cannot be"),
        ({"fixed": "age"}, "limits a what-if"),
        ({"fixed": "agee", "what_if": True}, 'Did you mean "age"'),
        ({"top": 0}, "top cannot be"),
    ],
)
def test_terms_that_make_no_sense_are_refused(plain_model, terms, words):
    with pytest.raises(rowcast.InputError, match=words):
        plain_model.classify(NEW[:3], **terms)


def test_costs_among_many_classes_need_a_named_outcome():
    with pytest.raises(rowcast.InputError, match="positive="):
        rowcast.train(PENGUINS, "species", cost=1, gain=5)


def test_a_weight_counts_as_so_many_rows():
    table = loans(500).assign(accounts=lambda rows: np.where(rows.defaulted == "yes", 1, 3))
    report = rowcast.train(
        table, "defaulted", weight="accounts", cost=1, gain=10, audit="sex", model="naive_bayes"
    ).report
    assert np.sum(report.confusion) == report.decision.rows == 500
    cases = table.defaulted == "yes"
    rate = cases.sum() / table.accounts.sum()
    assert report.decision.profit.acting_on_all == pytest.approx(500 * (10 * rate - 1))
    men = table.sex == 1
    assert report.decision.audit[0].groups[0].base_rate.value == pytest.approx(
        cases[men].sum() / table.accounts[men].sum()
    )


def test_unsure_and_unusual_rows_go_to_a_person_and_the_rest_are_as_right_as_promised(loan_model):
    model = loan_model.with_rule(review_below=0.85)
    answers, promise = model.classify(NEW), model.report.decision.review
    alone = ~answers.review
    right = (np.array(answers.labels) == NEW.defaulted)[alone].mean()
    assert right == pytest.approx(promise.accuracy, abs=0.03)  # Three standard errors, from 800 and 1,600 rows.
    assert alone.mean() == pytest.approx(promise.share, abs=0.05)
    sure = NEW.iloc[0].to_dict() | {"debt": 1, "housing": "owns", "branch": "north"}
    usual, unusual = model.classify([sure, sure | {"branch": "moon"}]).records()
    assert (usual["review"], unusual["review"], unusual["likeliest"]) == (False, True, ["no", "yes"])


@pytest.mark.parametrize("cutoff", [0.05, 0.5, 0.9])
def test_review_says_how_many_real_cases_it_would_dismiss(loan_model, held_out_path, cutoff):
    rows, decision = pd.read_csv(held_out_path), loan_model.with_rule(review_below=0.8, cutoff=cutoff).report.decision
    dismissed = ((rows.defaulted == "yes") & (rows.confidence >= 0.8) & (rows.probability_yes < cutoff)).sum()
    assert decision.review.cases_dismissed == dismissed
    assert f"{dismissed} of the" in decision.summary


def test_a_scored_file_tells_its_rule_and_the_cases_found(loan_model, tmp_path):
    summary = loan_model.classify_file(saved(tmp_path, NEW), tmp_path / "out.csv", cutoff=0.4, review_below=0.7)
    rows = pd.read_csv(tmp_path / "out.csv")
    flagged, score = rows[rows.flag == "yes"], summary.score.flags
    assert (summary.rule.cutoff, summary.flagged_rows, summary.review_rows) == (0.4, len(flagged), rows.review.sum())
    assert (score.found, score.cases) == ((flagged.defaulted == "yes").sum(), (rows.defaulted == "yes").sum())
    assert summary.score.summary.startswith(f"The flags found {score.found} of")
    assert (rows.likeliest.notna() == rows.review).all()
