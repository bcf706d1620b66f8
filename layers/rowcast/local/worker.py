"""The worker process: `python -m rowcast.local.worker HOME EXPLORE_MINUTES TEMPORARY_FOLDER`.

The records are its queue. A byte on standard input says to look at them now, and the end of that input says that the
server is gone. It has a lane for training and one for classifying files, so that neither waits for the other. A lane's
lock, which the system frees when a process dies, keeps two workers on one home from running the same job.
"""

import logging
import os
import shutil
import sys
import tempfile
import threading
import time
from importlib import resources
from pathlib import Path

from filelock import FileLock

from rowcast.history.store import NoHistory
from rowcast.local import running
from rowcast.local.home import Home
from rowcast.service.health import reporting
from rowcast.service.intake.uploads import EXAMPLE
from rowcast.service.running import exploring, jobs
from rowcast.service.storage import deleting, store
from rowcast.service.storage.records import Job
from rowcast.settings import Settings

_NICENESS = 5
_LOOK_SECONDS = 2  # For choices that time out, and jobs that another server left.
_STOPPING_SECONDS = 3
_IDLE_SECONDS = 120
_log = logging.getLogger(__name__)


class Lane(threading.Thread):
    def __init__(self, home: Home, kind: str) -> None:
        super().__init__(daemon=True)
        self.woken = threading.Event()
        self.job_id: str | None = None
        self.last_busy = time.monotonic()
        self._service, self._kind = home.service, kind
        self._lock = FileLock(home.folder / f"{kind}.lock")

    def run(self) -> None:
        cold = self._kind == "train"
        while True:
            self.woken.clear()
            try:
                if self._due():
                    self._drain()
                elif cold:
                    cold = False
                    _warm_up()
            except Exception:  # As when the disk is too full to record a failure. The job is still there to retry.
                _log.exception("The worker will try again.")
                time.sleep(_LOOK_SECONDS)
            self.woken.wait(_LOOK_SECONDS)

    def _due(self) -> Job | None:
        return next(
            (job for job in jobs.unfinished(self._service) if job.kind == self._kind and running.is_due(job)), None
        )

    def _drain(self) -> None:
        with self._lock:
            while job := self._due():
                self.job_id = job.id
                try:
                    running.run(self._service, job.id)
                finally:
                    self.job_id, self.last_busy = None, time.monotonic()


class Worker:
    def __init__(self, path: Path, explore_minutes: float) -> None:
        self._home, self._monthly_seconds = Home(path, self), 60 * explore_minutes
        self.lanes = [Lane(self._home, kind) for kind in ("train", "classify")]
        self._has_erased = False

    def start(self, job: Job | None = None) -> None:
        for lane in self.lanes:
            lane.woken.set()

    resume = stop = start

    def serve(self) -> None:
        """Until the server is gone."""
        for lane in self.lanes:
            lane.start()
        for chore in (self._keep_house, self._watch):
            threading.Thread(target=chore, daemon=True).start()
        while os.read(sys.stdin.fileno(), 4096):
            self.start()

    def unwanted_work(self) -> list[str]:
        """The jobs that are running, if every one of them has been cancelled or deleted."""
        busy = [job_id for lane in self.lanes if (job_id := lane.job_id)]
        found = map(store.jobs(self._home.service.records).get, busy)
        return busy if all(job is None or job.status == "cancelled" for job in found) else []

    def do_chores(self) -> None:
        self._home.files.clear_scratch()
        deleting.resume(self._home.service)
        if not self._has_erased:  # What a crash at the end of a deletion left, or an earlier Rowcast.
            self._home.files.clear_empty_folders()
            self._home.service.records.erase_deleted()
            self._has_erased = True
        jobs.sweep(self._home.service)
        reporting.tidy_up(self._home.service)
        while self._is_idle() and exploring.explore(self._home.service, self._monthly_seconds):
            pass

    def _watch(self) -> None:
        """A learner cannot be interrupted, so where unwanted work goes on, exit: the server starts another worker."""
        earlier: list[str] = []
        while not (unwanted := self.unwanted_work()) or unwanted != earlier:
            earlier = unwanted
            time.sleep(_STOPPING_SECONDS)
        os._exit(0)

    def _keep_house(self) -> None:
        while True:
            try:
                self.do_chores()
            except Exception:
                _log.exception("Tidying up or exploring failed, and will be tried again.")
            time.sleep(_IDLE_SECONDS / 2)

    def _is_idle(self) -> bool:
        return all(not lane.job_id and time.monotonic() > lane.last_busy + _IDLE_SECONDS for lane in self.lanes)


def _warm_up() -> None:
    """The first run in a process pays for imports and for starting native libraries; let that not be a user's."""
    from rowcast.training import pipeline

    with resources.as_file(resources.files("rowcast") / "examples" / EXAMPLE) as path:
        pipeline.train_model(path, Settings(budget=0.3), NoHistory())


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)  # Before any thread starts, as on Linux each has its own.
    logging.basicConfig(format="%(asctime)s worker: %(message)s")
    tempfile.tempdir = sys.argv[3]
    Worker(Path(sys.argv[1]), float(sys.argv[2])).serve()
    shutil.rmtree(sys.argv[3], ignore_errors=True)
    os._exit(0)  # Every write is atomic, so there is nothing to finish.
