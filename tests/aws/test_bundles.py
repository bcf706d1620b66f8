"""The zips that Lambda is given, built for this Python so that they can be run here."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import rowcast
from infra import bundles
from infra.bundles import PACKAGES, ROOT, source_files
from infra.emulator.isolated import BUNDLES, cold_start, run_in_bundle, served
from tests.aws.driving import ROW
from tests.samples import customers
from tests.text.tickets import SYNONYMS, tickets, write_encoder

pytestmark = pytest.mark.skipif(
    (sys.platform, os.uname().machine) != ("linux", "x86_64") if hasattr(os, "uname") else True,
    reason="the bundles are for Linux on x86-64",
)
LAMBDA_LIMIT = 250 * 2**20


@pytest.mark.parametrize("name", PACKAGES)
def test_bundle_fits_with_the_layer_and_holds_no_training_library(name):
    files = [
        path for folder in (BUNDLES.function(name), BUNDLES.layer()) for path in folder.rglob("*") if path.is_file()
    ]
    assert sum(path.stat().st_size for path in files) < LAMBDA_LIMIT
    held = {path.name for path in BUNDLES.function(name).iterdir()}
    assert not held & {"lightgbm", "pandas", "rowcast", "scipy", "sklearn"}
    assert ("pyarrow" in held, "onnxruntime" in held) == (name == "scan", name == "classify")


def test_layer_holds_the_library_with_its_data():
    layer, library = BUNDLES.layer() / "python", ROOT / "layers"
    assert all((layer / path.relative_to(library)).is_file() for path in source_files(library / "rowcast"))


@pytest.mark.parametrize(("own", "lambdas"), [((3, 11), (3, 12)), ((3, 13), (3, 13)), ((3, 15), (3, 14))])
def test_functions_get_a_python_for_which_the_pinned_libraries_have_wheels(own, lambdas):
    assert bundles.lambda_python(own) == lambdas


def test_anyone_can_read_a_bundle_whatever_the_umask(monkeypatch, tmp_path):
    monkeypatch.setattr(bundles, "CACHE", tmp_path)
    before = os.umask(0o077)
    try:
        folder = bundles.Bundles(packages=False).function("scan")
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in folder.rglob("*")} == {0o644, 0o755}


def test_function_that_lambda_restarts_removes_the_table_that_it_was_killed_with(tmp_path):
    code = "import functions.scan.handler, tempfile; print(tempfile.mkdtemp())"
    environment = {"TMPDIR": str(tmp_path), "AWS_LAMBDA_FUNCTION_NAME": "Scan"}
    left, own = (Path(run_in_bundle("scan", code, environment=environment).strip()) for _ in range(2))
    assert not left.exists() and own.exists()


def test_each_handler_runs_from_its_bundle_alone_and_the_container_as_a_process(team, monkeypatch):
    cloud, in_process, loaded = team.cloud, team.cloud.run_handler, {}
    with served() as environment, socket.socket(type=socket.SOCK_DGRAM) as daemon:
        daemon.bind(("127.0.0.1", 0))
        daemon.settimeout(30)
        traced = {
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{daemon.getsockname()[1]}",
            "_X_AMZN_TRACE_ID": f"Root=1-67891233-{'a' * 24};Parent={'b' * 16};Sampled=1",
        }

        def from_bundle(name, event):
            if event.get("step") in ("place", "start_machine", "check_machine") or (
                name == "authorise" and name in loaded
            ):
                return in_process(name, event)  # Only here can the emulator see a machine start, or give a quota.
            ran = cold_start(cloud, name, event, environment | traced)
            loaded[name] = ran["modules"]
            return ran["answer"]

        def as_process(machine):
            command = [sys.executable, *machine.command[1:]]
            own = machine.environment | environment | {"HOME": os.devnull}
            return subprocess.run(command, cwd=ROOT, env=own).returncode

        monkeypatch.setattr(cloud, "run_handler", from_bundle)
        monkeypatch.setattr(cloud, "run_command", as_process)
        parquet = customers(120).to_parquet()
        assert team.ended(team.drop("bundled.parquet", parquet, machine="separate"))[1]["status"] == "succeeded"
        answers = team.call("POST", "/v1/models/bundled/classify", {"rows": [ROW] * 5000, "reasons": True})
        assert answers["predictions"][-1]["label"] == "left" and answers["predictions"][-1]["reasons"]
        assert b'"type": "subsegment"' in daemon.recv(65_536)
    assert set(loaded) == set(PACKAGES)
    assert not {"jwt", "aws_xray_sdk", "rowcast.service.routes.jobs"} & set(loaded["classify"])


def test_scan_bundle_reads_workbooks_and_large_or_foreign_text(tmp_path):
    table = customers(30_000).assign(plan="café à emporter")
    table.head(50).to_excel(tmp_path / "a.xlsx", index=False)
    table.to_csv(tmp_path / "b.csv", index=False, encoding="cp1252")
    code = (
        "import sys; from rowcast.tables.reading import read_table; print([read_table(p).rows for p in sys.argv[1:]])"
    )
    assert (
        run_in_bundle("scan", code, str(tmp_path / "a.xlsx"), str(tmp_path / "b.csv"), environment={})
        == "[50, 30000]\n"
    )


def test_scan_bundle_reads_nanoseconds_without_pandas(tmp_path):
    moments = pd.date_range("2024-01-01 00:00:00.000000001", periods=3, unit="ns", tz="Europe/Berlin")
    pd.DataFrame({"at": moments, "after": moments - moments[0] + pd.Timedelta(1)}).to_parquet(tmp_path / "a.parquet")
    code = "import sys; from rowcast.tables.reading import read_table; print(read_table(sys.argv[1]).rows)"
    assert run_in_bundle("scan", code, str(tmp_path / "a.parquet"), environment={}) == "3\n"


def test_pruned_bundles_keep_what_rare_paths_load():
    code = "import sys; from rowcast.aws.clients import client; print(len([client(s) for s in sys.argv[1:]]))"
    dummy = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    assert run_in_bundle("control", code, "ec2", "ecs", "emr-serverless", "service-quotas", environment=dummy) == "4\n"
    code = "from rowcast.training.deep import planning; print(planning.expected.__name__)"
    assert run_in_bundle("select", code, environment={}) == "expected\n"
    code = "import jwt; print(jwt.algorithms.has_crypto)"
    assert run_in_bundle("authorise", code, environment={}) == "True\n"


def test_classify_bundle_runs_a_sentence_encoder_with_no_means_to_download(tmp_path):
    rowcast.train(tickets(200, 0, SYNONYMS), text_model=write_encoder(tmp_path / "encoder")).save(tmp_path / "m")
    code = "import sys, rowcast; print(*rowcast.load(sys.argv[1]).predict({'text': sys.argv[2]}))"
    assert run_in_bundle("classify", code, str(tmp_path / "m"), SYNONYMS["login"][0], environment={}) == "login\n"
    assert not (BUNDLES.function("classify") / "huggingface_hub").exists()
