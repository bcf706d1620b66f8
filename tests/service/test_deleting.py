"""After a delete, nothing in the home tells of what was deleted, whatever else went on at the time."""

import errno
import itertools
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from rowcast.history.profiles import EVERY_RUN
from rowcast.history.store import FORGOTTEN
from rowcast.service import access
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.intake import uploads
from rowcast.service.running import exploring, jobs, steps
from rowcast.service.storage import deleting, store, traces
from tests.samples import customers
from tests.service.bench import Bench
from tests.stored.home_maker import HOME

FILE, MODEL = "Kestrel payroll.csv", "/v1/models/kestrel-payroll"
TABLE = customers(60).rename(columns={"churned": "quitter"}).replace({"left": "absconded", "basic": "zircon"})
WORDS = ("kestrel", "quitter", "absconded", "zircon")
QUICK = {"model": "naive_bayes"}


@pytest.fixture(scope="module")
def payroll_home(tmp_path_factory):
    bench = Bench(path := tmp_path_factory.mktemp("payroll"))
    assert bench.train(TABLE, FILE, **QUICK)["status"] == "succeeded"
    yield path


@pytest.fixture
def copies(payroll_home, tmp_path):
    """Makes benches with the model, each in a home of its own."""
    numbers = itertools.count()

    def copy():
        bench = Bench(shutil.copytree(payroll_home, tmp_path / str(next(numbers))))
        (bench.first,) = (job.id for job in store.jobs(bench.service.records))
        return bench

    return copy


@pytest.fixture
def payroll(copies):
    return copies()


def delete(bench, path=MODEL):
    assert bench.client.delete(path).status_code == 204


def names_in_history(bench):
    return [run["table"] for run in bench.client.get("/v1/history").json()["runs"]]


@contextmanager
def interrupted(bench, position, action):
    """Calls `action` just before the block's write of that number. Yields a list, which is empty if it had fewer."""
    writes, done = itertools.count(), []

    def spy(write):
        def spied(*arguments, **options):
            if next(writes) == position:
                done.append(position)
                action()
            return write(*arguments, **options)

        return spied

    ports = bench.service
    with pytest.MonkeyPatch.context() as patch:
        for port, names in (
            (ports.records, "put delete"),
            (ports.files, "write delete_folder"),
            (ports.history, "add"),
        ):
            for name in names.split():
                patch.setattr(port, name, spy(getattr(port, name)))
        yield done


def at_every_write(copies, prepare, work, action):
    """Yields a bench and the outcome of `work` for each of its writes at which `action` can come between."""
    for position in itertools.count():
        prepare(bench := copies())
        outcome = None
        with interrupted(bench, position, lambda bench=bench: action(bench)) as done, suppress(Conflict, NotFound):
            outcome = work(bench)
        if not done:
            assert position > 1
            return
        yield bench, outcome


def retrain(bench):
    return uploads.retrain(bench.service, bench.first, uploads.Options())


def test_a_deleted_model_is_in_no_name_and_no_byte_of_the_home(payroll):
    payroll.train(filename="other.csv", **QUICK)
    payroll.run(retrain(payroll).id)
    payroll.train(TABLE, "kestrel may.csv", name="kestrel-payroll", target="no such column")
    payroll.run(payroll.drop("classify/kestrel-payroll/kestrel.csv", TABLE).id)
    payroll.run(payroll.drop(f"uploads/{FILE}", TABLE, **QUICK).id)
    payroll.client.post(f"{MODEL}/files", json={"filename": "kestrel june.csv"}).raise_for_status()
    payroll.client.post("/v1/keys", json={"name": "Kestrel's", "model": "kestrel-payroll"}).raise_for_status()
    before = payroll.service.history.runs(EVERY_RUN, 9)
    assert {word for _, word in payroll.traces_of(*WORDS)} == set(WORDS)

    delete(payroll)
    assert payroll.traces_of(*WORDS) == []
    assert names_in_history(payroll) == [FORGOTTEN, FORGOTTEN, "other.csv", FORGOTTEN]
    assert [run.executions for run in payroll.service.history.runs(EVERY_RUN, 9)] == [run.executions for run in before]
    assert payroll.classify("other").status_code == 200


