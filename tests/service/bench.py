"""The whole service in the test's own process, where a job runs when the test says so."""

from fastapi.testclient import TestClient

from rowcast.local import running
from rowcast.local.app import local_app
from rowcast.local.home import Home
from rowcast.service.intake import uploads
from rowcast.service.running import jobs
from rowcast.service.storage.records import Upload
from tests.local.server import traces_in, upload
from tests.samples import customers

QUICK = {"budget": 0.2}
ROW = {"spend": 10, "plan": "basic", "joined": "2023-05-01", "visits": 3}


class Bench:
    def __init__(self, path, token=None):
        self.calls = []
        self.home = Home(path, self, token)
        self.service = self.home.service
        self.app = local_app(self.home)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = TestClient(self.app, base_url="http://localhost", headers=headers)

    def start(self, job):
        self.calls.append(("start", job.id))

    def resume(self, job):
        self.calls.append(("resume", job.token))

    def stop(self, job):
        self.calls.append(("stop", job.id))

    def run(self, job_id):
        running.run(self.service, job_id)
        return self.client.get(f"/v1/jobs/{job_id}").json()

    def upload(self, content=None, filename="customers.csv", **options):
        return upload(self.client, customers() if content is None else content, filename, **QUICK | options)

    def train(self, content=None, filename="customers.csv", **options):
        return self.run(self.upload(content, filename, **options))

    def score(self, content, filename="new.csv", **options):
        return self.run(upload(self.client, content, filename, "/v1/models/customers/files", **options))

    def classify(self, name="customers", **body):
        return self.client.post(f"/v1/models/{name}/classify", json={"rows": [ROW]} | body)

    def drop(self, key, content, version="1", time=100.0, **metadata):
        """As S3 would: store the file, and tell of it."""
        content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
        with self.service.files.write(key) as file:
            file.write(content)
        return uploads.claim(self.service, Upload(key=key, version=version, size=len(content), time=time), metadata)

    def job(self, job_id):
        return jobs.get(self.service, job_id)

    def traces_of(self, *words):
        return traces_in(self.home.folder.parent, *words)

    def stored_files(self):
        root = self.home.folder / "files"
        return sorted(str(path.relative_to(root)) for path in root.rglob("*") if path.is_file())
