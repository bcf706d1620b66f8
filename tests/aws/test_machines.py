"""Tasks, instances and job runs that die, hang or are stopped. The `team` fixture checks that none is left."""

import json
import time

import boto3
import pytest

from rowcast.aws import machines
from rowcast.aws.deployment import deployment
from rowcast.aws.states import StepError
from rowcast.aws.supervising import MACHINES
from rowcast.service.resources import Capacity
from rowcast.service.running import jobs, steps
from rowcast.training import pipeline
from tests.aws.driving import TABLE, until


def age(job_id, seconds):
    stored = until(lambda: deployment().records.get(MACHINES, job_id))
    long_ago = json.dumps(json.loads(stored.body) | {"created": time.time() - seconds})
    deployment().records.put(MACHINES, job_id, long_ago, 1, stored.revision)


@pytest.mark.parametrize("machine", ["auto", "separate"])
def test_machine_killed_without_a_word_is_replaced_by_a_larger_one(team, needing, monkeypatch, machine):
    run_command = team.cloud.run_command

    def killed_at_first(started):
        if started is not team.cloud.machines[0]:
            return run_command(started)
        jobs.advance(deployment(), started.command[3], status="training")
        return machines.KILLED_STATUS

    monkeypatch.setattr(team.cloud, "run_command", killed_at_first)
    needing(2.5)
    assert team.ended(team.drop("killed.csv", machine=machine))[1]["status"] == "succeeded"
    sizes = [one.request.get("InstanceType") or one.request["overrides"]["memory"] for one in team.cloud.machines]
    assert sizes == (["4096", "8192"] if machine == "auto" else ["m6i.xlarge", "r6i.xlarge"])


def test_task_that_hangs_is_stopped_and_the_largest_fails_plainly(team, needing, idle_machines, monkeypatch):
    monkeypatch.setattr(steps, "_capacity", lambda *_: Capacity())
    needing(70)
    job_id = team.drop("hung.csv")
    until(lambda: deployment().records.get(MACHINES, job_id))
    jobs.advance(deployment(), job_id, status="training")
    age(job_id, 1801)
    assert "more memory or time than the largest machine" in team.ended(job_id)[1]["error"]


@pytest.mark.parametrize(
    ("gigabytes", "machine", "reason"),
    [
        (8, "auto", "Essential container in task exited; exit code 1"),
        (8, "separate", "Client.InstanceInitiatedShutdown"),
        (500, "auto", "ExitCode: 1"),
    ],
)
def test_machine_that_never_starts_is_tried_again_and_then_explained(
    team, needing, monkeypatch, caplog, gigabytes, machine, reason
):
    monkeypatch.setattr(team.cloud, "run_command", lambda machine: 1)
    needing(gigabytes)
    error = team.ended(team.drop("lost.csv", machine=machine))[1]["error"]
    assert "did not start" in error and reason in error
    assert [reason in vars(record).get("reason", "") for record in caplog.records].count(True) == 3
    tokens = {one.request.get("clientToken") or one.request["ClientToken"] for one in team.cloud.machines}
    assert len(tokens) == 3 and not deployment().records.newest("setbacks", 1)


def test_machine_that_is_stuck_before_its_work_is_replaced_by_one_of_its_size(team, needing, monkeypatch):
    run_command, started = team.cloud.run_command, team.cloud.machines
    monkeypatch.setattr(team.cloud, "run_command", lambda one: None if one is started[0] else run_command(one))
    needing(8)
    job_id = team.drop("stuck.csv")
    age(job_id, 1801)
    assert team.ended(job_id)[1]["status"] == "succeeded"
    assert [one.request["overrides"]["memory"] for one in started] == ["16384", "16384"]


def test_task_stopped_in_the_console_is_not_started_again(team, monkeypatch):
    task = {"lastStatus": "STOPPED", "stopCode": "UserInitiated", "stoppedReason": "Task stopped by user"}
    monkeypatch.setattr(machines.client("ecs"), "describe_tasks", lambda **_: {"tasks": [task]})
    assert machines.Fargate().state("task") == ("cancelled", "Task stopped by user")


def test_machine_that_cannot_be_stopped_fails_the_sweep_but_keeps_no_other_running(team, idle_machines, monkeypatch):
    monkeypatch.setattr(team.cloud, "announce", lambda *_: None)
    ids = [team.drop(f"{name}.csv", machine="separate") for name in ("older", "newer")]
    for job_id in ids:
        until(lambda: deployment().records.get(MACHINES, job_id))  # noqa: B023
    for job_id in ids:
        team.call("POST", f"/v1/jobs/{job_id}/cancel")
        team.cloud.finish(job_id)
    terminate, faults = machines.client("ec2").terminate_instances, [ZeroDivisionError]

    def refusing_at_first(**request):
        if faults:
            raise faults.pop()
        return terminate(**request)

    monkeypatch.setattr(machines.client("ec2"), "terminate_instances", refusing_at_first)
    with pytest.raises(StepError):  # Which Lambda puts in the dead-letter queue.
        team.cloud.invoke("control", {"step": "sweep"})
    assert len(team.left_running()) == 1
    team.cloud.invoke("control", {"step": "sweep"})


