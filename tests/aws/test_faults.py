"""Whatever goes wrong, a job ends in the right state. The `team` fixture checks that nothing is left running."""

import dataclasses
import itertools
import json
import threading

import boto3
import pytest
from moto.core.botocore_stubber import BotocoreStubber
from pynamodb.connection.base import Connection

from functions.control.handler import STEPS
from infra.emulator.templates import function_name
from rowcast.aws.clients import client
from rowcast.aws.deployment import deployment
from rowcast.service.intake import sampling
from rowcast.service.resources import Capacity
from rowcast.service.running import jobs, leases, steps
from rowcast.service.storage import store
from rowcast.service.storage.records import Record
from rowcast.training import pipeline
from tests.aws.driving import until

CELL = "a customer's secret"


@pytest.fixture
def breaking(cloud, monkeypatch):
    """`breaking(step, instead)` has a Lambda call `instead(run)` for that step, where `run` does the real thing."""
    run_handler, replaced = cloud.run_handler, {}

    def handle(name, event):
        instead = replaced.get(event.get("step", "receive" if "Records" in event else None), lambda run: run())
        return instead(lambda: run_handler(name, event))

    monkeypatch.setattr(cloud, "run_handler", handle)
    return replaced.__setitem__


def dying(error_type):
    def die(run):
        raise type(error_type, (Exception,), {})()

    return die


def first_time(instead):
    calls = itertools.count()
    return lambda run: run() if next(calls) else instead(run)


@pytest.mark.parametrize("step", sorted({*STEPS, "scan", "select", "place", "work"} - {"fail", "close"}))
def test_failure_in_any_step_ends_in_a_failed_job(team, breaking, idle_machines, monkeypatch, step):
    breaking(step, dying("Runtime.ImportModuleError"))
    breaking("probe", dying("Runtime.ImportModuleError"))
    if step == "retry_larger":
        breaking("work", dying("Runtime.OutOfMemory"))
    monkeypatch.setattr(steps, "CHOICE_SECONDS", 1 if step == "take_best" else 900)
    choose, machine = step in ("offer", "take_best"), "separate" if step.endswith("machine") else "auto"
    states, job = team.ended(team.drop(f"{step}.csv", choose=str(choose), machine=machine))
    assert states[-4:] == ["Mark the job failed", "Clean up", "How did the job end?", "Failed"]
    assert job["error"] == team.notice(step)["error"] == jobs.UNEXPECTED


def test_job_whose_very_ending_fails_is_ended_by_the_event_of_its_execution(team, breaking, idle_machines):
    for step in ("check_machine", "fail", "close"):
        breaking(step, dying("Runtime.ImportModuleError"))
    job_id = team.drop("unended.csv", machine="separate")
    assert team.cloud.finish(job_id)[-1] == "Clean up" and team.left_running()
    team.cloud.announce(job_id, "FAILED")
    assert team.job(job_id)["error"] == jobs.UNEXPECTED


def test_queries_that_answer_one_item_a_page_lose_nothing(team, monkeypatch):
    dispatch, further = Connection.dispatch, []

    def one_a_page(self, operation, request):
        further.extend(["page"] * ("ExclusiveStartKey" in request))
        return dispatch(self, operation, request | {"Limit": 1} if operation == "Query" else request)

    monkeypatch.setattr(Connection, "dispatch", one_a_page)
    made = [team.ended(team.drop("paged.csv"))[1] for _ in range(2)]
    assert [job["version"] for job in made] == [1, 2]
    assert [one["number"] for one in team.call("GET", "/v1/models/paged/versions")["versions"]] == [2, 1]
    team.call("DELETE", "/v1/models/paged", status=204)
    assert further and not [key for key in team.stored() if "paged" in key or made[0]["id"] in key]


