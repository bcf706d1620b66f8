"""Spellings of dates and times that only the rest of their column explains."""

import datetime

import numpy as np
import pytest

from rowcast import InputError
from rowcast.tables.columns import Coded
from rowcast.tables.parsing.dates import spelled_date


def days(first, last):
    span = (datetime.date(last, 12, 31) - datetime.date(first, 1, 1)).days
    draws = np.random.default_rng(0).integers(0, span, 200).tolist()
    return [datetime.date(first, 1, 1) + datetime.timedelta(draw) for draw in draws]


def monthly(day, first, last):
    return [datetime.date(year, month, day) for year in range(first, last + 1) for month in range(1, 13)]


@pytest.mark.parametrize(
    ("name", "spelling", "dates"),
    [
        ("opened", "%y-%m-%d", days(2023, 2024)),
        ("opened", "%y/%m/%d", days(2008, 2024)),
        ("opened", "%y.%m.%d", days(1995, 2004)),
        ("opened", "%y-%m-%d", monthly(1, 2022, 2024)),
        ("opened", "%d-%m-%y", days(2023, 2024)),
        ("opened", "%d/%m/%y", days(2001, 2028)),
        ("opened", "%d/%m/%y", days(2001, 2001)),
        ("opened", "%d/%m/%y", monthly(1, 2001, 2026)),
        ("opened", "%d/%m/%y", monthly(15, 2015, 2024)),
        ("born", "%d/%m/%y", days(1930, 1949)),
        ("DOB", "%d-%b-%y", days(1925, 2005)),
        ("birth date", "%m/%d/%y", days(2015, 2024)),
        ("since", "%m/%d/%y", days(1932, 1999)),
        ("matures", "%d/%m/%y", days(2025, 2055)),
    ],
)
def test_years_of_two_digits_are_read_as_they_were_meant(field_of, name, spelling, dates):
    cells = [date.strftime(spelling) for date in dates]
    field = field_of(cells, name)
    np.testing.assert_array_equal(field.read(Coded.of(cells)).data, field.read(Coded.of(map(str, dates))).data)


@pytest.mark.parametrize(("order", "day"), [("ymd", "24 November 2020"), ("dmy", "20 November 2024")])
def test_the_user_can_say_where_the_year_is(field_of, order, day):
    field = field_of(["20-11-24"], date_order=order)
    assert field.reading(field.read(Coded.of(["20-11-24"]))) == day


@pytest.mark.parametrize(
    ("training", "cell", "same"),
    [
        (["45:21", "59:51", "1:00:09"], "45:21", "0:45:21"),
        (["0:45", "3:10", "8:00", "35:00", "1:02:00"], "1:05", "0:01:05"),
        (["0:41:00", "0:59:51", "1:00:09"], "45:21", "0:45:21"),
        (["41:00", "45:21", "59:51"], "45:21", "0:45:21"),
        (["58:02.4", "1:00:09.1"], "1:02.5", "0:01:02.5"),
        (["2:58:00", "3:30:10", "4:45:00"], "3:45", "3:45:00"),
        (["9:30", "17:45", "2:10:05"], "9:30", "09:30:00"),
        (["37:30", "40:00", "38:15:30"], "37:30", "37:30:00"),
    ],
)
def test_a_clock_of_two_parts_is_read_by_the_others(field_of, training, cell, same):
    one, other = field_of(training * 5).read(Coded.of([cell, same])).data
    assert one == other


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("amount_billed", "{}"), ("steps per day", "{}"), ("billed", "${}"), ("billed", "{:,}"), ("paid to date", "{}")],
)
def test_an_amount_in_the_range_of_serial_dates_is_a_number(field_of, name, spelling):
    assert field_of([spelling.format(size) for size in range(35_001, 50_000, 333)], name).kind == "number"


def test_an_amount_taken_for_serial_dates_keeps_its_order(field_of):
    field = field_of(list(map(str, range(35_001, 50_000, 333))), "billed")
    assert (np.diff(field.read(Coded.of(["800", "40000", "120000"])).data) > 0).all()


@pytest.mark.parametrize("cell", ["23/11/2024", "11/23/2024 09:30", "03.11.2024", "2024-11-03", "09:30", "01:02:03"])
def test_the_typical_value_is_spelled_as_in_the_sheet(field_of, cell):
    assert field_of([cell] * 5).control()["written_typical"] == cell


@pytest.mark.parametrize(
    ("cell", "usual"),
    [
        ("10JUL2022:16:42:30", "2022-07-10 16:42:30"),
        ("2022-07-10-16.42.30.000000", "2022-07-10 16:42:30"),
        ("20/07/2022 04:42:30 p. m.", "2022-07-20 16:42:30"),
        ("Q3 2022", "2022-07-01"),
        ("2022M07", "2022-07-01"),
        ("2022-W27", "2022-07-04"),
        ("3 days 03:25:00", "75:25:00"),
        ("PT3H5S", "3:00:05"),
    ],
)
def test_dates_as_other_programs_export_them(cell, usual):
    assert spelled_date(cell).day_first == spelled_date(usual).day_first


def test_dates_of_which_half_have_become_serial_numbers(field_of):
    dates = days(2022, 2024)
    serials = [float((day - datetime.date(1899, 12, 30)).days) for day in dates]
    field = field_of([*serials[:100], *map(str, dates[100:])])
    assert (field.kind, field.read(Coded.of([serials[0], str(dates[0])])).data.std()) == ("date", 0)


def test_dates_whose_day_and_month_a_spreadsheet_has_swapped_are_refused(field_of):
    with pytest.raises(InputError, match="swapped day and month"):
        field_of([day.strftime("%d/%m/%Y" if day.day > 12 else "%Y-%d-%m") for day in days(2022, 2024)])
