"""The one stack."""

from typing import Any

from aws_cdk import ArnFormat, CfnOutput, Stack, Tags
from aws_cdk import aws_cloudwatch as cloudwatch
from constructs import Construct

from infra.alerts import Alerts
from infra.bundles import Bundles
from infra.gateway import Gateway
from infra.images import image
from infra.lambdas import Lambdas
from infra.machines import Machines
from infra.options import Options
from infra.roles import allow
from infra.sign_in import SignIn
from infra.spark import Spark
from infra.storage import Storage
from infra.triggers import Triggers
from infra.workflow import Workflow

_EVENT_LOST = (
    "An upload or a clean-up could not be handled, and a machine may still be running. The messages in the stack's "
    "DeadLetters queue say which. Empty the queue afterwards, or this alarm cannot go again."
)
_MODEL_FAILING = (
    "By its latest outcomes, a model no longer works as its report promised. The Health tabs in the web app, or "
    "GET /v1/models/NAME/health, say which and why."
)


class RowcastStack(Stack):
    def __init__(self, scope: Construct, options: Options, bundles: Bundles, **properties: Any) -> None:
        super().__init__(scope, options.name, description="Rowcast: a table in, a classifier out.", **properties)
        Tags.of(self).add("rowcast", options.name)
        gateway = Gateway(self)
        storage = Storage(self, gateway.address)
        sign_in = SignIn(self, gateway.address)

        # By its name, since the state machine refers to the functions that must refer to it.
        name = f"{options.name}-jobs"
        state_machine, executions = self._states("stateMachine", name), self._states("execution", f"{name}:*")
        environment = {
            "ROWCAST_BUCKET": storage.bucket.bucket_name,
            "ROWCAST_RECORDS": storage.records.table_name,
            "ROWCAST_HISTORY": storage.history.table_name,
            "ROWCAST_STATE_MACHINE": state_machine,
            "ROWCAST_JOBS_AT_ONCE": str(options.jobs_at_once),
            "ROWCAST_SPARK_VCPUS": str(options.spark_vcpus),
            "ROWCAST_DEEP": "true" if options.torch_index else "false",
        }
        job_image = image(self, "job", {"TORCH_INDEX": options.torch_index})
        functions = Lambdas(self, bundles, job_image, storage, environment | sign_in.environment)
        machines = Machines(self, job_image, storage, environment, functions.control)
        if options.spark_vcpus:
            Spark(self, options, storage, machines.log, functions.control)
        workflow = Workflow(self, name, functions, bool(options.spark_vcpus))
        Triggers(self, functions, storage, state_machine, options.explore_minutes)
        gateway.route_to(functions)
        asking_quotas, pool = (functions.select, functions.control), sign_in.pool.user_pool_arn
        for service, action, resource, callers in (
            ("states", "StartExecution", state_machine, (functions.scan, functions.api)),
            ("states", "DescribeExecution", executions, (functions.control,)),
            ("states", "StopExecution", executions, (functions.control, functions.api)),
            ("states", "SendTaskSuccess", "*", (functions.control, functions.api)),  # It takes only a secret token.
            ("servicequotas", "GetServiceQuota", "*", asking_quotas),
            ("servicequotas", "GetAWSDefaultServiceQuota", "*", asking_quotas),
            (
                "cognito-idp",
                "AdminGetUser",
                pool,
                (functions.authorise, functions.classify, functions.api, functions.scan),
            ),
        ):
            for function in callers:
                assert function.role
                allow(function.role, service, [action], [resource])

        alerts = Alerts(self)
        alerts.on_cost(options)
        failed = "A job failed. GET /v1/jobs, the web app or the bucket's reports/ folder says why."
        alerts.on_any("JobFailed", workflow.machine.metric_failed(), failed)
        alerts.on_any("JobTimedOut", workflow.machine.metric_timed_out(), failed)
        alerts.on_any("ApiFailed", gateway.api.metric_server_error(), "The API answered 5xx. See its functions' logs.")
        failing = cloudwatch.Metric(
            namespace="Rowcast", metric_name="ModelsFailing", dimensions_map={"service": "rowcast"}
        )
        alerts.on_any("ModelFailing", failing, _MODEL_FAILING)
        lost = storage.dead_letters.metric_approximate_number_of_messages_visible()
        alerts.on_any("EventLost", lost, _EVENT_LOST)

        CfnOutput(self, "Address", value=gateway.address)
        CfnOutput(self, "Bucket", value=storage.bucket.bucket_name)
        CfnOutput(self, "Records", value=storage.records.table_name)
        CfnOutput(self, "History", value=storage.history.table_name)
        CfnOutput(self, "UserPool", value=sign_in.pool.user_pool_id)
        CfnOutput(self, "AlertTopic", value=alerts.topic.topic_arn)
        CfnOutput(self, "StateMachine", value=state_machine)
        CfnOutput(self, "JobsAtOnce", value=str(options.jobs_at_once))
        CfnOutput(self, "SparkVcpus", value=str(options.spark_vcpus))

    def _states(self, resource: str, name: str) -> str:
        return self.format_arn(
            service="states", resource=resource, resource_name=name, arn_format=ArnFormat.COLON_RESOURCE_NAME
        )
