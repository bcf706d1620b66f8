"""`python -m infra.smoke`, on a sound stack and on broken ones."""

import re
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from infra.smoke import trial
from infra.smoke.__main__ import main
from rowcast.aws import cluster
from rowcast.aws.clients import client
from rowcast.aws.deployment import deployment
from rowcast.aws.quotas import VCPUS
from rowcast.service.storage import store
from rowcast.training.pipeline import train_model


@pytest.fixture
def smoke(team, capsys, monkeypatch):
    """Runs it, and gives its status and each check's line. Pass or fail, it must leave nothing."""
    monkeypatch.setattr(trial, "LOGGED_WITHIN", 0)

    def held():
        records = deployment().records
        lists = (store.jobs(records), store.models(records), store.keys(records), deployment().history.runs("all", 9))
        return team.stored(), [[one.id for one in found] for found in lists]

    def run(*arguments):
        before, status = held(), main(list(arguments))
        assert held() == before
        lines = re.findall(r"^(ok|FAILED|skipped) +(.+?)  +(.*)$", capsys.readouterr().out, re.MULTILINE)
        return status, {name: f"{verdict}: {said}" for verdict, name, said in lines}

    return run


def failed(lines):
    return [name for name, line in lines.items() if line.startswith("FAILED")]


def denying(action):
    def deny(*_, **__):
        raise ClientError({"Error": {"Code": "AccessDenied", "Message": f"Not authorized to perform {action}"}}, "")

    return deny


def test_sound_stack_passes_with_a_job_on_each_kind_of_machine(smoke, team, monkeypatch, tmp_path):
    def on_this_machine(spark, address, *given):
        (tmp_path / "table").write_bytes(team.read(address.split("/", 3)[3]))
        return train_model(tmp_path / "table", *given)

    monkeypatch.setattr(cluster, "train_on_spark", on_this_machine)
    monkeypatch.setattr(cluster, "SparkSession", SimpleNamespace(builder=SimpleNamespace(getOrCreate=object)))
    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append((question, len(team.cloud.machines))) or "y")
    status, lines = smoke()
    assert status == 0 and len(lines) == 16 and all(line.startswith("ok") for line in lines.values()), lines
    assert [one.role for one in team.cloud.machines] == ["MachinesTaskRole", "MachinesInstanceRole", "SparkRole"]
    assert [("costs" in question, started) for question, started in asked] == [(True, 0)] * 3


def test_new_account_is_told_what_to_confirm_raise_and_upgrade(smoke, team, new_account, monkeypatch):
    new_account.free_plan = True
    pending = {"Subscriptions": [{"SubscriptionArn": "PendingConfirmation", "Endpoint": "deployer@example.com"}]}
    monkeypatch.setattr(client("sns"), "list_subscriptions_by_topic", lambda **_: pending)
    monkeypatch.setattr("builtins.input", lambda question: "yes" if "EC2" in question else "")
    status, lines = smoke()
    assert (status, failed(lines)) == (1, ["EMR Serverless quota", "Alerts", "A job on EC2"])
    assert "16 vCPUs" in lines["EMR Serverless quota"] and VCPUS["spark"].code in lines["EMR Serverless quota"]
    assert "deployer@example.com is PendingConfirmation" in lines["Alerts"]
    assert "not eligible for Free Tier" in lines["A job on EC2"]
    assert lines["A job on Fargate"].startswith("skipped") and not team.cloud.machines


def test_step_that_lacks_a_right_is_shown_with_awss_reason(smoke, monkeypatch):
    monkeypatch.setattr("rowcast.service.running.steps.train", denying("s3:GetObjectVersion"))
    status, lines = smoke("--machines", "yes")
    assert (status, failed(lines)) == (1, ["Training"])
    assert "Not authorized to perform s3:GetObjectVersion" in lines["Training"]
    assert lines["A row"] == lines["A job on EC2"] == "skipped: An earlier check failed."


def test_api_that_fails_is_shown_with_the_reason_in_its_log(smoke, monkeypatch):
    monkeypatch.setattr(deployment().files, "upload_form", denying("s3:PutObject"))
    status, lines = smoke("--machines", "no")
    assert (status, failed(lines)) == (1, ["Upload"])
    assert "answered 500" in lines["Upload"] and "Not authorized to perform s3:PutObject" in lines["Upload"]


def test_open_api_lost_events_and_files_that_stay_are_each_noticed(team, monkeypatch, capsys):
    for name in ("ARRIVES_WITHIN", "TIDIED_WITHIN", "LOGGED_WITHIN"):
        monkeypatch.setattr(trial, name, 0)
    run_handler = team.cloud.run_handler
    broken = {"scan": {}, "authorise": {"isAuthorized": True}}
    monkeypatch.setattr(
        team.cloud, "run_handler", lambda name, event: broken[name] if name in broken else run_handler(name, event)
    )
    monkeypatch.setattr(client("s3"), "delete_objects", lambda **_: {})
    assert main(["--machines", "no"]) == 1
    printed = capsys.readouterr().out
    assert re.findall(r"FAILED +(.+?)  ", printed) == ["Access without a key", "Upload", "Deletion"]
    assert "its event started no job" in printed and "These are left: incoming/" in printed


def test_stack_that_is_not_there_is_named(cloud, capsys):
    assert main(["--stack", "Other"]) == 2
    assert "Other does not exist" in capsys.readouterr().err
