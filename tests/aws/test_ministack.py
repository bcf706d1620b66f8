"""The template on ministack, which serves the HTTP API and runs each Lambda as a process."""

import io
import json
import os
import socket
import subprocess
import sys
import sysconfig
import zipfile

import boto3
import httpx
import pandas as pd
import psutil
import pytest

from examples import monthly
from infra import first_user
from infra.bundles import ROOT, cached
from infra.emulator.cloud import DUMMY_ACCOUNT
from infra.emulator.templates import function_name, keeping, of_type
from rowcast.aws.clients import client
from tests.aws.driving import ROW, until
from tests.samples import customers, saved

MINISTACK = "ministack==1.5.33"
# It would start containers for ECS, and its plain HTTP would break the policies that ask for TLS.
_LEFT_OUT = ("Budgets", "EC2", "ECS", "EMR", "Events", "S3::BucketPolicy", "SNS", "CloudWatch", "SQS::QueuePolicy")


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    def install(folder):  # Apart, because it pins its own botocore.
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
        subprocess.run([*pip, "--target", folder, MINISTACK], check=True)

    packages, folder = cached("ministack", [MINISTACK, sys.version], install), tmp_path_factory.mktemp("ministack")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"GATEWAY_PORT": str(port), "BIND_HOST": "127.0.0.1", "IOT_MTLS_ENABLED": "0", "SFTP_ENABLED": "0"}
    settings |= {
        "PYTHONPATH": str(packages),
        "TMPDIR": str(folder),
        "LAMBDA_EXECUTOR": "local",
        "PATH": os.environ["PATH"],
    }
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-S", "-m", "ministack"]
        server = psutil.Popen(command, env=DUMMY_ACCOUNT | settings, cwd=folder, stdout=log, stderr=log)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(listening)
        yield f"http://127.0.0.1:{port}"
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()


def deploy(synthesised):
    """The handlers come from this checkout; test_bundles.py runs them from their zips."""
    part = keeping(synthesised, lambda kind: not kind.startswith((*_LEFT_OUT, "Lambda::Layer")), {})
    del part["Dropped"]
    part["Resources"] = {id_: one for id_, one in part["Resources"].items() if "events.amazonaws.com" not in str(one)}
    s3, empty = boto3.client("s3"), io.BytesIO()
    with zipfile.ZipFile(empty, "w") as archive:
        archive.writestr("empty.py", "")
    s3.create_bucket(Bucket="code")
    s3.put_object(Bucket="code", Key="empty.zip", Body=empty.getvalue())
    for function in of_type(part, "Lambda::Function").values():
        function |= {"Code": {"S3Bucket": "code", "S3Key": "empty.zip"}, "PackageType": "Zip", "Layers": []}
        function |= {
            "Runtime": "python3.12",
            "Handler": f"functions.{function_name(function)}.handler.handler",
            "Timeout": 300,
        }
        function["Environment"]["Variables"] |= {
            "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "layers"), sysconfig.get_path("purelib")]),
            "POWERTOOLS_TRACE_DISABLED": "true",
        }
    s3.put_object(Bucket="code", Key="template", Body=json.dumps(part))
    formation = boto3.client("cloudformation")
    formation.create_stack(
        StackName="Rowcast", TemplateURL=f"{s3.meta.endpoint_url}/code/template", Capabilities=["CAPABILITY_IAM"]
    )

    def settled():
        (stack,) = formation.describe_stacks(StackName="Rowcast")["Stacks"]
        return not stack["StackStatus"].endswith("IN_PROGRESS") and stack

    assert (stack := until(settled))["StackStatus"] == "CREATE_COMPLETE", stack
    return boto3.client("apigatewayv2").get_apis()["Items"][0]["ApiId"]


def test_monthly_script_retrains_and_scores_through_api_gateway(synthesised, endpoint, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    client.cache_clear()
    address = f"{endpoint}/_aws/execute-api/{deploy(synthesised)}/$default"
    assert first_user.main(["someone@example.com"]) == 0
    client.cache_clear()
    key = capsys.readouterr().out.split()[-1]
    assert httpx.get(f"{address}/v1/models", timeout=60).status_code == 401
    assert httpx.get(f"{address}/v1/models", headers={"Authorization": "Bearer no"}, timeout=60).status_code == 403

    monkeypatch.setenv("ROWCAST_URL", address)
    monkeypatch.setenv("ROWCAST_KEY", key)
    fresh = saved(tmp_path, customers(40, seed=1).drop(columns="churned"), "fresh.csv")
    monthly.main(["churn", str(saved(tmp_path, customers(120))), str(fresh), str(tmp_path / "scored.csv")])
    assert "Version 1 scored 40 rows." in capsys.readouterr().out
    assert (pd.read_csv(tmp_path / "scored.csv")["prediction"] == customers(40, seed=1)["churned"]).mean() > 0.8
    answer = monthly.call("POST", "/v1/models/churn/classify", {"rows": [ROW]}).json()
    assert (answer["version"], answer["predictions"][0]["label"]) == (1, "left")
