import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast import InputError
from rowcast.history import planning
from rowcast.history.candidates import AUTO, CLASSIC, CLASSIC_MODELS
from rowcast.history.plans import Plan
from rowcast.history.profiles import EVERY_RUN, Traits
from rowcast.history.store import LocalHistory, NoHistory, shipped
from rowcast.preparing.steps import prepare
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.features import auto_encoding, for_classic
from rowcast.training.fitting.folds import assign_folds
from rowcast.training.fitting.trials import dataset_for, fit_plan
from rowcast.training.surveys import surveying
from tests.samples import PENGUINS, QUICK, customers, noise, saved


def examples_of(table):
    return prepare(read_table(table), Settings()).examples


def test_the_example_is_learned_with_its_gaps():
    report = rowcast.train(PENGUINS).report
    assert (report.rows, report.classes) == (344, ["Adelie", "Chinstrap", "Gentoo"])
    assert report.metrics.accuracy > 0.97
    assert np.sum(report.confusion) == 344
    assert report.metrics.baseline_accuracy == 152 / 344


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_the_same_table_and_seed_give_the_same_model_whatever_ran_between(method):
    first = rowcast.train(customers(150), method=method)
    rowcast.train(customers(150, seed=1), method=method)
    assert rowcast.train(customers(150), method=method).contents.graph == first.contents.graph


def test_every_run_adds_its_profiles_with_its_own_peak_memory():
    ballast = np.ones(100_000_000)
    heavy = rowcast.train(customers(60), model="naive_bayes").report.resources
    del ballast
    light = rowcast.train(customers(60), **QUICK).report
    latest, earlier = LocalHistory().runs(EVERY_RUN, 5)
    assert (latest.kind, earlier.kind) == ("auto", "classic")
    assert [one.candidate for one in latest.executions] == [member.name for member in light.members]
    assert latest.executions[0].peak_memory_mb == light.resources.peak_memory_mb < heavy.peak_memory_mb - 500


@pytest.mark.parametrize("model", CLASSIC_MODELS)
def test_classic_drops_rows_with_gaps_but_answers_every_row(model):
    trained = rowcast.train(PENGUINS, model=model)
    assert (trained.report.method, trained.report.rows, trained.report.dropped_rows) == ("classic", 333, 11)
    assert [member.family for member in trained.report.members] == [model]
    assert "10-fold" in trained.report.validation
    assert len(trained.predict(PENGUINS)) == 344


def test_classic_preprocessing_is_the_papers():
    rows = [
        ("F", "Tue", "March", "pear", 5, 2.5),
        ("male", "Sun", "Jan", "apple", 9, 40),
        ("F", "Mon", "Dec", "fig", 5, 7),
    ]
    examples = examples_of([dict(zip("abcdefz", (*row, i % 2), strict=True)) for i, row in enumerate(rows * 2)])
    matrix = for_classic(examples)[1].matrix(examples.values)
    assert matrix[:3].tolist() == [[0, 2, 3, 2, 0, 2.5], [1, 7, 1, 0, 1, 40], [0, 1, 12, 1, 0, 7]]


def test_suggest_shows_the_five_and_classic_takes_one_that_does_well_here():
    found = rowcast.suggest(PENGUINS)
    assert sorted(one.model for one in found.suggestions) == sorted(CLASSIC_MODELS)
    assert found.auto.expected_accuracy == pytest.approx(0.99, abs=0.03)
    report = rowcast.train(PENGUINS, method="classic").report
    taken = next(one for one in found.suggestions if one.candidates == [member.name for member in report.members])
    assert taken.expected_accuracy > max(one.expected_accuracy for one in found.suggestions) - 0.03


def test_the_expected_accuracy_of_a_classic_model_counts_the_rows_that_it_drops():
    table = customers()
    table.loc[100:, "spend"] = None
    found = rowcast.suggest(table)
    assert max(one.expected_accuracy for one in found.suggestions) < found.auto.expected_accuracy + 0.05


def test_held_out_labels_never_reach_a_folds_inputs():
    table = customers(200).assign(plan=[f"plan {i % 25}x" for i in range(200)])
    examples = examples_of(table)
    encoding, fold_of = auto_encoding(examples), assign_folds(examples.y, examples.groups, 5, 0)
    before = Dataset(examples, encoding, fold_of, 0).fold(0)
    examples.y[fold_of == 0] ^= 1
    after = Dataset(examples, encoding, fold_of, 0).fold(0)
    assert list(encoding.supervised())
    np.testing.assert_array_equal(before.x, after.x)
    np.testing.assert_array_equal(before.valid, after.valid)


