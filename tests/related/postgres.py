"""A real PostgreSQL server on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "s3cr@t/#word"


def programs():
    """The folder of the server's programs, which Debian keeps off the path. None if there is none."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return Path(found[0]).resolve().parent if found[0] else None


@contextmanager
def served():
    """Its URL, and a function that runs SQL. The server refuses to run as root."""
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, f"{folder}/password") if user else ():
            shutil.chown(path, user)

        def run(program, *arguments):
            command = [programs() / program, *arguments]
            return subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True, text=True).stdout

        run("initdb", "-D", "data", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k '' -c fsync=off -c timezone=Asia/Tokyo"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
        url = f"postgresql://ann:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        try:
            yield url, lambda sql: run("psql", url, "-XAt", "-v", "ON_ERROR_STOP=1", "-c", sql)
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")
