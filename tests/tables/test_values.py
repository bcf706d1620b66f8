import datetime
import math

import numpy as np
import pandas as pd
import pytest

from rowcast import InputError
from rowcast.columns.inference import type_table
from rowcast.columns.spelling import settled
from rowcast.tables.arrow import ArrowText
from rowcast.tables.columns import Coded
from rowcast.tables.parsing.words import words_of
from rowcast.tables.reading import read_table
from rowcast.tables.table import Origin, Table
from rowcast.tables.values import UNKNOWN


def typed(cells, separator=",", name="column", **options):
    return type_table(Table([name], [Coded.of(cells)], len(cells), Origin(separator=separator)), **options)[0]


def read_in_file(field, cells, separator):
    table = Table(["column"], [Coded.of(cells)], len(cells), Origin(separator=separator))
    return settled([field], [0], table)[0].read(table.columns[0]).data.tolist()


def instant(*parts):
    return datetime.datetime(*parts, tzinfo=datetime.UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1,234.5", "12", "-3e2"], ",", [1234.5, 12, -300]),
        (["1.234,5", "0,25", "1.234"], ";", [1234.5, 0.25, 1234]),
        (["1,234", "950"], ",", [1234, 950]),
        (["1,234", "2,500"], ";", [1.234, 2.5]),
        (["1.200", "950"], ";", [1200, 950]),
        (["1\u00a0234,5", "1'000", "12,34,567"], ";", [1234.5, 1000, 1234567]),
        (["$1,250.00", "($30.00)", "-$4", "$(5)"], ",", [1250, -30, -4, -5]),
        (["12,50 €", "3 €"], ";", [12.5, 3]),
        (["12.5%", "100 %"], ",", [0.125, 1]),
        (["\u22125", "7-", "１２"], ",", [-5, -7, 12]),
        (["950", "2.3k", "1.1M", "4 million"], ",", [950, 2300, 1.1e6, 4e6]),
        (["$40", "$5K", "$1.2m", "$3 bn"], ",", [40, 5000, 1.2e6, 3e9]),
        (["1st", "2nd", "11th"], ",", [1, 2, 11]),
        (["120,- €", "12,50 €", "- €"], ";", [120, 12.5, 0]),
        ([" $ -   ", "$4.50", "-$2"], ",", [0, 4.5, -2]),
        (["CHF 120.\u2013", "CHF 9.90"], ";", [120, 9.9]),
        (["5m", "12 m"], ",", [5, 12]),
        (["300 K", "273 K"], ",", [300, 273]),
        (["12.00 CR", "7.50 DR", "3"], ",", [-12, 7.5, 3]),
        (["475,06 S", "1.200,00 H", "300 S", "-2,5"], ";", [-475.06, 1200, -300, -2.5]),
        (["475,06 € S", "12,00 € S"], ";", [-475.06, -12]),
        (["D 1.250,10", "C 3,00"], ";", [-1250.1, 3]),
        (["12,50 EUR Af", "7,00 EUR Bij"], ";", [-12.5, 7]),
        (["2 H", "1800 S", "30 MIN", "1 H"], ",", [2, 0.5, 0.5, 1]),
        (["2.25 D", "1.50 D"], ",", [2.25, 1.5]),
        (["36 months", "1 month"], ",", [36, 1]),
        (["inf", "-Infinity", "4e200", "1e-300"], ",", [math.inf, -math.inf, 4e200, 1e-300]),
        (["1.5", "n/a", "?", "-", "#DIV/0!", "NULL", ""], ",", [1.5] + [math.nan] * 6),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, separator, numbers):
    column = typed(cells, separator)
    assert column.field.kind == "number"
    np.testing.assert_array_equal(column.values.data, numbers)
    assert column.warning is None


@pytest.mark.parametrize("trained", [["-475,06", "12,5"], ["475,06 S", "12,50 S"], ["475,06 S", "12,50 H"]])
def test_a_statement_and_signed_amounts_are_read_alike(trained):
    assert read_in_file(typed(trained, ";").field, ["8,10 S", "9,20 H", "-3,30"], ";") == [-8.1, 9.2, -3.3]


def test_true_and_false_can_be_kept_as_numbers():
    assert typed(["TRUE", "FALSE", "1"], kinds={"column": "number"}).values.data.tolist() == [1, 0, 1]


def test_a_letter_beside_other_letters_is_no_multiple():
    assert typed(["3M", "6M", "1Y", "2Y"] * 5).field.kind == "category"