def test_numbers_are_target_encoded_where_their_values_tell_but_not_for_being_copied():
    random = np.random.default_rng(0)
    table = noise(1500).assign(x0=random.integers(0, 60, 1500))
    telling = table.assign(label=random.random(60)[table.x0] > random.random(1500))
    for rows, expected in ((telling, [0]), (pd.concat([noise(400)] * 5), [])):
        encoding = dataset_for(examples_of(rows), Plan(["linear_gentle"], len(rows), 5, 5), 0).encoding
        assert [feature.inputs[0] for _, feature in encoding.supervised()] == expected


def test_a_run_that_is_out_of_time_still_gives_a_model():
    plan = Plan(["linear_gentle", "boosting_deep", "forest_full"], 300, 5, 5)
    fitted = fit_plan(examples_of(customers()), plan, 0, deadline=0)
    assert fitted.cut_short and "stopped early" in fitted.warnings[0]
    assert (fitted.answers.argmax(axis=1) == fitted.examples.y[fitted.scored]).mean() > 0.6


def test_plans_keep_within_their_budget_and_grow_with_it():
    profile = shipped().runs[0].traits.profile
    for rows in (500, 30_000, 1_000_000):
        traits = Traits(profile=profile, rows=rows, classes=3, width=25, gaps=0, cardinality=0)
        plans = [planning.plan(traits, Settings(budget=b), NoHistory(), planning.Identity(""), 2) for b in (8, 30, 300)]
        assert all(plan.candidates and plan.seconds <= b for plan, b in zip(plans, (8, 30, 300), strict=True))
        assert plans[0].seconds <= plans[2].seconds


def test_a_survey_resumes_and_then_guides_tables_like_it(tmp_path, monkeypatch):
    few = {name: AUTO[name] for name in ("linear_gentle", "boosting_stumps", "forest_small")}
    monkeypatch.setattr(surveying, "AUTO", few)
    monkeypatch.setattr(surveying, "CLASSIC", {"classic_naive_bayes_gaussian": CLASSIC["classic_naive_bayes_gaussian"]})
    saved(tmp_path, customers(), "shop.csv")
    saved(tmp_path, "a,b\n1,x\n", "bad.csv")
    survey = surveying.Survey(LocalHistory(), tmp_path / "scores")
    built = survey.build(tmp_path, lambda *_: None)
    run, amount, classic = built.runs
    assert (classic.kind, amount.traits.is_amount, list(survey.skipped)) == ("classic", True, ["bad.csv"])
    assert [one.candidate for one in run.executions] == built.replays[run.id].names == list(few)
    monkeypatch.setattr(surveying, "_measure", None)
    assert survey.build(tmp_path, lambda *_: None) == built
    plan = planning.plan(run.traits, Settings(), LocalHistory(), planning.Identity("other columns"), 2)
    assert set(run.portfolio) <= {*plan.candidates, *plan.challengers}


def test_exploring_adds_untried_candidates_yields_and_ends(monkeypatch):
    table = customers(80)
    tried = {member.name for member in rowcast.train(table).report.members}
    untried = [name for name in AUTO if name not in tried][:2]
    monkeypatch.setattr(surveying, "AUTO", {name: AUTO[name] for name in [*tried, *untried]})
    assert surveying.explore(table, Settings(), LocalHistory(), 600, should_stop=lambda: True) is None
    run = surveying.explore(table, Settings(), LocalHistory(), 600)
    assert {one.candidate for one in run.executions} >= set(untried)
    assert LocalHistory().runs(EVERY_RUN, 1) == [run]
    assert surveying.explore(table, Settings(), LocalHistory(), 600) is None


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (None, {"target": "churn"}, 'no column "churn".*Did you mean "churned"'),
        (None, {"target": "spend", "method": "classic"}, '"spend" is an amount.*only for classes'),
        (None, {"target": "joined"}, "a name or a note"),
        (None, {"positive": "gone"}, 'no class "gone". Choose "left" or "stayed"'),
        (None, {"exclude": ["churned"]}, "column to predict"),
        (None, {"exclude": ["spend", "plan", "joined", "visits"]}, "No column is left"),
        (None, {"time": "plan"}, "no dates or numbers"),
        (None, {"budget": -1}, "budget cannot be"),
        (None, {"types": {"plan": "flavour"}}, 'types cannot be "flavour"'),
        (lambda table: table.assign(churned="left"), {}, 'every row says "left"'),
        (lambda table: table.assign(churned=None), {}, "blank in every row"),
        (lambda table: table[["churned"]], {}, "has 1 column"),
        (lambda table: table[:0], {}, "no rows"),
    ],
)
def test_unusable_input_gets_its_cause_and_remedy(change, settings, message):
    with pytest.raises(InputError, match=message):
        rowcast.train((change or (lambda table: table))(customers(100)), **settings)
