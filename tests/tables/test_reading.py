import bz2
import gzip
import io
import itertools
import zipfile
from decimal import Decimal
from functools import partial

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowcast import InputError, limits
from rowcast.tables.formats import delimited
from rowcast.tables.parsing.numbers import spelled_number
from rowcast.tables.reading import read_table
from tests.samples import cells, customers, saved

HEADER = "town,price,sold"
ROWS = [f"{town},{10 + i}.5,{'yes' if i % 2 else 'no'}" for i, town in enumerate(["Köln", "Orléans", "Gävle"] * 4)]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
RIGHT = dict(zip(HEADER.split(","), map(list, zip(*(row.split(",") for row in ROWS), strict=True)), strict=True))

SAME = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in ";\t|^~ "},
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "space after separator": CLEAN.replace(",", ", "),
    "closing separator everywhere": CLEAN.replace("\n", ",\n"),
    "closing separator on the rows": HEADER + "\n" + ",\n".join(ROWS) + ",\n",
    "closing separator on the header": CLEAN.replace("sold", "sold,"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("no\n", "no\n\n,,\n  \n"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "end-of-file mark": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
}
LEFT_OUT = {
    "title": ("Sales report\n\n" + CLEAN, [1]),
    "padded title": ("Sales report,,\n,,\n" + CLEAN, [1]),
    "export details": ("Exported,2024-01-31\nBy,the till\n\n" + CLEAN, [1, 2]),
    "group names": ("Where,Sale,\n" + CLEAN, [1]),
    "units": (CLEAN.replace("sold\n", "sold\n,EUR,\n"), [2]),
    "markdown": ("".join(f"|{line}|\n" for line in [HEADER, "---,:--,---", *ROWS]).replace(",", "|"), [2]),
    "row count": ("town,price,sold\n-----+-----\n" + CLEAN.partition("\n")[2] + "(12 rows)\n", [2, 15]),
    "total": (CLEAN + "Total,192,\n", [14]),
    "subtotal": (CLEAN.replace(ROWS[3], "Subtotal,34.5,\n" + ROWS[3]), [5]),
    "footnotes": (CLEAN + "\nSource: the till\n* before tax,,\n", [15, 16]),
    "header again, renamed": (CLEAN.replace(ROWS[3], "town,price,sold?\n" + ROWS[3]), [5]),
    "header again, first renamed": (CLEAN.replace(ROWS[3], "city,Price,sold\n" + ROWS[3]), [5]),
    "header again, most renamed": (CLEAN.replace(ROWS[3], "city,cost,sold\n" + ROWS[3]), [5]),
    "count under the labels": (CLEAN + ",,6\n", [14]),
    "header again": (CLEAN.replace(ROWS[3], HEADER + "\n" + ROWS[3]), [5]),
}


@pytest.mark.parametrize("way", SAME)
def test_a_file_saved_another_way_has_the_same_cells(tmp_path, way):
    table = read_table(saved(tmp_path, SAME[way]))
    assert cells(table) == RIGHT
    assert table.origin.left_out == []


@pytest.mark.parametrize("way", LEFT_OUT)
def test_rows_that_are_not_data_are_left_out_and_listed(tmp_path, way):
    text, lines = LEFT_OUT[way]
    table = read_table(saved(tmp_path, text))
    assert cells(table) == RIGHT
    assert [line for line, _ in table.origin.left_out] == lines


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["pâté", "bœuf braisé", "crème brûlée"]),
        ("cp1251", ["Москва", "Новосибирск", "Екатеринбург"]),
        ("cp1252", ["Größe", "25°C", "naïve"]),
        ("shift_jis", ["東京都の店", "大阪府の店", "さっぽろ"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1250", ["průměrný", "výborný", "špatný"]),
        ("cp1254", ["kadın", "hayır", "öğrenci"]),
        ("cp949", ["서울", "부산", "대구"]),
        ("cp950", ["台北市", "高雄市", "臺中市"]),
        ("utf-8", ["£1", "é", "2"]),
        ("gbk", ["北京市", "上海市", "广州市"]),
    ],
)
def test_regional_encodings_are_read(tmp_path, encoding, words):
    text = "name,size\n" + "".join(f"{word},{i}\n" for i, word in enumerate(words * 8))
    assert cells(read_table(saved(tmp_path, text.encode(encoding))))["name"][:3] == words


