"""What a scored file says about the model."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rowcast.model.assessment import assess
from rowcast.model.scorecard import Scorecard
from tests.samples import customers, saved


@pytest.fixture
def summary_of(churn_model, tmp_path):
    return lambda table: churn_model.classify_file(saved(tmp_path, table), tmp_path / "scored.csv")


def test_a_model_that_still_works_raises_no_warning(summary_of):
    summary = summary_of(customers(1000, seed=1))
    assert (summary.score.status, summary.warnings, summary.score_note) == ("healthy", [], None)
    assert summary.score.auc > 0.95 and "Guessing gets" in summary.score.summary


def test_shuffled_outcomes_are_worse_than_guessing_and_than_promised(summary_of):
    table = customers(1000, seed=1)
    summary = summary_of(table.assign(churned=table.churned.sample(frac=1, random_state=0).to_numpy()))
    assert summary.score.status == "failing" and summary.score.auc == pytest.approx(0.5, abs=0.06)
    assert "worse than guessing" in summary.warnings[0] and "worse than promised" in summary.warnings[1]


def test_outcomes_that_are_not_in_yet_are_counted_and_are_no_mistakes(summary_of):
    table = customers(900, seed=1)
    known = summary_of(table[300:]).score
    table.loc[:199, "churned"], table.loc[200:297, "churned"], table.loc[298:299, "churned"] = "pending", "n/a", "Ann"
    summary = summary_of(table)
    assert (summary.score.rows, summary.score.accuracy, summary.unknown_outcomes) == (600, known.accuracy, 300)
    assert '"pending" or "n/a".' in summary.score_note and summary.warnings == []


def test_a_file_without_usable_outcomes_says_why(summary_of):
    table = customers(100, seed=1)
    summary = summary_of(table.drop(columns="churned"))
    assert (summary.score, summary.warnings) == (None, []) and 'no column "churned"' in summary.score_note
    summary = summary_of(table.assign(churned=table.churned.map({"left": "gone", "stayed": "here"})))
    assert summary.score is None and '"gone"' in summary.warnings[0] and 'knows "left"' in summary.warnings[0]


def test_leavers_alone_are_no_fair_sample_but_show_a_broken_ranking(summary_of):
    table = customers(1000, seed=1)
    table.loc[table.churned == "stayed", "churned"] = ""
    summary = summary_of(table)
    assert (summary.score.status, summary.warnings) == ("incomplete", []) and summary.score.auc > 0.9
    shuffled = summary_of(table.assign(churned=table.churned.sample(frac=1, random_state=0).to_numpy()))
    assert "worse than promised" in shuffled.warnings[0]


def test_a_commoner_outcome_is_found_by_calibration_though_the_ranking_holds(churn_model):
    random, report = np.random.default_rng(0), churn_model.report
    logits = random.normal(-2, 1.5, 3000)
    chance, y = 1 / (1 + np.exp(-logits)), random.random(3000) < 1 / (1 + np.exp(-logits - 1.2))
    score = assess(Scorecard.of(np.column_stack([1 - chance, chance]), y.astype(int)), report)
    assert [problem.split(":")[0] for problem in score.problems] == ["Its probabilities are off"]
    assert score.auc == pytest.approx(roc_auc_score(y, chance), abs=0.001)


def test_drift_names_new_categories_that_five_rows_hold_and_says_when_rows_are_few(summary_of):
    table = customers(150, seed=1)
    table.loc[:9, "plan"], table.loc[10:13, "plan"] = "gold", "Ann's own"
    (drift,) = (summary := summary_of(table)).drift
    assert (drift.column, drift.new_categories, summary.drift_note) == ("plan", ["gold"], None)
    assert '"gold" in 7% of the rows' in drift.note
    few = summary_of(table[:20])
    assert (few.drift, few.score.status) == ([], "too_few") and "30 rows" in few.drift_note
