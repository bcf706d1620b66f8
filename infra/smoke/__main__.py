"""Checks that the deployed stack works, one line a check. It removes everything that it makes."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBException
from requests import RequestException

from infra.account import add_stack_options, stack_outputs, use_region
from infra.smoke import readiness
from infra.smoke.failures import Failed
from infra.smoke.trial import Trial
from rowcast.service.resources import Place

_MACHINES: dict[Place, tuple[str, str]] = {
    "fargate": ("Fargate", "a cent"),
    "ec2": ("EC2", "3 cents"),
    "spark": ("EMR Serverless", "15 cents"),
}


class Checklist:
    def __init__(self) -> None:
        self.failures = 0

    def check(self, name: str, action: Callable[[], str]) -> bool:
        try:
            _line("ok", name, action())
        except (Failed, BotoCoreError, ClientError, PynamoDBException, RequestException) as error:
            _line("FAILED", name, str(error))
            self.failures += 1
            return False
        return True

    def check_if(
        self, ready: bool, name: str, action: Callable[[], str], otherwise: str = "An earlier check failed."
    ) -> bool:
        if not ready:
            _line("skipped", name, otherwise)
        return ready and self.check(name, action)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m infra.smoke", description=__doc__)
    add_stack_options(parser)
    parser.add_argument(
        "--machines", choices=("ask", "yes", "no"), default="ask", help="run a job on each kind, which costs money"
    )
    given = parser.parse_args(arguments)
    use_region(given.region)
    try:
        stack = stack_outputs(given.stack)
    except (BotoCoreError, ClientError) as error:
        print(f"{error}\nCheck --stack, --region and your AWS profile.", file=sys.stderr)
        return 2
    if "SparkVcpus" not in stack:
        print(f"{given.stack} is not a finished deployment of this Rowcast. Deploy, then try again.", file=sys.stderr)
        return 2
    places = [place for place in _MACHINES if place != "spark" or int(stack["SparkVcpus"])]
    wanted = [place for place in places if given.machines == "yes" or (given.machines == "ask" and _agrees(place))]

    checks = Checklist()
    checks.check("Lambda quota", partial(readiness.lambda_quota, int(stack["JobsAtOnce"])))
    for place in places:
        checks.check(f"{_MACHINES[place][0]} quota", partial(readiness.vcpu_quota, place, int(stack["SparkVcpus"])))
    checks.check("Alerts", partial(readiness.subscription, stack["AlertTopic"]))
    trial = Trial(given.stack, stack)
    try:
        _use(trial, checks, {place: place in wanted for place in places})
    finally:  # After Ctrl+C too, as a machine may be running.
        checks.check_if(trial.has_key, "Deletion", trial.delete, "Nothing was made.")
    print(f"\n{checks.failures} failed." if checks.failures else "\nNothing failed.")
    return 1 if checks.failures else 0


def _use(trial: Trial, checks: Checklist, wanted: dict[Place, bool]) -> None:
    checks.check("Access without a key", trial.without_key)
    admitted = checks.check("Access with a key", trial.with_key)
    uploaded = checks.check_if(admitted, "Upload", trial.upload)
    trained = checks.check_if(uploaded, "Training", trial.train)
    checks.check_if(trained, "A row", trial.classify_row)
    checks.check_if(trained, "A large request", trial.classify_large_request)
    checks.check_if(trained, "A file", trial.classify_file)
    for place, agreed in wanted.items():
        name, run = f"A job on {_MACHINES[place][0]}", partial(trial.train_on, place)
        if agreed:
            checks.check_if(trained, name, run)
        else:
            _line("skipped", name, "It costs money. To run it, add --machines yes.")


def _agrees(place: Place) -> bool:
    name, cost = _MACHINES[place]
    try:
        answer = input(f"Run a job on {name}? It takes some minutes and costs about {cost}. [y/N] ")
    except EOFError:  # Nobody is there to ask.
        print()
        return False
    return answer.strip().lower() in ("y", "yes")


def _line(verdict: str, name: str, said: str) -> None:
    print(f"{verdict:<8}{name:<25}{' '.join(said.split())}", flush=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
