import json
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

from rowcast.cli.main import main
from tests.samples import PENGUINS, customers, noise, saved


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def model_file(churn_model, tmp_path):
    churn_model.save(tmp_path / "churn.rowcast")
    return tmp_path / "churn.rowcast"


def test_train_predict_and_history_print_one_json_document_each(run, tmp_path):
    status, out, err = run("train", PENGUINS, "-o", tmp_path / "m", "--exclude", "year", "--budget", "0.5", "--json")
    report = json.loads(out)
    assert (status, err) == (0, "")
    assert report["excluded_columns"] == [{"name": "year", "reason": "you left it out"}]
    assert report["resources"].keys() == {"seconds", "cpu_seconds", "peak_memory_mb"}
    first, *rest = json.loads(run("predict", tmp_path / "m", PENGUINS, "--json")[1])["predictions"]
    assert (first["label"], len(rest)) == ("Adelie", 343)
    assert first["confidence"] == first["probabilities"]["Adelie"]
    assert [one["table"] for one in json.loads(run("history", "--json")[1])["runs"]] == ["penguins.csv"]


def test_the_report_shows_users_text_as_text(run, tmp_path):
    table = customers(80).rename(columns={"spend": "[red]spend\x1b[2J"})
    status, out, _ = run("train", saved(tmp_path, table), "-o", tmp_path / "m", "--model", "decision_tree")
    assert status == 0
    assert "always guessing" in out
    assert "[red]spend" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["scan", PENGUINS], "gender"),
        (["suggest", PENGUINS], "naive_bayes"),
        (["history", "list", "--shipped"], "shipped"),
    ],
)
def test_tables_are_printed_for_people(run, arguments, shown):
    status, out, _ = run(*arguments)
    assert status == 0
    assert shown in out


def test_predict_prints_or_writes_the_rows_with_their_answers(run, model_file, tmp_path):
    path = saved(tmp_path, customers(5).drop(columns="churned"))
    header = run("predict", model_file, path)[1].splitlines()[0]
    assert header == "spend,plan,joined,visits,prediction,confidence,probability_left,probability_stayed,unusual"
    for name, read in (
        ("o.xlsx", partial(pd.read_excel, engine="openpyxl")),
        ("o.parquet", pd.read_parquet),
        ("o.csv.gz", pd.read_csv),
    ):
        assert run("predict", model_file, path, "-o", tmp_path / name)[0] == 0
        assert read(tmp_path / name).prediction.tolist() == customers(5).churned.tolist()


def test_bad_input_gets_status_2_and_one_line_and_loses_nothing(run, model_file, tmp_path):
    table = saved(tmp_path, customers(30))
    ragged = saved(tmp_path, table.read_text() + "1,2\n" + "5,pro,2024-01-01,1,left\n", "ragged.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, cause in [
        (["train", tmp_path / "none.csv", "-o", tmp_path / "m"], "no file"),
        (["train", table, "-o", table], "would destroy"),
        (["train", table, "-o", tmp_path / "no" / "m"], "does not exist"),
        (["train", table, "-o", model_file, "--target", "nope"], "no column"),
        (["train", table, "-o", model_file, "--type", "plan"], "names no kind"),
        (["train", table], "required"),
        (["predict", table, table], "not a Rowcast model"),
        (["predict", model_file, table, "-o", model_file], "would destroy"),
        (["predict", model_file, table, "--cost", "2"], "--gain"),
        (["predict", model_file, ragged], "Line 32"),
    ]:
        status, out, err = run(*arguments)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_imports_no_heavy_library():
    script = (
        "import sys; from rowcast.cli.main import parser; parser(); print({'numpy', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_models_are_compared_on_the_several_files_that_the_new_one_learned_from(run, tmp_path):
    files = [saved(tmp_path, customers(), "january.csv"), saved(tmp_path, customers(200, seed=1), "february.csv")]
    old, new = tmp_path / "old", tmp_path / "new"
    run("train", files[0], "-o", old, "--model", "naive_bayes")
    run("train", *files, "-o", new, "--model", "naive_bayes")
    assert 150 < json.loads(run("compare", old, new, *files, "--json")[1])["rows"] <= 200
    assert run("compare", old, new, files[1])[1].startswith("The models were not compared.")


def test_no_column_matters_to_a_model_that_is_no_better_than_guessing(run, tmp_path):
    out = run("train", saved(tmp_path, noise(100)), "-o", tmp_path / "m", "--model", "naive_bayes")[1]
    assert "no better than guessing" in out
    assert "Columns that matter" not in out


def test_a_band_that_holds_one_value_is_named_by_it(run, tmp_path):
    table = customers().assign(spend=lambda table: (table.spend - 1000).clip(lower=0))
    report = json.loads(run("train", saved(tmp_path, table), "-o", tmp_path / "m", "--budget", "0.5", "--json")[1])
    assert report["effects"][0]["points"][0]["value"] == "0"
