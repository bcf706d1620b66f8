from rowcast.service.running import scoring
from tests.model.workbooks import ROWS, SHEET, parts, report
from tests.samples import saved


def result(bench, job):
    return bench.client.get(f"/v1/jobs/{job['id']}/result")


def test_a_workbook_comes_back_whole_and_a_loss_is_told_first(trained, tmp_path, monkeypatch):
    path = report(tmp_path / "report.xlsm", macros=b"macros")
    download = result(trained, job := trained.score(path.read_bytes(), path.name, format="xlsm"))
    assert download.headers["content-disposition"].endswith('report-classified.xlsm"')
    after = parts(saved(tmp_path, download.content))
    assert b">prediction<" in after[SHEET]
    assert after | {SHEET: b""} == parts(path) | {SHEET: b""}

    said = []
    monkeypatch.setattr(scoring.Progress, "__call__", lambda _, __, doing: said.append(doing))
    again = trained.run(trained.client.post(f"/v1/jobs/{job['id']}/rescore", json={"format": "xlsx"}).json()["id"])
    assert "cannot hold the macros" in said[-2]
    assert again["summary"]["warnings"] == [said[-2]]
    assert said[-1] == "Saving the answers"


def test_a_csv_file_keeps_its_separator_and_guarded_cells_are_told(trained):
    text = ROWS.assign(note="=1+1").to_csv(index=False, sep=";", decimal=",")
    job = trained.score(text.encode())
    assert result(trained, job).text.startswith(text.splitlines()[0] + ";prediction;")
    assert "30 cells" in job["summary"]["warnings"][0]
