"""What each role may do with the stack's data. tests/aws checks every call that a handler makes against this."""

from collections.abc import Sequence
from dataclasses import dataclass

from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_logs as logs
from constructs import Construct

from infra.checks import accept_wildcards
from infra.storage import Storage
from rowcast.aws.bucket import SCRATCH
from rowcast.aws.dynamo import NEWEST
from rowcast.service.storage.layout import CLASSIFIED, HEALTH, INCOMING, JOBS, MODELS, REPORTS, RULED, TABLES, TRIGGERS
from rowcast.service.storage.store import REMEMBERED

_TABLES = (*TRIGGERS, TABLES)
_OUTPUTS = (JOBS, MODELS, REPORTS, CLASSIFIED, HEALTH)
_RULED = f"{MODELS}*/*/{RULED}"  # Copies for download. Nothing answers from them.
_NOTICES = (REPORTS, CLASSIFIED)  # Whoever ends a dropped file's job says so there.


@dataclass(frozen=True)
class Needs:
    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    deletes: Sequence[str] = ()
    records: Sequence[str] = ("GetItem", "Query", "PutItem", "DeleteItem")
    history: Sequence[str] = ()
    remembered: Sequence[str] = ()  # Actions on those records alone that hold remembered answers.


NEEDS = {
    "scan": Needs(reads=_TABLES, writes=(JOBS, *_NOTICES), deletes=(JOBS, INCOMING, *_NOTICES)),
    "select": Needs(writes=_NOTICES, deletes=_NOTICES, history=["Query"]),
    # Its sweep finishes deletions that were cut short, and gathers remembered answers into files.
    "control": Needs(
        (JOBS, MODELS, HEALTH),
        (*_NOTICES, HEALTH),
        deletes=(*_TABLES, *_OUTPUTS, SCRATCH),
        history=["Query", "PutItem"],
    ),
    "train": Needs(
        reads=(*_TABLES, JOBS, MODELS, HEALTH), writes=_OUTPUTS, deletes=_OUTPUTS, history=["Query", "PutItem"]
    ),
    "spark": Needs((*_TABLES, MODELS, SCRATCH), (*_OUTPUTS, SCRATCH), (*_OUTPUTS, SCRATCH), history=["Query"]),
    "authorise": Needs(records=["GetItem"]),
    "classify": Needs(reads=(MODELS,), records=["GetItem"], remembered=["PutItem", "DeleteItem"]),
    # It presigns uploads and downloads, which carry its own rights.
    "api": Needs(
        _OUTPUTS,
        (INCOMING, TABLES, _RULED, *_NOTICES, HEALTH),
        deletes=(*_TABLES, *_OUTPUTS),
        history=["Query", "PutItem"],
    ),
}


def role_for(scope: Construct, name: str, service: str, needs: Needs, storage: Storage, log: logs.LogGroup) -> iam.Role:
    role = iam.Role(scope, name, assumed_by=iam.ServicePrincipal(f"{service}.amazonaws.com"))
    allow(role, "logs", ["CreateLogStream", "PutLogEvents"], [log.log_group_arn])
    for actions, prefixes in (
        (["GetObject", "GetObjectVersion"], needs.reads),
        (["PutObject", "AbortMultipartUpload"], needs.writes),
        (["DeleteObjectVersion"], needs.deletes),
    ):
        allow(role, "s3", actions, [storage.bucket.arn_for_objects(f"{prefix}*") for prefix in prefixes])
    # Without ListBucket, S3 answers "forbidden" for a file that is merely absent.
    listing = ["ListBucket"] * bool(needs.reads) + ["ListBucketVersions"] * bool(needs.deletes)
    allow(role, "s3", listing, [storage.bucket.bucket_arn])
    allow(role, "dynamodb", needs.records, _with_index(storage.records))
    allow(role, "dynamodb", needs.history, _with_index(storage.history))
    own_keys = {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": f"{REMEMBERED}*"}}
    allow(role, "dynamodb", needs.remembered, [storage.records.table_arn], **own_keys)
    return role


def allow(
    role: iam.IRole, service: str, actions: Sequence[str], resources: Sequence[str], **conditions: dict[str, str]
) -> None:
    if actions and resources:
        named = [f"{service}:{action}" for action in actions]
        role.add_to_principal_policy(
            iam.PolicyStatement(actions=named, resources=resources, conditions=conditions or None)
        )
        accept_wildcards(role, "Files, machines and executions get their names only as jobs arrive.", resources)


def _with_index(table: dynamodb.Table) -> list[str]:
    return [table.table_arn, f"{table.table_arn}/index/{NEWEST}"]
