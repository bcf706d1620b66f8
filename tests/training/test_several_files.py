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
