"""A training job's held-out answers, by row of its upload. They are kept with the job, and go when it does."""

import io

import numpy as np

from rowcast.service.ports import Files
from rowcast.service.storage import layout
from rowcast.tasks.base import HeldOut


def keep(files: Files, job_id: str, held_out: HeldOut | None) -> None:
    if held_out:
        packed = io.BytesIO()
        np.savez(packed, **vars(held_out))
        with files.write(layout.job_file(job_id, "held-out.npz")) as file:
            file.write(packed.getvalue())


def read(files: Files, job_id: str) -> HeldOut | None:
    """None for a job that ran on Spark, that is older than this file, or that has been deleted."""
    try:
        stored = files.read(layout.job_file(job_id, "held-out.npz"))
    except FileNotFoundError:
        return None
    return HeldOut(**np.load(io.BytesIO(stored), allow_pickle=False))
