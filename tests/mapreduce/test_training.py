"""Training by partition, in this process."""

from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest

from rowcast.errors import InputError
from rowcast.history.store import NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Job, Sizes
from rowcast.mapreduce.sampling import take_sample
from rowcast.mapreduce.training import train_by_partition
from rowcast.model.model import Model
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from tests.samples import customers, noise

SMALL = Sizes(sample_rows=1000, held_rows=600, partition_rows=1000, partitions=3)


def trained(frame, split_rows=1000, sizes=SMALL, **settings):
    cluster = InProcess(read_table(frame), split_rows)
    return train_by_partition(lambda: cluster, Settings(**settings), NoHistory(), sizes=sizes)


def accuracy(model, frame):
    return np.mean(np.array(model.predict(frame)) == frame.iloc[:, -1])


@pytest.fixture(scope="module")
def churn():
    return trained(customers(3500))


def test_the_result_is_an_ordinary_model_whose_report_holds_on_new_rows(churn):
    model, fresh = Model.from_bytes(churn.model.to_bytes()), customers(3000, seed=1)
    low, high = model.report.metrics.accuracy_interval
    assert max(low, 0.95) < accuracy(model, fresh) < high
    assert model.report.rows == 3500
    onnx.checker.check_model(model.contents.graph, full_check=True)
    assert 450 < sum(score.rows for score in model.report.by_class) < 800
    assert "3 partitions" in model.report.validation
    assert model.report.columns[0].name == "spend"


def test_the_run_records_the_whole_table(churn):
    assert churn.run.traits.rows == 3500
    assert [one.candidate for one in churn.run.executions] == churn.model.manifest.portfolio
    assert all(one.cpu_seconds > 0 and one.peak_memory_mb > 0 for one in churn.run.executions)


def test_other_splits_and_other_spellings_give_the_same_model(churn):
    frame = customers(3500)
    frame["spend"] = [f"${value:,.2f}" for value in frame.spend]
    again = trained(frame, split_rows=333).model
    assert again.contents.graph == churn.model.contents.graph
    assert again.manifest.data_hash == churn.model.manifest.data_hash


def test_rare_classes_are_predicted_without_being_overrated():
    frame = noise(3500)
    frame["label"] = np.where(frame.x1 + frame.x2 / 2 > 0, "yes", "no")
    frame.loc[:11, "x0"] = np.linspace(8, 9, 12)
    frame.loc[:11, "label"] = "apart"
    frame.loc[12:71, "label"] = "anywhere"
    model = trained(frame.sort_values("label")).model
    assert model.predict({"x0": 8.5, "x1": 0, "x2": 0}) == ["apart"]
    assert model.predict_proba(noise(500, seed=1))["anywhere"].mean() == pytest.approx(60 / 3500, rel=0.5)


def test_repeated_noise_is_no_better_than_guessing():
    frame = noise(900).assign(shop=[f"shop {row % 300}" for row in range(900)])[["x0", "x1", "shop", "label"]]
    report = trained(pd.concat([frame] * 3)).model.report
    assert not report.better_than_guessing


def test_what_partitions_learn_of_categories_and_words_is_merged():
    random = np.random.default_rng(0)
    shop, late = random.integers(0, 90, 3500), random.random(3500) < 0.5
    words = random.choice(["the", "parcel", "came", "box", "driver", "today", "again", "door"], (3500, 4))
    note = [" ".join([*some, "late" if one else "early"]) for some, one in zip(words, late, strict=True)]
    frame = pd.DataFrame({"shop": [f"shop-{one}" for one in shop], "note": note})
    frame["label"] = np.where(late & (shop % 2 == 0), "refund", "kept")
    assert accuracy(trained(frame[:3000]).model, frame[3000:]) > 0.97


def test_selection_drops_noise_and_the_model_stops_asking_for_it():
    frame = noise(3500, 12)
    frame["label"] = np.where(frame.x1 + frame.x7 > 0, "yes", "no")
    model = trained(frame, select_features=True).model
    assert {"x1", "x7"} <= set(model.inputs)
    assert len(model.report.excluded_columns) == 12 - len(model.inputs) >= 9
    assert model.report.selection.partitions == 3
    assert accuracy(model, frame[[*model.inputs, "label"]]) > 0.95


def test_a_change_over_time_shows_in_the_latest_period():
    frame = noise(3000, 2).assign(day=np.arange(3000) // 10)[["x0", "x1", "day", "label"]]
    frame["label"] = np.where((frame.x0 > 0) ^ (frame.day >= 240), "yes", "no")
    assert trained(frame, time="day").model.report.latest_period.clearly_worse


def test_rows_past_the_limit_on_size_are_reported():
    sizes = Sizes(sample_rows=1000, held_rows=300, partition_rows=500, partitions=2, cells=8000)
    report = trained(noise(20_000, 2), sizes=sizes).model.report
    assert report.rows < 5000
    assert any(f"{report.rows:,} of the 20,000 rows were used" in warning for warning in report.warnings)


def test_partitions_whose_graphs_would_pass_the_limit_are_left_out_and_reported(churn):
    room = len(churn.model.contents.graph) // 2
    model = trained(customers(3500), sizes=replace(SMALL, model_bytes=room)).model
    assert len(model.contents.graph) <= room
    assert "1 partition." in model.report.validation
    assert any(f"{model.report.rows:,} of the 3,500 rows were used" in warning for warning in model.report.warnings)


def test_long_text_is_bounded_by_its_bytes_on_the_driver_and_in_a_partition():
    words = np.random.default_rng(0).choice(["the", "parcel", "came", "box", "late", "today", "door"], (2000, 5))
    frame = noise(2000).assign(x0=list(map(" ".join, words)))
    cluster, sizes = InProcess(read_table(frame)), Sizes(cells=2_000_000)
    cluster.row_bytes = 64_000
    partitioner = Job.of(take_sample(cluster, Settings(), 2000), Settings(), NoHistory(), sizes, cluster).partitioner
    assert sizes.sampled(cluster) == 200
    assert partitioner.held_below < 0.15 and partitioner.partitions == 2


def test_deep_ensembles_of_partitions_become_one_model():
    pytest.importorskip("torch")
    model = trained(customers(1500), method="deep", budget=10).model
    onnx.checker.check_model(model.contents.graph, full_check=True)
    assert model.report.method == "deep"
    assert model.report.members[0].name == "deep_ensemble"
    assert model.report.ensemble.rule in ("cascade", "vote")
    assert accuracy(model, customers(500, seed=1)) > 0.8


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [(3000, {"method": "classic"}, "cannot run on Spark"), (60, {}, "too few for Spark")],
)
def test_what_cannot_be_trained_by_partition_is_refused(rows, settings, message):
    with pytest.raises(InputError, match=message):
        trained(customers(rows), **settings)
