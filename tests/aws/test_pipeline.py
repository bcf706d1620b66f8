"""The synthesised state machine and the real handlers, on moto."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import boto3
import pandas as pd
import pytest
import requests

from infra import demo, first_user
from rowcast.aws import cluster
from rowcast.aws.deployment import deployment
from rowcast.service.running import exploring, steps
from rowcast.training.pipeline import train_model
from tests.aws import policies
from tests.aws.driving import QUICK, ROW, TABLE
from tests.samples import PENGUINS, customers, saved

DECIDING = ["Scan the table", "What kind of job?", "Select models", "Does the user choose?"]
PLACING = ["Find the smallest place that fits", "Ask for a turn", "Where does it run?"]
PUBLISHING = ["Record execution profiles", "Publish the model", "Clean up", "How did the job end?", "Succeeded"]


def test_demo_takes_a_real_table_from_upload_to_answer(team, capsys, caplog):
    assert demo.show(team.cloud, PENGUINS, {"budget": "0.5"}) == 0
    printed = capsys.readouterr().out
    assert "\n  ".join([*DECIDING, *PLACING, "Run in Lambda", "How is it going?", *PUBLISHING]) in printed
    assert 'Predicting "species" from 344 rows' in printed
    assert '"predictions": [{"label": "' in printed
    assert team.notice("penguins")["report"]["metrics"]["accuracy"] > 0.9
    assert deployment().history.runs("all", 1)[0].table == "penguins.csv"
    assert caplog.records and "Biscoe" not in str([vars(record) for record in caplog.records])


def test_demo_makes_the_choice_that_it_asks_for(team, capsys, tmp_path):
    assert demo.show(team.cloud, saved(tmp_path, TABLE, "asked.csv"), {"choose": "true", "budget": "0.5"}) == 0
    printed = capsys.readouterr().out
    assert printed.count("Suggested: ") == 6 and "Wait for the user's choice\n  Find the smallest" in printed


def test_fargate_task_is_sized_for_the_job_and_runs_the_entry_point(team, needing):
    needing(8)
    states, job = team.ended(team.drop("large.csv"))
    (task,) = team.cloud.machines
    assert "Start a Fargate task" in states and states[-5:] == PUBLISHING
    assert (task.request["overrides"]["cpu"], task.request["overrides"]["memory"]) == ("4096", "16384")
    assert task.command == ["python", "-m", "functions.train", job["id"], "1800"]
    assert task.environment["AWS_DEFAULT_REGION"] == "us-east-1"
    assert team.classify("large")["predictions"][0]["label"] == "left"


def test_separate_machine_is_an_instance_that_shuts_itself_down(team, tmp_path):
    states, job = team.ended(team.drop("apart.csv", machine="separate"))
    (instance,) = team.cloud.machines
    assert "Start an EC2 instance" in states and job["status"] == "succeeded"
    assert instance.command[:4] == ["python", "-m", "functions.train", job["id"]]
    assert instance.environment["ROWCAST_BUCKET"] == team.cloud.bucket
    assert team.classify("apart")["version"] == 1

    # The boot script, with nothing on its path but stand-ins. The first dnf fails, and so does the container.
    failing = {"dnf": "[ -e tried ] || { : > tried; exit 1; }", "docker": '[ "$1" = login ] || ! echo "no image" >&2'}
    for name in ("aws", "dnf", "docker", "shutdown", "sleep", "systemctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "{name} $*" >> ran\n{failing.get(name, "")}\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / "python3").symlink_to(sys.executable)
    script = [shutil.which("bash"), "--norc", "-c", instance.request["UserData"]]
    subprocess.run(script, cwd=tmp_path, env={"PATH": str(tmp_path)})
    first, *between, _, logged, last = (tmp_path / "ran").read_text().splitlines()
    assert (first, last) == ("shutdown -h +45", "shutdown -h now")
    assert [line.split()[0] for line in between[:4]] == ["dnf", "sleep", "dnf", "systemctl"]
    assert between[-1].startswith("docker run ") and between[-1].endswith(f" {job['id']} 1800")
    (event,) = json.loads(logged.partition(" --log-events ")[2])
    assert logged.startswith("aws logs put-log-events ") and event["message"].strip() == "ERROR no image"


def test_table_that_no_task_holds_goes_to_emr_serverless(team, needing, monkeypatch, tmp_path):
    def on_this_machine(spark, address, settings, history, progress, name):
        """Spark cannot read moto's S3, and has tests of its own."""
        assert address.startswith(f"s3://{team.cloud.bucket}/scratch/") and address.endswith("/table.gz")
        (tmp_path / "table").write_bytes(team.read(urlsplit(address).path[1:]))
        return train_model(tmp_path / "table", settings, history, progress, name)

    monkeypatch.setattr(cluster, "train_on_spark", on_this_machine)
    monkeypatch.setattr(cluster, "SparkSession", SimpleNamespace(builder=SimpleNamespace(getOrCreate=object)))
    needing(500)
    states, job = team.ended(team.drop("_vast [1].csv", gzip.compress(TABLE)))
    (run,) = team.cloud.machines
    properties = run.request["configurationOverrides"]["applicationConfiguration"][0]["properties"]
    assert "Start on EMR Serverless" in states and states[-5:] == PUBLISHING
    assert properties["spark.dynamicAllocation.maxExecutors"] == "7"  # With the driver, the cap of 32 vCPUs.
    assert run.environment["ROWCAST_RECORDS"] == os.environ["ROWCAST_RECORDS"]
    assert team.classify(job["model"])["predictions"][0]["label"] == "left"
    assert not [key for key in team.stored() if key.startswith("scratch/")]


