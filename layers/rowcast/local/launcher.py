"""Keeping one worker process alive, and waking it."""

import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from rowcast.service.storage.records import Job

_RESTART_SECONDS = 0.3


class WorkerLauncher:
    """The worker runs while the `with` block does. A wake-up that is lost does no harm: a new worker looks at once."""

    def __init__(self, home: Path, explore_minutes: float) -> None:
        # -P keeps the user's folder off the worker's import path.
        self._command = [sys.executable, "-P", "-m", "rowcast.local.worker", str(home), str(explore_minutes)]
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        self._process = self._spawn()
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        while self._keeper.is_alive():
            self._process.kill()
            self._keeper.join(0.1)

    def start(self, job: Job) -> None:
        with suppress(OSError, ValueError):  # The worker has died, and its pipe is broken or closed.
            if pipe := self._process.stdin:
                pipe.write(b".")

    resume = stop = start

    def _spawn(self) -> "subprocess.Popen[bytes]":
        # Its temporary files hold users' rows, and a worker that is killed cannot remove them.
        self._temporary = tempfile.mkdtemp(prefix="rowcast-")
        # In a session of its own, Ctrl-C reaches only the server.
        return subprocess.Popen(
            [*self._command, self._temporary], bufsize=0, stdin=subprocess.PIPE, start_new_session=True
        )

    def _keep(self) -> None:
        while True:
            with self._process as process:
                process.wait()
            shutil.rmtree(self._temporary, ignore_errors=True)
            if self._closing.wait(_RESTART_SECONDS):
                return
            with suppress(OSError):  # The lack of memory that ended the last one may not have passed yet.
                self._process = self._spawn()
