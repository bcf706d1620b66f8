"""Header lines, notes and rules: what is not data is left out, and no row of data is."""

import zipfile

import numpy as np
import pytest
import xlsxwriter

from rowcast import InputError
from rowcast.tables.formats import delimited
from rowcast.tables.reading import read_table
from tests.samples import cells, saved
from tests.tables.test_reading import CLEAN, HEADER, RIGHT, ROWS, workbook

FIRMS = "customer,region,spend,calls\n" + "".join(
    f"{'ABCDEFGHIJ'[i % 10]}{'aeiou'[i // 10]}ko Ltd,{'north' if i % 3 else 'south'},{100 + i * 37 % 90},{i % 7}\n"
    for i in range(30)
)


def lines_left_out(table):
    return [line for line, _ in table.origin.left_out]


@pytest.mark.parametrize(
    "lines",
    [
        ["Which town?,What did you pay in 2024?,Was it sold?", '"{""id"":""Q1""}","{""id"":""Q2""}","{""id"":""Q3""}"'],
        ["discrete,continuous,no yes", ",,class"],
        ["d,c,d", "meta,,"],
        [",-,"],
        ["Where?,On a scale of 1 to 10?,Sold?"],
        ["Response,Open-Ended Response,Response"],
        ["town,Price paid,sold", "---,---,---"],
    ],
)
def test_further_header_lines_are_not_rows(tmp_path, lines):
    table = read_table(saved(tmp_path, "\n".join([HEADER, *lines, *ROWS])))
    assert cells(table) == RIGHT
    assert lines_left_out(table) == [2, 3][: len(lines)]


def test_a_second_header_is_found_among_columns_of_words_alone(tmp_path):
    rows = [f"{'ab'[i % 2]},{'xyz'[i % 3]},{'no' if i % 5 else 'yes'}" for i in range(24)]
    assert read_table(saved(tmp_path, "\n".join(["Q1,Q2,Q3", "Which kind?,What size?,Again?", *rows]))).rows == 24


@pytest.mark.parametrize("first", ["Zed Ltd,east,about 12,", "Zed Ltd,east,,", "Zed Ltd,,,"])
def test_an_unusual_first_row_is_data(tmp_path, first):
    assert read_table(saved(tmp_path, FIRMS.replace("calls\n", f"calls\n{first}\n"))).rows == 31


SURVEY = "Id,How often?,Which do you use?,,,Age?\n,Response,Pool,Sauna,Gym,Open-Ended Response\n" + "".join(
    f"{900 + i},{'often' if i % 2 else 'never'},{'Pool' * (i % 2)},{'Sauna' * (i % 3 > 0)},{'Gym' * (i > 4)},{20 + i}\n"
    for i in range(20)
)
GRID = ["Id", "How often?", *(f"Which do you use? {option}" for option in ("Pool", "Sauna", "Gym")), "Age?"]


@pytest.mark.parametrize("expected", [[], ["Age?"], GRID[1:], GRID[2:5]])
def test_a_grids_columns_are_named_from_both_lines(tmp_path, expected):
    table = read_table(saved(tmp_path, SURVEY), expected=expected)
    assert (table.names, table.rows) == (GRID, 20)


def test_a_model_that_knows_a_grid_by_one_line_finds_its_columns(tmp_path):
    for inputs in (["How often?", "Which do you use?", "column 4"], ["Response", "Pool", "Sauna"]):
        assert set(inputs) <= set(read_table(saved(tmp_path, SURVEY), expected=inputs).names)


@pytest.mark.parametrize(
    "between",
    ["-----,-----,-----", "==========", "\ufefftown,price,sold", '\ufeff"town","price","sold"', "TOWN,PRICE,SOLD"],
)
def test_what_parts_two_pasted_blocks_is_left_out(tmp_path, between):
    table = read_table(saved(tmp_path, "\n".join([HEADER, *ROWS[:5], between, *ROWS[5:]])))
    assert (cells(table), lines_left_out(table)) == (RIGHT, [7])


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "last",
    ["Page Industries,,950,", "Source Ltd,,,", "(Un)limited,,40,", "Total,,120,", "Note & Co,north,,", "3M,,,"],
)
def test_a_last_customer_with_few_cells_is_kept(tmp_path, gap, last):
    table = read_table(saved(tmp_path, FIRMS + gap + last))
    assert (cells(table)["customer"][-1], table.origin.left_out) == (last.partition(",")[0], [])


def test_a_last_name_without_separators_is_a_row(tmp_path):
    assert cells(read_table(saved(tmp_path, FIRMS + "Page Industries")))["customer"][-1] == "Page Industries"


