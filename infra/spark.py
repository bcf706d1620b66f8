"""EMR Serverless, for tables that no single machine holds. It exists only where the deployer has capped it."""

from aws_cdk import Annotations, Stack
from aws_cdk import aws_emrserverless as emr
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from infra.images import image
from infra.options import Options
from infra.roles import NEEDS, allow, role_for
from infra.storage import Storage
from rowcast.aws import quotas
from rowcast.aws.machines import WORKER_CORES, WORKER_GB

RELEASE = "emr-7.13.0"  # Spark 3.5.6, as in the Dockerfile.
_DEFAULT_QUOTA = 16  # vCPUs.


class Spark(Construct):
    def __init__(
        self,
        scope: Construct,
        options: Options,
        storage: Storage,
        log: logs.LogGroup,
        control: lambda_.Function,
    ) -> None:
        super().__init__(scope, "Spark")
        vcpus, built_with = (
            options.spark_vcpus,
            {"SPARK_IMAGE": options.spark_image, "TORCH_INDEX": options.torch_index},
        )
        if vcpus > _DEFAULT_QUOTA:
            advice = (
                f"spark_vcpus is {vcpus}, but by default an account may run {_DEFAULT_QUOTA} vCPUs on EMR Serverless, "
                f"and jobs keep within that. {quotas.VCPUS['spark'].remedy}"
            )
            Annotations.of(self).add_warning_v2("rowcast:sparkQuota", advice)
        application = emr.CfnApplication(
            self,
            "Application",
            type="SPARK",
            release_label=RELEASE,
            architecture="X86_64",
            image_configuration={"imageUri": image(self, "spark", built_with).image_uri},
            maximum_capacity={"cpu": f"{vcpus} vCPU", "memory": f"{vcpus * WORKER_GB // WORKER_CORES} GB"},
            scheduler_configuration={"maxConcurrentRuns": 1},  # A run then waits for the one before to wind down.
            auto_start_configuration={"enabled": True},
            auto_stop_configuration={"enabled": True, "idleTimeoutMinutes": 1},
        )
        role = role_for(self, "Role", "emr-serverless", NEEDS["spark"], storage, log)
        allow(role, "logs", ["CreateLogGroup", "DescribeLogStreams"], [log.log_group_arn])
        allow(role, "logs", ["DescribeLogGroups"], [Stack.of(self).format_arn(service="logs", resource="*")])
        assert control.role
        allow(control.role, "emr-serverless", ["StartJobRun"], [application.attr_arn])
        allow(control.role, "emr-serverless", ["GetJobRun", "CancelJobRun"], [f"{application.attr_arn}/jobruns/*"])
        allow(control.role, "iam", ["PassRole"], [role.role_arn])
        control.add_environment("ROWCAST_SPARK_APPLICATION", application.attr_application_id)
        control.add_environment("ROWCAST_SPARK_ROLE", role.role_arn)
