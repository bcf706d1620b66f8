"""Finding a deployed stack where the AWS and CDK command lines would, for the commands that are run against one."""

import argparse
import os

from rowcast.aws.clients import client


def add_stack_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stack", default="Rowcast")
    parser.add_argument("--region", help="default: AWS_REGION, AWS_DEFAULT_REGION, or that of your AWS profile")


def use_region(region: str | None = None) -> None:
    """That region, else `AWS_REGION`, which those commands put first and boto3 ignores. Call it before any client."""
    if region := region or os.environ.get("AWS_REGION"):
        os.environ["AWS_DEFAULT_REGION"] = region


def stack_outputs(stack: str) -> dict[str, str]:
    (found,) = client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
    return {one["OutputKey"]: one["OutputValue"] for one in found.get("Outputs", [])}
