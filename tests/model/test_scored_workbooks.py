import re
import shutil
import subprocess
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import rowcast
from rowcast import InputError
from rowcast.model.whole_file import FileClassifier
from rowcast.tables.output.appending import sheet as sheet_xml
from rowcast.tables.output.appending import workbook, writing
from tests.model.workbooks import DATA_ROWS, HEADER_ROW, ROWS, SHEET, edited, parts, report
from tests.samples import QUICK, classifier_of, customers, saved

ADDED = ["prediction", "confidence", "probability_left", "probability_stayed", "unusual"]
NAME, FIRST_SHEET = "R&D customers", "xl/worksheets/sheet1.xml"
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


def scored(model, path, name="scored.xlsx", **options):
    output = path.with_name(name)
    return classifier_of(model, path, **options).save(output), output


def answers(sheet, column="J"):
    return {cell.row: cell.value for cell in sheet[column] if cell.value is not None}


def expected(model):
    return {HEADER_ROW: "prediction"} | dict(zip(DATA_ROWS, model.predict(ROWS), strict=True))


def described(cell):
    link, comment = cell.hyperlink and cell.hyperlink.target, cell.comment and cell.comment.text
    return cell.value, cell.data_type, cell.number_format, cell.has_style and cell.style_id, link, comment


def converted(path, ending):
    """The workbook as LibreOffice opens and saves it."""
    profile, folder = path.parent / "profile", path.parent / "converted"
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", ending]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True, timeout=300)
    return folder / f"{path.stem}.{ending}"


@pytest.mark.parametrize("stored_values", [False, True])
def test_every_cell_format_and_sheet_is_as_it_was(churn_model, tmp_path, stored_values):
    path = report(tmp_path / "report.xlsx")
    summary, output = scored(churn_model, path)
    before, after = (openpyxl.load_workbook(one, data_only=stored_values, rich_text=True) for one in (path, output))
    assert [(sheet.title, sheet.sheet_state) for sheet in after] == [(one.title, one.sheet_state) for one in before]
    for old, new in zip(before, after, strict=True):
        for cell in (cell for row in old.rows for cell in row):
            assert described(new[cell.coordinate]) == described(cell)
        assert (new.merged_cells, new.freeze_panes) == (old.merged_cells, old.freeze_panes)
    sheet = after[NAME]
    assert [cell.value for cell in sheet[HEADER_ROW][9:]] == ADDED
    assert sheet["J3"].style_id == sheet["I3"].style_id
    assert answers(sheet) == expected(churn_model)
    left = [sheet[f"L{row}"].value for row in DATA_ROWS]
    assert left == pytest.approx(churn_model.predict_proba(ROWS).left.tolist(), abs=1e-6)
    assert (summary.rows, summary.warnings) == (30, [])


def test_no_byte_changes_but_the_new_cells_and_the_ranges_that_hold_them(churn_model, tmp_path):
    path = report(tmp_path / "report.xlsx")
    before, after = parts(path), parts(scored(churn_model, path)[1])
    old, new = (one.pop(SHEET).decode() for one in (before, after))
    assert after == before
    assert {"xl/charts/chart1.xml", "xl/media/image1.png", "xl/comments1.xml"} <= set(after)
    new = re.sub(r'<c r="[J-N]\d+"(/>|.*?</c>)|<col min="1[0-4]".*?/>', "", new)
    assert new.replace("A1:N35", "A1:I35").replace("A3:N34", "A3:I34") == re.sub(' spans=".*?"', "", old)
    assert '<autoFilter ref="A3:N34"/>' in new


@needs_libreoffice
@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_libreoffice_opens_it_with_the_formulas_values_and_the_answers(churn_model, tmp_path):
    path = edited(report(tmp_path / "report.xlsx"), prefixed)
    book = openpyxl.load_workbook(converted(scored(churn_model, path)[1], "xlsx"), data_only=True)
    assert [book[NAME][f"H{row}"].value for row in DATA_ROWS] == pytest.approx((ROWS.spend * 1.2).tolist())
    assert book["Cover"]["A1"].value == book[NAME]["B35"].value == pytest.approx(ROWS.spend.sum())
    assert answers(book[NAME]) == expected(churn_model)


