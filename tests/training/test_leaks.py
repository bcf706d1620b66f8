"""Columns that give the answer away, and headlines that claim no more than new rows will show."""

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.errors import InputError
from rowcast.settings import Settings
from rowcast.tasks.base import HeldOut
from rowcast.tasks.ranking import top_tenth_recall
from rowcast.training.pipeline import load_examples
from tests.samples import PENGUINS, customers, noise, saved

FAST = {"model": "decision_tree"}
ROWS = 400
RANDOM = np.random.default_rng(0)
LEFT = RANDOM.random(ROWS) < 0.4
MOST_LEAVERS = LEFT & (RANDOM.random(ROWS) < 0.8)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(0, 900, ROWS), unit="D")
COIN = RANDOM.integers(0, 2, ROWS)
LEAKS = {
    "zero for blank": {"refund": np.where(MOST_LEAVERS, RANDOM.uniform(5, 90, ROWS).round(2), 0)},
    "a word for blank": {"reason": np.where(MOST_LEAVERS, RANDOM.choice(["price", "moved"], ROWS), "still here")},
    "one-hot": {f"state {state}": (state == 2 * LEFT + COIN).astype(int) for state in range(4)},
    "a date after the outcome": {"last order": DAYS + pd.to_timedelta(np.where(LEFT, 0, 850), unit="D")},
}


def churn(**columns):
    return pd.concat([pd.DataFrame(columns), noise(ROWS).assign(label=np.where(LEFT, "left", "stayed"))], axis=1)


def excluded(table, **settings):
    return {column.name: column.reason for column in load_examples(table, Settings(**settings)).excluded}


def test_a_column_filled_for_one_outcome_is_left_out_unless_its_type_is_given():
    table = churn(reason=np.where(MOST_LEAVERS, "price", ""))
    assert 'filled only for "left"' in excluded(table)["reason"]
    [other] = rowcast.train(table).report.alternatives
    assert other.accuracy > 0.8
    assert not excluded(table, **other.settings)


def test_a_few_filled_cells_may_share_an_outcome_by_chance():
    table = churn(bonus=np.where(~LEFT & (np.arange(ROWS) < 12), np.arange(ROWS) / 7, np.nan))
    assert not excluded(table)


@pytest.mark.parametrize("columns", LEAKS.values(), ids=LEAKS)
def test_the_first_sentence_gives_the_score_with_and_without_a_possible_leak(columns):
    report = rowcast.train(churn(**columns), **FAST).report
    [other] = report.alternatives
    assert sorted(other.settings["exclude"]) == sorted(columns)
    assert other.accuracy < 0.65 < 0.8 < report.metrics.accuracy
    assert f"{round(100 * other.accuracy)} without" in report.headline.split(". ")[0]


def test_an_amount_that_equals_another_for_one_outcome_is_a_possible_leak():
    due = RANDOM.lognormal(6, 1, ROWS).round(2)
    table = churn(due=due, paid=np.where(LEFT, due * RANDOM.random(ROWS), due).round(2))
    [other] = rowcast.train(table, **FAST).report.alternatives
    assert (sorted(other.columns), other.in_headline) == (["due", "paid"], True)


def test_the_first_sentence_says_that_a_name_which_decides_the_answer_may_not_come_again():
    who = np.random.default_rng(0).integers(0, 80, ROWS)
    names = [f"{'abcdefghij'[one % 10]}{'klmnopqr'[one // 10]}son" for one in who]
    report = rowcast.train(churn(payee=names).assign(label=LEFT[who])).report
    assert "or new rows will have other values in it, expect the second" in report.headline


def test_ordinary_measurements_that_classify_well_are_no_suspects():
    report = rowcast.train(PENGUINS).report
    assert not report.alternatives
    assert "without" not in report.headline


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "original"])
def test_a_saved_index_is_left_out_whatever_it_is_called(tmp_path, header):
    table = noise(1000).sort_values("label", ignore_index=True).sample(300, random_state=0)
    assert len(excluded(saved(tmp_path, table.to_csv(index_label=header)))) == 1


def test_a_type_that_no_cell_has_is_refused():
    with pytest.raises(InputError, match='No cell of column "plan" is a number'):
        excluded(customers(), types={"plan": "number"})


def test_the_latest_period_is_judged_by_the_ranking_where_the_outcome_is_rare():
    table, random = noise(2500), np.random.default_rng(1)
    left = random.random(2500) < 1 / (1 + np.exp(4.5 - 2.2 * table.x0.to_numpy()))
    left[2000:] = random.permutation(left[2000:])
    table["label"] = np.where(left, "left", "stayed")
    table.insert(0, "at", pd.date_range("2022-01-01", periods=2500, freq="h"))
    report = rowcast.train(table, model="naive_bayes").report
    assert report.latest_period.top_tenth_recall < 0.2 < 0.4 < report.ranking.top_tenth_recall
    assert report.headline.startswith("On the latest rows")


def test_a_ranking_near_chance_is_no_result_and_flags_nothing():
    table = noise(1000).assign(label=np.where(np.random.default_rng(1).random(1000) < 0.06, "left", "stayed"))
    model = rowcast.train(table, model="naive_bayes")
    assert model.report.headline.startswith("This model is no better than guessing")
    assert not model.classify(table).flags.any()


def test_rows_with_equal_chances_share_the_top_tenth_alike():
    y = (np.arange(200) < 20).astype(int)
    assert top_tenth_recall(HeldOut(np.full((200, 2), 0.5), y, np.arange(200), np.ones(200)), 1) == pytest.approx(0.1)
