"""Audits, effects and suspect labels."""

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.history.store import LocalHistory
from rowcast.settings import Settings
from rowcast.training.held_out import for_every_row
from rowcast.training.pipeline import train_model
from tests.decisions.loans import loans
from tests.samples import QUICK, saved


@pytest.mark.parametrize("terms", [{}, {"cutoff": 0.6}])
def test_an_audit_gives_each_groups_rates_by_the_flag_from_held_out_answers(loan_model, held_out_path, terms):
    report, rows = loan_model.with_rule(**terms).report, pd.read_csv(held_out_path)
    flagged, case, audit = rows.probability_yes >= report.rule.cutoff, rows.defaulted == "yes", report.decision.audit[0]
    assert (audit.is_input, audit.reference, [group.name for group in audit.groups]) == (False, "2", ["1", "2"])
    for group in audit.groups:
        own = rows.sex == int(group.name)
        rates = group.base_rate, group.flag_rate, group.false_positive_rate, group.false_negative_rate
        counted = case[own].mean(), flagged[own].mean(), flagged[own & ~case].mean(), 1 - flagged[own & case].mean()
        assert (group.rows, [rate.value for rate in rates]) == (own.sum(), pytest.approx(counted, abs=1e-4))
        assert all(rate.low < rate.value < rate.high for rate in rates)
    ratio = audit.groups[0].flag_ratio
    assert ratio.value == pytest.approx(flagged[rows.sex == 1].mean() / flagged[rows.sex == 2].mean(), abs=1e-3)
    assert 1 < ratio.low < ratio.value < ratio.high


def test_numbers_are_banded_small_groups_are_not_judged_and_tiny_ones_are_not_named(loan_model):
    _, ages, branches = loan_model.report.decision.audit
    assert (ages.is_input, len(ages.groups), sum(group.rows for group in ages.groups)) == (True, 5, 1500)
    pier = branches.groups[-1]
    assert (pier.name, pier.rows, pier.too_small, pier.flag_rate) == ("pier", 12, True, None)
    assert "lighthouse" not in loan_model.report.model_dump_json()


def test_effects_follow_the_rule_that_made_the_table(loan_model):
    effects = {effect.column: effect for effect in loan_model.report.effects}
    assert effects["debt"].summary.startswith('The chance of "yes" rises with debt, from ')
    assert [point.value for point in effects["housing"].points] == ["rents", "owns"]
    assert min(point.rows for effect in effects.values() for point in effect.points) >= 5


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.85, 0.15], [0.25] * 4])
def test_most_flipped_labels_are_marked_and_most_marks_are_right(shares, tmp_path):
    random, rows = np.random.default_rng(0), 1000
    true = random.choice(len(shares), rows, p=shares)
    flipped = random.random(rows) < 0.05
    table = pd.DataFrame({"x": (4.5 * true + random.normal(size=rows)).round(2), "y": random.random(rows).round(2)})
    table["label"] = [f"class {one}" for one in (true + flipped) % len(shares)]
    rowcast.train(table, held_out=tmp_path / "out.csv")
    marked = pd.read_csv(tmp_path / "out.csv").suspect
    assert (marked[flipped].mean() >= 0.8, flipped[marked].mean() >= 0.5) == (True, True)


def test_the_held_out_file_is_the_training_file_with_blanks_where_a_row_was_left_out(tmp_path):
    table = loans(200)
    table.loc[[3, 150], "defaulted"] = None
    path = saved(tmp_path, "Loans, 2024\n\n" + table.to_csv(index=False))
    rowcast.train(path, held_out=tmp_path / "out.csv", **QUICK)
    rows = pd.read_csv(tmp_path / "out.csv", skiprows=2)
    assert (rows.debt.tolist(), np.flatnonzero(rows.prediction.isna()).tolist()) == (table.debt.tolist(), [3, 150])
    assert rows.probability_yes.corr(rows.debt) > 0.6
    with pytest.raises(rowcast.InputError, match="destroy an input"):
        rowcast.train(path, held_out=path)


def test_rows_that_training_did_not_score_get_held_out_answers_too():
    history = LocalHistory()
    trained = train_model(loans(300), Settings(**QUICK), history)
    some = trained.held_out.take(slice(100))
    every = for_every_row(some, trained.prepared, trained.model, history)
    assert sorted(every.source_rows) == list(range(300))
    assert (every.answers[:100] == some.answers).all()
    assert (every.y == (loans(300).defaulted == "yes").to_numpy()[every.source_rows]).all()