@pytest.mark.parametrize("page", ["cp1252", "cp1250", "cp874"])
@pytest.mark.parametrize(("cell", "unit"), [("£120", "£"), ("¥120", "¥"), ("120 m²", "m2"), ("120°C", "°c")])
def test_a_western_sign_is_read_whichever_page_is_guessed(page, cell, unit):
    number = spelled_number(cell.encode("cp1252").decode(page))
    assert (number.value("."), number.unit) == (120, unit)


@pytest.mark.parametrize("header", ["town,sold,price", "price,town,sold", "city,sold,price"])
def test_a_second_export_with_its_columns_in_another_order_is_refused(tmp_path, header):
    with pytest.raises(InputError, match=r"Line 14 .* another order"):
        read_table(saved(tmp_path, CLEAN + CLEAN.replace(HEADER, header)))


@pytest.mark.parametrize("row", ["C{0},{0}.5,a{1},yes", "C{0},k{1},a{1},yes"])
def test_a_renamed_header_is_found_deep_in_a_long_file(tmp_path, row):
    rows = "".join(row.format(at, at % 3) + "\n" for at in range(15_000))
    table = read_table(saved(tmp_path, f"id,spend,plan,left\n{rows}customer,spend,plan,left\n{rows}"))
    assert (table.rows, table.origin.left_out) == (30_000, [(15_002, "the header again")])


def test_a_tilde_inside_cells_is_no_separator(tmp_path):
    weights = [f"~{grams}" for grams in range(20)]
    assert cells(read_table(saved(tmp_path, "\n".join(["weight", *weights])))) == {"weight": weights}


def test_an_accent_after_megabytes_of_plain_letters_is_read(tmp_path):
    text = "dish,size\n" + "soup,1\nstew,2\n" * 100_000 + "café,3\n"
    assert cells(read_table(saved(tmp_path, text.encode("cp1252"))))["dish"][-1] == "café"


@pytest.mark.parametrize(("encoding", "word"), [("windows-1250", "Łódź"), ("latin1", "£12"), ("cp850", "niño")])
def test_a_guessed_code_page_is_told_with_a_word_and_a_named_one_is_obeyed(tmp_path, encoding, word):
    path = saved(tmp_path, f"name,size\n{word},1\nplain,2\n".encode(encoding))
    guessed, named = read_table(path), read_table(path, encoding=encoding)
    (warning,) = guessed.origin.warnings
    assert f'gives "{cells(guessed)["name"][0]}"' in warning
    assert warning.settings == ["encoding"]
    assert (cells(named)["name"][0], named.origin.warnings) == (word, [])


def test_one_windows_line_among_utf_8_ones_is_told(tmp_path):
    (warning,) = read_table(saved(tmp_path, CLEAN.encode() + "Köln,3,no".encode("cp1252"))).origin.warnings
    assert "is not UTF-8" in warning


@pytest.mark.parametrize(
    ("encoding", "message"), [("klingon", "no encoding"), ("hex", "no encoding"), ("utf8", "not all in")]
)
def test_a_wrong_encoding_is_refused(tmp_path, encoding, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, CLEAN.encode("cp1252")), encoding=encoding)


def test_rows_know_their_lines(tmp_path):
    table = read_table(saved(tmp_path, 'Title\n\na,b\n1,"x\ny"\n\n2,z\n3,z\n'))
    assert (table.origin.header_line, table.lines.tolist()) == (3, [4, 7, 8])


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    table = read_table(saved(tmp_path, "\n".join(ROWS)))
    assert table.names == ["column 1", "column 2", "column 3"]
    assert list(cells(table).values()) == list(RIGHT.values())


@pytest.mark.parametrize("header", ["town,2024,sold", "0,1,2"])
def test_numbers_can_be_column_names(tmp_path, header):
    rows = ROWS if "town" in header else [f"{i}.5,{i * 3},{i % 2}" for i in range(12)]
    assert read_table(saved(tmp_path, "\n".join([header, *rows]))).names == header.split(",")


def test_a_brand_called_total_is_data(tmp_path):
    text = "brand,litres,paid\n" + "Shell,30,card\nTotal,41,\nEsso,12,cash\nTotal,9,card\n" * 3
    assert read_table(saved(tmp_path, text)).rows == 12


