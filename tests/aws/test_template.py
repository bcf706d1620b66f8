"""What the stack promises, read from its template."""

import json
import re
import subprocess

import cfnlint.api
import pytest
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER
from pydantic import ValidationError

from infra.alerts import BUDGET_REGIONS
from infra.bundles import ROOT
from infra.emulator.templates import of_type, template
from infra.options import Options
from tests.aws import policies

DEFAULTS = json.loads((ROOT / "cdk.json").read_text())["context"]


@pytest.fixture(scope="module")
def default(synthesised):
    """In a region that lacks some of CloudFormation's types."""
    return template({}, "eu-north-1")


def only(whole, kind):
    (properties,) = of_type(whole, kind).values()
    return properties


def test_cdk_nag_finds_nothing(default, synthesised):
    assert default["Findings"] == synthesised["Findings"] == []


def test_cloudformation_schemas_accept_it_in_its_region(default, synthesised):
    for whole, region in ((default, "eu-north-1"), (synthesised, "us-east-1")):
        text = json.dumps({part: whole[part] for part in whole if part not in ("Findings", "Images", "Warnings")})
        found = cfnlint.api.lint(text, config={"regions": [region], "ignore_checks": ["W3005"]})  # CDK's DependsOn.
        assert not found
    assert all("AWS::Budgets::Budget" in PROVIDER_SCHEMA_MANAGER.get_resource_types(one) for one in BUDGET_REGIONS)


def test_resolved_environments_and_policies_are_within_their_limits(cloud):
    for function in cloud.deployed.all("Lambda::Function"):
        assert len(json.dumps(function["Environment"])) < 4096 / 1.5  # Real names are longer than moto's.
    for policy in cloud.deployed.all("IAM::Policy"):
        assert len(json.dumps(policy["PolicyDocument"], separators=(",", ":"))) < 10_240 / 1.5


def test_spark_exists_only_with_a_cap(default, synthesised):
    assert DEFAULTS["spark_vcpus"] == 0 and "emr" not in json.dumps(default).lower()
    application = only(synthesised, "EMRServerless::Application")
    assert application["MaximumCapacity"] == {"Cpu": "32 vCPU", "Memory": "128 GB"}
    assert "InitialCapacity" not in application and application["SchedulerConfiguration"] == {"MaxConcurrentRuns": 1}
    assert application["ReleaseLabel"] in (ROOT / "docs" / "aws.md").read_text()
    with pytest.raises(ValidationError, match="need 8"):
        Options(spark_vcpus=4)


def test_nothing_bills_by_the_hour(synthesised):
    for kind in ("EC2::NatGateway", "EC2::Instance", "EC2::EIP", "EC2::VPCEndpoint", "ECS::Service", "KMS::Key"):
        assert not of_type(synthesised, kind)
    assert {table["BillingMode"] for table in of_type(synthesised, "DynamoDB::Table").values()} == {"PAY_PER_REQUEST"}
    assert {log["RetentionInDays"] for log in of_type(synthesised, "Logs::LogGroup").values()} == {30}
    instance = only(synthesised, "EC2::LaunchTemplate")["LaunchTemplateData"]
    assert instance["InstanceInitiatedShutdownBehavior"] == "terminate"
    assert {"Key": "rowcast", "Value": "Rowcast"} in instance["TagSpecifications"][0]["Tags"]  # Or none may stop it.


def test_it_fits_a_new_account_and_leaves_lambdas_for_classifying(default):
    for function in of_type(default, "Lambda::Function").values():
        assert function["MemorySize"] <= 3008 and "ReservedConcurrentExecutions" not in function
        assert function["Architectures"] == ["x86_64"] and function["TracingConfig"] == {"Mode": "Active"}
    scans = only(default, "Lambda::EventSourceMapping")["ScalingConfig"]["MaximumConcurrency"]
    assert scans + DEFAULTS["jobs_at_once"] <= 5
    assert {image["source"]["platform"] for image in default["Images"]} == {"linux/amd64"}


