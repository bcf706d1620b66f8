import numpy as np
import pandas as pd
import pytest

import rowcast
from tests.samples import QUICK, customers, noise


def excluded(model):
    return {column.name: column.reason for column in model.report.excluded_columns}


def test_random_labels_are_reported_as_guessing():
    report = rowcast.train(noise(400, 8)).report
    assert not report.better_than_guessing
    assert report.headline.startswith("This model is no better than guessing")
    assert report.metrics.accuracy_interval[0] < 0.5


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_repeated_rows_do_not_raise_the_score(method):
    table = pd.concat([noise(100)] * 4).sample(frac=1, random_state=0)
    assert rowcast.train(table, method=method).report.metrics.accuracy < 0.65


def test_a_table_of_few_values_pasted_in_several_times_does_not_raise_the_score():
    table = noise(120, 4)
    table[table.columns[:4]] = table[table.columns[:4]].clip(-1, 1).round()
    assert rowcast.train(pd.concat([table] * 4)).report.metrics.accuracy < 0.68


def test_rows_that_coincide_by_nature_are_scored_like_any():
    bits = np.random.default_rng(0).integers(0, 2, (200, 2))
    table = pd.DataFrame({"a": bits[:, 0], "b": bits[:, 1], "differ": bits[:, 0] ^ bits[:, 1]})
    assert rowcast.train(table).report.metrics.accuracy == 1


def test_many_valued_categories_do_not_raise_the_score():
    table = noise(600)
    table.insert(0, "product", [f"thing {i}x" for i in np.random.default_rng(1).integers(0, 200, 600)])
    model = rowcast.train(table, types={"product": "category"})
    assert model.report.metrics.accuracy < 0.58


@pytest.mark.parametrize("ids", [range(5001, 5301), [f"ORD-{i * 7919 % 10_007}" for i in range(300)]])
def test_row_ids_are_left_out(ids):
    table = noise(300).sort_values("label")
    table.insert(0, "record", list(ids))
    model = rowcast.train(table, **QUICK)
    assert "like an id" in excluded(model)["record"]
    assert model.report.metrics.accuracy < 0.62


def test_an_amount_that_differs_in_every_row_is_no_id():
    table = customers().assign(spend=lambda table: (table.spend * 100).round()).sort_values("spend")
    assert not excluded(rowcast.train(table, **QUICK))


@pytest.mark.parametrize("recode", [str.upper, {"left": 1, "stayed": 0}.get])
def test_a_copy_of_the_label_is_left_out(recode):
    table = customers()
    table.insert(0, "status", table.churned.map(recode))
    assert 'copy of "churned"' in excluded(rowcast.train(table, **QUICK))["status"]


def test_a_suspiciously_good_column_stays_with_a_warning():
    table = customers()
    table.insert(0, "refund", np.where(table.churned == "left", 500 + table.visits, table.visits))
    model = rowcast.train(table, **QUICK)
    assert "refund" in model.inputs
    assert any('"refund" alone nearly decides' in warning for warning in model.report.warnings)


@pytest.mark.parametrize(
    ("name", "spell", "settings"),
    [
        ("customer_id", int, {}),
        ("Kundennummer", "{:05}".format, {}),
        ("who", "C-{:04}".format, {}),
        ("batch", lambda number: number * 13 + 0.5, {"group": "batch"}),
    ],
)
def test_labels_that_are_random_for_each_customer_get_no_better_than_chance(name, spell, settings):
    people = noise(150)
    table = people.loc[people.index.repeat(5)].sample(frac=1, random_state=0)
    table.insert(0, "basket", np.random.default_rng(0).normal(size=750))
    table.insert(0, name, [spell(number) for number in table.index])
    model = rowcast.train(table, **settings)
    assert "whose row" in excluded(model)[name]
    assert model.report.metrics.accuracy < 0.63
    assert not model.report.better_than_guessing


def test_postcodes_are_inputs_not_keys():
    codes = np.random.default_rng(0).integers(0, 40, 400)
    table = pd.DataFrame(
        {"postcode": [f"{code * 37:05}" for code in codes], "courier": np.where(codes % 3, "van", "bike")}
    )
    assert rowcast.train(table).report.metrics.accuracy > 0.97


def test_the_report_leads_with_the_latest_period_when_it_is_clearly_worse():
    table = noise(600)
    table["label"] = np.where((table.x0 > 0) == (table.index < 480), "yes", "no")
    table.insert(0, "day", pd.date_range("2022-01-01", periods=600))
    report = rowcast.train(table).report
    assert report.latest_period.clearly_worse
    assert report.latest_period.start == "2023-04"
    assert report.latest_period.accuracy < 0.2 < 0.75 < report.metrics.accuracy
    assert report.headline.startswith("On the latest rows")


def test_a_steady_table_keeps_its_headline_and_unordered_dates_are_not_scored(churn_model):
    report = rowcast.train(customers(), time="joined", model="decision_tree").report
    assert not report.latest_period.clearly_worse
    assert report.headline.startswith("Right about")
    assert churn_model.report.latest_period is None


def test_a_rare_outcome_is_ranked_and_flagged_but_the_label_stays_the_likeliest():
    table = noise(2000)
    risk = 1 / (1 + np.exp(4 - 1.5 * table.x0))
    table["label"] = np.where(np.random.default_rng(1).random(2000) < risk, "default", "repaid")
    model = rowcast.train(table, **QUICK)
    ranking = model.report.ranking
    assert (ranking.positive, ranking.rare) == ("default", True)
    assert model.report.headline.startswith(f"The likeliest 10% of rows hold {ranking.top_tenth_recall:.0%}")
    answers = model.classify(table)
    assert (answers.flags == (answers.probabilities[:, 0] >= ranking.chosen.cutoff)).all()
    assert answers.flags.sum() > answers.labels.count("default")
    assert model.classify(table, cutoff=0).flags.all()


def test_rare_classes_are_kept_and_can_be_predicted():
    table = noise(400).assign(label="sound")
    table.loc[:7, "x0"] += 9
    table.loc[:7, "label"] = "cracked"
    table.loc[8, "label"] = "once"
    model = rowcast.train(table)
    assert model.classes == ["cracked", "once", "sound"]
    assert model.predict([{"x0": 9, "x1": 0, "x2": 0}, {"x0": 0, "x1": 0, "x2": 0}]) == ["cracked", "sound"]