def test_what_the_released_version_stored_is_deleted_as_wholly(home):
    bench = Bench(shutil.copytree(HOME, home))
    (home / "service" / "scratch" / ".0123.partial").write_text("churned")
    (home / "service" / "files" / "tables" / "orphaned").mkdir()
    (home / "service" / "files" / "tables" / "orphaned" / "0123").write_text("churned")
    delete(bench, "/v1/models/customers")
    assert bench.client.delete("/v1/models/orphaned").status_code == 404
    assert bench.traces_of("customers", "churned", "stayed", "orphaned") == []
    assert names_in_history(bench) == [FORGOTTEN] * 2


@pytest.mark.parametrize("how", ["by name", "all at once"])
def test_a_name_that_the_released_version_left_in_the_history_is_forgotten(payroll, how):
    (run,) = payroll.service.history.runs(EVERY_RUN, 9)
    payroll.service.history.add(run.model_copy(update={"id": "old", "table": "Merlin bonus.xlsx", "created": 1}))
    if how == "by name":
        assert payroll.client.delete("/v1/models/merlin-bonus").status_code == 404
    else:
        traces.forget_earlier_deletions(payroll.service)
    assert names_in_history(payroll) == [FILE, FORGOTTEN]
    assert payroll.traces_of("merlin") == []


def test_a_job_of_format_1_no_longer_cites_the_deleted_table_in_its_suggestions(payroll):
    other = payroll.job(payroll.train(filename="other.csv", **QUICK)["id"])
    other.suggestions.suggestions[0].similar_table = FILE
    jobs.change(payroll.service, other.id, lambda _: {"suggestions": other.suggestions})
    delete(payroll)
    assert payroll.traces_of(*WORDS) == []


@pytest.mark.parametrize("dropped", [False, True])
def test_a_failed_job_is_deleted_as_wholly_as_a_model(bench, dropped):
    job_id = (
        bench.drop(f"uploads/{FILE}", TABLE, target="quit").id if dropped else bench.upload(TABLE, FILE, target="quit")
    )
    job = bench.run(job_id)
    assert job["status"] == "failed" and "quitter" in job["error"]
    delete(bench, f"/v1/jobs/{job['id']}")
    assert bench.traces_of(*WORDS) == []


def test_a_deleted_job_takes_its_name_from_its_own_run_only(payroll):
    payroll.train(TABLE, FILE, **QUICK)
    delete(payroll, f"/v1/jobs/{payroll.first}")
    assert names_in_history(payroll) == [FILE, FORGOTTEN]
    assert payroll.classify("kestrel-payroll", version=1).status_code == 200


def test_jobs_that_share_an_upload_and_are_deleted_at_once_take_it_with_them(copies):
    def prepare(bench):
        bench.second = retrain(bench).id

    def first(bench):
        deleting.delete_job(bench.service, bench.first)

    for bench, _ in at_every_write(copies, prepare, first, lambda b: deleting.delete_job(b.service, b.second)):
        assert not list(bench.home.folder.glob("files/tables"))


def test_deletes_in_threads_all_succeed_and_leave_no_upload(payroll):
    ids = [payroll.first, *(retrain(payroll).id for _ in range(3))]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id_: delete(payroll, f"/v1/jobs/{id_}"), ids))
    assert not list(payroll.home.folder.glob("files/tables"))


def test_a_retrain_that_races_the_deletion_of_its_job_is_refused_or_has_its_file(copies):
    def remove(bench):
        deleting.delete_job(bench.service, bench.first)

    def try_retrain(bench):
        with suppress(NotFound):
            retrain(bench)

    accepted = set()
    for work, action in ((retrain, remove), (remove, try_retrain)):
        for bench, _ in at_every_write(copies, lambda _: None, work, action):
            left = [job.upload.key for job in store.jobs(bench.service.records)]
            assert left == [key for key in bench.stored_files() if key.startswith("tables/")]
            accepted.add(bool(left))
    assert accepted == {True, False}


