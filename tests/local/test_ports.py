import os
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from rowcast.errors import InputError
from rowcast.local.home import Home
from rowcast.service.storage import store
from rowcast.service.storage.records import Record
from tests.service import contract


@pytest.fixture
def local(home):
    return Home(home, None)


@pytest.fixture
def files(local):
    return local.files


@pytest.fixture
def records(local):
    return local.service.records


@pytest.fixture
def history(local):
    return local.service.history


class TestFiles(contract.FilesContract):
    @pytest.mark.parametrize("key", ["../x", "/x", "jobs/../../x", "jobs//x", "jobs\\..\\x", ""])
    def test_a_key_cannot_leave_the_folder(self, files, key):
        with pytest.raises(ValueError, match="leave its folder"):
            contract.written(files, key)

    def test_only_abandoned_scratch_files_are_cleared(self, local):
        (old := local.folder / "scratch" / "jobs" / "2" / "a" / "old").parent.mkdir(parents=True)
        old.write_bytes(b"x")
        os.utime(old, (0, 0))
        with local.files.write("jobs/1/a") as file:
            file.write(b"kept")
            local.files.clear_scratch()
        assert list((local.folder / "scratch").iterdir()) == []
        assert local.files.read("jobs/1/a") == b"kept"

    def test_a_file_that_is_deleted_while_it_is_written_does_not_appear(self, local):
        with pytest.raises(FileNotFoundError), local.files.write("tables/a/1/x") as file:
            file.write(b"rows")
            local.files.delete_folder("tables/a/")
        assert [*local.folder.glob("files/*"), *local.folder.glob("scratch/*")] == []

    def test_removing_empty_folders_never_fails_a_write_beside_it(self, files):
        def churn(key):
            for _ in range(50):
                contract.written(files, key)
                assert contract.exists(files, key)
                files.delete(key)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(churn, [f"tables/a/1/{name}" for name in "wxyz"]))


class TestRecords(contract.RecordsContract):
    def test_a_newer_home_is_refused(self, local, home):
        with closing(sqlite3.connect(local.folder / "records.sqlite")) as database:
            database.execute("PRAGMA user_version = 99")
        with pytest.raises(InputError, match="newer Rowcast"):
            Home(home, None)

    def test_a_damaged_home_is_refused(self, home):
        (home / "service").mkdir(parents=True)
        (home / "service" / "records.sqlite").write_bytes(b"not a database" * 100)
        with pytest.raises(InputError, match="damaged"):
            Home(home, None)

    def test_no_copy_of_a_deleted_record_stays_in_a_page_or_the_log(self, local, records):
        chance = random.Random(0)
        for revision in range(3):  # Records that grow move between pages.
            for number in range(100):
                body = ("Kestrel" if number % 2 else "staying") * chance.randrange(5, 100 * (revision + 1))
                assert records.put("things", str(number), body, number, revision)
        for number in range(1, 100, 2):
            records.delete("things", str(number))
        records.erase_deleted()
        assert len(records.newest("things", 100)) == 50
        assert not any(b"Kestrel" in path.read_bytes() for path in local.folder.glob("records.sqlite*"))

    def test_other_users_cannot_look_into_the_home(self, local):
        assert local.folder.stat().st_mode & 0o077 == 0


class TestHistory(contract.HistoryContract):
    pass


def test_paging_loses_no_record_of_one_instant(records):
    keys = store.Collection(records, "ties", Record)
    for number, created in enumerate([3, 2, 2, 2, 1]):
        keys.add(Record(id=str(number), created=created))
    first, before = keys.page(2, None)
    assert sorted(one.id for one in first + keys.page(2, before)[0]) == list("01234")
