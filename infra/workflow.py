"""The state machine. `rowcast.aws.states` describes what its states pass on.

Machines are polled, not waited for with a task token: one that dies cannot send its token, and a job on EMR Serverless
cannot reach Step Functions without a network that bills by the hour.
"""

from typing import Any

from aws_cdk import Duration
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_stepfunctions as sfn
from aws_cdk import aws_stepfunctions_tasks as tasks
from constructs import Construct

from infra.checks import accept, accept_wildcards
from infra.lambdas import Lambdas, expiring_log

_LONGEST = Duration.days(4)
_LAMBDA_IS_BUSY = [
    f"Lambda.{name}Exception"
    for name in (
        "AWSLambda",
        "ClientExecutionTimeout",
        "CodeArtifactUserPending",  # An image function that has been idle for weeks is waking.
        "ResourceConflict",  # A deployment is changing it.
        "ResourceNotReady",
        "SdkClient",
        "Service",
        "TooManyRequests",
    )
]
_OUT_OF_TIME = ["Lambda.Unknown", "Sandbox.Timedout"]  # Older runtimes give the first, also when out of memory.
_OUT_OF_MEMORY_OR_TIME = [*_OUT_OF_TIME, "MemoryError", "Runtime.ExitError", "Runtime.OutOfMemory"]


class Workflow(Construct):
    def __init__(self, scope: Construct, name: str, functions: Lambdas, spark: bool) -> None:
        super().__init__(scope, "Workflow")
        self._functions = functions
        self._close = self._task("Clean up", functions.control, "close")
        ending = sfn.Choice(self, "How did the job end?")
        ending.when(_next_is("succeeded"), sfn.Succeed(self, "Succeeded"))
        ending.when(_next_is("failed"), sfn.Fail(self, "Failed", error="JobFailed", cause="The job's record says why."))
        self._close.next(ending.otherwise(sfn.Succeed(self, "Cancelled")))
        error = sfn.JsonPath.string_at("$.error.Error")
        self._fail = self._task("Mark the job failed", functions.control, "fail", {"error": error})
        self._fail.add_catch(self._close, result_path=sfn.JsonPath.DISCARD).next(self._close)

        self.machine = sfn.StateMachine(
            self,
            "Jobs",
            state_machine_name=name,
            definition_body=sfn.DefinitionBody.from_chainable(self._deciding(self._running(spark))),
            timeout=_LONGEST,
            tracing_enabled=True,
            logs=sfn.LogOptions(destination=expiring_log(self, "Log"), level=sfn.LogLevel.ERROR),
        )
        accept(self.machine, "Errors are logged; each execution's own history has every other event.", "SF1")
        accept_wildcards(self.machine, "Log delivery and X-Ray take no resource.", ["*"])
        called = (functions.scan, functions.select, functions.control, functions.train)
        accept_wildcards(self.machine, "A function's own versions.", [f"{one.function_arn}:*" for one in called])

    def _deciding(self, run: sfn.State) -> sfn.State:
        """From an upload to a job that knows what to train, and where."""
        functions = self._functions
        scan = self._step("Scan the table", functions.scan, "scan")
        select = self._step("Select models", functions.select, "select")
        probe = self._task("Try the suggestions", functions.train, "probe", result_path=sfn.JsonPath.DISCARD)
        wait = self._task(
            "Wait for the user's choice",
            functions.control,
            "offer",
            {"token": sfn.JsonPath.task_token},
            integration_pattern=sfn.IntegrationPattern.WAIT_FOR_TASK_TOKEN,
            task_timeout=sfn.Timeout.at("$.seconds"),
            result_path=sfn.JsonPath.DISCARD,
        )
        best = self._step("Take the best suggestion", functions.control, "take_best")
        place = self._step("Find the smallest place that fits", functions.select, "place")

        scan.next(self._branch("What kind of job?", {"train": select, "classify": place}))
        queued = self._wait("Wait for a turn to try them", select)
        select.next(self._branch("Does the user choose?", {"wait": queued, "choose": probe, "train": place}))
        probe.add_catch(wait, result_path=sfn.JsonPath.DISCARD).next(wait)  # The choice can do without accuracies.
        wait.add_catch(best, errors=[sfn.Errors.TIMEOUT], result_path=sfn.JsonPath.DISCARD)
        wait.add_catch(self._fail, result_path="$.error").next(place)
        best.next(place)
        place.next(run)
        return scan

    def _running(self, spark: bool) -> sfn.State:
        control = self._functions.control
        admit = self._step("Ask for a turn", control, "admit")
        in_lambda = self._task("Run in Lambda", self._functions.train, "work")
        places = {"fargate": "Start a Fargate task", "ec2": "Start an EC2 instance"}
        places |= {"spark": "Start on EMR Serverless"} if spark else {}
        starts = {place: self._step(name, control, "start_machine") for place, name in places.items()}
        check = self._step("Check the machine", control, "check_machine")
        larger = self._step("Go one size up", control, "retry_larger")
        remember = self._step("Record execution profiles", control, "remember")
        publish = self._step("Publish the model", control, "publish")

        queued, working = self._wait("Wait for a turn", admit), self._wait("Let it work", check)
        admit.next(self._branch("Where does it run?", {"wait": queued, "lambda": in_lambda, **starts}))
        ways = {"working": working, "wait": queued, "too small": larger, "train": remember}
        outcome = self._branch("How is it going?", ways)
        in_lambda.add_catch(larger, errors=_OUT_OF_MEMORY_OR_TIME, result_path=sfn.JsonPath.DISCARD)
        in_lambda.add_catch(self._fail, result_path="$.error")
        for state in (in_lambda, check, *starts.values()):
            state.next(outcome)
        larger.next(admit)
        remember.next(publish).next(self._close)
        return admit

    def _task(
        self, name: str, function: lambda_.Function, step: str, given: dict[str, str] | None = None, **options: Any
    ) -> tasks.LambdaInvoke:
        if "result_path" not in options:
            options["output_path"] = "$.Payload"
        task = tasks.LambdaInvoke(
            self,
            name,
            lambda_function=function,
            payload=sfn.TaskInput.from_object({"step": step, "job": sfn.JsonPath.string_at("$.job"), **(given or {})}),
            retry_on_service_exceptions=False,
            **options,
        )
        task.add_retry(
            errors=_LAMBDA_IS_BUSY,
            interval=Duration.seconds(2),
            max_attempts=20,
            max_delay=Duration.minutes(1),
            jitter_strategy=sfn.JitterType.FULL,
        )
        # A light step that runs out of time has met a call that hung. Training that does so would do so again.
        passing = ["StepError", *([] if function is self._functions.train else _OUT_OF_TIME)]
        task.add_retry(errors=passing, interval=Duration.seconds(3), max_attempts=2, backoff_rate=4)
        return task

    def _step(self, name: str, function: lambda_.Function, step: str) -> tasks.LambdaInvoke:
        """A task whose failure fails the job."""
        task = self._task(name, function, step)
        task.add_catch(self._fail, result_path="$.error")
        return task

    def _branch(self, question: str, ways: dict[str, sfn.State]) -> sfn.Choice:
        """Any other answer means that the job has ended."""
        choice = sfn.Choice(self, question)
        for way, state in ways.items():
            choice.when(_next_is(way), state)
        return choice.otherwise(self._close)

    def _wait(self, name: str, then: sfn.State) -> sfn.Wait:
        wait = sfn.Wait(self, name, time=sfn.WaitTime.seconds_path("$.seconds"))
        wait.next(then)
        return wait


def _next_is(way: str) -> sfn.Condition:
    return sfn.Condition.string_equals("$.next", way)
