"""A new month's model against the old one."""

import json

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.cli.main import main
from rowcast.contest.judging import Entrant, judge
from rowcast.history.store import NoHistory
from rowcast.model.assessment import assess
from rowcast.model.scorecard import Scorecard
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import train_model
from tests.months import chances, month, with_outcomes
from tests.samples import saved

FEBRUARY = month(2)


def trained(table, **settings):
    return train_model(table, Settings(target="left", **{"model": "naive_bayes"} | settings), NoHistory())


def contest(old, table, **settings):
    new = trained(table := read_table(table), **settings)
    return judge(Entrant(old, "version 1"), Entrant(new.model, "it"), table, new.held_out)


def causes(result):
    return [objection.cause for objection in result.objections]


@pytest.fixture(scope="module")
def january():
    return trained(month(1)).model


def test_a_month_like_the_last_is_promoted_and_only_new_rows_are_scored(january):
    result = contest(january, pd.concat([month(1), FEBRUARY]))
    assert (result.verdict, result.objections) == ("same", []) and 1700 < result.rows <= 2000
    low, high = result.log_loss_gain.interval
    assert low < result.old.log_loss - result.new.log_loss < high


@pytest.mark.parametrize("table", [FEBRUARY, month(1)], ids=["new rows", "the same rows"])
def test_a_flipped_label_is_held(january, table):
    result = contest(january, table.assign(left=table.left.map({"yes": "no", "no": "yes"})))
    assert causes(result) == ["flipped"] and '"left"' in result.reason_to_hold


def test_a_column_that_gives_the_answer_away_is_held_and_the_honest_next_month_is_not(january):
    leaky = FEBRUARY.assign(status=np.where((FEBRUARY.left == "yes") ^ (FEBRUARY.index < 20), "closed", "open"))
    result = contest(january, leaky)
    assert (result.verdict, causes(result)[0]) == ("cannot_tell", "leak") and '"status"' in result.objections[0].reason
    for current in (january, trained(leaky).model):
        assert contest(current, month(3)).objections == []


def test_a_known_column_that_is_now_filled_in_after_the_outcome_is_held(january):
    assert "leak" in causes(contest(january, FEBRUARY.assign(balance=FEBRUARY.balance * (FEBRUARY.left == "no"))))


def test_an_export_cut_to_a_tenth_is_held(january):
    assert "200 rows, and version 1 from 2,000" in contest(january, FEBRUARY[:200]).reason_to_hold


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"age": pd.cut(FEBRUARY.age, [0, 35, 50, 99], labels=["young", "middle", "old"])}, '"age" as a category'),
        ({"balance": FEBRUARY.balance * 100}, 'values of "balance"'),
        ({"country": FEBRUARY.country.str[:2].str.upper()}, 'values of "country"'),
        ({"left": FEBRUARY.left.map({"yes": "gone", "no": "here"})}, 'never answers "no" or "yes"'),
        ({"visits": FEBRUARY.index % 7}, 'needs "visits"'),
    ],
)
def test_what_would_break_callers_is_held_and_named(january, change, named):
    result = contest(january, FEBRUARY.assign(**change))
    assert causes(result) == ["callers"] and named in result.reason_to_hold


def test_an_added_class_and_a_column_gone_constant_break_nothing(january):
    assert (
        contest(january, FEBRUARY.assign(left=FEBRUARY.left.mask(FEBRUARY.index % 20 == 0, "paused"))).objections == []
    )
    active = FEBRUARY.assign(active=1)
    assert contest(january, with_outcomes(active, chances(active))).objections == []


def test_a_model_that_learned_a_change_wins_though_it_is_right_less_often(january):
    spain = (FEBRUARY.country == "Spain") & (FEBRUARY.active == 0)
    for chance in (np.where(spain, 0.7, chances(FEBRUARY)), chances(FEBRUARY) ** 0.5):
        new = trained(table := read_table(with_outcomes(FEBRUARY, chance)))
        result = judge(Entrant(january, "version 1"), Entrant(new.model, "it"), table, new.held_out)
        assert new.model.report.metrics.accuracy < january.report.metrics.accuracy - 0.03
        assert (result.verdict, result.objections) == ("better", [])


