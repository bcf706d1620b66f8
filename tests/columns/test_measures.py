"""Units, bounds and percentages in a column of numbers."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from rowcast.tables.columns import Coded
from rowcast.tables.parsing.units import TABLE
from rowcast.tables.reading import read_table


def read(field, *cells):
    return field.read(Coded.of(cells)).data.tolist()


def test_the_table_of_units_is_pints():
    maker = runpy.run_path(str(Path(__file__).parents[1] / "tables" / "units_maker.py"))
    assert TABLE.read_text(encoding="utf-8") == maker["table_text"]()


@pytest.mark.parametrize(
    ("unit", "cell", "number"),
    [
        ("kg", "450 g", 0.45),
        ("KG", "450GRAMS", 0.45),
        ("lbs", "2 lb 4 oz", 2.25),
        ("ml", "1.5 L", 1500),
        ("ml", "2 fl oz", 59.147),
        ("ml", "2 oz", 59.147),
        ("cm", "1.8m", 180),
        ("cm", "5'10\"", 177.8),
        ("cm", '10"', 25.4),
        ("min", "1 hour and 5 minutes", 65),
        ("min", "1h 30m", 90),
        ("h", "45m", 0.75),
        ("months", "2 years", 24),
        ("°C", "212 °F", 100),
        ("F", "0°C", 32),
        ("GB", "512 mb", 0.512),
        ("kW", "2 MW", 2000),
        ("MW", "2 mW", 2e-9),
        ("m²", "100 sq ft", 9.2903),
        ("km/h", "60 mph", 96.561),
        ("mg/dL", "1 g/l", 100),
        ("µg/L", "<2 mg/L", 1500),
        ("m", "3 pcs", np.nan),
        ("kg", "3 l", np.nan),
        ("€", "$3", np.nan),
    ],
)
def test_a_cell_in_another_unit_is_converted_in_training_and_in_new_rows(field_of, unit, cell, number):
    cells = [f"{size} {unit}" for size in range(1, 30)]
    for training in (cells, cells + [cell] * 9):
        assert read(field_of(training), cell) == pytest.approx([number], rel=1e-4, nan_ok=True)


@pytest.mark.parametrize("name", ["Weight (kg)", "weight_kg", "Weight [in kg]"])
@pytest.mark.parametrize("others", [[], ["450 g"] * 9])
def test_bare_numbers_are_in_the_unit_of_the_name(field_of, name, others):
    assert read(field_of([*map(str, range(30)), *others], name), "2", "450 g") == [2, 0.45]


@pytest.mark.parametrize("signs", [3, 12, 27])
def test_a_percentage_beside_fractions_is_a_fraction(field_of, signs):
    field = field_of([f"{3 * i}%" if i < signs else f"{0.03 * i:.2f}" for i in range(30)])
    assert read(field, "26%", "0.83") == [0.26, 0.83]


@pytest.mark.parametrize("encoding", [None, "windows-1250"])
def test_pounds_stay_amounts_whichever_windows_page_is_taken(field_of, tmp_path, encoding):
    (tmp_path / "t.csv").write_bytes("price,item\n£12.50,tea\n-£3,jam\n£7,ham\n".encode("cp1252"))
    cells = read_table(tmp_path / "t.csv", encoding=encoding).columns[0].coded().cells()
    assert read(field_of(cells), *cells, "£4") == [12.5, -3, 7, 4]


def test_a_bound_lies_just_past_its_limit(field_of):
    field = field_of([*map(str, range(5, 25)), *["<5", "> 200"] * 15])
    cells = ["<5", "> 200", "<0.01", "≤5", "200+", "~7", "less than 3", "<-2"]
    assert read(field, *cells) == [4.5, 200.5, 0.005, 5, 200, 7, 2.5, -2.5]
    assert field.limits == [(5, -1), (200, 1)]
    assert field.control()["written_usual"] == ("<5", ">200")


def test_a_limit_or_a_word_that_few_rows_have_is_not_stored(field_of):
    stored = field_of([*map(str, range(40)), ">31337", "12 Smith"]).model_dump_json().lower()
    assert "31337" not in stored
    assert "smith" not in stored


@pytest.mark.parametrize("steps", [["0", "1", "2", "3+"], ["<=50K", ">50K"], ["<18", "18-64", "65+"], ["2D", "3B"]])
def test_steps_and_codes_stay_categories(field_of, steps):
    assert field_of(steps * 10).kind == "category"


@pytest.mark.parametrize("cell", ["$1,250.50", "-4.500,50 €", "CHF 12'000", "12,5%", "3.5 kg", "1999"])
def test_the_typical_value_is_spelled_as_in_the_sheet(field_of, cell):
    assert field_of([cell] * 5).control()["written_typical"] == cell


@pytest.mark.parametrize(
    ("usual", "cell", "number"),
    [
        ("{}", "11 3/4", 11.75),
        ("{}", "11¾", 11.75),
        ("{}", "1/2", 0.5),
        ("{}", "4/2", np.nan),
        ("{} in", '1-1/2"', 1.5),
        ("{}", "295¹", 295),
        ("{}", "295*", 295),
        ("{}", "295 (est.)", 295),
        ("{}", "approx. 295", 295),
        ("%{}", "%12.5", 0.125),
        ("{} ₴", "7 ₴", 7),
        ("RM{}.50", "RM 1,400", 1400),
        ("S/ {}.50", "S/ 400", 400),
        ("£{} per annum", "£30,000", 30_000),
        ("${}/yr", "$40 per month", 480),
        ("{} out of 5", "4 out of 5", 4),
        ("{} days ago", "9 days ago", 9),
        ("{}.00 Dr", "12.00 Cr", -12),
        ("₹{} Lakh", "₹1.2 Cr", 120),
        ("£{}", "78p", 0.78),
        ("${}K", "$1.5MM", 1.5e6),
    ],
)
def test_numbers_as_reports_and_price_lists_write_them(field_of, usual, cell, number):
    field = field_of([usual.format(size) for size in range(1, 30)])
    assert read(field, cell) == pytest.approx([number], nan_ok=True)
    assert read(field, field.as_in_sheet(12)) == [12]


@pytest.mark.parametrize("cells", [["RM {}"], ["{} High Street", "{} Mill Lane"], ["E{}.10"], ["{} (Sales)"]])
def test_codes_and_addresses_are_no_numbers(field_of, cells):
    assert field_of([cell.format(size) for size in range(10, 40) for cell in cells] * 5).kind != "number"
