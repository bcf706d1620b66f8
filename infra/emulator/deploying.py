"""Deploys the template to moto: by its CloudFormation where that can, and by API where it cannot."""

import json
import re
from dataclasses import dataclass
from typing import Any

import boto3
from moto.cloudformation.models import cloudformation_backends
from moto.cloudformation.parsing import clean_json
from moto.core import DEFAULT_ACCOUNT_ID

from infra.emulator.templates import Template, function_name, keeping, of_type

REGION = "us-east-1"
ADDRESS = "https://api.rowcast.invalid"
EMAIL = "deployer@example.com"
_BY_CLOUDFORMATION = {
    "DynamoDB::Table",
    "EC2::LaunchTemplate",
    "EC2::SecurityGroup",
    "EC2::Subnet",
    "EC2::VPC",
    "ECS::Cluster",
    "ECS::TaskDefinition",
    "IAM::Role",
    "Lambda::EventSourceMapping",
    "Lambda::Function",
    "Logs::LogGroup",
    "S3::Bucket",
    "SNS::Topic",
    "SQS::Queue",
}


@dataclass(frozen=True)
class Deployed:
    resolved: Template  # Every resource, with its references replaced by what moto made.
    outputs: dict[str, str]

    def all(self, kind: str) -> list[dict[str, Any]]:
        return list(of_type(self.resolved, kind).values())

    def function(self, name: str) -> dict[str, Any]:
        return next(one for one in self.all("Lambda::Function") if function_name(one) == name)


def deploy(whole: Template) -> Deployed:
    part = keeping(whole, _BY_CLOUDFORMATION.__contains__, _stand_ins(whole))
    dropped = part.pop("Dropped")
    for function in of_type(part, "Lambda::Function").values():
        function |= {"Code": {"ZipFile": "# Run from the checkout."}, "Runtime": "python3.12"}
        function.setdefault("Handler", f"functions.{function_name(function)}.handler.handler")
    for launch_template in of_type(part, "EC2::LaunchTemplate").values():
        del launch_template["LaunchTemplateData"]["IamInstanceProfile"]
    for task in of_type(part, "ECS::TaskDefinition").values():
        task["ContainerDefinitions"][0]["Memory"] = int(task["Memory"])  # Optional on Fargate, but not to moto.
    formation = boto3.client("cloudformation")
    stack_id = formation.create_stack(StackName="Rowcast", TemplateBody=json.dumps(part))["StackId"]
    made = cloudformation_backends[DEFAULT_ACCOUNT_ID][REGION].stacks[stack_id].resource_map
    resources = {
        id_: {"Type": one["Type"], "Properties": clean_json(one.get("Properties", {}), made)}
        for id_, one in (part["Resources"] | dropped).items()
    }
    outputs = formation.describe_stacks(StackName=stack_id)["Stacks"][0]["Outputs"]
    deployed = Deployed({"Resources": resources}, {one["OutputKey"]: one["OutputValue"] for one in outputs})
    (machine,) = deployed.all("StepFunctions::StateMachine")
    boto3.client("stepfunctions").create_state_machine(
        name=machine["StateMachineName"], definition=machine["DefinitionString"], roleArn=machine["RoleArn"]
    )
    for one in deployed.all("SNS::Subscription"):
        boto3.client("sns").subscribe(TopicArn=one["TopicArn"], Protocol=one["Protocol"], Endpoint=one["Endpoint"])
    return deployed


def function_of(arn: str) -> str:
    """CloudFormation names a function after its logical id."""
    return str(re.findall("Functions([A-Z][a-z]+)", arn)[0]).lower()


def _stand_ins(whole: Template) -> dict[str, str]:
    stand_ins = {name: "ami-12345678" for name, one in whole["Parameters"].items() if "Image::Id" in one["Type"]}
    stand_ins |= {"Email": EMAIL} | {f"{id_}.ApiEndpoint": ADDRESS for id_ in of_type(whole, "ApiGatewayV2::Api")}
    cognito = boto3.client("cognito-idp")
    (pool_id,), (client_id,) = of_type(whole, "Cognito::UserPool"), of_type(whole, "Cognito::UserPoolClient")
    pool = cognito.create_user_pool(PoolName=pool_id, UsernameAttributes=["email"])["UserPool"]
    stand_ins |= {pool_id: pool["Id"], f"{pool_id}.Arn": pool["Arn"]}
    web_app = cognito.create_user_pool_client(UserPoolId=stand_ins[pool_id], ClientName=client_id)
    stand_ins[client_id] = web_app["UserPoolClient"]["ClientId"]
    for id_ in of_type(whole, "EMRServerless::Application"):
        application = boto3.client("emr-serverless").create_application(
            name=id_, type="SPARK", releaseLabel="emr-7.13.0"
        )
        stand_ins |= {f"{id_}.ApplicationId": application["applicationId"], f"{id_}.Arn": application["arn"]}
    return stand_ins


def connect_bucket(deployed: Deployed) -> None:
    """S3 sends a test event at once, so the handlers must be in place: moto would look to Docker for them."""
    name, (bucket,) = deployed.outputs["Bucket"], deployed.all("S3::Bucket")
    s3 = boto3.client("s3")
    s3.put_bucket_versioning(Bucket=name, VersioningConfiguration=bucket["VersioningConfiguration"])
    queues = [
        {
            "QueueArn": one["Queue"],
            "Events": [one["Event"]],
            "Filter": {"Key": {"FilterRules": one["Filter"]["S3Key"]["Rules"]}},
        }
        for one in bucket["NotificationConfiguration"]["QueueConfigurations"]
    ]
    s3.put_bucket_notification_configuration(Bucket=name, NotificationConfiguration={"QueueConfigurations": queues})
