"""The resource manager: from the history's estimates to the smallest place that fits."""

from collections.abc import Callable
from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict

from rowcast import limits

Place = Literal["lambda", "fargate", "ec2", "spark"]

_MEMORY_MARGIN = 1.5
_TIME_MARGIN = 3  # Estimates are within a factor of 2 on most tables, and a retry costs more than a margin.
_WORTH_A_CONTAINER = 120  # Seconds. Below this, more cores save less than the minute that a container takes to start.
_LEAST_SECONDS, _MOST_SECONDS = 1800, 2 * 86_400
_LAMBDA_DISK_MB = 4096
# vCPUs and GB. Past 4 vCPUs, each has the most memory that Fargate offers with so few, as quotas count only vCPUs.
_FARGATE = ((2, 4), (4, 8), (4, 16), (4, 30), (8, 60), (16, 120))
_EC2 = (
    ("m6i.xlarge", 4, 16),
    ("r6i.xlarge", 4, 32),
    ("r6i.2xlarge", 8, 64),
    ("r6i.4xlarge", 16, 128),
    ("r6i.8xlarge", 32, 256),
)


class Capacity(BaseModel):
    """What a deployment allows."""

    model_config = ConfigDict(frozen=True)

    concurrent_jobs: int = 4
    lambda_memory_mb: int = 3008
    spark: bool = False
    deep: bool = True  # Whether its images have PyTorch.
    vcpu_quota: Callable[[Place], int | None] = lambda place: None  # None if there is none, or it is unknown.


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

    def fits(size: Placement, margin: float) -> bool:
        if size.place == "spark":
            return True
        if size.place == "lambda" and (estimate.seconds > _WORTH_A_CONTAINER or 3 * estimate.file_mb > _LAMBDA_DISK_MB):
            return False
        return size.memory_mb >= margin * estimate.memory_mb and 1e6 * estimate.file_mb <= limits.FILE_BYTES

    roomy, tight = ([size for size in sizes if fits(size, margin)] for margin in (_MEMORY_MARGIN, 1))
    # Where the quota allows no size with the margin, one without it may still do.
    return _first_allowed([*roomy, *reversed(tight)], capacity) or next(iter(tight), sizes[-1])


def one_size_up(placement: Placement, capacity: Capacity) -> Placement | None:
    """Where to retry a job that ran out of memory or time, with twice the time; None if nothing is larger."""
    if placement.place == "spark":
        return None
    sizes = _sizes(capacity, placement.place == "ec2", min(_MOST_SECONDS, 2 * placement.seconds))
    larger = [size for size in sizes if size.memory_mb > placement.memory_mb or size.place == "spark"]
    return _first_allowed(larger, capacity) or next(iter(larger), None)


def smallest(where: Place) -> Placement:
    sizes = _sizes(Capacity(spark=True), where == "ec2", _LEAST_SECONDS)
    return next(size for size in sizes if size.place == where)


def _first_allowed(sizes: list[Placement], capacity: Capacity) -> Placement | None:
    """Without one, callers ask for a size over the quota, so that the refusal can say what to have raised."""
    quota_of = cache(capacity.vcpu_quota)
    for size in sizes:
        if size.place in ("lambda", "spark") or (quota := quota_of(size.place)) is None or size.cpus <= quota:
            return size
    return None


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
