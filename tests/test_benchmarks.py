"""The long checks, at a size that CI can afford. No time is asserted."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.related.shop import shop
from tests.samples import customers


def printed(name, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_feature_is_timed_through_the_service_and_beside_the_peer():
    """The other ways make the calls that their own tests make, at the price of many more processes and models."""
    lines = printed("speed", "--rows", "100", "--through", "HTTP", "peer").splitlines()[2:-1]
    timed = {feature.strip(): cells for _, feature, *cells, _ in (line.split("|") for line in lines)}
    assert all(float(cell) > 0 for feature in ("train", "workbook", "amounts: file") for cell in timed[feature])
    assert sum(bool(http.strip()) for http, _ in timed.values()) == 25


def test_corrupted_files_crash_no_reader_under_a_memory_cap_and_limits_hold():
    report = printed("fuzz", "--rounds", "8")
    assert "crashed" not in report
    assert report.count("refused in") == 5


def test_a_large_file_is_read_and_classified():
    assert printed("reading", "--rows", "6000").count("rows into a file") == 2


def test_selection_reads_a_long_history():
    assert "Selection with 2," in printed("selection", "--only-time", "--profiles", "2000")


def test_a_workbook_is_scored_beside_pandas():
    assert printed("scoring", "--rows", "300").count("a result of") == 2


def test_a_whole_file_is_scored_beside_pandas_and_lightgbm():
    assert "| generated |" in printed("whole_files", "--rows", "500", "--known", "100", "--repeats", "1")


def test_the_arena_compares_each_tables_error_with_the_published_one(tmp_path):
    customers(150).to_csv(tmp_path / "churn.csv", index=False)
    (tmp_path / "MANIFEST.csv").write_text("name,autogluon_best_4h\nchurn,0.5\n")
    _, name, error, _, ratio, *_ = printed("arena", tmp_path, "--folds", "1").splitlines()[2].split("|")
    assert name.strip() == "churn"
    assert float(ratio) == pytest.approx(2 * float(error), abs=0.001)
    assert float(ratio) < 1


def test_related_tables_are_scored_against_the_manifest(tmp_path):
    (tmp_path / "shop").mkdir()
    for table, name in zip(shop(120), ("main", "orders"), strict=True):
        table.to_csv(tmp_path / "shop" / f"{name}.csv.gz", index=False)
    (tmp_path / "MANIFEST.csv").write_text("name,label,as_of_column,log_loss_simple_summaries\nshop,lapsed,as_of,0.5\n")
    _, _, loss, ratio, *_ = printed("related", "sets", tmp_path).splitlines()[2].split("|")
    assert float(ratio) == pytest.approx(2 * float(loss), abs=0.001) and float(ratio) < 1
