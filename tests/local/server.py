"""Real servers: `rowcast serve` in a process of its own, or any application in a thread."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import psutil
import uvicorn

PATIENCE = 240


class Server:
    def __init__(self, home, token=None, port=0):
        self.home, self.token, self.port = home, token, port
        self.environment = os.environ | {"ROWCAST_HOME": str(home), "ROWCAST_TOKEN": token or ""}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        """After the first time, on the same port."""
        command = [sys.executable, "-m", "rowcast", "serve", "--port", str(self.port), "--explore-minutes", "0"]
        self.process = subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True)
        first_line = self.process.stdout.readline()
        assert first_line, "The server did not start."
        self.url = first_line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def client(self):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)

    def worker(self):
        def alive():
            children = psutil.Process(self.process.pid).children()
            return next((child for child in children if not is_gone(child)), None)

        return until(alive)


@contextmanager
def in_thread(app_at):
    """Serves the application that `app_at(url)` returns, and yields both."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(app := app_at(url), log_level="error", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url, app
        finally:
            server.should_exit = True
            thread.join()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return result


def traces_in(home, *words):
    """Where any of the words is, in any letter case, in the name or the bytes of anything in the home."""
    found = set()
    for path in home.rglob("*"):
        name = str(path.relative_to(home))
        text = (name.encode() + (_bytes_of(path) if path.is_file() else b"")).lower()
        found |= {(name, word) for word in words if word.lower().encode() in text}
    return sorted(found)


def _bytes_of(path):
    """Closing any handle on a SQLite file would drop this process's locks on it, so another process reads those."""
    return subprocess.check_output(["cat", path]) if ".sqlite" in path.name else path.read_bytes()


def upload(client, content, filename="customers.csv", route="/v1/jobs", **options):
    """Starts a job on text, bytes or a DataFrame, and returns its id."""
    if not isinstance(content, str | bytes):
        content = content.to_csv(index=False)
    created = client.post(route, json={"filename": filename, **options})
    assert created.status_code == 201, created.text
    form = created.json()["upload"]
    sent = client.post(form["url"], data=form["fields"], files={"file": (filename, content)})
    assert sent.status_code == 204, sent.text
    return created.json()["id"]


def reached(client, job_id, *statuses):
    """The job, once it has one of the statuses or has ended."""
    deadline = time.monotonic() + PATIENCE
    while (job := client.get(f"/v1/jobs/{job_id}", params={"wait": 1}).json())["status"] not in (
        *statuses,
        *("succeeded", "failed", "cancelled"),
    ):
        assert time.monotonic() < deadline, job
    return job