def remove_model(bench):
    deleting.delete_model(bench.service, "kestrel-payroll")


@pytest.mark.parametrize(
    "work",
    [
        retrain,
        lambda bench: access.create_key(bench.service.records, "shop", "kestrel-payroll"),
        lambda bench: uploads.add(
            bench.service, uploads.scoring_job(bench.service, FILE, "kestrel-payroll", uploads.Scoring())
        ),
    ],
)
def test_nothing_can_be_added_to_a_model_while_it_is_deleted(copies, work):
    def try_work(bench):
        with suppress(Conflict, NotFound):
            work(bench)

    for position in itertools.count():
        bench = copies()
        with interrupted(bench, position, lambda bench=bench: remove_model(bench)) as done:
            try_work(bench)
        if not done:
            break
        assert bench.traces_of(*WORDS) == [], position
    for bench, _ in at_every_write(copies, lambda _: None, remove_model, try_work):
        assert bench.traces_of(*WORDS) == []


@pytest.mark.parametrize("key", [f"uploads/{FILE}", "classify/kestrel-payroll/may.csv"])
def test_a_running_job_takes_back_what_it_writes_after_the_deletion(copies, key):
    def prepare(bench):
        bench.running = bench.drop(key, TABLE, **QUICK).id

    def try_remove(bench):
        bench.deleted = bench.client.delete(MODEL).status_code == 204  # Not while it is publishing.

    for bench, _ in at_every_write(copies, prepare, lambda bench: bench.run(bench.running), try_remove):
        if not bench.deleted:
            delete(bench)
        assert bench.traces_of(*WORDS) == []


def test_a_run_that_is_stored_just_after_the_deletion_has_no_name(payroll):
    job_id = retrain(payroll).id
    steps.train(payroll.service, job_id)
    with interrupted(payroll, 0, lambda: remove_model(payroll)):
        steps.remember(payroll.service, job_id)
    assert names_in_history(payroll) == [FORGOTTEN] * 2


@pytest.mark.parametrize("meanwhile", [False, True])
def test_exploring_leaves_no_name(payroll, monkeypatch, meanwhile):
    def explore(path, settings, history, seconds, should_stop, name):
        if meanwhile:
            remove_model(payroll)
        history.add(run := history.runs(EVERY_RUN, 1)[0].model_copy(update={"id": "explored", "table": name}))
        return run

    monkeypatch.setattr("rowcast.training.surveys.surveying.explore", explore)
    assert exploring.explore(payroll.service, 600)
    if not meanwhile:
        remove_model(payroll)
    assert names_in_history(payroll) == [FORGOTTEN] * 2
    assert payroll.traces_of(*WORDS) == []


def test_a_deletion_that_is_cut_short_anywhere_is_finished_later(copies, monkeypatch):
    def crash(_):
        raise Conflict("The process died.")

    for bench, _ in itertools.islice(at_every_write(copies, lambda _: None, remove_model, crash), 1, None):
        assert bench.client.post("/v1/jobs", json={"filename": FILE}).status_code == 409
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda later=time.time() + 60: later)  # noqa: B008
            deleting.resume(bench.service)
        assert bench.traces_of(*WORDS) == []
        assert jobs.unfinished(bench.service) == []


@pytest.mark.parametrize("whole_model", [False, True])
def test_deleting_makes_room_on_a_full_disk(payroll, monkeypatch, whole_model):
    put = payroll.service.records.put

    def put_if_there_is_room(*arguments):
        if list(payroll.home.folder.glob("files/tables")):
            raise OSError(errno.ENOSPC, "No space left on device")
        return put(*arguments)

    monkeypatch.setattr(payroll.service.records, "put", put_if_there_is_room)
    delete(payroll, MODEL if whole_model else f"/v1/jobs/{payroll.first}")
    assert payroll.client.get("/v1/jobs").json()["jobs"] == []
