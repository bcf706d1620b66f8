import gzip
import io
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from rowcast.history.profiles import EVERY_RUN, kind_topic
from rowcast.service.intake import sampling
from rowcast.service.resources import Capacity, Estimate, one_size_up, place
from rowcast.service.running import exploring, jobs, steps
from rowcast.service.storage import layout, store
from tests.samples import customers
from tests.service.bench import ROW

TRAINING = (steps.scan, steps.select, steps.place, steps.train, steps.remember, steps.publish)


def test_every_step_can_be_repeated(bench):
    job_id = bench.upload()
    for step in TRAINING:
        assert step(bench.service, job_id) == step(bench.service, job_id)
    assert (bench.job(job_id).status, bench.job(job_id).placement.place) == ("succeeded", "lambda")
    assert len(bench.service.history.runs(EVERY_RUN, 9)) == len(
        list(store.versions(bench.service.records, "customers"))
    )


def test_a_crash_at_any_write_of_publishing_leaves_one_version(trained, monkeypatch):
    job_id, put, crashes = trained.upload(), trained.service.records.put, 0
    for step in TRAINING[:-1]:
        step(trained.service, job_id)

    def put_then_crash(*arguments):
        nonlocal crashes
        put(*arguments)
        crashes += 1
        raise ConnectionError

    monkeypatch.setattr(trained.service.records, "put", put_then_crash)
    while not trained.job(job_id).ended:
        with pytest.raises(ConnectionError):
            steps.publish(trained.service, job_id)
    assert crashes > 3
    assert steps.publish(trained.service, job_id).version == trained.client.get("/v1/models/customers").json()["latest"]
    assert trained.job(job_id).version == 2
    assert list(store.unsettled(trained.service.records)) == []


def test_a_job_whose_version_is_answering_has_not_failed(trained, monkeypatch):
    monkeypatch.setattr(layout, "report_file", lambda *_: 1 / 0)  # The last write of publishing.
    job = trained.train()
    assert (job["status"], job["error"]) == ("succeeded", None)
    assert job["version"] == trained.classify().json()["version"] == 2


def test_a_model_trained_elsewhere_is_adopted(trained):
    job_id = trained.upload(filename="big.csv")
    with trained.service.files.write(layout.version_file("big", job_id, "model.rowcast")) as file:
        file.write(trained.client.get("/v1/models/customers/download").content)
    for step in (steps.adopt, steps.remember, steps.publish):
        step(trained.service, job_id)
    assert trained.classify("big").json() == trained.classify().json()


def as_parquet(table):
    table.to_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_csv(index=False).encode(),
        lambda table: table.to_csv(index=False).encode("utf-16"),
        lambda table: gzip.compress(table.to_csv(index=False).encode()),
        as_parquet,
    ],
    ids=["csv", "utf-16", "gzip", "parquet"],
)
def test_scan_reads_a_bounded_amount_and_estimates_the_rest(bench, monkeypatch, save):
    monkeypatch.setattr(sampling, "TEXT_BYTES", 100_000)
    monkeypatch.setattr(sampling, "PACKED_BYTES", 50_000)
    # Sorted, so that the part that is read has one class, which must not fail the job.
    job_id = bench.upload(save(customers(20_000).sort_values("churned")))
    read, sizes = bench.service.files.read, []
    monkeypatch.setattr(bench.service.files, "read", lambda *a: (sizes.append(len(data := read(*a))), data)[1])
    monkeypatch.delattr(type(bench.service.files), "local")
    job = steps.scan(bench.service, job_id)
    assert not job.ended
    assert sum(sizes) <= 150_000 < job.upload.size
    assert job.scanned.traits.rows == pytest.approx(20_000, rel=0.35)


def test_a_file_too_large_to_scan_gets_its_preview_from_training(bench, monkeypatch):
    monkeypatch.setattr(sampling, "PACKED_BYTES", 5000)
    job_id = bench.upload(as_parquet(customers()), target="joined")
    assert not steps.scan(bench.service, job_id).has_preview
    job = bench.run(job_id)
    assert (job["status"], job["has_preview"]) == ("failed", True)


