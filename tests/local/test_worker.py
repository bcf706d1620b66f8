import errno
import subprocess
import sys
from pathlib import Path

from rowcast.local.launcher import WorkerLauncher
from rowcast.local.worker import Worker
from rowcast.service.running import exploring, jobs
from tests.local.server import until
from tests.service.bench import Bench


def test_the_worker_explores_only_after_a_quiet_while_and_until_nothing_is_left(home, monkeypatch):
    worker, allowances = Worker(home, explore_minutes=2), []
    monkeypatch.setattr(exploring, "explore", lambda _, seconds: allowances.append(seconds) or len(allowances) < 3)
    worker.do_chores()
    for lane in worker.lanes:
        lane.last_busy -= 3600
    worker.lanes[1].job_id = "running"
    worker.do_chores()
    assert allowances == []
    worker.lanes[1].job_id = None
    worker.do_chores()
    assert allowances == [120] * 3


def test_the_worker_is_not_replaced_while_it_runs_a_job_that_is_wanted(home):
    bench, worker = Bench(home), Worker(home, 0)
    ids = [bench.upload(b"x") for _ in worker.lanes]
    for lane, job_id in zip(worker.lanes, ids, strict=True):
        lane.job_id = job_id
    jobs.cancel(bench.service, ids[0])
    assert worker.unwanted_work() == []
    bench.client.delete(f"/v1/jobs/{ids[1]}")
    assert worker.unwanted_work() == ids


def test_the_temporary_files_of_a_worker_go_when_it_dies(home, monkeypatch):
    folders, real = [], subprocess.Popen

    def popen(command, **options):
        folders.append(Path(command[-1]))
        (folders[-1] / "table").write_text("rows")
        return real([sys.executable, "-S", "-c", ""], **options)

    monkeypatch.setattr(subprocess, "Popen", popen)
    with WorkerLauncher(home, 0):
        until(lambda: len(folders) > 1)
        assert not folders[0].exists()
    assert not any(folder.exists() for folder in folders)


def test_a_worker_that_cannot_be_started_is_tried_again(home, monkeypatch):
    spawned, real = [], subprocess.Popen

    def popen(_, **options):
        spawned.append(None)
        if len(spawned) == 2:
            raise OSError(errno.ENOMEM, "Cannot allocate memory")
        return real([sys.executable, "-S", "-c", ""], **options)

    monkeypatch.setattr(subprocess, "Popen", popen)
    with WorkerLauncher(home, 0):
        assert until(lambda: len(spawned) > 2)
