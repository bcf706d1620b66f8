"""Real Spark jobs, in one local JVM on loopback, which tries a task twice."""

import datetime
import gzip
import json
import operator
import shutil
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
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
from rowcast.tables.table import Table
from tests.amounts.rents import flats, in_dollars
from tests.samples import cells, customers, saved

pytest.importorskip("pyspark")
pytestmark = [
    pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java"),
    pytest.mark.filterwarnings("ignore:distutils Version classes"),
]

from pyspark import TaskContext  # noqa: E402
from pyspark.sql import SparkSession  # noqa: E402

from rowcast.mapreduce import sampling  # noqa: E402
from rowcast.mapreduce import spark as jobs  # noqa: E402
from rowcast.mapreduce.spark import classify_on_spark, literal, scan_on_spark  # noqa: E402
from rowcast.mapreduce.spark_errors import plain_errors  # noqa: E402
from rowcast.mapreduce.spark_files import Files  # noqa: E402
from rowcast.mapreduce.spark_table import SparkTable, by_split  # noqa: E402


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
        with SparkSession.builder.master("local[1,2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture
def command(spark, monkeypatch, capsys):
    """Runs `rowcast` with the module's session, which it must then leave running."""
    monkeypatch.setattr(SparkSession, "stop", lambda _: None)

    def run(*arguments):
        return main([*map(str, arguments), "--spark", "local[1,2]"]), *capsys.readouterr()

    return run


def test_spark_trains_the_very_model_that_this_process_does(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # As Spark does for its workers.
    frame = customers(3000).replace({"plan": {"plus": "supérieur", "pro": "privilégié"}}).sort_values("churned")
    text = "Customers\n\n" + frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    sums = frame.select_dtypes("number").sum().reindex(frame.columns).to_frame().T
    text += sums.to_csv(index=False, header=False, sep=";", decimal=",") + "\nSource: CRM\n"
    path = saved(tmp_path, text.encode("cp1252"), "50% off [new].csv")
    table, sizes = SparkTable(spark, literal(str(path)), path.name, split_bytes=40_000), Sizes(1000, 500, 1300)
    on_spark, here = (
        train_by_partition(connect, Settings(), NoHistory(), sizes=sizes).model
        for connect in (lambda: table, lambda: InProcess(read_table(path)))
    )
    assert len(table.reading.places) == 3
    assert on_spark.contents.graph == here.contents.graph
    assert on_spark.manifest.data_hash == here.manifest.data_hash
    assert on_spark.report.left_out_rows == here.report.left_out_rows
    assert [rows.lines for rows in here.report.left_out_rows if rows.reason == "a totals row"] == [[3004]]
    assert on_spark.report.warnings == here.report.warnings
    assert any("is not UTF-8" in warning for warning in here.report.warnings)


def test_the_command_trains_on_parquet_parts_and_remembers_the_run(command, tmp_path):
    customers(600).replace({"left": "01", "stayed": "02"}).to_parquet(tmp_path / "parts", partition_cols=["churned"])
    status, out, _ = command("train", tmp_path / "parts", "-o", tmp_path / "model", "--json")
    assert (status, json.loads(out)["rows"], json.loads(out)["target"]) == (0, 600, "churned")
    assert rowcast.load(tmp_path / "model").predict(customers().assign(spend=0)[:1]) == ["01"]
    assert [run.table for run in LocalHistory().runs(EVERY_RUN, 5)] == ["parts"]


def test_the_command_classifies_messy_csv_parts_as_one_machine_does(command, churn_model, tmp_path):
    frame, parts = customers(900, seed=2).assign(note='=say "hi",\ntwice', town="Bath"), tmp_path / "parts"
    frame.loc[[590, 650], "town"] = "Châteauneuf"
    frame.loc[:699, "joined"] = "2024-03-02"  # Only the last part shows which comes first, the day or the month.
    frame["joined"] = pd.to_datetime(frame.joined).dt.strftime("%m/%d/%Y")

    def text(rows, end="\r\n"):
        return rows.to_csv(index=False, sep=";", decimal=",", lineterminator=end)

    (parts / "d more").mkdir(parents=True)
    saved(parts, text(frame[:0]), "a.csv")
    saved(parts, f"Customers\r\n\r\n{text(frame[:600])}\r\nSource: CRM".encode("cp1252"), "b.csv")
    saved(parts, text(frame[600:700], "\r").encode("utf-8-sig"), "c #1, 50%.csv")
    saved(parts / "d more", gzip.compress(text(frame[700:]).encode()), "b.csv.gz")
    churn_model.save(tmp_path / "model")
    with (tmp_path / "alone.csv").open("wb") as file:
        expected = FileClassifier(churn_model, saved(tmp_path, text(frame))).write(file)
    status, out, _ = command("predict", tmp_path / "model", parts, "-o", tmp_path / "out", "--json")
    summary = json.loads(out)["summary"]
    assert (status, summary["counts"]) == (0, expected.counts)
    for name, figure in expected.score:
        assert summary["score"][name] == (pytest.approx(figure) if isinstance(figure, float) else figure)
    written = pd.concat(pd.read_csv(part) for part in (tmp_path / "out").glob("part-*") if part.stat().st_size)
    written["spend"] = written.spend.str.replace(",", ".").astype(float)
    alone = pd.read_csv(tmp_path / "alone.csv", sep=";", decimal=",")
    pd.testing.assert_frame_equal(
        *(one.sort_values(["spend", "visits"], ignore_index=True) for one in (written, alone))
    )
    status, _, error = command("predict", tmp_path / "model", parts, "-o", tmp_path / "out")
    assert (status, error) == (2, '"out" already exists. Name a new folder for the result.\n')
    assert list((tmp_path / "out").glob("part-*"))


def test_an_amount_is_learned_and_its_files_are_scored_as_on_one_machine(command, tmp_path):
    table, path = saved(tmp_path, in_dollars(flats(600))), tmp_path / "model"
    status, out, _ = command("train", table, "-o", path)
    assert status == 0 and "Usually within $" in out
    model, fresh, parts = rowcast.load(path), flats(300, seed=1), tmp_path / "parts"
    fresh["rent"] = fresh.rent.round() + np.where(fresh.index < 150, 0.125, 0.5)  # Only b.csv proves its decimal mark.
    parts.mkdir()
    for name, rows in (("a.csv", fresh[:150]), ("b.csv", fresh[150:])):
        saved(parts, rows.to_csv(index=False, sep=";", decimal=","), name)
    status, out, _ = command("predict", path, parts, "-o", tmp_path / "out", "--json")
    summary, values = json.loads(out)["summary"], model.predict(fresh)
    assert (summary["score"]["status"], summary["total"]) == ("healthy", pytest.approx(sum(values), rel=1e-4))
    assert summary["score"]["mae"] == pytest.approx((fresh.rent - values).abs().mean(), rel=1e-3)


def test_parquet_columns_come_back_untouched(spark, churn_model, tmp_path):
    others = {"big.id": range(2**60, 2**60 + 200), "Prediction": "x", "_metadata": 1, "a`b": datetime.date(1, 1, 1)}
    frame = customers(200).assign(**others, left=pd.Timestamp("1899-12-30", tz="UTC").as_unit("us"))
    frame["joined"] = pd.to_datetime(frame.joined).dt.as_unit("ns")
    frame.to_parquet(tmp_path / "in.parquet")
    classify_on_spark(spark, churn_model, str(tmp_path / "in.parquet"), str(tmp_path / "out.parquet"), reasons=True)
    written = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written[frame.columns], frame.astype({"joined": "datetime64[us]"}))
    assert written.iloc[:, frame.shape[1]].tolist() == churn_model.predict(frame)
    assert written.filter(like="reasons").squeeze().str.contains("spend").any()


def test_parquet_cells_are_those_of_one_machine_and_a_part_that_arrives_later_is_not_read(spark, tmp_path):
    moment = datetime.datetime(2024, 1, 31, 10, 30, 0, 250_000)
    columns = {f"waited {unit}": pa.array([moment - moment.min], pa.duration(unit)) for unit in ("s", "ms", "us")}
    columns |= {f"at {zone}": pa.array([moment], pa.timestamp("ns", zone)) for zone in (None, "UTC")}
    columns |= {"id": pa.array([2**63 + 1], pa.uint64()), "ID": [7], "share": pa.array([0.1], pa.float32())}
    columns |= {"none": [None], "yes": [True], "tags": [["a", "b"]], "essay": ["word " * 10_000]}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = SparkTable(spark, str(tmp_path), "parts")
    shutil.copy(tmp_path / "a.parquet", tmp_path / "b.parquet")
    read = table.reduce(lambda split: list(split.tables), operator.add)
    assert cells(Table.joined(read)) == cells(read_table(tmp_path / "a.parquet"))
    assert table.row_bytes == 50_000
    assert int(table.frame.sparkSession.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch")) * 50_000 < 2**31


def test_parts_whose_durations_differ_in_unit_are_refused(spark, tmp_path):
    for unit in ("s", "ms"):
        pyarrow.parquet.write_table(
            pa.table({"waited": pa.array([5], pa.duration(unit))}), tmp_path / f"{unit}.parquet"
        )
    with pytest.raises(InputError, match='"waited" differs in type'):
        SparkTable(spark, str(tmp_path), "parts")


def test_the_callers_settings_reach_the_job_and_stay_as_they_were(spark, tmp_path):
    spark.conf.set("fs.example.key", "secret")
    assert Files(spark, str(saved(tmp_path, "a\n1\n")), "table").spark.conf.get("fs.example.key") == "secret"
    assert spark.conf.get("spark.sql.caseSensitive") == "false"


def test_a_task_that_runs_twice_writes_and_counts_its_rows_once(spark, churn_model, tmp_path, monkeypatch):
    as_text = jobs.as_text

    def lost_at_first(tables, format_):
        yield from as_text(tables, format_)
        if not TaskContext.get().attemptNumber():
            raise OSError("The machine is gone.")

    monkeypatch.setattr(jobs, "as_text", lost_at_first)
    summary = classify_on_spark(spark, churn_model, str(saved(tmp_path, customers(50))), f"{tmp_path}/out")
    assert [summary.rows] == [len(pd.read_csv(part)) for part in (tmp_path / "out").glob("part-*")] == [50]


def test_parts_that_stay_on_the_workers_disks_are_not_called_a_result(spark, churn_model, tmp_path, monkeypatch):
    write = jobs._write

    def elsewhere(*arguments):
        write(*arguments)
        next((tmp_path / "out").glob("part-*")).unlink()

    monkeypatch.setattr(jobs, "_write", elsewhere)
    with pytest.raises(InputError, match="to their own disks"):
        classify_on_spark(spark, churn_model, str(saved(tmp_path, customers(50))), f"{tmp_path}/out")
    assert not (tmp_path / "out").exists()


def test_nothing_is_published_for_a_file_with_a_blank_column(spark, churn_model, tmp_path):
    with pytest.raises(InputError, match='"spend" is blank in all 50 rows'):
        classify_on_spark(spark, churn_model, str(saved(tmp_path, customers(50).assign(spend=""))), f"{tmp_path}/out")
    assert not (tmp_path / "out").exists()


def test_a_batch_that_spans_splits_is_cut_between_them():
    batch = pa.record_batch({"cell": [1, 2, 3, 4], "file": ["a", "a", "a", "b"], "start": [0, 0, 64, 64]})
    assert [part["cell"].to_pylist() for part in by_split([batch, batch[:1]])] == [[1, 2], [3], [4], [1]]


def test_a_named_code_page_is_used(spark, tmp_path):
    path = saved(tmp_path, ("niño,b\n" + "1,x\n2,y\n" * 5).encode("cp850"))
    header = SparkTable(spark, str(path), path.name, encoding="cp850").header
    assert (header.names, header.origin.warnings) == (["niño", "b"], [])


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
        ("at 10:30.csv", b"a,b\n1,2\n", "colon in a file's name"),
        ("cut.csv.gz", gzip.compress(b"a,b\n1,2\n" * 50)[:-12], "damaged or unfinished gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_spark_cannot_read_gets_a_plain_message(spark, tmp_path, name, content, message):
    if content is not None:
        saved(tmp_path, content, name)
    with pytest.raises(InputError, match=message):
        scan_on_spark(spark, str(tmp_path / name))


@pytest.mark.parametrize(("folder", "message"), [("_delta_log", "Delta or Hudi"), ("year=2024", "files outside")])
def test_a_folder_that_spark_would_misread_is_refused(spark, tmp_path, folder, message):
    (tmp_path / folder).mkdir()
    for name in ("a.parquet", "b.parquet", f"{folder}/c.parquet"):
        customers(5).to_parquet(tmp_path / name)
    with pytest.raises(InputError, match=message):
        scan_on_spark(spark, str(tmp_path))


def test_a_rule_and_what_ifs_apply_as_on_one_machine_and_the_rest_is_refused(command, churn_model, tmp_path):
    path, model = saved(tmp_path, customers(150, seed=3)), tmp_path / "model"
    churn_model.save(model)
    expected = churn_model.classify_file(path, tmp_path / "alone.csv", cost=1, gain=5, review_below=0.9, what_if=True)
    options = ["--cost", "1", "--gain", "5", "--review-below", "0.9", "--what-if"]
    summary = json.loads(command("predict", model, path, "-o", tmp_path / "out", "--json", *options)[1])["summary"]
    assert summary["decision"] == expected.decision
    written = pd.concat(pd.read_csv(part) for part in (tmp_path / "out").glob("part-*") if part.stat().st_size)
    assert sorted(written.what_if.dropna()) == sorted(pd.read_csv(tmp_path / "alone.csv").what_if.dropna())
    for arguments in (
        ["predict", model, path, "--top", "5"],
        ["train", path, "--audit", "plan"],
        ["train", path, "--held-out", tmp_path / "held.csv"],
    ):
        status, _, error = command(*arguments, "-o", tmp_path / "refused")
        assert (status, error.startswith(f"{arguments[-2]} is not offered on Spark")) == (2, True)
