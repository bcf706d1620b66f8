"""`python -m infra.demo FILE [SETTING=VALUE ...]`: the stack on moto, from an S3 upload to an answer."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

from infra.emulator.cloud import Cloud, emulated
from infra.emulator.templates import template
from rowcast.aws.deployment import deployment
from rowcast.aws.logs import logger
from rowcast.cli.report import show_report
from rowcast.model.report import Report
from rowcast.service import access


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m infra.demo", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("metadata", nargs="*", metavar="SETTING=VALUE", help="such as target=churned machine=separate")
    given = parser.parse_args(arguments)
    if not given.file.is_file():
        parser.error(f"there is no file {given.file}")
    if not all("=" in pair for pair in given.metadata):
        parser.error("write each setting as NAME=VALUE")
    logger.setLevel("ERROR")
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    with emulated(template()) as cloud:
        return show(cloud, given.file, dict(pair.split("=", 1) for pair in given.metadata))


def show(cloud: Cloud, file: Path, metadata: dict[str, str]) -> int:
    _, key = access.create_key(deployment().records, "demo")
    job_id = cloud.upload(f"uploads/{file.name}", file.read_bytes(), **metadata)
    _choose_if_asked(cloud, job_id, key)
    print("States visited:", *cloud.finish(job_id, seconds=86_400), sep="\n  ", end="\n\n")
    _, job = cloud.request("GET", f"/v1/jobs/{job_id}", key)
    if job["status"] != "succeeded":
        print(job["error"], file=sys.stderr)
        return 2
    show_report(Report.model_validate(job["report"]))
    _, form = cloud.request("GET", f"/v1/models/{job['model']}/form", key)
    row = {field["name"]: field["typical"] for field in form["fields"]}
    _, answer = cloud.request("POST", f"/v1/models/{job['model']}/classify", key, {"rows": [row]})
    print("\nA typical row:", json.dumps(row, ensure_ascii=False))
    print("The classify Lambda's answer:", json.dumps(answer, ensure_ascii=False))
    return 0


def _choose_if_asked(cloud: Cloud, job_id: str, key: str) -> None:
    while cloud.executions()[job_id]["status"] == "RUNNING":
        _, job = cloud.request("GET", f"/v1/jobs/{job_id}", key)
        if job["status"] == "choosing":
            offered = [job["suggestions"]["auto"], *job["suggestions"]["suggestions"]]
            for one in offered:
                print(f"Suggested: {one['model']}, accuracy {one['expected_accuracy']}, {one['expected_seconds']} s")
            best = max(offered, key=lambda one: one["expected_accuracy"] or 0)["model"]
            print(f"Choosing {best}.\n")
            cloud.request("POST", f"/v1/jobs/{job_id}/choice", key, {"model": best})
        time.sleep(0.5)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