def test_nameless_and_repeated_names_are_made_unique(tmp_path):
    assert read_table(saved(tmp_path, ",a,a,b\n" + "1,2,3,x\n" * 5)).names == ["column 1", "a", "a (2)", "b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("Bonn,1,250,no", "Line 5 .* 4 cells"), ("Bonn,12", "Line 5 .* 2 cells"), ('"Bonn,12,no', "Line 5 .* quotation")],
)
def test_a_ragged_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, CLEAN.replace(ROWS[3], line)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged"),
        (b"PK\x03\x04 not a workbook", "damaged"),
        (b"PAR1 not parquet", "damaged"),
        (b"%PDF-1.7", "not a table"),
        (bz2.compress(CLEAN.encode()), "Unpack it"),
        ('<table border="1">\n<tr><td>1</td></tr>', "is a web page"),
        ('{"a":1,"b":"x"}\n' * 9, "is JSON"),
        ('[\n {\n  "a": 1\n }\n]', "is JSON"),
    ],
)
def test_an_unusable_file_gets_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, content))


def test_large_files_give_the_same_cells_and_line_numbers_as_small_ones(tmp_path, monkeypatch):
    lines = customers(4000).to_csv(index=False).splitlines()
    lines[1500] = '12.5,"two\nlines",2024-01-01,3,left'
    lines[2500] = "Subtotal,,,55,"
    lines[3200] = ""
    lines[3400] = "Page 2 of 3,,,,"
    path = saved(tmp_path, "\n".join([*lines, "Source: the till,,,,"]))
    small = read_table(path)
    monkeypatch.setattr(delimited, "_BLOCK", 9000)
    monkeypatch.setattr(delimited, "_WORTH_ARROW", 100)
    large = read_table(path)
    assert type(large.columns[0]).__name__ == "ArrowText"
    assert cells(large) == cells(small)
    assert large.lines.tolist() == small.lines.tolist()
    assert large.origin.left_out == small.origin.left_out
    assert small.origin.left_out == [
        (2502, "a totals row"),
        (3402, "a heading between rows"),
        (4003, "a note below the table"),
    ]
    lines[3700] += ",extra"
    with pytest.raises(InputError, match="Line 3702 "):
        read_table(saved(tmp_path, "\n".join(lines)))


@pytest.mark.parametrize(
    ("first", "row", "is_heading"),
    [
        ("{}", "North region,,,", True),
        ("C{:04}", "North region,,,", True),
        ("C{:04}", "Retail,,,", True),
        ("C{:04}", ",,,Page 2 of 3", True),
        ("C{:04}", ",Key accounts,,", True),
        ("Ann {1}", "Page 2 of 3,,,", True),
        ("Ann {1}", "Page Industries,,,", False),
        ("C{:04}", "C9999,,,", False),
        ("{}", "9999,,,", False),
        ("C{:04}", ",gold,,", False),
        ("the room was {1} and too dark", "room 12 was cold,,,", False),
    ],
)
def test_a_lone_cell_between_rows_is_a_heading_only_if_it_is_unlike_its_column(tmp_path, first, row, is_heading):
    words = ("".join(letters) for letters in itertools.product("bdfgk", "aeiou", "lmn"))
    rows = [f"{first.format(n, next(words))},{('gold', 'plain')[n % 2]},{n % 7},{n}.5" for n in range(60)]
    table = read_table(saved(tmp_path, "\n".join(["who,plan,visits,spend", *rows[:40], row, *rows[40:]])))
    assert table.rows == 61 - is_heading
    assert table.origin.left_out == [(42, "a heading between rows")] * is_heading


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_workbook_is_read_from_its_largest_sheet_with_errors_as_blanks(tmp_path):
    rows = [[None, "size", "when", "sold"], *([None, i, pd.Timestamp(2024, 1, i), i > 2] for i in range(1, 5))]
    rows[2][1] = "#DIV/0!"
    table = read_table(workbook(tmp_path, notes=[["Read me"]], data=[[], ["Title"], *rows]))
    assert table.origin.sheet == "data"
    assert table.origin.left_out == [(2, "a title or note above the table")]
    assert cells(table) == {
        "size": ["1", "", "3", "4"],
        "when": ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"],
        "sold": ["FALSE", "FALSE", "TRUE", "TRUE"],
    }


def test_a_cell_merged_down_its_column_is_in_every_row(tmp_path):
    rows = [
        [None, "region", "sales"],
        *([None, region, i] for i, region in enumerate(["north", None, None, None, "east"])),
    ]
    book = openpyxl.load_workbook(path := workbook(tmp_path, data=rows))
    book.active.merge_cells("B2:B4")
    book.save(path)
    assert cells(read_table(path))["region"] == ["north", "north", "north", "", "east"]


