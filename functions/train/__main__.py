"""`python -m functions.train JOB SECONDS`: the Lambda's handler, on Fargate or EC2."""

import faulthandler
import sys

from functions.train.handler import handler
from rowcast.aws.deployment import deployment
from rowcast.aws.machines import KILLED_STATUS
from rowcast.aws.states import StepError
from rowcast.service.running import jobs


def main(job_id: str) -> int:
    try:
        handler({"step": "work", "job": job_id}, None)
    except MemoryError:
        return KILLED_STATUS
    except StepError:
        jobs.fail(deployment(), job_id)  # An instance has no exit status, and a larger one would do no better.
        return 1
    return 0


if __name__ == "__main__":
    # Unlike a signal, this also ends a container's first process, and one that is stuck in native code.
    faulthandler.dump_traceback_later(int(sys.argv[2]), exit=True)
    sys.exit(main(sys.argv[1]))
