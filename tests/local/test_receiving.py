import errno
import os
import sqlite3

import pytest
from xlsxwriter.exceptions import FileCreateError

from rowcast import limits
from rowcast.local import running
from rowcast.service.running import jobs
from tests.service.bench import Bench

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\na,b\r\n1,2\r\n'


@pytest.fixture
def bench(home):
    return Bench(home)


@pytest.fixture
def job(bench):
    return bench.client.post("/v1/jobs", json={"filename": "a.csv"}).json()


def test_the_file_is_stored_byte_for_byte_beside_other_fields(bench, job):
    content = bytes(range(256)) * 3000 + b"\r\n--"
    assert bench.client.post(job["upload"]["url"], data={"key": "x"}, files={"file": content}).status_code == 204
    upload = bench.job(job["id"]).upload
    assert (bench.service.files.read(upload.key), upload.size) == (content, len(content))


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({}, b"a,b\n"),
        (FORM, b"a,b\n"),
        (FORM, FILE_PART),
        (FORM, FILE_PART * 2 + b"--b--"),
        (FORM, FILE_PART.replace(b'"file"', b'"other"') + b"--b--"),
    ],
    ids=["no form", "malformed", "cut short", "two files", "no file"],
)
def test_a_bad_form_stores_nothing_and_can_be_sent_again(bench, job, headers, body):
    assert bench.client.post(job["upload"]["url"], headers=headers, content=body).status_code == 400
    assert bench.stored_files() == list((bench.home.folder / "scratch").iterdir()) == []
    assert bench.client.post(job["upload"]["url"], headers=FORM, content=FILE_PART + b"--b--").status_code == 204


def test_a_file_over_the_limit_is_refused(bench, job, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    answer = bench.client.post(job["upload"]["url"], headers=FORM, content=iter([FILE_PART, b"x" * 50_000]))
    assert (answer.status_code, bench.stored_files()) == (413, [])


def fill_disk(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)


def test_a_full_disk_refuses_an_upload_and_fails_a_job_without_loss(bench, job, monkeypatch):
    bench.train()
    queued, before = bench.upload(), bench.stored_files()
    with monkeypatch.context() as patch:
        fill_disk(patch)
        assert bench.client.post(job["upload"]["url"], files={"file": b"a,b\n"}).status_code == 507
        assert "disk is full" in bench.run(queued)["error"]
        assert bench.classify().json()["version"] == 1
    assert bench.stored_files() == before
    assert bench.run(bench.client.post(f"/v1/jobs/{queued}/retrain").json()["id"])["version"] == 2


def test_a_full_database_is_a_full_disk(bench):
    bench.service.records._database().execute("PRAGMA max_page_count = 1")
    with pytest.raises(OSError, match="No space"):
        bench.service.records.put("things", "a", "x" * 100_000, 1, 0)


def wrapped_full_disk():
    try:
        raise OSError(errno.ENOSPC, "No space left on device")
    except OSError as error:
        raise FileCreateError(error)  # noqa: B904 (as XlsxWriter raises it)


def failed_sqlite_write():
    (error := sqlite3.OperationalError("disk I/O error")).sqlite_errorname = "SQLITE_IOERR_WRITE"
    raise error


@pytest.mark.parametrize("fail", [wrapped_full_disk, failed_sqlite_write])
def test_a_full_disk_is_named_whichever_library_meets_it(bench, monkeypatch, fail):
    monkeypatch.setattr(bench.service.history, "runs", lambda *_: fail())
    assert "disk is full" in bench.train()["error"]


def test_a_job_that_keeps_killing_its_worker_is_given_up(bench):
    job_id = bench.upload()
    jobs.advance(bench.service, job_id, status="training", attempt=running.MOST_ATTEMPTS)
    assert "lack of memory" in bench.run(job_id)["error"]


def test_a_fault_of_our_own_ends_the_job_without_showing_it(bench, monkeypatch):
    monkeypatch.setattr(bench.service.history, "runs", lambda *_: 1 / 0)
    assert bench.train()["error"] == jobs.UNEXPECTED
