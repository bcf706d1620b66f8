import numpy as np
import pandas as pd
import pytest

import rowcast
from benchmarks.search import hidden_in_noise, padded
from rowcast.cli.report import show_report
from rowcast.settings import Settings
from rowcast.training import methods
from rowcast.training.pipeline import load_examples
from rowcast.training.selection import policy
from rowcast.training.selection.choosing import DROPPED
from tests.deep.samples import pictures
from tests.samples import customers, noise


def train(table, **settings):
    return rowcast.train(table, **{"select_features": True, "budget": 0.5} | settings)


@pytest.mark.parametrize("settings", [{}, {"model": "naive_bayes"}])
def test_dropped_columns_are_listed_and_no_longer_asked_for(settings, capsys):
    table = padded(customers(500), 20)
    model = train(table, **settings)
    dropped = {column.name for column in model.report.excluded_columns if column.reason == DROPPED}
    assert {"spend", "plan"} <= set(model.inputs)
    assert dropped == set(table.columns[:-1]) - set(model.inputs) and len(dropped) >= 18
    assert model.predict(table[model.inputs]) == model.predict(table)
    show_report(model.report)
    assert f"Feature selection kept {len(model.inputs)} of 24 columns." in capsys.readouterr().out


def test_held_out_score_does_not_fall():
    table, real = hidden_in_noise(3000, seed=0, real=10, noise=60)
    learned, new = table[:1500], table[1500:]
    selected, whole = train(learned), train(learned, select_features=False)
    assert real <= set(selected.inputs)
    assert np.mean(selected.predict(new) == new["label"]) >= np.mean(whole.predict(new) == new["label"])


def test_columns_chosen_by_luck_inflate_no_score():
    report = train(noise(280, 400), model="naive_bayes").report
    assert report.selection.kept < 100
    assert report.selection.rows + np.sum(report.confusion) == 280
    assert not report.better_than_guessing
    assert report.members[0].accuracy == pytest.approx(report.metrics.accuracy, abs=1e-3)


def test_latest_period_is_not_seen_by_the_selection_that_it_scores(monkeypatch):
    given, select = [], methods.select
    monkeypatch.setattr(
        methods, "select", lambda examples, *rest: given.append(examples.rows) or select(examples, *rest)
    )
    report = train(customers(400), time="joined").report
    assert given == [400, 400 - report.latest_period.rows]


def test_image_stays_whole_while_columns_beside_it_are_dropped():
    table = pictures(300)
    model = train(pd.concat([noise(300, 6).iloc[:, :-1], table], axis=1))
    varying = {name for name in table.columns[:-1] if table[name].nunique() > 1}
    assert varying <= set(model.inputs) and model.report.selection.considered == 6


def test_pattern_that_the_evaluator_cannot_see_keeps_every_column():
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (800, 5))).add_prefix("x")
    label = np.where(table["x0"], 2, (table["x1"] + table["x2"] + table["x3"]) % 2)
    assert {"x0", "x1", "x2", "x3"} <= set(train(table.assign(label=label)).inputs)


def test_too_few_rows_keep_every_column_and_say_so():
    model = train(customers(40))
    assert len(model.inputs) == 4 and "too few rows" in model.report.warnings[-1]


def test_search_that_is_out_of_time_keeps_every_column_and_says_so(monkeypatch):
    monkeypatch.setattr(methods, "_SELECTION_SHARE", 0)
    model = train(customers())
    assert len(model.inputs) == 4 and "ran out of time" in model.report.warnings[-1]


def test_auto_selects_only_where_most_columns_are_unrelated_noise():
    def wanted(table, **settings):
        return policy.wanted(load_examples(table, Settings()).examples, Settings(**settings))

    table = padded(customers(600), 120)
    related = table.copy()
    related.iloc[:, :120] += related.iloc[:, :1].to_numpy()
    assert wanted(table) and wanted(customers(), method="deep")
    assert not any([wanted(related), wanted(customers(600)), wanted(table, select_features=False)])