def test_a_word_among_numbers_is_reported_and_quoted_only_if_several_rows_have_it():
    assert '"refused"' in typed([*map(str, range(80)), *["Refused"] * 5]).warning
    column = typed([*map(str, range(40)), "maybe 12"])
    assert np.isnan(column.values.data[-1])
    assert column.warning == 'Column "column" has 1 cell that could not be read as a number.'


def test_a_value_outside_the_sample_does_not_break_reading():
    column = typed([*(f"{i}.5" for i in range(9000)), "oops", "1,234.5"])
    assert column.values.data[-1] == 1234.5
    assert "1 cell" in column.warning


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31-Jan-24", "January 31st, 2024"),
        *("Wed, 31 Jan 2024 00:00:00 GMT", "31. Januar 2024", "2024年1月31日", "2024-01-31T05:30:00+05:30"),
        *("2024-01-30 19:00 -0500", "1/30/2024 7:00 PM EST", "1/31/2024 12:00 am"),
        *("20240131T000000Z", "31/Jan/2024:00:00:00 +0000", "31-JAN-24 12.00.00 AM", "31.01.2024, 0.00 Uhr"),
        *("31/01/2024 00h00", "1/31/2024 12 AM", "31/01/2024 - 00:00", "2024년 1월 31일"),
    ],
)
def test_a_date_is_the_same_instant_in_any_spelling(cell):
    column = typed([cell])
    assert column.field.kind == "date"
    assert column.values.data[0] == instant(2024, 1, 31)


def test_a_spreadsheets_month_is_its_first_day():
    assert typed(["Jan-24", "Dec-99"]).values.data.tolist() == [instant(2024, 1, 1), instant(1999, 12, 1)]


def test_lengths_of_time_may_pass_a_day():
    column = typed(["75:25:00", "0:00:30", "120:00:00"])
    assert column.values.data.tolist() == [271_500, 30, 432_000]
    assert column.field.shown(75 * 3600 + 25 * 60) == "75:25:00"


def test_a_time_is_the_same_however_it_was_stored():
    stored = [datetime.timedelta(hours=9.5), datetime.time(9, 30), 9.5 / 24, datetime.datetime(1899, 12, 30, 9, 30)]
    column = read_table([{"at": value} for value in stored]).columns[0]
    assert typed(["08:00", "17:45"]).field.read(column).data.tolist() == [34_200] * 4


def test_the_order_of_day_and_month_is_remembered():
    field = typed(["14/02/2023", "01/03/2023"]).field
    assert field.read(Coded.of(["02/11/2023", "2023-11-02", 45232.0])).data.tolist() == [instant(2023, 11, 2)] * 3
    with pytest.raises(InputError, match=r'"1/31/2024" .* "2/3/2024" could mean two things'):
        field.read(Coded.of(["1/31/2024", "2/3/2024"]))


def test_dates_that_show_no_order_are_refused_unless_it_is_given():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r'"01/02/2024" .* date_order='):
        typed(cells)
    assert typed(cells, date_order="mdy").values.data[0] == instant(2024, 1, 2)


def test_an_order_that_only_one_of_many_dates_shows_is_remembered():
    cells = [f"01/02/2024 10:{minute:02}:{second:02}" for minute in range(60) for second in range(60)] * 20
    assert typed([*cells, "01/13/2024"]).field.date_order == "mdy"


def test_serial_numbers_are_dates_if_the_name_and_the_values_agree():
    serials = ["45322", "45000", "44000"]
    assert typed(serials, name="Signed").values.data[0] == instant(2024, 1, 31)
    assert typed(serials, name="Salary").field.kind == "number"
    assert typed([*serials, "900"], name="Earned").field.kind == "number"


def test_stored_numbers_are_not_reread_with_a_decimal_comma():
    field = typed(["1.234,5", "0,25"], ";").field
    assert field.read(Coded.of([1.234, "1.234", "1,234"])).data.tolist() == [1.234, 1234, 1.234]


def test_a_file_with_other_regional_settings_is_read_by_its_own():
    field = typed(["0.451", "1.5"]).field
    assert read_in_file(field, ["0,451", "1,234"], ";") == [0.451, 1.234]
    assert read_in_file(field, ["1,234", "0,451"], "\t") == [1.234, 0.451]
    with pytest.raises(InputError, match="could mean two things"):
        field.read(Coded.of(["0,451", "1,234"]))


def test_one_slip_does_not_change_a_files_decimal_mark():
    with pytest.raises(InputError, match="could mean two things"):
        read_in_file(typed(["300", "52000"]).field, ["1,234", "45,100", "12,5"], "\t")


