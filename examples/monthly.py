"""A month's work: report what came of last month's rows, retrain, and score a file. Needs only `pip install httpx`.

    export ROWCAST_URL=https://... ROWCAST_KEY=rck_...
    python monthly.py churn history.csv customers.csv scored.csv
    python monthly.py churn february.csv march.csv scored.csv --append --outcomes february.csv

A new version that does worse or would break callers is held back, and the current one scores the file.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import httpx

_TRIES = 6


def call(method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    url, key = os.environ["ROWCAST_URL"].rstrip("/") + path, os.environ.get("ROWCAST_KEY")
    for attempt in range(_TRIES):
        answer = httpx.request(
            method, url, json=body, headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=60
        )
        if answer.status_code != 429 and answer.status_code < 500:
            break
        time.sleep(2**attempt)
    if answer.is_error:
        sys.exit(f"{method} {path}: {answer.json()['message']}")
    return answer


def run_job(path: str, file: Path, **options: Any) -> Any:
    """Starts a job with a file, and returns it once it has succeeded."""
    job = call("POST", path, {"filename": file.name, **options}).json()
    with file.open("rb") as content:
        upload = job["upload"]
        httpx.post(upload["url"], data=upload["fields"], files={"file": content}, timeout=600).raise_for_status()
    while job["status"] not in ("succeeded", "failed", "cancelled"):
        time.sleep(1)
        job = call("GET", f"/v1/jobs/{job['id']}").json()
    if job["status"] != "succeeded":
        sys.exit(f"{file.name}: {job['error'] or 'The job was cancelled.'}")
    return job


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("labelled", type=Path, help="the table to learn from")
    parser.add_argument("unlabelled", type=Path, help="the rows to score")
    parser.add_argument("scored", type=Path, help="the CSV file to write")
    parser.add_argument("--append", action="store_true", help="add the table to the model's earlier rows")
    parser.add_argument("--outcomes", type=Path, metavar="FILE", help="ids that were scored, and what came of them")
    parser.add_argument("--date", metavar="YYYY-MM-DD", help="the day that the scores are for (default: today)")
    given = parser.parse_args(arguments)

    if given.outcomes:
        taken = run_job(f"/v1/models/{given.model}/outcomes/files", given.outcomes)["taken"]
        health = call("GET", f"/v1/models/{given.model}/health").json()
        print(f"Took {taken['matched']} outcomes.", *taken["notes"], health["summary"], *health["warnings"], sep="\n")

    trained = run_job("/v1/jobs", given.labelled, name=given.model, append=given.append)
    print(f"Version {trained['version']}: {trained['report']['headline']}")
    if trained["contest"]:
        print(trained["contest"]["summary"])
    if trained["held"]:
        print(f"It waits for promotion. {trained['held']}")

    scored = run_job(f"/v1/models/{trained['model']}/files", given.unlabelled, date=given.date)
    result = call("GET", f"/v1/jobs/{scored['id']}/result")
    if result.is_redirect:  # To S3, which must not be sent the key.
        result = httpx.get(result.headers["location"], timeout=600).raise_for_status()
    given.scored.write_bytes(result.content)
    print(
        f"Version {scored['version']} scored {scored['summary']['rows']} rows.",
        *scored["summary"]["warnings"],
        sep="\n",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
