"""What sets the functions going, besides the state machine and the API."""

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_lambda_destinations as destinations
from aws_cdk import aws_lambda_event_sources as sources
from constructs import Construct

from infra.lambdas import Lambdas
from infra.storage import Storage


class Triggers(Construct):
    def __init__(
        self, scope: Construct, functions: Lambdas, storage: Storage, state_machine: str, explore_minutes: int
    ) -> None:
        super().__init__(scope, "Triggers")
        self._dead_letters = storage.dead_letters
        # A burst of uploads waits in the queue, so it cannot take the Lambdas that classify needs: a new account has
        # ten in all, and may reserve none.
        functions.scan.add_event_source(sources.SqsEventSource(storage.arrivals, batch_size=1, max_concurrency=2))

        # Such an end runs no Catch.
        cut_short = events.EventPattern(
            source=["aws.states"],
            detail_type=["Step Functions Execution Status Change"],
            detail={"stateMachineArn": [state_machine], "status": ["ABORTED", "FAILED", "TIMED_OUT"]},
        )
        closing = targets.LambdaFunction(functions.control, dead_letter_queue=storage.dead_letters)
        events.Rule(self, "CutShort", event_pattern=cut_short, targets=[closing])
        # A rule's queue gets only what could not be handed to Lambda. This gets what the function then failed at.
        functions.control.configure_async_invoke(on_failure=destinations.SqsDestination(storage.dead_letters))

        self._hourly("Sweep", functions.control, {"step": "sweep"})
        if explore_minutes:
            self._hourly("Explore", functions.train, {"step": "explore", "monthly_seconds": 60 * explore_minutes})
            functions.train.configure_async_invoke(retry_attempts=0, max_event_age=Duration.minutes(5))

    def _hourly(self, name: str, function: lambda_.Function, event: dict[str, object]) -> None:
        given = events.RuleTargetInput.from_object(event)
        target = targets.LambdaFunction(function, event=given, dead_letter_queue=self._dead_letters)
        events.Rule(self, name, schedule=events.Schedule.rate(Duration.hours(1)), targets=[target])