@needs_libreoffice
def test_a_workbook_of_another_kind_says_what_it_loses_before_it_is_written(churn_model, tmp_path):
    path, told = converted(report(tmp_path / "report.xlsx"), "ods"), []
    with (tmp_path / "scored.xlsx").open("wb") as file:
        classifier = FileClassifier(churn_model, path, foretell=lambda loss: told.append((loss, file.tell())))
        summary = classifier.write(file, "xlsx")
    assert told == [(summary.warnings[0], 0)]
    assert re.search(r"no formulas, .* Save it as xlsx", summary.warnings[0])
    assert pd.read_excel(file.name, engine="openpyxl").prediction.tolist() == churn_model.predict(ROWS)


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w+[\s/>])", r"<\1x:", xml).replace(' xmlns="', ' xmlns:x="', 1)


def without_references(xml):
    xml = re.sub(r'<c r="[A-I]\d+"', "<c", xml).replace('<row r="15"', '<row/><row r="15"')
    return re.sub(r'<row r="(?!3")\d+"', "<row", xml)


def with_blank_formats(xml):
    return re.sub(r'(<row r="(\d+)".*?)</row>', r'\1<c r="K\2" s="1"/><c r="Z\2" s="1"></c></row>', xml)


def with_markup_in_text(xml):
    cell = '<c r="I7" t="inlineStr"><is><t><![CDATA[</row><row r="8"> & </sheetData>]]></t></is></c>'
    return xml.replace('</row><row r="8"', f'{cell}</row><!-- <row r="8"> --><row r="8"')


@pytest.mark.parametrize(
    "change",
    [
        prefixed,
        without_references,
        with_blank_formats,
        with_markup_in_text,
        lambda xml: re.sub(r"(<(?:row|c) |</row>|</sheetData>)", r"\r\n  \1", xml),
        lambda xml: re.sub(r'<c (r="\w+") (s="\d+")', r"<c \2 \1", xml).replace('"', "'"),
        lambda xml: xml.replace('<dimension ref="A1:I35"/>', '<dimension ref="A1"/>'),
        lambda xml: xml.replace("</cols>", '<col min="10" max="16384" width="0" hidden="1"/></cols>'),
    ],
)
def test_a_sheet_is_kept_however_its_xml_is_written(churn_model, tmp_path, monkeypatch, change):
    monkeypatch.setattr(sheet_xml, "_BLOCK", 7)
    path = edited(report(tmp_path / "report.xlsx"), change)
    summary, output = scored(churn_model, path)
    before, after = (openpyxl.load_workbook(one)[NAME] for one in (path, output))
    for cell in (cell for row in before.iter_rows(max_col=9) for cell in row):
        assert described(after[cell.coordinate]) == described(cell)
    assert (answers(after), summary.warnings) == (expected(churn_model), [])
    assert not after.column_dimensions["J"].hidden
    assert (after["K5"].number_format, after["Z5"].style_id) == ("General", before["Z5"].style_id)
    assert ElementTree.fromstring(parts(output)[SHEET]).find("{*}dimension").get("ref") == "A1:N35"


def test_answers_go_past_a_stray_cell_and_say_that_the_filter_misses_them(churn_model, tmp_path):
    stray = '<c r="L5"><v>7</v></c></row><row r="6"'
    path = edited(report(tmp_path / "report.xlsx"), lambda xml: xml.replace('</row><row r="6"', stray))
    summary, output = scored(churn_model, path)
    sheet = openpyxl.load_workbook(output)[NAME]
    assert (answers(sheet, "L"), answers(sheet, "M")) == ({5: 7}, expected(churn_model))
    assert "columns M to Q, are outside the sheet's table or filter" in summary.warnings[-1]


def test_a_sheet_with_no_room_says_what_is_lost(churn_model, tmp_path, monkeypatch):
    path = edited(report(tmp_path / "report.xlsx"), lambda xml: xml.replace('ref="A1:I1"', 'ref="L40:Z41"'))
    monkeypatch.setattr(workbook, "SHEET_COLUMNS", 28)
    summary, output = scored(churn_model, path)
    assert "as far as column Z" in summary.warnings[0]
    assert pd.read_excel(output, engine="openpyxl").prediction.tolist() == churn_model.predict(ROWS)


def test_a_sheet_with_an_unclosed_row_still_gives_a_workbook_that_opens(churn_model, tmp_path):
    path = edited(report(tmp_path / "in.xlsx"), lambda xml: xml.replace('</row><row r="8"', '<7row><row r="8"'))
    summary, output = scored(churn_model, path)
    assert "only the values" in summary.warnings[0]
    assert pd.read_excel(output, engine="openpyxl").prediction.tolist() == churn_model.predict(ROWS)


