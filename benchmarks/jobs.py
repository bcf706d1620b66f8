"""Jobs over HTTP, for the benchmarks of the service."""

from collections.abc import Sequence
from pathlib import Path

import httpx

from tests.local.server import reached


def upload_files(client: httpx.Client, route: str, path: Path, related: Sequence[Path] = (), **options: object) -> str:
    """Starts a job on a file and its related ones, and returns its id."""
    names = {"related": [one.name for one in related]} if related else {}
    created = client.post(route, json={"filename": path.name, **names, **options})
    assert created.status_code == 201, created.text
    job = created.json()
    for form, file in zip([job["upload"], *(job.get("related_uploads") or ())], [path, *related], strict=True):
        sent = client.post(form["url"], data=form["fields"], files={"file": (file.name, file.read_bytes())})
        assert sent.status_code == 204, sent.text
    return job["id"]


def succeeded(client: httpx.Client, job_id: str) -> dict:
    job = reached(client, job_id)
    assert job["status"] == "succeeded", job["error"]
    return job
