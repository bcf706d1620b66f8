"""What format 2 stored, which every later Rowcast must open."""

import json
import shutil

import boto3
import pytest

import rowcast
from rowcast.aws.deployment import setting
from rowcast.service.health import ledger
from tests.aws.conftest import cloud, synthesised, team  # noqa: F401
from tests.model.test_stored_models import holds
from tests.service.bench import Bench
from tests.stored.format_2.models_maker import MODELS
from tests.stored.format_2.reading import AWS, HOME, TABLES, Local, OnAws, check_whole

PATHS = sorted(MODELS.glob("*.rowcast"))


@pytest.fixture(autouse=True)
def _nothing_expires(monkeypatch):
    monkeypatch.setattr(ledger, "expiry", lambda: 0)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_a_model_opens_whole_and_answers_as_it_did(path):
    stored, then = rowcast.load(path), json.loads(path.with_suffix(".json").read_text())
    for model in (stored, rowcast.Model.from_bytes(stored.to_bytes())):
        assert holds(model.report.model_dump(mode="json"), then["report"])
        answers = model.classify(then["rows"], related=then["related"], reasons=True, readings=True).records()
        assert holds(answers, then["predictions"])


def test_every_kind_of_column_is_stored_for_both_tasks():
    for name in ("classes", "amount"):
        kinds = {field.kind for field in rowcast.load(MODELS / f"{name}.rowcast").fields}
        assert kinds == {"number", "date", "category", "choices", "tuple", "text"}


def test_the_home_opens_whole(home):
    shutil.copytree(HOME, home)
    check_whole(Local(Bench(home)), HOME)


def test_the_stacks_records_open_whole(team):  # noqa: F811
    """S3 chooses the ids of versions, so the records are given those of the restored files."""
    text, bucket = (AWS / "tables.json").read_text(), {"Bucket": team.cloud.bucket}
    events = team.s3.get_bucket_notification_configuration(**bucket)
    del events["ResponseMetadata"]
    team.s3.put_bucket_notification_configuration(**bucket, NotificationConfiguration={})  # These are no new uploads.
    for key, version in json.loads(text)["versions"].items():
        put = team.s3.put_object(**bucket, Key=key, Body=(AWS / "bucket" / key).read_bytes())
        text = text.replace(version, put["VersionId"])
    team.s3.put_bucket_notification_configuration(**bucket, NotificationConfiguration=events)
    for name in TABLES:
        for item in json.loads(text)[name]:
            boto3.client("dynamodb").put_item(TableName=setting(name), Item=item)
    check_whole(OnAws(team), AWS)
