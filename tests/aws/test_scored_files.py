from tests.aws.driving import QUICK, TABLE
from tests.model.workbooks import SHEET, parts, report
from tests.samples import saved


def test_a_workbook_dropped_in_the_bucket_comes_back_whole(team, tmp_path):
    team.cloud.finish(team.cloud.upload("uploads/whole.csv", TABLE, **QUICK))
    path = report(tmp_path / "may.xlsm", macros=b"macros")
    assert team.cloud.finish(team.cloud.upload("classify/whole/may.xlsm", path.read_bytes()))[-1] == "Succeeded"
    after = parts(saved(tmp_path, team.read("classified/whole/may.xlsm")))
    assert b">prediction<" in after[SHEET]
    assert after | {SHEET: b""} == parts(path) | {SHEET: b""}