def test_api_upload_waits_for_the_choice_and_trains_it(team):
    job = team.call("POST", "/v1/jobs", {"filename": "picked.csv", "choose": True}, 201)
    form = job["upload"]
    assert requests.post(form["url"], form["fields"], files={"file": TABLE}).status_code == 204
    assert team.reaches(job["id"], "choosing")["suggestions"]["auto"]["expected_accuracy"] > 0.6
    team.call("POST", f"/v1/jobs/{job['id']}/choice", {"model": "decision_tree"})
    states, job = team.ended(job["id"])
    assert states[4:7] == ["Try the suggestions", "Wait for the user's choice", PLACING[0]]
    assert (job["status"], job["settings"]["model"]) == ("succeeded", "decision_tree")

    link = team.call("GET", "/v1/models/picked/download?link=true")["url"]
    assert requests.get(link).content.startswith(b"PK")
    policy = team.call("GET", "/")["headers"]["content-security-policy"]
    for action, url, key in (("Put", form["url"], form["fields"]["key"]), ("Get", link, urlsplit(link).path[1:])):
        # A presigned request has the rights of its signer, and the page must be allowed to make it.
        resource = f"arn:aws:s3:::{team.cloud.bucket}/{unquote(key)}"
        assert policies.allows(team.cloud, "FunctionsApiRole", f"s3:{action}Object", resource)
        assert f" https://{urlsplit(url).netloc} " in policy


def test_best_suggestion_is_taken_when_nobody_chooses(team, monkeypatch):
    monkeypatch.setattr(steps, "CHOICE_SECONDS", 2)
    monkeypatch.setattr(steps, "probe", lambda *_: 1 / 0)  # Nor does the choice depend on the probe.
    states, job = team.ended(team.drop("unchosen.csv", choose="true"))
    assert states[5:7] == ["Wait for the user's choice", "Take the best suggestion"]
    assert job["status"] == "succeeded"


def test_stack_without_pytorch_refuses_the_deep_method_before_any_work(team, monkeypatch):
    trained = team.drop("shallow.csv")
    team.cloud.finish(trained)
    assert team.call("GET", "/v1/service")["deep"]
    team.call(
        "DELETE",
        "/v1/jobs/" + team.call("POST", "/v1/jobs", {"filename": "a.csv", "method": "deep"}, 201)["id"],
        status=204,
    )
    monkeypatch.setitem(vars(deployment().capacity), "deep", False)
    assert not team.call("GET", "/v1/service")["deep"]
    for path, body in (("", {"filename": "a.csv"}), ("/example", {}), (f"/{trained}/retrain", {})):
        assert "torch_index" in team.call("POST", f"/v1/jobs{path}", body | {"method": "deep"}, 422)["message"]
    states, _ = team.ended(team.cloud.upload("uploads/deep.csv", TABLE, method="deep"))
    assert "Select models" not in states and "torch_index" in team.notice("deep")["error"]


def test_unreadable_file_is_a_visible_failed_job(team, capsys):
    job_id = team.drop("scan.csv", b"%PDF-1.7 and so on")
    states, job = team.ended(job_id)
    assert states[-1] == "Failed" and team.cloud.executions()[job_id]["status"] == "FAILED"
    team.cloud.announce(job_id, "FAILED")
    assert capsys.readouterr().out.count('"JobsFailed":[1.0]') == 1
    assert "not a table" in job["error"] and team.notice("scan")["error"] == job["error"]


def test_repeated_and_late_events_change_nothing(team, monkeypatch):
    held = []
    monkeypatch.setattr(team.cloud, "run_handler", lambda name, event: held.append(event))
    team.drop("Café sales+2.csv", customers(100).to_csv(index=False).encode())
    team.drop("Café sales+2.csv", TABLE)
    monkeypatch.undo()
    older, newer = held
    known = set(team.cloud.executions())
    for event in (newer, newer, older, newer, older):
        team.cloud.invoke("scan", event)
        for job_id in set(team.cloud.executions()) - known:
            team.cloud.finish(job_id)
    assert len(set(team.cloud.executions()) - known) == 2  # And no output has started a job.
    late, current = team.call("GET", "/v1/models/café-sales-2/versions")["versions"]
    assert (current["rows"], current["current"], late["rows"]) == (120, True, 100)  # Each read its own version.
    assert "uploaded before" in late["held"]
    assert team.notice("café-sales-2")["version"] == 1