def test_an_excel_table_takes_in_the_answers_and_a_class_stays_text(tmp_path):
    labels = {"left": "=1+1 <&> é", "stayed": "007"}
    model = rowcast.train(customers(80).replace({"churned": labels}), **QUICK)
    with xlsxwriter.Workbook(path := tmp_path / "table.xlsx") as book:
        columns = [{"header": name} for name in ROWS.columns[:4]]
        columns[0] |= {"total_function": "sum", "total_value": 1}
        options = {"data": ROWS.iloc[:, :4].values.tolist(), "columns": columns, "total_row": True}
        book.add_worksheet().add_table("C2:F33", options)
    summary, output = scored(model, path)
    sheet = openpyxl.load_workbook(output).active
    table = sheet.tables["Table1"]
    assert (table.ref, table.autoFilter.ref, summary.warnings) == ("C2:K33", "C2:K32", [])
    assert [(one.id, one.name) for one in table.tableColumns] == list(enumerate((c.value for c in sheet[2][2:]), 1))
    assert [(cell.value, cell.data_type) for cell in sheet["G"][2:32]] == [(one, "s") for one in model.predict(ROWS)]


def test_macros_stay_in_an_xlsm_and_are_dropped_from_an_xlsx_with_a_warning(churn_model, tmp_path):
    path = report(tmp_path / "report.xlsm", macros=b"macros")
    summary, output = scored(churn_model, path, "scored.xlsm")
    assert (parts(output) | {SHEET: b""}, summary.warnings) == (parts(path) | {SHEET: b""}, [])
    summary, output = scored(churn_model, path)
    assert "Write it as xlsm" in summary.warnings[0]
    kept = parts(output)
    assert set(parts(path)) - set(kept) == {"xl/vbaProject.bin"}
    assert b"macroEnabled" not in kept["[Content_Types].xml"]
    assert b"vbaProject" not in kept["xl/_rels/workbook.xml.rels"]


def test_a_damaged_picture_is_refused_and_nothing_is_left(churn_model, tmp_path):
    path = edited(report(tmp_path / "report.xlsx"), prefixed)
    path.write_bytes(path.read_bytes().replace(b"IHDR", b"IHDX"))
    with pytest.raises(InputError, match="is damaged"):
        scored(churn_model, path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["scored.xls", "scored.ods", "scored.xlsm"])
def test_a_kind_of_workbook_that_cannot_be_written_is_refused(churn_model, tmp_path, name):
    with pytest.raises(InputError, match="Write it as xlsx"):
        scored(churn_model, saved(tmp_path, ROWS), name)


def test_too_many_rows_for_a_sheet_are_refused_before_any_is_written(churn_model, tmp_path, monkeypatch):
    monkeypatch.setattr("rowcast.tables.output.writing._SHEET_ROWS", 30)
    monkeypatch.setattr(writing, "_BYTES_OF_A_FULL_SHEET", 0)
    monkeypatch.delattr(writing, "write_table")
    with pytest.raises(InputError, match="29 rows under the header"):
        scored(churn_model, saved(tmp_path, ROWS))


def test_a_row_that_holds_only_a_merged_cell_gets_its_answer(churn_model, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "merged.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate([ROWS.columns[:4], *ROWS.iloc[:, :4].values.tolist()], 1):
            sheet.write_row(f"A{line + (line > 5)}", row)
    merge = '</sheetData><mergeCells count="1"><mergeCell ref="A5:A6"/></mergeCells>'
    summary, output = scored(churn_model, edited(path, lambda xml: xml.replace("</sheetData>", merge), FIRST_SHEET))
    assert summary.rows == 31
    assert list(answers(openpyxl.load_workbook(output).active, "E")) == list(range(1, 33))


def test_python_gets_the_workbook_and_a_warning_of_what_it_loses(churn_model, tmp_path):
    path, output = report(tmp_path / "report.xlsm", macros=b"macros"), tmp_path / "scored.xlsx"
    with pytest.warns(UserWarning, match="cannot hold the macros"):
        assert churn_model.classify_file(path, output).rows == 30
    assert answers(openpyxl.load_workbook(output)[NAME]) == expected(churn_model)
