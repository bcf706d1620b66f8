"""A file is scored only on rows that the model has not learned from."""

import io

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.model.whole_file import FileClassifier
from rowcast.tables import hashing
from rowcast.tables.reading import read_table
from tests.samples import customers, saved


def summary_of(model, folder, table):
    return FileClassifier(model, saved(folder, table)).write(io.BytesIO())


def test_the_training_rows_get_no_score(churn_model, tmp_path):
    summary = summary_of(churn_model, tmp_path, customers())
    assert (summary.score, summary.learned_rows) == (None, 300)
    assert "about 300" in summary.warnings[0]


def test_beside_new_rows_only_those_are_scored(churn_model, tmp_path):
    new = customers(400, seed=5).assign(churned=lambda rows: rows.churned.map({"left": "stayed", "stayed": "left"}))
    summary = summary_of(churn_model, tmp_path, pd.concat([customers(), new]))
    assert summary.score.accuracy < 0.1
    assert 330 < summary.score.rows <= 400
    assert summary.learned_rows == pytest.approx(300, abs=25)


@pytest.mark.parametrize("copies", [1, 20])
def test_new_rows_are_all_scored_however_often_they_repeat(churn_model, tmp_path, copies):
    for seed in range(1, 9):
        summary = summary_of(churn_model, tmp_path, pd.concat([customers(40, seed)] * copies))
        assert (summary.score.rows, summary.warnings) == (40 * copies, [])


def test_rows_that_coincide_by_chance_are_new(tmp_path):
    def answers(seed):
        table = pd.DataFrame(np.random.default_rng(seed).integers(0, 3, (500, 4)), columns=list("abcd"))
        return table.assign(y=table.a + np.random.default_rng(seed + 9).random(500) * 2 > 2)

    assert summary_of(rowcast.train(answers(0)), tmp_path, answers(1)).score.rows == 500


def test_the_filter_is_wrong_about_one_new_row_in_ten(churn_model):
    _, values = churn_model.read(read_table(customers(3000, seed=1)))
    assert churn_model.manifest.learned_rows.hits(hashing.of_rows(values)).mean() == pytest.approx(0.1, abs=0.03)