@pytest.mark.parametrize(
    "end",
    [
        "Stand: März,,,",
        "* before tax,,,",
        "\nConfidential",
        "Rows:,,30,",
        "\nAll of these figures were taken from the old till,,,",
    ],
)
def test_a_note_is_known_by_its_shape(tmp_path, end):
    table = read_table(saved(tmp_path, FIRMS + end))
    assert (table.rows, len(table.origin.left_out)) == (30, 1)


@pytest.mark.parametrize("name", ["#", "Größe (m²) [a|b]*", "order_id", "two\nlines\t\\"])
def test_a_repeated_header_is_found_in_a_large_file_whatever_its_first_name(tmp_path, monkeypatch, name):
    monkeypatch.setattr(delimited, "_WORTH_ARROW", 100)
    monkeypatch.setattr(delimited, "_WORTH_IMPORTING_ARROW", 100)
    block = f'"{name}",price,sold\n' + CLEAN.partition("\n")[2] * 20
    assert read_table(saved(tmp_path, block)).rows == 240
    assert read_table(saved(tmp_path, f"{block}\ufeff{block}" if "\n" not in name else 2 * block)).rows == 480


def test_quotes_round_every_label_are_not_part_of_it(tmp_path):
    text = "'age','said','class'\n" + "'40-49','no',b'sick'\n?,no,b'well'\n'50-59',it's,b'well'\n" * 3
    found = {name: column[:3] for name, column in cells(read_table(saved(tmp_path, text))).items()}
    assert found == {"age": ["40-49", "?", "50-59"], "said": ["'no'", "no", "it's"], "class": ["sick", "well", "well"]}


def test_a_weka_file_is_read(tmp_path):
    text = (
        "% A comment, and a long one.\n"
        * 20
        + "@RELATION plots\n\n@attribute 'rain fall' REAL\n@attribute soil{clay,'red, dry'}\n"
        "@attribute note string\n@DATA\n1.5, 'red, dry', 'it\\'s 5%'\n% More\n?,clay,\"x\" % Why\n{2 y}\n"
    )
    assert cells(read_table(saved(tmp_path, text))) == {
        "rain fall": ["1.5", "", "0"],
        "soil": ["red, dry", "clay", "clay"],
        "note": ["it's 5%", "x", "y"],
    }
    with pytest.raises(InputError, match="Line 31 of the Weka file"):
        read_table(saved(tmp_path, text + "1,clay\n"))


def test_ragged_lines_are_listed_together(tmp_path):
    text = CLEAN.replace(ROWS[2], "Bonn,1").replace(ROWS[5], "Bonn,1,5,no").replace(ROWS[9], "Bonn,2")
    with pytest.raises(InputError, match=r"^Line 4 .* lines 7 \(4 cells\), 11 \(2 cells\)\.$"):
        read_table(saved(tmp_path, text))


def test_a_word_file_and_random_bytes_are_not_a_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    for path in (tmp_path / "letter.docx", saved(tmp_path, np.random.default_rng(0).bytes(3000))):
        with pytest.raises(InputError, match="not a table"):
            read_table(path)


def test_a_wide_and_nearly_empty_dashboard_is_not_the_table(tmp_path):
    dashboard = [["sold", *[None] * 60, "KPI"], *[[]] * 80, [*[None] * 61, 3]]
    path = workbook(tmp_path, dashboard=dashboard, data=[["size", "sold"], *([i, i % 2] for i in range(100))])
    for expected in ([], ["sold"]):
        table = read_table(path, expected=expected)
        assert (table.origin.sheet, table.rows, table.origin.warnings) == ("data", 100, [])


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter"])
def test_formulas_without_a_value_are_refused_where_they_are_needed(tmp_path, writer):
    rows = [["a", "b", "both"], *([i, i * i, f"=A{i}+B{i}"] for i in range(2, 9)), ["Total", "=SUM(B2:B8)", None]]
    path = workbook(tmp_path, data=rows)
    if writer == "xlsxwriter":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)
    with pytest.raises(InputError, match='7 formulas with no stored value, such as C2 in column "both"'):
        read_table(path)
    table = read_table(path, expected=["a", "b"])
    assert (table.rows, table.origin.left_out) == (7, [(9, "a totals row")])


def test_formulas_with_stored_values_are_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "less"])
        for line in range(1, 4):
            sheet.write(line, 0, line)
            sheet.write_formula(line, 1, f"=A{line + 1}-1", None, line - 1)
    assert cells(read_table(tmp_path / "book.xlsx"))["less"] == ["0", "1", "2"]