def test_unexpected_error_puts_no_cell_in_logs_or_history(team, monkeypatch, caplog):
    monkeypatch.setattr(steps, "from_history", lambda *_: float(CELL))
    job_id = team.drop("discreet.csv")
    assert team.ended(job_id)[1]["error"] == jobs.UNEXPECTED
    monkeypatch.setattr(deployment().history, "runs", lambda *_: float(CELL))
    team.call("GET", "/v1/history", status=500)
    history = boto3.client("stepfunctions").get_execution_history(
        executionArn=team.cloud.executions()[job_id]["executionArn"]
    )
    assert [record.message for record in caplog.records].count("ValueError") == 4  # Three tries, and the API.
    assert "secret" not in str([vars(record) for record in caplog.records]) + caplog.text + str(history)


def test_every_step_may_lose_its_answer_and_run_again(team, breaking):
    def unheard(run):
        run()
        dying("Lambda.ServiceException")(run)

    for step in ("scan", "select", "place", "admit", "work", "remember", "publish", "close"):
        breaking(step, first_time(unheard))
    states, job = team.ended(team.drop("twice.csv"))
    assert (states[-1], job["version"]) == ("Succeeded", 1)
    assert len(team.call("GET", "/v1/models/twice/versions")["versions"]) == 1
    assert [run.table for run in deployment().history.runs("all", 100)].count("twice.csv") == 1


def test_light_step_that_runs_out_of_time_is_tried_again(team, breaking):
    for step in ("scan", "select", "place", "admit", "remember", "publish", "close"):
        breaking(step, first_time(dying("Sandbox.Timedout")))
    assert team.ended(team.drop("slow.csv"))[0][-1] == "Succeeded"


def test_call_that_hangs_leaves_its_function_time_for_another(cloud):
    def two_tries(config):
        return 2 * (config.connect_timeout + config.read_timeout)

    seconds = {function_name(one): one["Timeout"] for one in cloud.deployed.all("Lambda::Function")}
    dynamo = deployment().records.items._get_connection().connection.client
    assert all(two_tries(one.meta.config) <= min(seconds.values()) for one in (dynamo, client("cognito-idp")))
    del seconds["authorise"]  # It calls nothing else.
    assert all(two_tries(client(name).meta.config) <= min(seconds.values()) for name in ("s3", "stepfunctions"))


def test_sweep_finishes_a_deletion_that_was_cut_short(team):
    job_id = team.drop("doomed.csv")
    team.cloud.finish(job_id)
    store.deleted_models(deployment().records).add(Record(id="doomed", created=1))
    team.cloud.invoke("control", {"step": "sweep"})
    assert not [key for key in team.stored() if "doomed" in key or job_id in key]


def test_throttling_only_delays_a_job(team, monkeypatch):
    answer, counts, throttled = BotocoreStubber.process_request, {}, set()
    refusals = {
        "dynamodb": (400, {}, json.dumps({"__type": "ProvisionedThroughputExceededException"})),
        "s3": (503, {}, "<Error><Code>SlowDown</Code></Error>"),
        "lambda": (429, {"x-amzn-ErrorType": "TooManyRequestsException", "x-amzn-RequestId": "1"}, "{}"),
        "states": (400, {}, json.dumps({"__type": "ThrottlingException"})),
    }

    def throttling(self, request):
        service = next((name for name in refusals if f"{name}.us-east-1" in request.url), None)
        if service and next(counts.setdefault(service, itertools.count())) % 3 == 0:
            throttled.add(service)
            return refusals[service]
        return answer(self, request)

    monkeypatch.setattr(BotocoreStubber, "process_request", throttling)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    assert team.ended(team.drop("throttled.csv"))[1]["status"] == "succeeded"
    assert throttled == set(refusals)


@pytest.mark.parametrize("error", ["Runtime.OutOfMemory", "Sandbox.Timedout"])
def test_job_that_outgrows_lambda_moves_to_fargate(team, breaking, error):
    breaking("work", dying(error))
    states, job = team.ended(team.drop("outgrown.csv"))
    assert states.index("Run in Lambda") < states.index("Go one size up") < states.index("Start a Fargate task")
    assert (job["status"], job["place"]) == ("succeeded", "fargate")