def test_crash_in_a_container_is_not_taken_for_a_lack_of_memory(team, monkeypatch):
    monkeypatch.setattr(pipeline, "train_model", lambda *_: 1 / 0)
    assert team.ended(team.drop("crashed.csv", machine="separate"))[1]["error"] == jobs.UNEXPECTED
    assert len(team.cloud.machines) == 1


def test_fargate_is_asked_afresh_after_it_had_no_room(team, needing, idle_machines, monkeypatch):
    run_task, refused = machines.client("ecs").run_task, []

    def full_at_first(**request):
        if refused and request["clientToken"] not in refused:
            return run_task(**request)
        refused.append(request["clientToken"])
        return {"tasks": [], "failures": [{"reason": "Capacity is unavailable at this time."}]}

    monkeypatch.setattr(machines.client("ecs"), "run_task", full_at_first)
    needing(8)
    job_id = team.drop("room.csv")
    until(lambda: team.cloud.machines or team.job(job_id)["error"])
    assert team.call("POST", f"/v1/jobs/{job_id}/cancel")["status"] == "cancelled" and len(refused) == 1


def test_task_that_shows_as_deleted_has_ended(team, monkeypatch):
    described = {"tasks": [{"lastStatus": "DELETED", "containers": [{"exitCode": machines.KILLED_STATUS}]}]}
    monkeypatch.setattr(machines.client("ecs"), "describe_tasks", lambda **_: described)
    assert machines.Fargate().state("task").condition == "killed"


def test_instance_stopped_in_the_console_is_terminated_with_its_disk(team, idle_machines):
    job_id = team.drop("paused.csv", machine="separate")
    stored = until(lambda: deployment().records.get(MACHINES, job_id))
    boto3.client("ec2").stop_instances(InstanceIds=[json.loads(stored.body)["handle"]])
    assert "machine stopped" in team.ended(job_id)[1]["error"] and not team.cloud.machines[0].is_running()


def test_spark_runs_one_job_at_a_time_and_a_cancelled_one_leaves_no_copy(team, needing, idle_machines):
    needing(500)
    first = team.drop("vast.csv")
    until(lambda: deployment().records.get(MACHINES, first))
    team.s3.put_object(Bucket=team.cloud.bucket, Key=f"scratch/{first}/table", Body=TABLE)  # As its driver does.
    second = team.drop("vaster.csv")
    until(lambda: "on Spark" in team.job(second)["doing"])
    assert len(team.cloud.machines) == 1
    team.call("DELETE", f"/v1/jobs/{first}", status=204)
    assert not [key for key in team.stored() if first in key]
    until(lambda: deployment().records.get(MACHINES, second))
    team.call("POST", f"/v1/jobs/{second}/cancel")


@pytest.mark.parametrize(("gigabytes", "machine"), [(8, "auto"), (8, "separate"), (500, "auto")])
def test_cancel_stops_the_machine(team, needing, idle_machines, gigabytes, machine):
    needing(gigabytes)
    job_id = team.drop("cancelled.csv", machine=machine)
    until(lambda: team.cloud.machines)
    assert team.call("POST", f"/v1/jobs/{job_id}/cancel")["status"] == "cancelled"
    until(lambda: not team.left_running())
    assert team.job(job_id)["status"] == team.notice("cancelled")["status"] == "cancelled"


@pytest.mark.parametrize("event_arrives", [True, False])
def test_execution_stopped_in_the_console_ends_its_job_and_machine(team, idle_machines, monkeypatch, event_arrives):
    job_id = team.drop("stopped.csv", machine="separate")
    until(lambda: deployment().records.get(MACHINES, job_id))
    if not event_arrives:
        monkeypatch.setattr(team.cloud, "announce", lambda *_: None)
    boto3.client("stepfunctions").stop_execution(executionArn=team.cloud.executions()[job_id]["executionArn"])
    team.cloud.finish(job_id)
    if not event_arrives:
        assert team.left_running()
        team.cloud.invoke("control", {"step": "sweep"})
    assert "stopped in Step Functions" in team.job(job_id)["error"]


def test_execution_that_times_out_ends_its_job_and_machine(team, idle_machines):
    job_id = team.drop("endless.csv", machine="separate")
    until(lambda: deployment().records.get(MACHINES, job_id))
    team.cloud.announce(job_id, "TIMED_OUT")
    assert "longer than any job may" in team.job(job_id)["error"] and not team.cloud.machines[0].is_running()
