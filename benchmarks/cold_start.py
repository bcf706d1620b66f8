"""`python -m benchmarks.cold_start TABLE...`: the classify Lambda's cold start, from its bundle, against moto.

The first call holds the check of the key, the model's download and load, and one answer. AWS adds its own start of the
sandbox, and real round trips in place of moto's.
"""

import argparse
import logging
import os
import statistics
from pathlib import Path

from infra.emulator.cloud import emulated
from infra.emulator.gateway import http_event
from infra.emulator.isolated import cold_start, served
from infra.emulator.templates import template
from rowcast.aws.deployment import deployment
from rowcast.aws.logs import logger
from rowcast.service import access


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=7)
    given = parser.parse_args()
    logger.setLevel("ERROR")
    logging.getLogger("werkzeug").setLevel("ERROR")
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    with emulated(template()) as cloud, served() as environment:
        _, key = access.create_key(deployment().records, "benchmark")
        print(f"{'model':<24}{'import':>8}{'first call':>12}{'total':>8}  (median seconds of {given.repeats})")
        for table in given.tables:
            cloud.finish(job_id := cloud.upload(f"uploads/{table.name}", table.read_bytes()))
            name = cloud.request("GET", f"/v1/jobs/{job_id}", key)[1]["model"]
            fields = cloud.request("GET", f"/v1/models/{name}/form", key)[1]["fields"]
            body = {"rows": [{field["name"]: field["typical"] for field in fields}]}
            event = http_event("POST", f"/v1/models/{name}/classify", "", {"authorization": f"Bearer {key}"}, body)
            runs = [cold_start(cloud, "classify", event, environment) for _ in range(given.repeats + 1)][1:]
            assert all(run["answer"]["statusCode"] == 200 for run in runs)
            importing, calling = (
                statistics.median(run["seconds"][part] for run in runs) for part in ("import", "first_call")
            )
            total = statistics.median(sum(run["seconds"].values()) for run in runs)
            print(f"{name:<24}{importing:>8.2f}{calling:>12.2f}{total:>8.2f}")


if __name__ == "__main__":
    main()
