"""What every implementation of the ports must do. Subclass these, with fixtures `files`, `records` and `history`."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rowcast.history.profiles import EVERY_RUN, columns_topic, kind_topic
from rowcast.history.store import FORGOTTEN, shipped
from rowcast.service.storage import store
from rowcast.service.storage.records import Tally


def written(files, key, content=b"0123456789"):
    with files.write(key) as file:
        file.write(content)


def exists(files, key):
    try:
        files.read(key)
    except FileNotFoundError:
        return False
    return True


class FilesContract:
    def test_a_file_reads_back_whole_in_part_and_from_disk(self, files):
        written(files, key := "jobs/1/café menu+1%.csv")
        assert files.read(key) == b"0123456789"
        assert files.read(key, None, 0, 4) == b"0123"
        assert files.read(key, None, 7, 100) == files.read(key, None, 7) == b"789"
        with files.local(key) as path:
            assert path.read_bytes() == b"0123456789"

    def test_a_file_being_written_can_be_sought(self, files):
        with files.write("jobs/1/a") as file:
            file.write(b"abc")
            file.seek(0)
            file.write(b"X")
        assert files.read("jobs/1/a") == b"Xbc"

    def test_an_absent_file_is_not_found(self, files):
        with pytest.raises(FileNotFoundError):
            files.read("jobs/1/absent")
        with pytest.raises(FileNotFoundError), files.local("jobs/1/absent"):
            pass

    def test_nobody_sees_half_a_file(self, files):
        written(files, "jobs/1/a", b"old")
        with pytest.raises(KeyError), files.write("jobs/1/a") as file:
            file.write(b"new")
            file.flush()
            assert files.read("jobs/1/a") == b"old"
            raise KeyError
        assert files.read("jobs/1/a") == b"old"

    def test_deleting_a_file_spares_longer_names_and_can_be_repeated(self, files):
        for key in ("jobs/1/a.csv", "jobs/1/a.csv", "jobs/1/a.csv.gz"):
            written(files, key)
        files.delete("jobs/1/a.csv")
        files.delete("jobs/1/a.csv")
        assert (exists(files, "jobs/1/a.csv"), exists(files, "jobs/1/a.csv.gz")) == (False, True)

    def test_deleting_a_folder_spares_its_neighbours_and_can_be_repeated(self, files):
        keys = ["models/a/1/x", "models/a/2/y", "models/ab/1/x"]
        for key in keys:
            written(files, key)
        files.delete_folder("models/a/")
        files.delete_folder("models/a/")
        assert [exists(files, key) for key in keys] == [False, False, True]

    def test_a_download_is_the_file_or_its_address(self, files):
        written(files, "jobs/1/result.csv")
        place = files.download("jobs/1/result.csv", 'a "b".csv')
        assert place.read_bytes() == b"0123456789" if isinstance(place, Path) else "jobs/1/result.csv" in place

    def test_an_upload_form_is_for_its_own_key(self, files):
        assert "abc123" in files.upload_form("incoming/abc123").model_dump_json()


class RecordsContract:
    def test_a_record_is_created_once(self, records):
        assert records.get("things", "é/1") is None
        assert records.put("things", "é/1", '"first"', 1.5, 0)
        assert not records.put("things", "é/1", '"second"', 1.5, 0)
        assert records.get("things", "é/1") == ('"first"', 1)
        assert records.get("others", "é/1") is None

    def test_only_the_revision_that_was_read_can_be_replaced(self, records):
        records.put("things", "a", "1", 1.5, 0)
        assert records.put("things", "a", "2", 1.5, 1)
        assert not records.put("things", "a", "3", 1.5, 1)
        assert records.get("things", "a") == ("2", 2)

    def test_a_deleted_record_is_not_brought_back_by_a_late_change(self, records):
        records.put("things", "a", "1", 1.5, 0)
        records.delete("things", "a")
        records.delete("things", "a")
        assert not records.put("things", "a", "2", 1.5, 1)
        assert records.get("things", "a") is None
        assert records.newest("things", 5) == []

    def test_lists_are_newest_first_bounded_and_continued(self, records):
        times = [1_800_000_000.000001 + step / 1e6 for step in range(5)]
        for id_, place in zip("cadeb", (2, 0, 4, 1, 3), strict=True):
            records.put("things", id_, str(place), times[place], 0)
        records.put("things/other", "z", "9", times[4], 0)
        assert [one.body for one in records.newest("things", 3)] == ["4", "3", "2"]
        assert [one.body for one in records.newest("things", 3, times[2])] == ["1", "0"]

    def test_a_list_of_large_records_is_not_cut_short(self, records):
        for number in range(1, 13):
            records.put("things", str(number), json.dumps("x" * 150_000), number, 0)
        assert len(records.newest("things", 11)) == 11

    def test_no_change_is_lost_among_writers(self, records):
        tallies = store.exploring(records)

        def count(_):
            tallies.change("n", lambda old: Tally(id="n", created=1, value=(old.value if old else 0) + 1))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(count, range(20)))
        assert tallies.get("n").value == 20


class HistoryContract:
    @staticmethod
    def run(id_, created, **changes):
        return shipped().runs[0].model_copy(update={"id": id_, "created": created, "kind": "auto", **changes})

    def test_runs_come_newest_first_under_each_topic(self, history):
        runs = [self.run("a", 1.5), self.run("b", 3.5, kind="classic"), self.run("c", 2.5, columns_hash="other")]
        for run in runs:
            history.add(run)
        assert history.runs(EVERY_RUN, 2) == [runs[1], runs[2]]
        assert history.runs(kind_topic("auto"), 9) == [runs[2], runs[0]]
        assert history.runs(columns_topic("other"), 9) == [runs[2]]

    def test_forgetting_takes_the_name_from_every_copy_and_keeps_the_statistics(self, history):
        names = {"a": 'café "1".csv', "b": "kept.csv", "c": "kept.csv"}
        runs = [self.run(id_, 3.5 - place, table=name) for place, (id_, name) in enumerate(names.items())]
        for run in runs:
            history.add(run)
        history.forget({names["a"]}, ["c"])
        expected = [run if run.id == "b" else run.model_copy(update={"table": FORGOTTEN}) for run in runs]
        assert all(history.runs(topic, 9) == expected for topic in runs[0].topics)

    def test_adding_a_run_again_replaces_it(self, history):
        history.add(self.run("a", 1.5))
        history.add(self.run("a", 1.5, seconds=7))
        assert [run.seconds for run in history.runs(EVERY_RUN, 9)] == [7]