def test_a_dict_of_columns_is_not_taken_for_a_row():
    with pytest.raises(InputError, match="make a DataFrame"):
        read_table({"price": [1, 2], "sold": ["no", "yes"]})


def test_sheets_that_fit_equally_must_be_chosen_between(tmp_path):
    path = workbook(tmp_path, old=[["a", "b"], [1, 2], [3, 4]], new=[["a", "b"], [5, 6]])
    with pytest.raises(InputError, match=r'"old" and "new".*sheet="old"'):
        read_table(path, expected=["a", "b"])
    assert cells(read_table(path, "NEW")) == {"a": ["5"], "b": ["6"]}
    with pytest.raises(InputError, match='no sheet "other"'):
        read_table(path, "other")


def test_parquet_has_the_cells_of_its_frame_without_the_index(tmp_path):
    frame = customers(40).sample(frac=1, random_state=0).astype({"plan": "category"})
    frame.to_parquet(tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet")) == cells(read_table(frame))


@pytest.mark.parametrize("plan", [pl.String, pl.Categorical])
def test_a_polars_frame_has_the_cells_of_a_pandas_one(plan):
    frame = customers(40).assign(member=[True, False] * 20)
    frame.loc[3, ["spend", "plan"]] = None
    assert cells(read_table(pl.from_pandas(frame).cast({"plan": plan}))) == cells(read_table(frame))
    with pytest.raises(InputError, match="collect"):
        read_table(pl.LazyFrame({"a": [1]}))


def test_parquet_text_that_is_not_utf_8_is_refused(tmp_path):
    data = pd.DataFrame({"name": [f"name {i}" for i in range(400)]}).to_parquet(compression=None)
    with pytest.raises(InputError, match=r'"name" .* is damaged'):
        read_table(saved(tmp_path, data.replace(b"name 217", b"name\xff217")))


def test_a_databases_long_ids_keep_their_digits(tmp_path):
    pd.DataFrame({"id": [Decimal(2**60 + 1), Decimal(7)]}).to_parquet(tmp_path / "t.parquet")
    assert cells(read_table(tmp_path / "t.parquet")) == {"id": [str(2**60 + 1), "7"]}


def test_limits_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="limit is 20,000"):
        read_table(saved(tmp_path, ",".join(f"c{i}" for i in range(limits.COLUMNS + 1)) + "\n"))
    with pytest.raises(InputError, match=r"Line 3 .* 100,000 characters"):
        read_table(saved(tmp_path, "a,b\n1,2\n1," + "x" * (limits.CELL_CHARACTERS + 1)))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(saved(tmp_path, gzip.compress(b"1,2\n" * 17_000_000)))
    with zipfile.ZipFile(tmp_path / "far.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<worksheet><c r="A1"/><c r="XFD1048576"/></worksheet>')
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        read_table(tmp_path / "far.xlsx")


@pytest.mark.parametrize("last", ["average,7,3", "Total,7,3", "please check my total,7,3"])
def test_a_short_files_last_row_is_data_unless_it_adds_up(tmp_path, last):
    start = "rating,price,visits\ngood,10,1\npoor,20,8\n"
    assert read_table(saved(tmp_path, start + last)).rows == 3
    assert read_table(saved(tmp_path, start + "Total,30,9")).rows == 2


def test_a_quoted_blank_in_a_lone_column_is_a_row(tmp_path):
    assert cells(read_table(saved(tmp_path, 'price\n1.5\n""\n\n2\n'))) == {"price": ["1.5", "", "2"]}


@given(
    at=st.floats(0, 1), junk=st.binary(min_size=1, max_size=6), kind=st.sampled_from(["csv", "gz", "xlsx", "parquet"])
)
def test_a_file_with_changed_bytes_is_read_or_refused_with_a_message(tmp_path, at, junk, kind):
    frame, file = customers(20), io.BytesIO()
    writers = {"xlsx": frame.to_excel, "parquet": frame.to_parquet, "gz": partial(frame.to_csv, compression="gzip")}
    writers.get(kind, frame.to_csv)(file, index=False)
    data, place = file.getvalue(), int(at * file.tell())
    try:
        assert read_table(saved(tmp_path, data[:place] + junk + data[place + len(junk) :])).rows > 0
    except InputError as error:
        assert '"table.csv"' in str(error)
