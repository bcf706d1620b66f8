from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.cli.report import show_report
from rowcast.features import constructed
from rowcast.features.constructed import constructed_in
from rowcast.features.crosses import Cross, combination_hashes
from rowcast.features.encoding import Encoding
from rowcast.history.plans import Plan
from rowcast.history.store import NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.training import train_by_partition
from rowcast.model.model import Model
from rowcast.preparing.steps import prepare
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.tables.values import Values
from rowcast.training.construction.candidates import numeric_candidates
from rowcast.training.construction.search import with_constructed
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.fitting.folds import assign_folds
from rowcast.training.fitting.trials import dataset_for

_EFFECTS = np.random.default_rng(7).normal(size=(30, 30))


def loans(log_odds, rows=2000, seed=0):
    """`log_odds` is a function of the table, in which the categories are still numbers."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({name: random.lognormal(3, 1, rows).round(2) for name in ("debt", "income")})
    for name in ("x1", "x2", "y1", "y2"):
        table[name] = random.uniform(0, 10, rows).round(3)
    table["branch"], table["product"], table["home"] = (random.integers(0, count, rows) for count in (30, 8, 30))
    table["home"] = np.where(random.random(rows) < 0.5, table.branch, table.home)
    table["rent"] = (5 * _EFFECTS[table.branch, 0] + random.normal(size=rows)).round(3)
    table["late"] = np.where(random.logistic(size=rows) < log_odds(table), "yes", "no")
    return table.assign(**{name: "k" + table[name].astype(str) for name in ("branch", "product", "home")})


def by_ratio(table):
    return 2 * np.sin(3 * np.log(table.debt / table.income))


def by_cross(table):
    return 1.5 * _EFFECTS[table.branch, table["product"]]


def examples_of(table):
    return prepare(read_table(table), Settings(independent_rows=True)).examples


def found_in(examples, fold_of=None):
    fold_of = assign_folds(examples.y, examples.groups, 5, 0) if fold_of is None else fold_of
    encoding = with_constructed(auto_encoding(examples), examples, fold_of, 0, 1)
    return [feature.in_words([field.name for field in examples.fields]) for feature in constructed_in(encoding)]


@pytest.mark.parametrize(
    ("name", "log_odds"),
    [
        ("debt divided by income", by_ratio),
        ("branch together with product", by_cross),
        ("x1 minus x2", lambda t: 2 * np.sin(2 * (t.x1 - t.x2))),
        ("x1 plus y2", lambda t: 2 * np.sin(2 * (t.x1 + t.y2))),
        ("debt times income", lambda t: 2 * np.sin(3 * np.log(t.debt * t.income))),
        ("how close debt is to income", lambda t: 4 * (abs(np.log(t.debt / t.income)) < 0.3) - 2),
        ("the distance from (x1, y1) to (x2, y2)", lambda t: 2 * np.sin(1.5 * np.hypot(t.x1 - t.x2, t.y1 - t.y2))),
        ("the distance of (x1, y1) from the middle", lambda t: 2 * np.sin(3 * np.hypot(t.x1 - 5, t.y1 - 5))),
        ("(x1, y1) along a diagonal", lambda t: 2 * np.sin(2 * (0.87 * t.x1 + 0.5 * t.y1))),
        ("rent against the average for its branch", lambda t: 2 * (t.rent - 5 * _EFFECTS[t.branch, 0])),
        ("whether branch is the same as home", lambda t: 3 * (t.branch == t.home) - 1.5),
    ],
)
def test_each_sort_is_found_where_it_decides_the_outcome(name, log_odds):
    assert found_in(examples_of(loans(log_odds)))[0] == name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("log_odds", [lambda t: 0, lambda t: np.log(t.debt) - 0.4 * t.x1 + _EFFECTS[t.branch, 1]])
def test_noise_and_effects_that_only_add_up_get_none(log_odds, seed):
    assert found_in(examples_of(loans(log_odds, seed=seed))) == []


def test_what_only_one_fold_shows_is_not_taken():
    fold_of = np.arange(5000) % 5
    table = loans(lambda t: 10 * by_ratio(t) * (fold_of == 0), 5000)
    assert found_in(examples_of(table), fold_of) == []
    assert found_in(examples_of(table), np.arange(5000) // 1000) == ["debt divided by income"]


def test_copies_of_rows_do_not_make_noise_look_like_a_pattern():
    examples = examples_of(loans(lambda t: 0, 400))
    assert found_in(examples.take(np.tile(np.arange(400), 8))) == []


def test_the_search_heeds_weights():
    heavy = np.arange(4000) % 2 == 0
    examples = examples_of(loans(lambda t: np.where(heavy, by_ratio(t), 3 * np.sin(2 * (t.x1 - t.x2))), 4000))
    assert found_in(replace(examples, weights=np.where(heavy, 1.98, 0.02))) == ["debt divided by income"]


def test_small_tables_and_plans_without_effort_are_not_searched():
    assert found_in(examples_of(loans(by_ratio, 900))) == []
    dataset = dataset_for(examples_of(loans(by_ratio)), Plan(["linear_gentle"], 2000, 5, 5), 0)
    assert constructed_in(dataset.encoding) == []


def test_a_saved_model_names_its_features_and_scores_as_it_reported(tmp_path, capsys):
    both = partial(loans, lambda t: by_ratio(t) + by_cross(t))
    trained = rowcast.train(both(3000))
    trained.save(tmp_path / "loans.rowcast")
    model, new = rowcast.load(tmp_path / "loans.rowcast"), both(3000, seed=1)
    report = model.report
    assert {feature.name: feature.columns for feature in report.constructed_features} == {
        "debt divided by income": ["debt", "income"],
        "branch together with product": ["branch", "product"],
    }
    assert {column.name for column in report.columns[:4]} == {"debt", "income", "branch", "product"}
    assert list(model.predict(new)) == list(trained.predict(new))
    assert (new.late == model.predict(new)).mean() == pytest.approx(report.metrics.accuracy, abs=0.025)
    show_report(report)
    assert "debt divided by income" in capsys.readouterr().out


def test_categories_that_are_known_only_by_their_hashes_can_be_in_any_candidate():
    table = loans(by_ratio)
    table.loc[:599, ["branch", "home"]] = np.repeat([f"rare {number // 3}" for number in range(600)], 2).reshape(-1, 2)
    table.loc[:599, "late"] = np.where(np.arange(600) // 3 % 2, "yes", "no")
    examples = examples_of(table)
    assert any(getattr(field, "hashed", None) for field in examples.fields)
    candidates = numeric_candidates(examples, range(len(examples.fields)), 10)
    assert {"group_deviation", "same_category"} <= {one.kind for one in candidates}
    assert np.isfinite(Encoding(features=candidates).matrix(examples.values)).all()


def test_dividing_by_zero_and_gaps_give_the_middle_value():
    values = [Values(np.array([1, 0, np.nan, 1e308, 6])), Values(np.array([0, 0, 2, 1e-308, 2]))]
    matrix = Encoding(features=[constructed.Ratio(inputs=[0, 1], compress=False)]).matrix(values)
    assert matrix[:, 0].tolist() == [0, 0, 0, 0, 3]


@pytest.fixture(scope="module")
def crossed():
    examples = examples_of(loans(by_cross, 1200))
    place = {field.name: index for index, field in enumerate(examples.fields)}
    sets = (["branch", "product"], ["branch", "home", "product"], ["debt"], ["product"])
    encoder = partial(examples.task.target_encoding, 0)
    crosses = [Cross.of([place[name] for name in names], examples.values, 5, encoder) for names in sets]
    return Dataset(examples, Encoding(features=crosses), np.arange(1200) % 5, 0)


def test_a_cross_stores_nothing_that_fewer_than_five_rows_hold(crossed):
    values = crossed.examples.values
    for cross in crossed.encoding.features:
        assert np.bincount(cross.items(values), minlength=cross.encoder.count).min() >= 5
        hashes, rows = np.unique(combination_hashes(values, cross.inputs), return_counts=True)
        assert not set(hashes[rows < 5].tolist()) & {*cross.common, *cross.starts}


def test_crosses_written_together_are_as_each_alone(crossed):
    values = examples_of(loans(by_cross, 1200, seed=1)).values
    alone = [cross.look_up(values, cross.table[None]) for cross in crossed.encoding.features]
    np.testing.assert_allclose(crossed.encoding.matrix(values), np.hstack(alone), rtol=1e-6)


def test_the_hash_of_a_combination_never_changes_and_ignores_how_numbers_are_held():
    numbers = np.array([0, 3, np.nan])
    hashes = combination_hashes([Values(numbers), Values(np.array([1, 2, -1]))], [0, 1])
    same = [Values(np.array([-0.0, 3, -np.nan], np.float32)), Values(np.array([1, 2, -1], np.int8))]
    assert hashes.tolist() == combination_hashes(same, [0, 1]).tolist() == [1246085727, 967469451, 2813456789]


def test_partitions_share_the_features_that_their_sample_finds():
    both = partial(loans, lambda t: by_ratio(t) + by_cross(t))
    cluster = InProcess(read_table(both(5000)), 2000)
    sizes = Sizes(sample_rows=3500, held_rows=1000, partition_rows=2000, partitions=2)
    trained = train_by_partition(lambda: cluster, Settings(), NoHistory(), sizes=sizes).model
    model, new = Model.from_bytes(trained.to_bytes()), both(2000, seed=1)
    assert {one.kind for one in constructed_in(model.contents.manifest.encoding)} == {"ratio", "cross"}
    assert (new.late == model.predict(new)).mean() > 0.7
