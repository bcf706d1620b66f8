"""The account's vCPU quotas and plan, which moto neither reports nor enforces."""

from dataclasses import dataclass, field
from typing import Any

from botocore.exceptions import ClientError
from moto.ec2.models.instance_types import INSTANCE_TYPES

from infra.emulator.machines import Machine
from rowcast.aws.quotas import LAMBDAS, VCPUS, Quota

NEW_ACCOUNT = {LAMBDAS: 10, VCPUS["fargate"]: 6, VCPUS["ec2"]: 5, VCPUS["spark"]: 16}


@dataclass
class Account:
    quotas: dict[Quota, int] = field(default_factory=lambda: dict.fromkeys(NEW_ACCOUNT, 1000))
    free_plan: bool = False

    def answer(self, operation: str, request: dict[str, Any], machines: list[Machine]) -> dict[str, Any] | None:
        """What AWS would answer or raise in moto's place; None leaves the call to moto."""
        if operation == "GetServiceQuota":
            asked = (request["ServiceCode"], request["QuotaCode"])
            return {"Quota": {"Value": next(float(n) for one, n in self.quotas.items() if one[:2] == asked)}}
        running = [machine.request for machine in machines if machine.is_running()]
        if operation == "RunTask" and sum(map(_task_vcpus, [request, *running])) > self.quotas[VCPUS["fargate"]]:
            reason = "You’ve reached the limit on the number of vCPUs you can run concurrently"
            return {"tasks": [], "failures": [{"reason": reason}]}
        if operation == "RunInstances":
            if self.free_plan:
                raise _refusal(
                    "InvalidParameterCombination", "The specified instance type is not eligible for Free Tier."
                )
            if sum(map(_instance_vcpus, [request, *running])) > self.quotas[VCPUS["ec2"]]:
                raise _refusal("VcpuLimitExceeded", "You have requested more vCPU capacity than your limit allows.")
        return None


def _task_vcpus(request: dict[str, Any]) -> int:
    return int(request.get("overrides", {}).get("cpu", 0)) // 1024


def _instance_vcpus(request: dict[str, Any]) -> int:
    return int(INSTANCE_TYPES[request["InstanceType"]]["VCpuInfo"]["DefaultVCpus"]) if "InstanceType" in request else 0


def _refusal(code: str, message: str) -> ClientError:
    return ClientError({"Error": {"Code": code, "Message": message}}, "RunInstances")
