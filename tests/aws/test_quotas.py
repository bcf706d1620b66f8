"""A new account's quotas and plan: a job keeps within them, waits, or says at once what to ask AWS for."""

import itertools
import threading

import pytest
from botocore.exceptions import ClientError

from infra.emulator.account import NEW_ACCOUNT
from rowcast.aws import quotas
from rowcast.aws.clients import client
from rowcast.aws.deployment import deployment
from rowcast.aws.quotas import VCPUS
from rowcast.service import resources
from rowcast.service.resources import Capacity, Estimate
from rowcast.service.running import jobs
from tests.aws.driving import until


def capacity(spark=False):
    return Capacity(spark=spark, vcpu_quota=lambda place: NEW_ACCOUNT[VCPUS[place]])


def refusing(code, message="", status=400):
    def refuse(**request):
        raise ClientError(
            {"Error": {"Code": code, "Message": message}, "ResponseMetadata": {"HTTPStatusCode": status}}, ""
        )

    return refuse


@pytest.mark.parametrize(
    ("gigabytes", "separate", "spark", "expected"),
    [
        (12, False, False, ("fargate", 4, 30)),
        (28, False, False, ("fargate", 4, 30)),  # Without the usual margin.
        (28, False, True, ("spark", 0, 0)),
        (35, False, False, ("fargate", 8, 60)),  # To be refused, with the quota that it needs.
        (12, True, False, ("ec2", 4, 32)),
    ],
)
def test_job_is_sized_within_the_quota_where_it_can_be(gigabytes, separate, spark, expected):
    size = resources.place(Estimate(seconds=5, memory_mb=1000 * gigabytes), capacity(spark), separate)
    assert (size.place, size.cpus, size.memory_mb // 1024) == expected


def test_job_that_outgrows_the_quota_goes_on_to_spark():
    largest = resources.place(Estimate(seconds=5, memory_mb=12_000), capacity())
    assert resources.one_size_up(largest, capacity(spark=True)).place == "spark"
    assert resources.one_size_up(largest, capacity()).cpus == 8


def test_job_for_lambda_waits_for_no_quota_to_be_read():
    unreadable = Capacity(vcpu_quota=lambda _: 1 / 0)
    assert resources.place(Estimate(seconds=5, memory_mb=100), unreadable).place == "lambda"


def test_quota_falls_back_on_the_default_and_one_that_cannot_be_read_stops_nothing(cloud, monkeypatch):
    monkeypatch.setattr(client("service-quotas"), "get_service_quota", refusing("NoSuchResourceException"))
    monkeypatch.setattr(
        client("service-quotas"), "get_aws_default_service_quota", lambda **_: {"Quota": {"Value": 6.0}}
    )
    assert quotas.vcpus("fargate") == 6
    monkeypatch.setattr(client("service-quotas"), "get_service_quota", refusing("AccessDeniedException"))
    assert quotas.vcpus("fargate") is None


@pytest.mark.parametrize("machine", ["auto", "separate"])
def test_second_job_waits_for_the_first_ones_vcpus_however_long(team, new_account, needing, monkeypatch, machine):
    may_work, run_command = threading.Event(), team.cloud.run_command
    monkeypatch.setattr(team.cloud, "run_command", lambda started: may_work.wait(120) and run_command(started))
    needing(12)
    first = team.drop("first.csv", machine=machine)
    until(lambda: team.cloud.machines)
    second = team.drop("second.csv", machine=machine)
    until(lambda: (job := jobs.get(deployment(), second)).attempt > 6 or job.ended)
    until(lambda: team.job(second)["doing"] == "Waiting for another job's machine")
    may_work.set()
    assert [team.ended(one)[1]["status"] for one in (first, second)] == ["succeeded"] * 2


def test_job_that_the_quota_can_never_hold_fails_at_once_and_names_it(team, new_account, needing):
    new_account.quotas[VCPUS["fargate"]] = 2
    new_account.quotas[VCPUS["spark"]] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resources, "place", lambda *_: resources.Placement(place="fargate", cpus=4, seconds=1800))
        states, job = team.ended(team.drop("over.csv"))
    assert states.count("Start a Fargate task") == 1
    assert "4 vCPUs, and the AWS account may run 2" in job["error"] and "L-3032A538" in job["error"]
    needing(500)
    assert "L-D05C8A75" in team.ended(team.drop("vast.csv"))[1]["error"]


def test_spark_keeps_within_the_accounts_quota(team, new_account, needing, idle_machines):
    needing(28)
    job_id = team.drop("capped.csv")
    (run,) = until(lambda: team.cloud.machines)
    properties = run.request["configurationOverrides"]["applicationConfiguration"][0]["properties"]
    assert properties["spark.dynamicAllocation.maxExecutors"] == "3"  # With the driver, 16 of the stack's 32 vCPUs.
    team.call("POST", f"/v1/jobs/{job_id}/cancel")


def test_free_plan_is_named_and_nobody_is_told_to_try_again(team, new_account):
    new_account.free_plan = True
    states, job = team.ended(team.drop("free.csv", machine="separate"))
    assert states.count("Start an EC2 instance") == 1
    assert "Free plan" in job["error"] and "not eligible for Free Tier" in job["error"] and "again" not in job["error"]


@pytest.mark.parametrize(
    ("code", "status", "tries"),
    [("VcpuLimitExceeded", 400, 5), ("InsufficientInstanceCapacity", 500, 5), ("UnauthorizedOperation", 403, 1)],
)
def test_refusal_is_repeated_only_if_it_may_pass_and_is_quoted(team, monkeypatch, code, status, tries):
    monkeypatch.setattr(client("ec2"), "run_instances", refusing(code, "In its own words.", status))
    states, job = team.ended(team.drop("refused.csv", machine="separate"))
    assert states.count("Start an EC2 instance") == tries
    assert job["error"].endswith(f"AWS said: {code}: In its own words.")


def test_server_error_is_repeated_with_the_same_token_as_a_machine_may_have_started(team, monkeypatch):
    run_instances, tokens, calls = client("ec2").run_instances, [], itertools.count()

    def failing_at_first(**request):
        tokens.append(request["ClientToken"])
        return (run_instances if next(calls) else refusing("InternalError", status=500))(**request)

    monkeypatch.setattr(client("ec2"), "run_instances", failing_at_first)
    assert team.ended(team.drop("again.csv", machine="separate"))[1]["status"] == "succeeded"
    assert len(tokens) == 2 and len(set(tokens)) == 1