def test_cancel_during_training_in_lambda_publishes_nothing(team, breaking, monkeypatch):
    cancelled, returned, train_model = threading.Event(), threading.Event(), pipeline.train_model
    monkeypatch.setattr(pipeline, "train_model", lambda *given: cancelled.wait(120) and train_model(*given))
    breaking("work", lambda run: (run(), returned.set())[0])
    job_id = team.drop("halted.csv")
    team.reaches(job_id, "training")
    team.call("POST", f"/v1/jobs/{job_id}/cancel")
    cancelled.set()
    assert returned.wait(120) and team.job(job_id)["status"] == "cancelled"
    assert not [key for key in team.stored() if key.startswith("models/halted/")]


def test_file_that_kills_the_scan_lambda_is_a_failed_job(team, breaking):
    breaking("receive", lambda run: None)
    breaking("scan", dying("Runtime.OutOfMemory"))
    team.drop("deadly.csv")
    breaking("receive", lambda run: run())
    found = team.s3.head_object(Bucket=team.cloud.bucket, Key="uploads/deadly.csv")
    file = {"key": "uploads/deadly.csv", "size": found["ContentLength"], "versionId": found["VersionId"]}
    body = json.dumps({"Records": [{"eventTime": "2027-01-01T00:00:00.000Z", "s3": {"object": file}}]})
    team.cloud.invoke("scan", {"Records": [{"attributes": {"ApproximateReceiveCount": "2"}, "body": body}]})
    _, job = team.ended(next(iter(team.cloud.executions())))
    assert (job["model"], job["status"], job["has_preview"]) == ("deadly", "failed", False)


def test_fault_in_the_first_scan_does_not_wait_for_the_queue(team, monkeypatch):
    faults, sample = [ZeroDivisionError], sampling.sample

    def faulty_at_first(*given):
        if faults:
            raise faults.pop()
        return sample(*given)

    monkeypatch.setattr(sampling, "sample", faulty_at_first)
    _, job = team.ended(team.drop("hiccup.csv"))
    assert (job["model"], job["status"], faults) == ("hiccup", "succeeded", [])


def test_trying_the_suggestions_takes_one_turn_beyond_the_cap_and_gives_it_back(team, breaking):
    records, probed, asked = deployment().records, [], itertools.count()
    others = [f"other {number}" for number in range(deployment().capacity.concurrent_jobs + 1)]
    for other in others:
        leases.acquire(records, other, 600, len(others))

    def select(run):
        if next(asked) == 2:
            probed.append("a turn is free")
            leases.release(records, others.pop())
        return run()

    breaking("select", select)
    breaking("probe", lambda run: probed.append("probe"))
    job_id = team.drop("patient.csv", choose="true")
    team.reaches(job_id, "choosing")
    assert probed == ["a turn is free", "probe"] and team.left_running() == [job_id, *others]
    for other in others:
        leases.release(records, other)
    team.call("POST", f"/v1/jobs/{job_id}/choice", {"model": "naive_bayes"})
    assert team.ended(job_id)[1]["status"] == "succeeded"


def test_job_past_the_cap_waits_for_its_turn(team, idle_machines, monkeypatch):
    one_at_a_time = dataclasses.replace(deployment(), capacity=Capacity(concurrent_jobs=1))
    monkeypatch.setattr("rowcast.aws.states.deployment", lambda: one_at_a_time)
    first = team.drop("first.csv", machine="separate")
    until(lambda: team.cloud.machines)
    second = team.drop("second.csv")
    until(lambda: team.job(second)["doing"] == "Waiting for other jobs to end")
    team.call("DELETE", f"/v1/jobs/{first}", status=204)
    states, job = team.ended(second)
    assert "Wait for a turn" in states and job["status"] == "succeeded"
