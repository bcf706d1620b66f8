"""Several files as one table."""

import json

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.cli.main import main
from rowcast.columns.inference import type_table
from rowcast.preparing.stacking import stacked
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import load_examples
from tests.months import month
from tests.samples import cells, customers, saved


def together(*sources, **settings):
    return stacked(list(map(read_table, sources)), Settings(**settings))


def test_two_files_give_the_model_of_their_rows_in_one(tmp_path, capsys):
    table = customers(200)
    paths = [saved(tmp_path, table[:120], "a.csv"), saved(tmp_path, table[80:][table.columns[::-1]], "b.csv")]
    assert main(["train", *map(str, paths), "--model", "naive_bayes", "-o", str(tmp_path / "m"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["target"]) == (200, "churned") and "40 rows" in report["warnings"][0]
    whole = rowcast.train(saved(tmp_path, table), model="naive_bayes")
    assert rowcast.load(tmp_path / "m").manifest.data_hash == whole.manifest.data_hash


def test_a_row_counts_once_however_its_files_spell_it(tmp_path):
    table = customers(100)
    german = table[40:].assign(joined=pd.to_datetime(table.joined[40:]).dt.strftime("%d.%m.%Y"))
    paths = saved(tmp_path, table[:60], "a.csv"), saved(tmp_path, german.to_csv(index=False, sep=";", decimal=","))
    found, whole = (type_table(one) for one in (together(*paths), read_table(table)))
    assert all(np.array_equal(found[at].values.array, whole[at].values.array) for at in (0, 2))


def test_the_later_outcome_counts_unless_it_is_blank():
    table = customers(50)
    later = table.assign(churned=["", "mended", *table.churned[2:]])
    found = cells(together(table, later))["churned"]
    assert found == [table.churned[0], "mended", *table.churned[2:]]


def test_equal_rows_of_a_few_categories_are_different_cases_unless_one_file_holds_the_other():
    random = np.random.default_rng(0)
    first, second = (pd.DataFrame(random.choice(["a", "b"], (200, 3)), columns=["x", "y", "z"]) for _ in range(2))
    assert together(first, second).rows == 400
    assert together(first, pd.concat([first, second])).rows == 400


def test_files_with_other_columns_are_refused_with_the_names():
    table = customers(20)
    other = table.rename(columns={"plan": "tariff"})
    with pytest.raises(rowcast.InputError, match='lacks "plan" and has "tariff" as well'):
        together(table, other)
    assert together(table, other, exclude=["plan", "tariff"]).rows == 20


def spending(written, seed=0):
    table = customers(80)
    return table.assign(spend=[written(grams) for grams in range(1000 + 800 * seed, 1800 + 800 * seed, 10)])


@pytest.mark.parametrize(
    ("first", "second", "unit", "scale"),
    [
        (lambda grams: f"{grams / 1000:.2f} kg", lambda grams: f"{grams:.1f} g".replace(".", ","), "kg", 1000),
        (lambda grams: f"{grams / 100:.1f}%", lambda grams: f"{grams / 100:.1f}", "%", 10_000),
    ],
)
def test_each_file_may_have_its_own_unit(first, second, unit, scale):
    spend = type_table(together(spending(first), spending(second, 1)))[0]
    assert spend.field.unit == unit
    np.testing.assert_allclose(spend.values.array * scale, range(1000, 2600, 10), rtol=1e-6)


def test_a_file_in_which_a_column_is_blank_does_not_unsettle_the_others(tmp_path):
    german = spending(lambda grams: f"{grams:,}".replace(",", "."), 1).assign(visits=2.5)
    german = german.to_csv(index=False, sep=";", decimal=",")  # Only the visits show what 1.800 means.
    english = saved(tmp_path, spending("{:,}".format), "english.csv")
    spend = type_table(together(spending(lambda _: ""), english, saved(tmp_path, german)))[0]
    np.testing.assert_array_equal(spend.values.array[80:], range(1000, 2600, 10))


@pytest.mark.parametrize("second", ["{} €".format, lambda grams: "low" if grams < 2000 else "high"])
def test_a_column_that_holds_something_else_in_one_file_is_refused(second):
    files = spending("${}".format), spending(second, 1)
    with pytest.raises(rowcast.InputError, match='"spend" holds something else'):
        together(*files)
    assert together(*files, exclude=["spend"]).rows == 160


@pytest.mark.parametrize("words", [(1, 0), ("gone", "stayed")])
def test_outcomes_in_other_words_are_refused(words):
    table = customers(400)
    later = table[200:].assign(churned=np.where(table.churned[200:] == "left", *words))
    with pytest.raises(rowcast.InputError, match=r'"churned" has .* where the rows before have .*"left"'):
        together(table[:200], later)
    assert together(*(rows for _, rows in table.groupby("churned"))).rows == 400


def test_other_codes_or_another_scale_are_pointed_out():
    table = customers(400)
    later = table[200:].assign(plan=table.plan.str[:2], spend=table.spend * 1000)
    scale, codes = together(table[:200], later).origin.warnings
    assert '"spend" is about 1,000 times' in scale and '"plan" has' in codes
    assert not together(table[:200], table[200:]).origin.warnings


def test_a_repeat_is_known_past_row_numbers_and_a_workbooks_spelling():
    table = customers(100).assign(zip=["00412", "10115"] * 50, active=["yes", "no"] * 50)
    later = table[:29:-1].assign(zip=table.zip.astype(int), active=table.active == "yes")
    assert together(table[:60].assign(row=range(60)), later.assign(row=range(70)), target="churned").rows == 100


@pytest.mark.parametrize("numbered", [False, True])
def test_customers_who_look_alike_by_chance_are_all_kept(numbered):
    files = [month(number, 300).drop(columns=["customer_id", "balance"]) for number in (1, 2)]
    assert together(*(file.reset_index(drop=not numbered) for file in files)).rows == 600


def test_yes_and_no_keep_the_first_files_spelling():
    later = month(2, 200).pipe(lambda rows: rows.assign(left=(rows.left == "yes") * 1))
    assert set(cells(together(month(1, 100), later))["left"]) == {"yes", "no"}


def test_outcomes_that_are_not_in_yet_are_no_class():
    later = month(2, 100).pipe(lambda rows: rows.assign(left=rows.left.mask(rows.index >= 60, "Pending")))
    examples = load_examples(together(month(1, 100), later), Settings()).examples
    assert (examples.labels, examples.rows) == (["no", "yes"], 160)


@pytest.mark.parametrize("target", ["churned", "spend"])
def test_a_scored_or_held_out_file_is_learned_from_without_its_answers(tmp_path, target):
    table = customers(200)
    paths = [saved(tmp_path, table), tmp_path / "held.csv", tmp_path / "scored.csv", tmp_path / "twice.csv"]
    model = rowcast.train(paths[0], target=target, budget=0.2, held_out=paths[1])
    every = {"what_if": True, "review_below": 0.8, "top": 200, "cost": 1, "gain": 5} if target == "churned" else {}
    model.classify_file(paths[0], paths[2], reasons=True, **every)
    model.classify_file(paths[2], paths[3])
    for source in (*paths[1:], together(*paths, target=target)):
        examples = load_examples(source, Settings(target=target)).examples
        assert ({field.name for field in examples.fields}, examples.rows) == (set(table) - {target}, 200)