@pytest.mark.parametrize(
    ("estimate", "options", "expected"),
    [
        ({"seconds": 3, "memory_mb": 400}, {}, ("lambda", 3008)),
        ({"seconds": 400, "memory_mb": 400}, {}, ("fargate", 4096)),
        ({"seconds": 3, "memory_mb": 9000}, {}, ("fargate", 16_384)),
        ({"seconds": 3, "memory_mb": 400}, {"separate": True}, ("ec2", 16_384)),
        ({"seconds": 3, "memory_mb": 1e6}, {}, ("fargate", 122_880)),
        ({"seconds": 3, "memory_mb": 1e6}, {"spark": True}, ("spark", 0)),
        ({"seconds": 3, "memory_mb": 400, "file_mb": 6000}, {"spark": True}, ("spark", 0)),
    ],
)
def test_a_job_goes_to_the_smallest_place_that_fits(estimate, options, expected):
    placement = place(Estimate(**estimate), Capacity(spark="spark" in options), "separate" in options)
    assert (placement.place, placement.memory_mb) == expected


def test_sizes_go_up_to_spark_and_then_end():
    capacity = Capacity(spark=True)
    sizes = [place(Estimate(seconds=1, memory_mb=1), capacity)]
    while larger := one_size_up(sizes[-1], capacity):
        sizes.append(larger)
    assert [size.place for size in sizes] == ["lambda", *["fargate"] * 6, "spark"]
    assert [size.seconds for size in sizes] == sorted({size.seconds for size in sizes})


def test_a_job_too_large_for_every_size_fails(bench):
    job = steps.place(bench.service, bench.upload())
    while not job.ended:
        job = steps.retry_larger(bench.service, job.id)
    assert (job.attempt, "largest machine" in job.error) == (7, True)


def test_leases_cap_the_running_jobs_and_expire(bench, monkeypatch):
    service = replace(bench.service, capacity=Capacity(concurrent_jobs=2))
    ids = [bench.upload(b"x") for _ in range(4)]
    assert [steps.admit(service, id_) for id_ in (*ids, ids[0])] == [True, True, False, False, True]
    jobs.fail(service, ids[0])
    assert [steps.admit(service, id_) for id_ in ids[2:]] == [True, False]
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert steps.admit(service, ids[3])


def test_exploring_yields_to_jobs_and_keeps_to_its_allowance(trained):
    service, job_id = trained.service, trained.upload()
    assert not exploring.explore(service, 600, 1)
    jobs.cancel(service, job_id)
    assert not exploring.explore(service, 0, 1)
    assert service.history.runs(kind_topic("explore"), 9) == []

    assert exploring.explore(service, 600, 1)
    (first,), (explored,) = (service.history.runs(kind_topic(kind), 9) for kind in ("auto", "explore"))
    assert {one.candidate for one in explored.executions} - {one.candidate for one in first.executions}
    (month,) = store.exploring(service.records)
    assert not exploring.explore(service, month.value, 1)


def test_exploring_stops_when_nothing_is_left_to_try(trained):
    assert [exploring.explore(trained.service, 600, 1e-6) for _ in range(2)] == [True, False]


_LIGHT = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(sys.argv[2].split()))
from rowcast.local.home import Home
service = Home(Path(sys.argv[1]), None).service
"""


def run_without(home, libraries, code):
    command = [
        sys.executable,
        "-c",
        _LIGHT + code,
        home,
        f"sklearn scipy lightgbm pandas onnx torch psutil {libraries}",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_scanning_selecting_and_placing_need_no_training_library(bench, home):
    job_id = bench.upload(method="deep")
    code = f"""
from rowcast.service.running import steps
for step in steps.scan, steps.select, steps.place:
    step(service, {job_id!r})"""
    run_without(home, "onnxruntime fastapi", code)
    assert bench.job(job_id).placement


def test_the_routes_need_no_table_reader(trained, home):
    code = f"""
from fastapi.testclient import TestClient
from rowcast.service.routes.app import create_app
client = TestClient(create_app(service))
print(client.post("/v1/models/customers/classify", json={{"rows": [{ROW}]}}).json()["predictions"][0]["label"])"""
    assert run_without(home, "pyarrow chardet python_calamine uvicorn", code) == "left"
