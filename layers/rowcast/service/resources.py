"""The resource manager: from the history's estimates to the smallest place that fits."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from rowcast import limits

Place = Literal["lambda", "fargate", "ec2", "spark"]

_MEMORY_MARGIN = 1.5
_TIME_MARGIN = 3  # Estimates are within a factor of 2 on most tables, and a retry costs more than a margin.
_WORTH_A_CONTAINER = 120  # Seconds. Below this, more cores save less than the minute that a container takes to start.
_LEAST_SECONDS, _MOST_SECONDS = 1800, 2 * 86_400
_LAMBDA_DISK_MB = 4096
_FARGATE = ((2, 4), (4, 8), (4, 16), (8, 32), (16, 64), (16, 120))  # vCPUs and GB, in pairs that Fargate offers.
_EC2 = (
    ("m6i.xlarge", 4, 16),
    ("m6i.2xlarge", 8, 32),
    ("m6i.4xlarge", 16, 64),
    ("r6i.4xlarge", 16, 128),
    ("r6i.8xlarge", 32, 256),
)


class Capacity(BaseModel):
    """What a deployment allows."""

    model_config = ConfigDict(frozen=True)

    concurrent_jobs: int = 4
    lambda_memory_mb: int = 3008
    spark: bool = False


class Estimate(BaseModel):
    seconds: float  # On two cores.
    memory_mb: float
    file_mb: float = 0


class Placement(BaseModel):
    place: Place
    cpus: int = 0  # Spark sizes itself, within the deployment's cap.
    memory_mb: int = 0
    seconds: int  # When to give up on this attempt.
    instance_type: str | None = None


def place(estimate: Estimate, capacity: Capacity, separate: bool = False) -> Placement:
    """The smallest place that fits, or else the largest. `separate` is the user's wish for a machine of their own."""
    seconds = round(min(_MOST_SECONDS, max(_LEAST_SECONDS, _TIME_MARGIN * estimate.seconds)))
    sizes = _sizes(capacity, separate, seconds)

    def fits(size: Placement) -> bool:
        if size.place == "lambda" and (estimate.seconds > _WORTH_A_CONTAINER or 3 * estimate.file_mb > _LAMBDA_DISK_MB):
            return False
        return size.memory_mb >= _MEMORY_MARGIN * estimate.memory_mb and 1e6 * estimate.file_mb <= limits.FILE_BYTES

    return next(filter(fits, sizes), sizes[-1])


def one_size_up(placement: Placement, capacity: Capacity) -> Placement | None:
    """Where to retry a job that ran out of memory or time, with twice the time; None if nothing is larger."""
    if placement.place == "spark":
        return None
    sizes = _sizes(capacity, placement.place == "ec2", min(_MOST_SECONDS, 2 * placement.seconds))
    return next((size for size in sizes if size.memory_mb > placement.memory_mb or size.place == "spark"), None)


def _sizes(capacity: Capacity, separate: bool, seconds: int) -> list[Placement]:
    if separate:
        sizes = [
            Placement(place="ec2", cpus=cpus, memory_mb=1024 * gb, seconds=seconds, instance_type=name)
            for name, cpus, gb in _EC2
        ]
    else:
        sizes = [Placement(place="lambda", cpus=2, memory_mb=capacity.lambda_memory_mb, seconds=900)]
        sizes += [Placement(place="fargate", cpus=cpus, memory_mb=1024 * gb, seconds=seconds) for cpus, gb in _FARGATE]
    return sizes + [Placement(place="spark", seconds=seconds)] * capacity.spark
