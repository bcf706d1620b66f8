"""`rowcast serve` under faults: `python -m benchmarks.faults [--kills 50] [--seed 0]`. It stops at the first breach.

The tests run the same trials with fewer kills.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.months import Months
from rowcast.history.profiles import kind_topic
from rowcast.history.store import LocalHistory
from rowcast.model.model import Model
from rowcast.service.sentences import AS_FIELDS
from tests.local.server import Server, is_gone, reached, until, upload
from tests.samples import customers, saved

OPTIONS = {"budget": 0.3, "promote": "always"}
ROWS = customers(3).to_dict("records")


def classify(client: httpx.Client, name: str, **body: object) -> dict:
    answer = client.post(f"/v1/models/{name}/classify", json={"rows": ROWS, **body})
    assert answer.status_code == 200, answer.text
    return answer.json()


def train(client: httpx.Client, name: str, seed: int = 0) -> dict:
    job = reached(client, upload(client, customers(seed=seed), f"{name}.csv", **OPTIONS))
    assert job["status"] == "succeeded", job
    return job


def check_whole(server: Server, name: str, ids: list[str]) -> None:
    """Every job has ended well with a version of its own, whose file opens and agrees with the route, and a profile."""
    with server.client() as client:
        jobs = [reached(client, job_id) for job_id in ids]
        assert all(job["status"] == "succeeded" for job in jobs), [job["error"] for job in jobs]
        assert sorted(job["version"] for job in jobs) == list(range(1, len(ids) + 1))
        for job in jobs:
            model = Model.from_bytes(client.get(f"/v1/models/{name}/download?version={job['version']}").content)
            assert model.report.model_dump(mode="json", context=AS_FIELDS) == job["report"]
            assert classify(client, name, version=job["version"])["predictions"] == model.classify(ROWS).records()
    runs = LocalHistory(server.home).runs(kind_topic("auto"), 100_000)
    assert sum(run.table == f"{name}.csv" for run in runs) == len(ids)


def kill_by_turns(server: Server, times: int, seed: int, progress: Callable[[], object]) -> Counter:
    """SIGKILL the server and the worker by turns, at random moments. Mostly, `progress` has changed in between."""
    chance, tally = random.Random(seed), Counter()
    for turn in range(times):
        if chance.random() < 0.8:  # Without this wait, most kills would find the worker still starting.
            before = progress()
            until(lambda before=before: progress() != before)
        time.sleep(chance.uniform(0, 1))
        worker = server.worker()
        tally["worker kills" if turn % 2 else "server kills"] += 1
        if turn % 2:
            worker.kill()
        else:
            server.kill()
        until(lambda worker=worker: is_gone(worker))
        if not turn % 2:
            server.start()
    return tally


def under_kills(
    server: Server, times: int, seed: int, done: Sized, *actions: Callable[[httpx.Client], None]
) -> Counter:
    """Repeats each action on a thread of its own while the kills go on. The actions make `done` grow."""
    stop = threading.Event()

    def repeat(action: Callable[[httpx.Client], None]) -> None:
        with server.client() as client:
            while not stop.wait(0.1):
                with suppress(httpx.TransportError):
                    action(client)

    def progress() -> int:
        for thread in load:
            if thread.done():
                thread.result()
        return len(done)

    with ThreadPoolExecutor() as pool:
        load = [pool.submit(repeat, action) for action in actions]
        try:
            tally = kill_by_turns(server, times, seed, progress)
        finally:
            stop.set()
    progress()
    return tally


def months(server: Server, times: int, seed: int = 0) -> Counter:
    """Kills while one model goes from month to month. A step that a kill cuts short is sent again."""
    with tempfile.TemporaryDirectory() as folder, server.client() as client:
        year = Months(Path(folder))
        year.begin(client)
        tally = under_kills(server, times, seed, year.done, year.step)
        year.finish(client)
    return tally + Counter(year.done)


def kills(server: Server, times: int, seed: int = 0) -> Counter:
    """Kills while uploads and classify calls go on."""
    tally = Counter()
    with server.client() as client:
        accepted = [train(client, "killed")["id"]]

    def unfinished(client: httpx.Client) -> list[dict]:
        jobs = client.get("/v1/jobs?model=killed&limit=20").json()["jobs"]
        return [job for job in jobs if job["finished"] is None and job["status"] != "awaiting_upload"]

    def keep_uploading(client: httpx.Client) -> None:
        if len(unfinished(client)) < 2:
            accepted.append(upload(client, customers(seed=len(accepted)), "killed.csv", **OPTIONS))

    def keep_classifying(client: httpx.Client) -> None:
        for one in classify(client, "killed")["predictions"]:
            assert abs(sum(one["probabilities"].values()) - 1) < 1e-6
        tally["classify answers"] += 1

    tally += under_kills(server, times, seed, accepted, keep_uploading, keep_classifying)
    with server.client() as client:
        # A kill between storing an upload and answering leaves a job that its sender does not know to be accepted.
        every, query = [], {"model": "killed", "limit": 200}
        while query.get("before", 1):
            page = client.get("/v1/jobs", params=query).json()
            every, query["before"] = every + page["jobs"], page["next"]
        started = [job["id"] for job in every if job["status"] != "awaiting_upload"]
    assert set(accepted) <= set(started)
    check_whole(server, "killed", started)
    return tally + Counter({"accepted uploads": len(accepted), "versions": len(started)})


def full_disk(server: Server) -> Counter:
    """With their limit on a file's size at 0, every write of the server and the worker fails, SQLite's too."""
    with server.client() as client:
        first = train(client, "full")
        waiting = client.post("/v1/jobs", json={"filename": "full.csv", **OPTIONS}).json()
        classify(client, "full", ids=[1, 2, 3])
        until(lambda: client.get("/v1/models/full/health").json()["answers"] == 3)
        outcomes = {"outcomes": [{"id": 1, "outcome": "left"}]}
        table = {"file": customers().to_csv(index=False)}
        processes = [server.worker(), psutil.Process(server.process.pid)]
        usual = processes[0].rlimit(resource.RLIMIT_FSIZE)
        processes[0].rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        queued = upload(client, customers(), "full.csv", **OPTIONS)
        processes[1].rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        refused = [
            client.post(waiting["upload"]["url"], files=table),
            client.post("/v1/jobs", json={"filename": "full.csv"}),
            client.post(f"/v1/jobs/{first['id']}/retrain"),
            client.post("/v1/jobs", json={"filename": "full.csv", "append": True}),
            client.post("/v1/models/full/outcomes", json=outcomes),
            client.put("/v1/models/full/rule", json={"cost": 1, "gain": 3}),
        ]
        assert all(one.status_code == 507 and "disk is full" in one.json()["message"] for one in refused), refused
        assert client.get("/v1/models/full/rule").json()["rule"]["cost"] is None
        assert client.get("/v1/models/full/health").json()["outcomes"] == 0
        assert classify(client, "full", ids=[4, 5, 6])["version"] == 1
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, usual)
        assert client.post("/v1/models/full/outcomes", json=outcomes).json()["matched"] == 1
        if (job := reached(client, queued))["status"] == "failed":
            assert "disk is full" in job["error"]
            queued = client.post(f"/v1/jobs/{queued}/retrain").json()["id"]
        assert client.post(waiting["upload"]["url"], files=table).status_code == 204
    check_whole(server, "full", [first["id"], queued, waiting["id"]])
    return Counter({"writes refused": len(refused), "versions": 3})


def shared_home(server: Server, uploads: int) -> Counter:
    """Two servers and `rowcast train` on one home, with uploads of one name to both servers at once."""
    table = saved(server.home, customers(), "command.csv")
    command = [sys.executable, "-m", "rowcast", "train", table, "-o", table.with_suffix(".rowcast"), "--budget", "0.3"]
    with Server(server.home) as second, ThreadPoolExecutor(uploads + 1) as pool:

        def send(turn: int) -> str:
            with (server, second)[turn % 2].client() as client:
                return upload(client, customers(seed=turn), "shared.csv", budget=0.3)

        trained = pool.submit(subprocess.run, command, env=server.environment, capture_output=True, text=True)
        ids = list(pool.map(send, range(uploads)))
        check_whole(second, "shared", ids)
        assert trained.result().returncode == 0, trained.result().stderr
        with server.client() as one, second.client() as other:
            assert classify(one, "shared") == classify(other, "shared")
    assert "command.csv" in [run.table for run in LocalHistory(server.home).runs(kind_topic("auto"), 1000)]
    return Counter({"versions": uploads})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server:
        print("full disk:", dict(full_disk(server)), flush=True)
        print("one home, one name:", dict(shared_home(server, 10)), flush=True)
        print("kills from month to month:", dict(months(server, arguments.kills, arguments.seed)), flush=True)
        print("kills:", dict(kills(server, arguments.kills, arguments.seed)))
    print("Nothing was lost, no half-written model was served, and every job ended.")


if __name__ == "__main__":
    main()