def test_thousands_points_in_new_rows_are_told_by_the_training_values():
    cells = ["45.123", "1.200", "950"]
    assert read_in_file(typed(["300", "52000"]).field, cells, ";") == [45123, 1200, 950]
    assert read_in_file(typed(["0.5", "990.25"]).field, cells, ";") == [45.123, 1.2, 950]


def test_percentages_match_with_or_without_their_sign():
    assert typed(["12.5%", "40%"]).field.read(Coded.of(["20%", 0.2, "20"])).data.tolist() == [0.2] * 3
    assert typed(["12.5", "40"]).field.read(Coded.of(["20%"])).data.tolist() == [20]


def test_a_unit_of_something_else_is_not_taken_for_the_learned_one():
    read = typed(["3 kg", "4 kg"]).field.read(Coded.of(["5", "5kg", "500 ml"]))
    assert read.unreadable.tolist() == [False, False, True]


def test_categories_ignore_case_and_spaces_and_keep_their_commonest_spelling():
    column = typed([" north", "North", "NORTH.", "North", "NA", "None", "Ｎｏｒｔｈ", ""])
    assert column.field.categories == ["North", "NA", "None"]
    assert column.values.data.tolist() == [0, 0, 0, 0, 1, 2, 0, -1]


def test_codes_keep_their_zeros_and_still_match_a_number():
    field = typed(["00412", "07030"] * 3).field
    read = field.read(Coded.of(["00412", 7030.0, "412", "99999"]))
    assert field.kind == "category"
    assert read.data.tolist() == [0, 1, 0, UNKNOWN]
    assert read.unreadable.tolist() == [False, False, False, True]


def test_yes_and_no_match_booleans():
    assert typed(["yes", "yes", "no"]).field.read(Coded.of(["True", "FALSE", 1.0])).data.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "scale",
    [
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
        ["low", "medium", "high"],
        ["S", "M", "L", "XL"],
        ["Mon", "Tue", "Sun"],
        ["under 18", "18-24", "25-64", "65+"],
    ],
)
def test_ordinal_words_have_their_order(scale):
    field = typed(sorted(scale) * 2).field
    assert [name for _, name in sorted(zip(field.ranks, field.categories, strict=True))] == scale


def test_words_are_found_in_any_script():
    assert words_of("Refund, REFUND now!") == ["refund", "now"]
    assert words_of("हिन्दी भाषा") == ["हिन्दी", "भाषा"]
    assert {"退款", "发票"} <= set(words_of("请退款和发票"))


@pytest.mark.parametrize(
    "spell",
    ["{:.2f}".format, "${:,.2f}".format, lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))],
)
def test_numbers_read_in_bulk_equal_those_read_one_by_one(spell):
    cells = [*map(spell, np.random.default_rng(0).normal(0, 5000, 300)), "NA", "", "(12)", " 7", "lots"]
    column = typed(cells)
    bulk = column.field.read(ArrowText.joined([Coded.of(cells)]))
    np.testing.assert_array_equal(bulk.data, column.values.data)
    assert bulk.unreadable.tolist() == [False] * 304 + [True]


@pytest.mark.parametrize("cells", [["2024-01-31", "NA", "1969-05-01 07:30:15.5"], ["2024-01-31T05:30:00+05:30", ""]])
def test_dates_read_in_bulk_equal_those_read_one_by_one(cells):
    bulk = ArrowText.joined([Coded.of(cells)]).plain_instants()
    np.testing.assert_array_equal(bulk.values, typed(cells).values.data)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("last", ["1969-05-01 07:30:15.5", "9999-12-31 00:00:00"])
def test_stored_times_are_read_as_their_text_would_be(tmp_path, zone, last):
    moments = pd.Series(["2024-01-31", None, "2024-07-01 10:30", last] * 5, dtype="datetime64[us]")
    frame = pd.DataFrame({"at": moments.dt.tz_localize("UTC").dt.tz_convert(zone)})
    frame.to_parquet(tmp_path / "t.parquet")
    as_text = read_table(frame.to_dict("records"))
    for stored in (read_table(frame), read_table(tmp_path / "t.parquet")):
        assert stored.columns[0].coded().cells() == as_text.columns[0].coded().cells()
        np.testing.assert_array_equal(type_table(stored)[0].values.data, type_table(as_text)[0].values.data)


def test_the_databases_last_moment_can_be_shown():
    assert typed(["9999-12-31 23:59:59.997"]).field.typical == "9999-12-31 23:59:59"


def test_a_pair_of_numbers_is_not_one_without_cents():
    assert typed(["5,-3", "7,-1"]).field.kind == "category"