def test_data_is_private_and_outlives_the_stack(default):
    kept = {one["Type"] for one in default["Resources"].values() if one.get("DeletionPolicy", "").startswith("Retain")}
    assert kept == {"AWS::S3::Bucket", "AWS::DynamoDB::Table", "AWS::Cognito::UserPool"}
    bucket = only(default, "S3::Bucket")
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4 and bucket["BucketEncryption"]
    expiring = [rule["Prefix"] for rule in bucket["LifecycleConfiguration"]["Rules"] if "ExpirationInDays" in rule]
    assert expiring == ["scratch/"]


def test_only_the_page_itself_is_public_and_nobody_can_register(default):
    routes = of_type(default, "ApiGatewayV2::Route").values()
    public = {route["RouteKey"] for route in routes if route["AuthorizationType"] == "NONE"}
    assert public == {"GET /", "GET /config.json", "GET /static/{proxy+}"}
    assert only(default, "Cognito::UserPool")["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    assert only(default, "Cognito::UserPoolClient")["AllowedOAuthFlows"] == ["code"]
    assert only(default, "ApiGatewayV2::Stage")["DefaultRouteSettings"]["ThrottlingRateLimit"] == 100


def test_failures_and_cost_reach_the_email_address(default, synthesised):
    assert "Default" not in default["Parameters"]["Email"]
    subscription = only(default, "SNS::Subscription")
    budget = only(synthesised, "Budgets::Budget")
    assert subscription["Endpoint"] == {"Ref": "Email"} and '"Email"' in json.dumps(budget)
    assert budget["Budget"]["CostFilters"] == {"TagKeyValue": ["user:rowcast$Rowcast"]}
    assert budget["Budget"]["CostTypes"] == {"IncludeCredit": False, "IncludeRefund": False}
    assert DEFAULTS["cost_of"] == "account"
    alarms = of_type(default, "CloudWatch::Alarm").values()
    assert all(alarm["AlarmActions"] == [subscription["TopicArn"]] for alarm in alarms)
    assert {"ExecutionsFailed", "ApproximateNumberOfMessagesVisible"} < {alarm["MetricName"] for alarm in alarms}


def test_clean_up_that_fails_or_is_not_delivered_reaches_the_queue_that_has_an_alarm(cloud):
    (alarm,) = [one for one in cloud.deployed.all("CloudWatch::Alarm") if one["Namespace"] == "AWS/SQS"]
    (config,) = [one for one in cloud.deployed.all("Lambda::EventInvokeConfig") if "Control" in one["FunctionName"]]
    queue = config["DestinationConfig"]["OnFailure"]["Destination"]
    assert queue.endswith(f":{alarm['Dimensions'][0]['Value']}")
    assert policies.allows(cloud, "FunctionsControlRole", "sqs:SendMessage", queue)
    assert {rule["Targets"][0]["DeadLetterConfig"]["Arn"] for rule in cloud.deployed.all("Events::Rule")} == {queue}


def test_images_have_pytorch_only_from_the_index_that_the_deployer_names(default, synthesised):
    for whole, index, deep in ((default, [""], "false"), (synthesised, ["https://never.invalid"] * 2, "true")):
        assert [image["source"]["dockerBuildArgs"]["TORCH_INDEX"] for image in whole["Images"]] == index
        functions = of_type(whole, "Lambda::Function").values()
        assert {one["Environment"]["Variables"]["ROWCAST_DEEP"] for one in functions} == {deep}
    extras = re.findall(r'"\.\[.*\]"', (ROOT / "Dockerfile").read_text())
    for index, wanted in (("", ".[aws]"), ("https://never.invalid", ".[aws,deep]")):
        shown = subprocess.check_output(f"echo {' '.join(extras)}", shell=True, env={"TORCH_INDEX": index}, text=True)
        assert shown.split() == [wanted] * 2
    with pytest.raises(ValidationError, match="torch_index"):
        Options(torch_index="true")


def test_spark_cap_over_the_default_quota_is_warned_of(synthesised):
    (warning,) = synthesised["Warnings"]
    assert "spark_vcpus is 32" in warning and "L-D05C8A75" in warning


def test_image_is_built_from_the_code_alone(default):
    assert (ROOT / ".dockerignore").read_text().startswith("*\n")
    assert [image["source"]["dockerBuildTarget"] for image in default["Images"]] == ["job"]
