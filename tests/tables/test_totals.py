"""Totals are known by their arithmetic, however the file is cut up."""

import numpy as np
import pandas as pd
import pytest

from rowcast.tables.arrangement import layout, totals
from rowcast.tables.formats import delimited
from rowcast.tables.reading import read_table
from tests.mapreduce.test_lines import read_in_splits
from tests.samples import cells, saved
from tests.tables.test_reading import workbook


def sales(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "shop": np.sort(random.choice(["Mill", "Quay", "Station"], rows)),
            "buyer": [f"Buyer {row}" for row in range(rows)],
            "qty": random.integers(1, 30, rows),
            "amount": random.lognormal(4, 1, rows).round(2),
            "returned": random.choice(["yes", "no"], rows),
        }
    )


def lines_of(frame):
    return frame.to_csv(index=False).splitlines()


def summary(frame, start, how="sum", end=""):
    return f"{start},{frame.qty.agg(how):.2f},{frame.amount.agg(how):.2f},{end}"


def with_subtotals(frame, start):
    lines, found = lines_of(frame)[:1], []
    for shop, group in frame.groupby("shop"):
        lines += [*lines_of(group)[1:], summary(group, start.format(shop))]
        found.append(len(lines))
    return [*lines, summary(frame, ","), summary(frame, "Schnitt,", "mean")], [*found, len(lines) + 1, len(lines) + 2]


def left_out(path):
    table = read_table(path)
    assert {reason for _, reason in table.origin.left_out} <= {"a totals row"}
    return [line for line, _ in table.origin.left_out]


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 20_000)
    monkeypatch.setattr(delimited, "_WORTH_ARROW", 100)
    monkeypatch.setattr(delimited, "_WORTH_IMPORTING_ARROW", 100)
    monkeypatch.setattr(layout, "_BATCH_CELLS", 5000)


@pytest.mark.parametrize("rows", [8, 80, 3000])
@pytest.mark.parametrize("start", ["Total sales,", "Total 2024,", "All,", ",", "Yhteensä,", "Quay,Everyone"])
def test_a_last_row_of_sums_is_left_out_whatever_it_is_called(tmp_path, small_parts, rows, start):
    frame = sales(rows)
    assert left_out(saved(tmp_path, "\n".join([*lines_of(frame), summary(frame, start, end=4)]))) == [rows + 2]


@pytest.mark.parametrize("rows", [30, 3000])
@pytest.mark.parametrize("start", ["{},", "{} total,", "Zwischensumme,", ","])
def test_subtotals_and_means_are_left_out_also_in_splits(tmp_path, small_parts, rows, start):
    lines, found = with_subtotals(frame := sales(rows), start)
    path = saved(tmp_path, "\n".join(lines))
    assert left_out(path) == found
    table, in_splits = read_in_splits(lines, [rows // 4, found[0] - 1, rows // 2, len(lines) - 1])
    assert [line for line, _ in in_splits] == found
    assert cells(table) == cells(read_table(path))
    assert table.rows == len(frame)


@pytest.mark.parametrize("rows", [40, 3000])
def test_a_total_above_its_rows_and_a_lone_mean_are_left_out(tmp_path, small_parts, rows):
    header, *lines = lines_of(frame := sales(rows))
    assert left_out(saved(tmp_path, "\n".join([header, summary(frame, "All shops,"), *lines]))) == [2]
    assert left_out(saved(tmp_path, "\n".join([header, *lines, summary(frame, "Moyenne,", "mean")]))) == [rows + 2]


def test_a_row_of_counts_is_left_out(tmp_path):
    assert left_out(saved(tmp_path, "\n".join([*lines_of(sales(60)), "Count,60,60,60,60"]))) == [62]


def test_a_total_is_found_among_words_alone_and_on_a_short_line(tmp_path):
    frame = sales(60)
    assert left_out(saved(tmp_path, "\n".join([*lines_of(frame[["shop", "returned"]]), "Total 2024,33"]))) == [62]
    assert left_out(saved(tmp_path, "\n".join([*lines_of(frame), f"Total sales,,{frame.qty.sum()}"]))) == [62]


def test_sums_are_read_as_the_file_spells_and_rounds_them(tmp_path):
    amounts = np.random.default_rng(0).uniform(100, 3000, 50)
    lines = [f"Firm {i};{amount:,.2f} €" for i, amount in enumerate([*amounts, amounts.sum()])]
    text = "\n".join(["firm;amount", *lines]).translate(str.maketrans(",.", ".,"))
    assert left_out(saved(tmp_path, text)) == [52]


def test_a_workbooks_total_is_left_out(tmp_path):
    frame = sales(40)
    rows = [list(frame), *frame.to_numpy().tolist(), [None, None, frame.qty.sum(), frame.amount.sum(), 17]]
    assert left_out(workbook(tmp_path, sales=rows)) == [42]


@pytest.mark.parametrize("rows", [30, 3000])
@pytest.mark.parametrize("last", [",Whale Ltd,90000,7000000.5,", "Quay,Total Fitness,12,80.5,", "Total,,12,80.5,"])
def test_a_last_row_that_does_not_add_up_is_data(tmp_path, small_parts, rows, last):
    assert left_out(saved(tmp_path, "\n".join([*lines_of(sales(rows)), last]))) == []


def test_rows_with_gaps_and_small_numbers_are_not_totals_by_chance(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(60):
        frame = pd.DataFrame(
            random.integers(0, random.integers(2, 9), (random.integers(4, 120), random.integers(1, 5)))
        )
        frame.insert(0, "kind", random.choice(["good", "average", "poor", ""], len(frame)))
        assert left_out(saved(tmp_path, frame.add_prefix("n").to_csv(index=False))) == []


def test_a_large_file_without_totals_is_read_once_and_not_summed(tmp_path, small_parts, monkeypatch):
    frame, summed = sales(5000), []
    frame.loc[::70, ["shop", "returned"]] = ""
    monkeypatch.setattr(totals, "moments", lambda rows, real=totals.moments: summed.append(len(rows)) or real(rows))
    monkeypatch.setattr(delimited, "_tables_again", lambda *_: pytest.fail("read twice"))
    assert read_table(saved(tmp_path, frame)).rows == 5000
    assert max(summed) <= 300
