"""`spark-submit spark.py JOB`: the driver on EMR Serverless."""

import sys

from rowcast.aws import cluster
from rowcast.aws.states import run_step


def main(job_id: str) -> int:
    run_step({"step": "train_on_spark", "job": job_id}, {"train_on_spark": cluster.train})
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