def test_a_worse_model_is_held_and_with_costs_its_profit_is_compared(january):
    costs = {"positive": "yes", "cost": 10, "gain": 50}
    result = contest(trained(month(1), **costs).model, FEBRUARY, exclude=["age"], **costs)
    assert (result.verdict, causes(result)) == ("worse", ["worse"]) and result.profit_gain.interval[1] < 0
    assert result.profit_gain.value == pytest.approx(result.new.profit - result.old.profit)


def test_a_file_that_is_pasted_twice_gives_no_surer_verdict(january):
    entrants = Entrant(january, "version 1"), Entrant(trained(month(3)).model, "it")
    once, twice = (judge(*entrants, read_table(pd.concat([FEBRUARY] * copies))) for copies in (1, 2))
    assert twice.log_loss_gain.interval == pytest.approx(once.log_loss_gain.interval)


def test_a_flipped_month_is_held_also_when_it_is_added_to_the_old_rows(january):
    flipped = FEBRUARY.assign(left=FEBRUARY.left.map({"yes": "no", "no": "yes"}))[:300]
    assert "flipped" in causes(contest(january, pd.concat([month(1), flipped])))


def test_pending_is_not_learned_as_a_further_class():
    first, second = (month(number, 600).replace({"left": {"yes": "gone", "no": "stayed"}}) for number in (1, 2))
    pending = second.assign(left=second.left.mask(second.index % 5 == 0, "Pending"))
    assert '"Pending" as an outcome' in contest(trained(first).model, pending).reason_to_hold


def test_few_new_rows_cannot_tell(january):
    result = contest(january, pd.concat([month(1), FEBRUARY[:10]]))
    assert (result.verdict, result.objections) == ("cannot_tell", []) and "Cannot tell yet" in result.summary


@pytest.mark.parametrize("order", ["file", "date"])
def test_outcomes_that_are_not_in_yet_are_held(january, order):
    table = FEBRUARY.assign(left=FEBRUARY.left.mask(FEBRUARY.index >= 1700, "no"))
    if order == "date":
        days = pd.Timestamp("2024-02-01") + pd.to_timedelta(table.index // 72, unit="D")
        table = table.assign(seen=days.strftime("%Y-%m-%d")).sample(frac=1, random_state=0)
    result = contest(january, table, exclude=["seen"] * (order == "date"))
    assert causes(result) == ["unripe"] and ('"seen"' in result.reason_to_hold) == (order == "date")


@pytest.mark.parametrize("by", ["left", "age"])
def test_a_sorted_file_is_not_taken_for_an_unripe_one(january, by):
    assert contest(january, FEBRUARY.sort_values(by)).objections == []


def test_of_a_hundred_months_without_change_few_are_held_and_few_raise_an_alarm(january):
    current, held, alarms = january, 0, 0
    for number in range(2, 102):
        table = month(number, 1100)
        card = Scorecard.of(current.predict_proba(table).to_numpy(), (table.left == "yes").to_numpy(int))
        alarms += assess(card, current.report).status == "failing"
        new = trained(rows := read_table(table))
        if judge(Entrant(current, "the old one"), Entrant(new.model, "it"), rows, new.held_out).objections:
            held += 1
        else:
            current = new.model
    print(held, alarms)
    assert held <= 5 and alarms <= 5


def test_the_command_gives_the_gates_verdict(january, tmp_path, capsys):
    path, old, new = saved(tmp_path, FEBRUARY), tmp_path / "old.rowcast", tmp_path / "new.rowcast"
    january.save(old)
    rowcast.train(path, model="naive_bayes").save(new)
    assert main(["compare", str(old), str(new), str(path), "--json"]) == 0
    told, gate = json.loads(capsys.readouterr().out), contest(january, path)
    assert (told["verdict"], told["rows"]) == (gate.verdict, gate.rows)
    assert told["new"]["log_loss"] == pytest.approx(gate.new.log_loss)
    assert main(["compare", str(old), str(new), str(saved(tmp_path, month(3)))]) == 0
    assert "may replace" in capsys.readouterr().out
    assert main(["compare", str(old), str(new), str(saved(tmp_path, month(3).drop(columns="left")))]) == 2
    assert 'no column "left"' in capsys.readouterr().err