def test_bucket_alone_trains_scores_and_deletion_leaves_nothing(team):
    where = {"Bucket": team.cloud.bucket, "Key": "uploads/monthly.csv"}
    parts = {**where, "UploadId": team.s3.create_multipart_upload(**where, Metadata=QUICK)["UploadId"]}
    tag = team.s3.upload_part(**parts, PartNumber=1, Body=TABLE)["ETag"]
    team.s3.complete_multipart_upload(**parts, MultipartUpload={"Parts": [{"PartNumber": 1, "ETag": tag}]})
    assert team.ended(next(iter(team.cloud.executions())))[1]["settings"]["model"] == "naive_bayes"

    states = team.cloud.finish(team.cloud.upload("classify/monthly/may.csv", TABLE))
    assert "Select models" not in states and states[-1] == "Succeeded"
    assert len(pd.read_csv(io.BytesIO(team.read("classified/monthly/may.csv")))["prediction"]) == 120
    team.cloud.finish(team.cloud.upload("classify/monthly/may.csv", b"a,b\n1,2\n"))
    assert b"needs column" in team.read("classified/monthly/may.csv.error.txt")

    jobs = [job["id"] for job in team.call("GET", "/v1/jobs?model=monthly")["jobs"]]
    team.call("DELETE", "/v1/models/monthly", status=204)
    assert len(jobs) == 3 and not [key for key in team.stored() if any(part in key for part in ("monthly", *jobs))]


def test_job_that_the_api_starts_is_scanned_by_the_state_machine(team):
    _, job = team.ended(team.call("POST", "/v1/jobs/example", {"name": "example", **QUICK}, 201)["id"])
    assert (job["status"], job["report"]["rows"] > 300) == ("succeeded", True)
    assert team.call("GET", f"/v1/jobs/{job['id']}/preview")["target"] == "species"
    assert team.call("GET", "/v1/history")["runs"][0]["table"] == "penguins.csv"


def test_schedule_explores_within_the_monthly_cap(team, monkeypatch):
    team.ended(team.drop("explored.csv", model="", budget="0.5"))
    asked, explore = [], exploring.explore
    monkeypatch.setattr(exploring, "explore", lambda service, cap: asked.append(cap) or explore(service, cap, 1))
    team.cloud.tick()
    assert asked == [3600]
    assert deployment().history.runs("kind:explore", 1)[0].table == "explored.csv"


def test_key_for_one_model_opens_nothing_else_and_stops_when_revoked(team):
    team.ended(team.drop("guarded.csv"))
    key = team.call("POST", "/v1/keys", {"name": "shop", "model": "guarded"}, 201)
    classify = ("POST", "/v1/models/guarded/classify", key["key"], {"rows": [ROW]})
    assert team.cloud.request(*classify)[0] == 200
    assert team.cloud.request("GET", "/v1/models", key["key"])[0] == 403
    team.call("DELETE", f"/v1/keys/{key['id']}", status=204)
    assert team.cloud.request(*classify) == (403, {"message": "Forbidden"})


def test_first_user_is_invited_and_gets_a_working_key(team, capsys):
    assert first_user.main(["someone@example.com"]) == 0
    (user,) = boto3.client("cognito-idp").list_users(UserPoolId=team.cloud.deployed.outputs["UserPool"])["Users"]
    assert {"Name": "email", "Value": "someone@example.com"} in user["Attributes"]
    assert team.cloud.request("GET", "/v1/models", capsys.readouterr().out.split()[-1])[0] == 200
    assert first_user.main(["someone@example.com", "--no-key"]) == 0  # As when the invitation has expired.
    assert "rck_" not in (printed := capsys.readouterr().out) and "has been sent" in printed
    assert first_user.main(["someone@example.com", "--stack", "Other"]) == 2
    assert "--stack" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("role", "action", "key"),
    [
        ("Classify", "s3:GetObject", "uploads/a.csv"),
        ("Authorise", "s3:GetObject", "models/a/b/model.rowcast"),
        ("Select", "s3:GetObject", "uploads/a.csv"),
        ("Scan", "s3:PutObject", "models/a/b/model.rowcast"),
        ("Train", "s3:PutObject", "uploads/a.csv"),
        ("Train", "s3:DeleteObjectVersion", "uploads/a.csv"),
        ("Api", "s3:PutObject", "models/a/b/model.rowcast"),
    ],
)
def test_role_has_no_right_beyond_its_work(cloud, role, action, key):
    assert policies.statements(cloud, f"Functions{role}Role")
    assert not policies.allows(cloud, f"Functions{role}Role", action, f"arn:aws:s3:::{cloud.bucket}/{key}")
