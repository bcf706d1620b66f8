"""Checks of the account, which no job would show to be wrong until it mattered. Each returns what it found."""

from infra.smoke.failures import Failed
from rowcast.aws import quotas
from rowcast.aws.clients import client
from rowcast.service.resources import Place

_LAMBDAS_BESIDE_JOBS = 7  # Two scans, a probe, the state machine's step, the authoriser, the API and classify.
_USUAL_VCPUS = 4  # The smallest instance, and a task of up to 30 GB.


def lambda_quota(jobs_at_once: int) -> str:
    allowed, needed = quotas.LAMBDAS.read(), jobs_at_once + _LAMBDAS_BESIDE_JOBS
    if allowed < needed:
        raise Failed(
            f"{allowed} may run at once, and jobs_at_once={jobs_at_once} needs {needed}. {quotas.LAMBDAS.remedy}"
        )
    return f"{allowed} at once."


def vcpu_quota(place: Place, spark_vcpus: int) -> str:
    quota, needed = quotas.VCPUS[place], spark_vcpus if place == "spark" else _USUAL_VCPUS
    if (allowed := quota.read()) < needed:
        raise Failed(f"{allowed} vCPUs, and the stack needs {needed}. {quota.remedy}")
    return f"{allowed} vCPUs."


def subscription(topic: str) -> str:
    pages = client("sns").get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic)
    found = list(pages.search("Subscriptions[]"))
    # Until it is confirmed, and once it is cancelled, a subscription has a word in place of its ARN.
    if confirmed := [one["Endpoint"] for one in found if one["SubscriptionArn"].startswith("arn:")]:
        return f"They go to {', '.join(confirmed)}."
    if waiting := [one["Endpoint"] for one in found if one["SubscriptionArn"] == "PendingConfirmation"]:
        raise Failed(f"{waiting[0]} is PendingConfirmation, so no alert reaches it. Follow the link in AWS's email.")
    raise Failed(f"Nobody is subscribed, so no alert reaches anyone. In the SNS console, subscribe to {topic}.")
