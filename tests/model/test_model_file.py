import io
import json
import os
import subprocess
import sys
import zipfile

import onnx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rowcast
from rowcast import InputError, Model
from rowcast.files import atomic_write
from rowcast.model.archive import Contents, write_archive
from tests.samples import customers, saved


def with_manifest(model, **changes):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(name, json.dumps(json.loads(data) | changes) if name == "manifest.json" else data)
    return file.getvalue()


def test_a_saved_model_answers_and_reports_as_before(churn_model, tmp_path):
    churn_model.save(tmp_path / "m.rowcast")
    loaded = rowcast.load(tmp_path / "m.rowcast")
    assert loaded.report == churn_model.report
    pd.testing.assert_frame_equal(loaded.predict_proba(customers()), churn_model.predict_proba(customers()))
    assert zipfile.ZipFile(tmp_path / "m.rowcast").namelist() == ["manifest.json", "model.onnx", "rows.bloom"]


def test_the_graph_is_valid_onnx(churn_model):
    for model in (churn_model, rowcast.train(customers(60), model="decision_tree")):
        onnx.checker.check_model(model.contents.graph, full_check=True)
    assert b"TreeEnsemble" in model.contents.graph


@pytest.mark.parametrize(("model", "holds_rows"), [("knn", True), ("svm", True), ("naive_bayes", False)])
def test_the_manifest_says_whether_training_rows_are_inside(model, holds_rows):
    manifest = rowcast.train(customers(60), model=model).manifest
    assert manifest.contains_training_rows is holds_rows
    assert manifest.settings.model == model
    assert len(manifest.data_hash) == 64


def test_a_newer_format_gets_a_clear_message(churn_model):
    with pytest.raises(InputError, match=r"newer Rowcast.*Upgrade"):
        Model.from_bytes(with_manifest(churn_model, format=99))


def test_a_manifest_that_does_not_fit_its_graph_is_damaged(churn_model):
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(with_manifest(churn_model, encoding={"features": [{"kind": "number", "inputs": [0]}]}))


def test_a_share_of_filled_rows_that_is_no_share_is_damaged(churn_model):
    fields = churn_model.manifest.model_dump(mode="json")["fields"]
    assert Model.from_bytes(with_manifest(churn_model, fields=fields))
    fields[0]["filled"] = 1e308
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(with_manifest(churn_model, fields=fields))


def test_a_report_of_other_columns_is_damaged(churn_model):
    report = churn_model.report.model_dump()
    report["columns"][0]["name"] = "other"
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(with_manifest(churn_model, report=report))


@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255), cut=st.booleans())
def test_a_changed_byte_is_refused_or_changes_nothing(churn_model, place, byte, cut):
    data = bytearray(churn_model.to_bytes())
    at = int(place * len(data))
    data[at:] = b"" if cut else bytes([byte]) + data[at + 1 :]
    try:
        assert Model.from_bytes(bytes(data)).contents.graph == churn_model.contents.graph
    except InputError as error:
        assert "damaged" in str(error) or "unpacks" in str(error)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = saved(tmp_path, "old")
    with pytest.raises(OSError, match="full"), atomic_write(path) as file:
        file.write(b"half")
        raise OSError("the disk is full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_predicting_imports_no_training_library(churn_model, tmp_path):
    churn_model.save(tmp_path / "m.rowcast")
    script = (
        "import sys, rowcast; model = rowcast.load(sys.argv[1]); model.predict(sys.argv[2]);"
        "print({'sklearn', 'lightgbm', 'scipy', 'onnx', 'torch', 'pandas', 'pyarrow', 'duckdb'} & set(sys.modules))"
    )
    arguments = [tmp_path / "m.rowcast", saved(tmp_path, customers(20))]
    assert subprocess.check_output([sys.executable, "-c", script, *arguments], text=True) == "set()\n"


def test_predicting_leaves_no_telemetry_behind(churn_model, tmp_path):
    churn_model.save(tmp_path / "m.rowcast")
    (user := tmp_path / "user").mkdir()
    command = [sys.executable, "-m", "rowcast", "predict", tmp_path / "m.rowcast", saved(tmp_path, customers(20))]
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    subprocess.run(command, env={"HOME": str(user), **inherited}, check=True, capture_output=True)
    assert list(user.iterdir()) == []


@pytest.mark.parametrize("location", ["secret.bin", "{folder}/secret.bin", "../secret.bin", "..{folder}/secret.bin"])
def test_a_graph_cannot_read_a_local_file(churn_model, tmp_path, monkeypatch, location):
    graph = onnx.load_from_string(churn_model.contents.graph)
    tensor = max(graph.graph.initializer, key=lambda one: len(one.raw_data))
    saved(tmp_path, tensor.raw_data, "secret.bin")
    monkeypatch.chdir(tmp_path)
    onnx.external_data_helper.set_external_data(tensor, location.format(folder=tmp_path))
    tensor.ClearField("raw_data")
    file = io.BytesIO()
    write_archive(Contents(churn_model.manifest, graph.SerializeToString()), file)
    with pytest.raises(InputError, match="damaged"):
        Model.from_bytes(file.getvalue())
