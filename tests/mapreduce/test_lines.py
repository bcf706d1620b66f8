"""A CSV file cut into splits reads as it does whole."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowcast.errors import InputError
from rowcast.mapreduce.lines import Dialect, Place, check_start
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table
from tests.samples import cells, saved

ROWS = [f'{row};"Zoë; née {row % 7}";{row},5;{"côté" if row % 3 else "été"}' for row in range(1, 61)]
MESSY = ["Export of March", "", "id;name;price;label", *ROWS, "", "Source: the shop"]


def read_in_splits(lines, cuts, encoding="utf-8"):
    raw = [line if isinstance(line, bytes) else line.encode(encoding) for line in lines]
    dialect, tables, left_out = Dialect.of(raw[:500], encoding, "table.csv", []), [], []
    texts = {
        Place("table.csv", 0, start, end == len(raw), encoding=encoding): [line + b"\n" for line in raw[start:end]]
        for start, end in zip([0, *cuts], [*cuts, len(raw)], strict=True)
    }
    places = dialect.with_totals([(place, dialect.entries(place, text)) for place, text in texts.items()])
    for place, text in zip(places, texts.values(), strict=True):
        split = dialect.split(place, text)
        tables += split.tables
        left_out += split.origin.left_out
    return Table.joined(tables), left_out


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_any_cuts_give_the_cells_of_the_whole_file(tmp_path, encoding):
    whole = read_table(saved(tmp_path, "\n".join(MESSY).encode(encoding)))

    @given(st.lists(st.integers(4, len(MESSY) - 1), unique=True, max_size=4).map(sorted))
    def check(cuts):
        table, left_out = read_in_splits(MESSY, cuts, encoding)
        assert cells(table) == cells(whole)
        assert left_out == whole.origin.left_out

    check()


@pytest.mark.parametrize("line", ["7;too;many;cells;here", "Source: the shop"])
@pytest.mark.parametrize("cuts", [[20], [20, 51]])
def test_a_ragged_line_is_refused_by_its_number_also_at_the_end_of_a_split(line, cuts):
    with pytest.raises(InputError, match=r'Line 51 of "table.csv" has \d cells?, but the table has 4'):
        read_in_splits([*MESSY[:50], line, *MESSY[50:]], cuts)


def test_a_cut_inside_a_quoted_cell_is_never_read_as_two_rows():
    lines = [*MESSY[:50], '99;a;1,5;"two', '98;b;2,5;lines"', *MESSY[50:]]
    assert "two\n98;b;2,5;lines" in cells(read_in_splits(lines, [45])[0])["label"]
    with pytest.raises(InputError, match=r"Line 51 .* quotation mark"):
        read_in_splits(lines, [51])


def test_a_late_change_of_encoding_is_refused():
    with pytest.raises(InputError, match="CSV UTF-8"):
        read_in_splits([*MESSY[:50], "99;Zoë;1,5;été".encode("cp1252")], [45])


def second_part(first, second):
    dialect = Dialect.of(first.encode().splitlines(), "utf-8", "first.csv", [])
    return cells(Table.joined(list(dialect.split(Place("second.csv", 2, 0, True, False), [second.encode()]).tables)))


@pytest.mark.parametrize("second", ["b,a,label\n2,1,x\n", "a;b;label\n1;2;x\n", "1,2,x\n3,4,y\n"])
def test_a_part_with_another_header_is_refused_by_name(second):
    with pytest.raises(InputError, match=r'"second.csv" does not start with the header of "first.csv"'):
        second_part("a,b,label\n1,2,x\n3,4,y\n", second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Export of March\n\na,b,label\n", "a,b,label\n"),
        ("a,b,label\n", "Export of April\n\na,b,label\n"),
        ("a,b,label\nkg,cm,\n", "a,b,label\n"),
        ("Export of March\n\n", ""),
    ],
)
def test_no_row_is_lost_where_parts_differ_above_their_rows(first, second):
    rows = "".join(f"{row},{row}.5,{'xy'[row % 2]}\n" for row in range(20))
    assert next(iter(second_part(first + rows, second + rows).values())) == list(map(str, range(20)))


@pytest.mark.parametrize(
    ("start", "remedy"),
    [
        (b"PK\x03\x04\x14", "without Spark"),
        (b"\x1f\x8b\x08", "end in .gz"),
        ("a,b".encode("utf-16"), "CSV UTF-8"),
        ("a,b".encode("utf-16-le"), "CSV UTF-8"),
    ],
)
def test_what_spark_cannot_cut_into_lines_gets_a_remedy(start, remedy):
    with pytest.raises(InputError, match=remedy):
        check_start([start], "table")


@pytest.mark.parametrize(
    ("line", "kind"), [(b'{"a":1,"b":"x"}', "is JSON"), (b"<table>", "is a web page"), (b"@relation a", "Weka")]
)
def test_what_is_no_table_is_refused_as_on_one_machine(line, kind):
    with pytest.raises(InputError, match=kind):
        check_start([line] * 3, "events")
