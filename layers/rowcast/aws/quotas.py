"""How much the account may run at once in this region, from Service Quotas."""

from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from rowcast.aws.clients import client, ignoring
from rowcast.aws.logs import log_fault
from rowcast.service.resources import Place


class Quota(NamedTuple):
    service: str
    code: str
    name: str

    def read(self) -> int:
        quotas, request = client("service-quotas"), {"ServiceCode": self.service, "QuotaCode": self.code}
        with ignoring("NoSuchResourceException"):  # The account has no value of its own.
            return int(quotas.get_service_quota(**request)["Quota"]["Value"])
        return int(quotas.get_aws_default_service_quota(**request)["Quota"]["Value"])

    @property
    def remedy(self) -> str:
        return f'Ask for more "{self.name}" ({self.service}, {self.code}) in Service Quotas.'


LAMBDAS = Quota("lambda", "L-B99A9384", "Concurrent executions")
VCPUS: dict[Place, Quota] = {
    "fargate": Quota("fargate", "L-3032A538", "Fargate On-Demand vCPU resource count"),
    "ec2": Quota("ec2", "L-1216C47A", "Running On-Demand Standard instances"),
    "spark": Quota("emr-serverless", "L-D05C8A75", "Max concurrent vCPUs per account"),
}


def vcpus(place: Place) -> int | None:
    """None if it cannot be read. That stops no job, since AWS itself refuses what is over a quota."""
    try:
        return VCPUS[place].read()
    except (BotoCoreError, ClientError) as error:
        log_fault(error)
        return None
