"""Having boto3 look where the AWS and CDK command lines do."""

import os


def use_region(region: str | None = None) -> None:
    """That region, else `AWS_REGION`, which those commands put first and boto3 ignores. Call it before any client."""
    if region := region or os.environ.get("AWS_REGION"):
        os.environ["AWS_DEFAULT_REGION"] = region
