"""Real Spark jobs, in one local JVM on loopback."""

import gzip
import json
import shutil
import sys

import pandas as pd
import pyarrow as pa
import pytest

import rowcast
from rowcast.cli.main import main
from rowcast.errors import InputError
from rowcast.history.profiles import EVERY_RUN
from rowcast.history.store import LocalHistory, NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.training import train_by_partition
from rowcast.model.whole_file import FileClassifier
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from tests.samples import customers, saved

pytest.importorskip("pyspark")
pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"),
    pytest.mark.filterwarnings("ignore:distutils Version classes"),
]

from pyspark.sql import SparkSession  # noqa: E402

from rowcast.mapreduce import sampling  # noqa: E402
from rowcast.mapreduce.spark import classify_on_spark, literal, scan_on_spark  # noqa: E402
from rowcast.mapreduce.spark_table import SparkTable, by_split, plain_errors  # noqa: E402


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.ui.enabled": False,
        "spark.local.dir": str(tmp_path_factory.mktemp("spark")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # Halves a short run's CPU.
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture
def command(spark, monkeypatch, capsys):
    """Runs `rowcast` with the module's session, which it must then leave running."""
    monkeypatch.setattr(SparkSession, "stop", lambda _: None)

    def run(*arguments):
        return main([*map(str, arguments), "--spark", "local[1]"]), *capsys.readouterr()

    return run


def test_spark_trains_the_very_model_that_this_process_does(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # As Spark does for its workers.
    frame = customers(3000).replace({"plan": {"plus": "supérieur", "pro": "privilégié"}}).sort_values("churned")
    text = "Customers\n\n" + frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n") + "\nSource: CRM\n"
    path = saved(tmp_path, text.encode("cp1252"), "50% off [new].csv")
    table, sizes = SparkTable(spark, literal(str(path)), path.name, split_bytes=40_000), Sizes(1000, 500, 1300)
    on_spark, here = (
        train_by_partition(connect, Settings(), NoHistory(), sizes=sizes).model
        for connect in (lambda: table, lambda: InProcess(read_table(path)))
    )
    assert len(table.reading.places) == 3
    assert on_spark.contents.graph == here.contents.graph
    assert on_spark.manifest.data_hash == here.manifest.data_hash
    assert on_spark.report.left_out_rows == here.report.left_out_rows != []


def test_the_command_trains_on_parquet_parts_and_remembers_the_run(command, tmp_path):
    customers(600).replace({"left": "01", "stayed": "02"}).to_parquet(tmp_path / "parts", partition_cols=["churned"])
    status, out, _ = command("train", tmp_path / "parts", "-o", tmp_path / "model", "--json")
    assert (status, json.loads(out)["rows"], json.loads(out)["target"]) == (0, 600, "churned")
    assert rowcast.load(tmp_path / "model").predict(customers().assign(spend=0)[:1]) == ["01"]
    assert [run.table for run in LocalHistory().runs(EVERY_RUN, 5)] == ["parts"]


def test_the_command_classifies_csv_parts_as_one_machine_does(command, churn_model, tmp_path):
    frame, parts = customers(400, seed=2).assign(note='=say "hi",\ntwice'), tmp_path / "parts"
    parts.mkdir()
    saved(parts, frame[:250], "a.csv")
    saved(parts, gzip.compress(frame[250:].to_csv(index=False).encode()), "b.csv.gz")
    churn_model.save(tmp_path / "model")
    with (tmp_path / "alone.csv").open("wb") as file:
        expected = FileClassifier(churn_model, saved(tmp_path, frame)).write(file)
    status, out, _ = command("predict", tmp_path / "model", parts, "-o", tmp_path / "out", "--json")
    summary = json.loads(out)["summary"]
    assert (status, summary["counts"], summary["score"]) == (0, expected.counts, pytest.approx(dict(expected.score)))
    written = pd.concat(map(pd.read_csv, sorted((tmp_path / "out").glob("part-*"))), ignore_index=True)
    pd.testing.assert_frame_equal(written, pd.read_csv(tmp_path / "alone.csv"))
    status, _, error = command("predict", tmp_path / "model", parts, "-o", tmp_path / "out")
    assert (status, error) == (2, '"out" already exists. Name a new folder for the result.\n')
    assert list((tmp_path / "out").glob("part-*"))


def test_parquet_columns_come_back_untouched(spark, churn_model, tmp_path):
    frame = customers(200).assign(**{"big.id": range(2**60, 2**60 + 200)})
    frame["joined"] = pd.to_datetime(frame.joined).dt.date
    frame.to_parquet(tmp_path / "in.parquet")
    classify_on_spark(spark, churn_model, str(tmp_path / "in.parquet"), str(tmp_path / "out.parquet"), reasons=True)
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written[frame.columns], frame)
    assert written.prediction.tolist() == churn_model.predict(frame)
    assert written.reasons.str.contains("spend").any()


def test_nothing_is_published_for_a_file_with_a_blank_column(spark, churn_model, tmp_path):
    with pytest.raises(InputError, match='"spend" is blank in all 50 rows'):
        classify_on_spark(spark, churn_model, str(saved(tmp_path, customers(50).assign(spend=""))), f"{tmp_path}/out")
    assert not (tmp_path / "out").exists()


def test_a_batch_that_spans_splits_is_cut_between_them():
    batch = pa.record_batch({"cell": [1, 2, 3, 4], "file": ["a", "a", "a", "b"], "start": [0, 0, 64, 64]})
    assert [part["cell"].to_pylist() for part in by_split([batch, batch[:1]])] == [[1, 2], [3], [4], [1]]


def test_cells_of_several_lines_are_not_cut(spark, tmp_path):
    path = saved(tmp_path, customers(300).assign(plan="one\n" * 30))
    assert sampling.scan(SparkTable(spark, str(path), path.name, split_bytes=10_000)).rows == 300


def test_a_ragged_line_in_a_late_split_reaches_the_driver_with_its_number(spark, tmp_path):
    lines = customers(900).to_csv(index=False).splitlines()
    path = saved(tmp_path, "\n".join([*lines[:799], "1,2,3,4,5,6", *lines[799:]]))
    with pytest.raises(InputError, match=r'^Line 800 of "table.csv" has 6 cells'), plain_errors(path.name):
        sampling.scan(SparkTable(spark, str(path), path.name, split_bytes=20_000))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.csv", None, "finds no file"),
        ("empty.csv", b"", "is empty"),
        ("cut.parquet", b"PAR1" + b"x" * 100, "damaged or unfinished Parquet"),
        ("cut.csv.gz", gzip.compress(b"a,b\n1,2\n" * 50)[:-12], "damaged or unfinished gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_spark_cannot_read_gets_a_plain_message(spark, tmp_path, name, content, message):
    if content is not None:
        saved(tmp_path, content, name)
    with pytest.raises(InputError, match=message):
        scan_on_spark(spark, str(tmp_path / name))
