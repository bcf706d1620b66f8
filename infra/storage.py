"""The bucket, the queue of its events, and the two tables. They outlive the stack."""

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from infra.checks import accept
from rowcast.aws.bucket import SCRATCH
from rowcast.aws.dynamo import NEWEST
from rowcast.service.storage import layout

SCAN_SECONDS = 60
_KEPT = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE


class Storage(Construct):
    def __init__(self, scope: Construct, address: str) -> None:
        super().__init__(scope, "Storage")
        old_copies = Duration.days(7)
        self.bucket = s3.Bucket(
            self,
            "Bucket",
            versioned=True,
            encryption=s3.BucketEncryption.S3_MANAGED,
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            enforce_ssl=True,
            removal_policy=_KEPT,
            cors=[
                s3.CorsRule(
                    allowed_methods=[s3.HttpMethods.GET, s3.HttpMethods.POST],
                    allowed_origins=[address],
                    allowed_headers=["*"],
                )
            ],
            lifecycle_rules=[
                s3.LifecycleRule(
                    abort_incomplete_multipart_upload_after=Duration.days(1), expired_object_delete_marker=True
                ),
                s3.LifecycleRule(
                    prefix=SCRATCH, expiration=Duration.days(3), noncurrent_version_expiration=Duration.days(1)
                ),
                # Not of uploads: an older version of one is still its own job's table.
                *(
                    s3.LifecycleRule(prefix=prefix, noncurrent_version_expiration=old_copies)
                    for prefix in (layout.JOBS, layout.MODELS, layout.REPORTS, layout.CLASSIFIED, layout.HEALTH)
                ),
            ],
        )
        accept(self.bucket, "Access logs need a second bucket, which would keep the names of deleted files.", "S1")

        self.dead_letters = self._queue("DeadLetters")
        self.arrivals = self._queue("Arrivals", sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=5))
        accept(self.dead_letters, "This is the dead-letter queue.", "SQS3")
        self._notify()

        self.records = self._table("Records")
        self.history = self._table("History")

    def _queue(self, name: str, dead_letters: sqs.DeadLetterQueue | None = None) -> sqs.Queue:
        return sqs.Queue(
            self,
            name,
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            retention_period=Duration.days(14),
            visibility_timeout=Duration.seconds(6 * SCAN_SECONDS),  # As Lambda's guide advises.
            dead_letter_queue=dead_letters,
        )

    def _notify(self) -> None:
        """On the bucket itself, so with no custom resource. The policy must exist first, so it names no bucket."""
        allowed = self.arrivals.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("s3.amazonaws.com")],
                actions=["sqs:SendMessage"],
                resources=[self.arrivals.queue_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Stack.of(self).account}},
            )
        )
        bucket = self.bucket.node.default_child
        assert isinstance(bucket, s3.CfnBucket) and allowed.policy_dependable
        bucket.node.add_dependency(allowed.policy_dependable)
        bucket.add_property_override(
            "NotificationConfiguration.QueueConfigurations",
            [
                {
                    "Event": "s3:ObjectCreated:*",
                    "Queue": self.arrivals.queue_arn,
                    "Filter": {"S3Key": {"Rules": [{"Name": "prefix", "Value": prefix}]}},
                }
                for prefix in layout.TRIGGERS
            ],
        )

    def _table(self, name: str) -> dynamodb.Table:
        table = dynamodb.Table(
            self,
            name,
            partition_key=dynamodb.Attribute(name="collection", type=dynamodb.AttributeType.STRING),
            sort_key=dynamodb.Attribute(name="id", type=dynamodb.AttributeType.STRING),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            point_in_time_recovery_specification={"point_in_time_recovery_enabled": True},
            removal_policy=_KEPT,
        )
        created = dynamodb.Attribute(name="created", type=dynamodb.AttributeType.NUMBER)
        table.add_local_secondary_index(index_name=NEWEST, sort_key=created)
        return table
