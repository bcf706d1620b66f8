"""One `train` serves both back ends, so their reports say the same about one table."""

import io

import numpy as np
import pandas as pd
import pytest

from rowcast import InputError
from rowcast.history.store import NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.training import train_by_partition
from rowcast.model.whole_file import FileClassifier
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import train_model
from tests.samples import customers, noise, saved


def by_partition(table, sample_rows=100_000, **settings):
    sizes = Sizes(sample_rows=sample_rows, partition_rows=1000)
    connect = lambda: InProcess(read_table(table))  # noqa: E731
    return train_by_partition(connect, Settings(**settings), NoHistory(), sizes=sizes).model


def test_both_back_ends_report_alike(tmp_path):
    table = customers(2500).sort_values("joined").astype({"visits": object})
    table.insert(0, "id", np.arange(2500))
    table.insert(0, "people", 1 + 3 * (table.churned == "left"))
    table.iloc[7, table.columns.get_loc("visits")] = "often"
    settings = {"positive": "left", "weight": "people"}
    model = by_partition(table, **settings)
    here, there = train_model(table, Settings(**settings), NoHistory()).model.report, model.report
    same = {"target", "classes", "rows", "weight", "warnings", "advice", "excluded_columns", "better_than_guessing"}
    assert there.model_dump(include=same) == here.model_dump(include=same)
    assert here.warnings
    for name in ("accuracy", "baseline_accuracy"):
        assert getattr(there.metrics, name) == pytest.approx(getattr(here.metrics, name), abs=0.04)
    assert (there.ranking.positive, there.latest_period.start) == (here.ranking.positive, here.latest_period.start)
    assert [one.columns for one in there.alternatives] == [one.columns for one in here.alternatives]
    assert FileClassifier(model, saved(tmp_path, table)).write(io.BytesIO()).learned_rows > 1800


def test_a_very_rare_outcome_is_still_ranked():
    table = noise(1000).assign(label=lambda rows: np.where(rows.x0.rank() > 996, "fraud", "fine"))
    ranking = by_partition(table, positive="fraud").report.ranking
    assert (ranking.positive, ranking.rate) == ("fraud", pytest.approx(0.004))


def test_advice_is_not_lost():
    waves = np.sin(np.arange(40) / 4 + np.random.default_rng(0).uniform(0, 6, (400, 1)))
    table = pd.DataFrame(waves, columns=[f"t{i}" for i in range(40)]).assign(y=waves[:, 0] + noise(400).x0 > 0)
    assert "deep" in by_partition(table, independent_rows=True).report.advice[0]


def test_the_latest_period_of_a_deep_model_is_scored_by_a_deep_model(monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("rowcast.training.methods.fit_plan", None)
    table = customers(400).sort_values("joined")
    monkeypatch.setattr("rowcast.training.deep.planning.budget_seconds", lambda *_: 3)
    assert by_partition(table, method="deep", select_features=False).report.latest_period.rows > 50


def test_selection_keeps_to_the_budget(monkeypatch, real_deadline):
    allowed = []
    monkeypatch.setattr("rowcast.mapreduce.selecting.search_partition", lambda *given: allowed.append(given[5]))
    by_partition(customers(400), select_features=True, budget=3)
    assert len(allowed) > 0 and max(allowed) < 3


@pytest.mark.parametrize("sample_rows", [100_000, 2000])
def test_customers_with_no_key_do_not_raise_the_score(sample_rows):
    table = noise(800, 4).loc[np.repeat(np.arange(800), 5)].reset_index(drop=True)
    table.insert(0, "spend", noise(4000, seed=1).x0)
    assert by_partition(table, sample_rows).report.metrics.accuracy < 0.62


def test_near_copies_that_cannot_be_kept_together_are_refused():
    table = noise(2000, 6).loc[np.repeat(np.arange(2000), 2)].reset_index(drop=True)
    table.iloc[:, :6] += np.random.default_rng(1).normal(0, 0.01, (4000, 6))
    with pytest.raises(InputError, match=r"near-copies.*Spark cannot keep such rows together"):
        by_partition(table, 2000)
