"""What a deployer can choose, in cdk.json's context or with `cdk deploy -c NAME=VALUE`."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from rowcast.aws.machines import SPARK_LEAST_VCPUS


class Options(BaseModel):
    name: str = Field("Rowcast", pattern=r"^[A-Za-z][A-Za-z0-9-]{0,39}$")
    jobs_at_once: int = Field(3, ge=1, le=100)
    explore_minutes: int = Field(60, ge=0, le=720)  # A minute an hour: a third of Lambda's free allowance.
    # A budget on the stack's tag stays at zero, silently, until someone has activated that tag in Billing.
    cost_of: Literal["account", "stack"] = "account"
    spark_vcpus: int = Field(0, ge=0, le=4000)
    spark_image: str = Field("", validate_default=True)
    # Turns the deep method on. PyTorch's usual build is no default, as it brings several GB of CUDA to every job.
    torch_index: str = Field("", pattern=r"^(https?://\S+)?$")

    @field_validator("spark_vcpus")
    @classmethod
    def _holds_a_cluster(cls, vcpus: int) -> int:
        if 0 < vcpus < SPARK_LEAST_VCPUS:
            raise ValueError(
                f"a driver and one executor need {SPARK_LEAST_VCPUS}; give that or more, or 0 for no Spark"
            )
        return vcpus

    @field_validator("spark_image")
    @classmethod
    def _comes_with_spark(cls, image: str, given: ValidationInfo) -> str:
        if given.data.get("spark_vcpus") and not image:
            raise ValueError("Spark needs the address of the EMR Serverless 7.13 Spark base image that AWS publishes")
        return image
