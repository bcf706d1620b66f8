"""What is taken for an amount, and whether its answers, ranges and report can be relied on."""

import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import rowcast
from rowcast.history.store import NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.training import train_by_partition
from rowcast.model.amounts.report import Unit
from rowcast.settings import Settings
from rowcast.tables.columns import Coded
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import load_examples
from tests.amounts.rents import answers, flats, in_dollars

ROWS = np.arange(600)


pytestmark = pytest.mark.usefixtures("quick_plans")


@pytest.fixture(scope="module")
def model():
    return rowcast.Model.from_bytes(rowcast.train(in_dollars(flats(1500)), audit="district").to_bytes())


@pytest.mark.parametrize(
    ("name", "cells", "is_amount"),
    [
        ("minutes", ROWS % 45, True),
        ("stars", ROWS % 30, False),
        ("dose", ROWS % 5 / 2, True),
        ("fee", [f"${one}" for one in ROWS % 4], True),
        ("parcel", [f"{one} kg" for one in ROWS % 4], True),
        ("paid", [f"${one}" for one in ROWS % 2], False),
        ("ledger", 4000 + (ROWS % 45) ** 2, False),
        ("salary", 40_000 + ROWS % 45 * 500, True),
        ("gl_account", 4000 + ROWS % 45 * 10, False),
        ("price", 4000 + (ROWS % 45) ** 2, True),
        ("claim", np.where(ROWS % 50, 0, 7 * ROWS), True),
        ("branch_code", ROWS % 45, False),
        ("branch", [f"{one:03}" for one in ROWS % 45], False),
    ],
)
def test_the_target_tells_the_task_and_the_user_overrules_it(name, cells, is_amount):
    table = pd.DataFrame({"x": ROWS % 7, name: cells})
    assert load_examples(table, Settings()).examples.is_amount == is_amount
    other = Settings(types={name: "category" if is_amount else "number"})
    assert load_examples(table, other).examples.is_amount != is_amount


def test_numbers_are_codes_where_neighbouring_ones_have_nothing_in_common():
    random, kind = np.random.default_rng(0), ROWS % 45
    size = kind + random.normal(0, 1.5, 600)
    for numbers, is_amount in ((kind, True), (random.permutation(45)[kind], False)):
        table = pd.DataFrame({"size": size, "y": 4000 + 10 * numbers})
        assert load_examples(table, Settings()).examples.is_amount == is_amount


@pytest.mark.parametrize(
    ("spell", "usual", "mean", "said"),
    [
        (lambda row: f"{row:,.2f}" if row % 4 == 1 else "-", "-", 74.75, "taken for 0"),
        (lambda row: f"${row}" if row % 2 else "Free", "free", 150, "taken for 0"),
        (lambda row: f"{row // 60}:{row % 60:02}:30", "0:00:00", 300, "in minutes"),
        (lambda row: row + 0.5 if row % 2 else "", "0", 300.5, "If a blank means 0"),
        (lambda row: row + 900.5 if row % 20 else "-", "0", 1200.5, None),
        (lambda row: max(row, 50.5), "0", 301.67, "exactly its smallest value, 50.5"),
        (lambda row: row + 0.5 if row % 20 else -999, "0", 235.5, "stands for unknown"),
    ],
)
def test_amounts_as_people_write_them(spell, usual, mean, said):
    prepared = load_examples(pd.DataFrame({"x": ROWS % 7, "y": list(map(spell, range(600)))}), Settings())
    task = prepared.examples.task
    assert task.scale.amounts(prepared.examples.y).mean() == pytest.approx(mean, abs=0.1)
    assert task.field.read(Coded.of([usual])).array == [0]
    assert said in prepared.warnings[-1] if said else "taken for 0" not in str(prepared.warnings)


def test_amounts_in_two_currencies_are_refused():
    with pytest.raises(rowcast.InputError, match="one currency"):
        load_examples(pd.DataFrame({"x": ROWS % 7, "y": [f"{'$€'[row % 2]}{row}" for row in ROWS]}), Settings())


def test_the_report_holds_on_new_rows_and_speaks_in_the_unit(model):
    fresh, metrics = flats(3000, seed=1), model.report.metrics
    errors = np.array(model.predict(fresh)) - fresh.rent
    assert metrics.mae_interval[0] < errors.abs().mean() < metrics.mae_interval[1] < metrics.baseline_mae / 3
    assert metrics.r2 == pytest.approx(1 - (errors**2).mean() / fresh.rent.var(), abs=0.02)
    assert model.report.headline.startswith(
        f"Usually within ${metrics.mae:.0f}; always guessing the average is off by $"
    )
    assert min(band.rows for band in model.report.predicted_against_actual) >= 20
    onnx.checker.check_model(model.contents.graph, full_check=True)


def test_ranges_hold_nine_in_ten_and_are_wider_where_less_is_known(model):
    fresh = flats(3000, seed=1)
    given = answers(model, fresh)
    held, width = fresh.rent.between(given.low, given.high), (given.high - given.low).groupby(fresh.district).median()
    assert held.mean() == pytest.approx(0.9, abs=0.03)  # Three standard errors, of these rows and of training's.
    assert held.groupby(pd.qcut(given.value, 3), observed=True).mean().min() > 0.85
    assert width["old town"] > 2.5 * width["harbour"]
    unknown = answers(model, fresh.assign(area=fresh.area.where(fresh.index < 5)).head(9))
    assert (unknown.high - unknown.low)[5:].min() > 600
    far = answers(model, fresh.head(5).assign(area=900))
    assert (far.high - far.low).min() > 600


def test_the_audit_and_the_reasons_are_in_the_unit(model):
    errors = {one.value: one.mae for one in model.report.audit[0].segments}
    assert errors["old town"] > 3 * errors["harbour"] > 60
    [answer] = model.classify({"area": 150, "district": "harbour", "floor": 2}, reasons=True).records()
    assert answer["reasons"][0]["column"] == "area"
    assert answer["reasons"][0]["effect"] == pytest.approx(12 * (150 - 92), rel=0.2)


def test_claims_that_are_mostly_zero_add_up_and_are_never_negative():
    random = np.random.default_rng(0)
    risk = random.uniform(0, 0.4, 1500).round(3)
    table = pd.DataFrame({"risk": risk, "paid": ((random.random(1500) < risk) * random.gamma(2, 500, 1500)).round(2)})
    given = answers(rowcast.train(table), table)
    assert given.value.sum() == pytest.approx(table.paid.sum(), rel=0.05)
    assert (given.low == 0).all()
    assert given.value.min() >= 0


def test_costs_are_never_positive_and_marks_never_over_full():
    table = flats()
    for rent, ceiling in (((500 - table.rent).clip(upper=0), 0), ((table.rent / 16).clip(upper=100), 100)):
        assert answers(rowcast.train(table.assign(rent=rent)), table).high.max() == ceiling


def test_a_handful_of_rows_get_ranges_as_wide_as_they_need():
    fresh = flats(500, seed=99)
    held = [rowcast.train(flats(8, seed)).classify(fresh).bounded.holds(fresh.rent).mean() for seed in range(6)]
    assert np.mean(held) > 0.8


@pytest.mark.parametrize("factor", [1e-9, -1e13])
def test_scale_and_sign_do_not_matter(factor):
    table = flats()
    values = np.array(rowcast.train(table.assign(rent=table.rent * factor)).predict(table))
    assert np.abs(values / factor - table.rent).mean() < 90


def test_a_plain_trend_goes_on_and_a_step_does_not():
    weeks, noise = pd.date_range("2020-01-06", periods=230, freq="7D"), np.random.default_rng(0).normal(0, 30, 230)
    for level in (2000 + 12.0 * np.arange(230), np.where(np.arange(230) < 60, 2000.0, 3000)):
        table = pd.DataFrame({"week": weeks, "sales": (level + noise).round(2)})
        assert rowcast.train(table[:200]).predict(table[-1:]) == pytest.approx(level[-1:], abs=80)


@pytest.mark.parametrize(
    ("end", "is_high", "after", "within"),
    [
        pytest.param("2023-01-01", lambda days: days.year > 2021, 130, 8, id="one rise at New Year"),
        pytest.param("2023-01-01", lambda days: days.month == 12, 100, 3, id="two Decembers"),
        pytest.param("2021-04-01", lambda days: days.day >= 25, 100, 3, id="three pay weeks"),
        pytest.param("2022-01-01", lambda days: days >= "2021-10-01", 130, 3, id="a rise within half a year"),
    ],
)
def test_the_level_after_the_turn_of_a_year_or_month(end, is_high, after, within):
    days = pd.date_range("2021-07-01" if end == "2022-01-01" else "2021-01-01", end, inclusive="left")
    noise = np.random.default_rng(0).normal(0, 5, len(days))
    model = rowcast.train(pd.DataFrame({"day": days, "price": (100 + 30 * is_high(days) + noise).round(2)}))
    later = pd.DataFrame({"day": pd.date_range(end, periods=14)})
    assert np.mean(model.predict(later)) == pytest.approx(after, abs=within)


@pytest.mark.parametrize("factor", [1.03, 0.96])
def test_growth_by_a_steady_percentage_goes_on(factor):
    level = 4000 * factor ** ROWS[:60]
    sales = (level + np.random.default_rng(0).normal(0, 15, 60)).round(2)
    table = pd.DataFrame({"month": pd.date_range("2019-01-01", periods=60, freq="MS"), "sales": sales})
    assert rowcast.train(table[:48]).predict(table[-1:]) == pytest.approx(level[-1:], rel=0.1)


@pytest.mark.parametrize("clock", ["date", "year and month", "packed", "counter"])
def test_a_trend_goes_on_through_the_seasons(clock):
    months, count = pd.date_range("2019-01-01", periods=72, freq="MS"), ROWS[:72]
    season = 400 * np.sin(count * np.pi / 6) * (clock in ("date", "year and month"))
    level = 1000 + 30 * count + season
    columns = {
        "date": {"month": months},
        "year and month": {"year": months.year, "month": months.month},
        "packed": {"period": 100 * months.year + months.month},
        "counter": {"months since launch": count},
    }
    table = pd.DataFrame(columns[clock] | {"sales": (level + np.random.default_rng(0).normal(0, 20, 72)).round(2)})
    assert np.abs(rowcast.train(table[:60]).predict(table[60:]) - level[60:]).mean() < 70


@pytest.mark.parametrize(
    "trend", [lambda day: 500 + 0.7 * day, lambda day: 500 * np.exp(day / 900)], ids=["line", "growth"]
)
def test_seasons_that_multiply_a_trend_grow_with_it(trend):
    day = np.arange(0, 1095, 3)
    level, past = trend(day) * (1 + 0.25 * np.sin((day + 45) * 2 * np.pi / 365.25)), day < 730
    sales = (level * np.random.default_rng(0).normal(1, 0.03, len(day))).round(1)
    table = pd.DataFrame({"day": pd.Timestamp("2018-01-01") + pd.to_timedelta(day, "D"), "sales": sales})
    assert rowcast.train(table[past]).predict(table[~past]) == pytest.approx(level[~past], rel=0.05)


def test_a_trend_that_adds_to_a_curved_input_is_the_same_for_large_and_small():
    random, day = np.random.default_rng(0), np.arange(1095)
    size = random.normal(size=len(day)).round(3)
    level = 400 * np.exp(size / 2) + 0.6 * day
    days, sales = pd.date_range("2018-01-01", periods=len(day)), level * random.normal(1, 0.05, len(day))
    table = pd.DataFrame({"day": days, "size": size, "sales": sales.round(1)})
    assert np.abs(rowcast.train(table[:730]).predict(table[730:]) / level[730:] - 1).mean() < 0.025


def test_each_shop_has_its_own_trend_and_is_no_leak():
    week, shop = np.divmod(ROWS, 3)
    level = 3000 + 9000 * shop + (8 * shop - 4) * week
    table = pd.DataFrame(
        {"week": pd.Timestamp("2022") + pd.to_timedelta(7 * week, "D"), "shop": np.array([*"ABC"])[shop]}
    )
    table["sales"] = (level + np.random.default_rng(0).normal(0, 40, 600)).round(2)
    model = rowcast.train(table[:480])
    assert model.predict(table[-3:]) == pytest.approx(level[-3:], abs=60)
    assert "shop" not in model.report.headline


def test_a_year_is_no_id_where_an_amount_may_follow_it():
    table = pd.DataFrame({"Year": 1980 + ROWS[:40], "output": 3.5 * ROWS[:40] + np.sin(ROWS[:40])})
    assert rowcast.train(table).predict({"Year": 2030}) == [pytest.approx(175, abs=8)]


def test_a_weight_moves_the_mean():
    table = flats().assign(area=50, floor=ROWS[:400] % 2, rent=ROWS[:400] % 4 // 2 * 100 + ROWS[:400] / 1000)
    table.insert(0, "cases", np.where(table.rent > 50, 9.5, 0.5))
    assert np.mean(rowcast.train(table, weight="cases").predict(table)) == pytest.approx(95, abs=3)


def test_a_copy_is_left_out_a_leak_is_scored_both_ways_and_a_cap_is_told():
    table = flats().assign(rent=lambda rows: rows.rent.clip(upper=1700))
    report = rowcast.train(table.assign(again=table.rent, with_tax=table.rent * 1.2), "rent").report
    assert [column.name for column in report.excluded_columns] == ["again"]
    assert 'with "with_tax", and' in report.headline
    assert report.alternatives[0].mae > 5 * report.metrics.mae
    assert any("capped" in warning for warning in report.warnings)


def test_one_absurd_amount_is_told():
    table = flats()
    assert load_examples(table, Settings()).warnings == []
    table.loc[3, "rent"] = 999_999
    assert "outweighs them all" in load_examples(table, Settings()).warnings[0]


def test_noise_is_no_better_than_guessing_even_with_repeated_rows():
    table = flats(200).assign(rent=np.random.default_rng(0).normal(900, 100, 200).round(2))
    assert not rowcast.train(pd.concat([table] * 3)).report.better_than_guessing


def test_a_rule_that_changed_leads_the_headline():
    table = flats(600)
    table.insert(0, "let_on", pd.date_range("2022-01-01", periods=600))
    table.loc[500:, "rent"] = 2600 - table.rent[500:]
    report = rowcast.train(table).report
    assert report.latest_period.clearly_worse
    assert report.promised.mae > 2 * report.metrics.mae
    assert report.headline.startswith("On the latest rows")


def test_text_and_many_categories_tell_the_amount():
    random = np.random.default_rng(0)
    words, street = random.choice(["bright", "damp", "quiet", "large", "old", "plain"], (600, 6)), ROWS * 7 % 40
    rent = 900 + 200 * (words == "bright").any(axis=1) + 50 * (street % 9) + random.normal(0, 10, 600)
    table = pd.DataFrame({"advert": [f"a {' and '.join(row)} flat" for row in words], "street": street, "rent": rent})
    model = rowcast.train(table, types={"advert": "text", "street": "category"})
    assert model.report.metrics.r2 > 0.9
    reasons = model.classify({"advert": "a bright and old flat", "street": 4}, reasons=True).records()[0]["reasons"]
    assert reasons[0]["words"][0] == "bright"


def test_a_related_table_tells_the_amount():
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"customer_id": random.integers(0, 300, 1500), "paid": random.gamma(2, 30, 1500).round(2)})
    worth = orders.groupby("customer_id").paid.sum().mul(0.3).round(2).rename("worth").reset_index()
    worth.insert(1, "age", random.integers(18, 80, len(worth)))
    model = rowcast.train(worth, related={"orders": orders})
    assert np.corrcoef(model.predict(worth, related={"orders": orders}), worth.worth)[0, 1] > 0.95


def test_partitions_give_an_ordinary_model():
    table, sizes = flats(3500), Sizes(sample_rows=800, held_rows=700, partition_rows=1000, partitions=3)
    table.loc[3000:3009, "rent"] = np.nan
    cluster, fresh = InProcess(read_table(table), 1000), flats(2000, seed=1)
    model = train_by_partition(lambda: cluster, Settings(), NoHistory(), sizes=sizes).model
    given = answers(model, fresh)
    assert (model.report.rows, model.report.dropped_rows) == (3490, 10)
    assert (given.value - fresh.rent).abs().mean() == pytest.approx(model.report.metrics.mae, rel=0.2)
    assert 0.86 < fresh.rent.between(given.low, given.high).mean() < 0.94


@pytest.mark.parametrize(
    ("unit", "amount", "text"),
    [
        (Unit(before="$"), 1234.5, "$1,200"),
        (Unit(before="$"), -2.46, "-$2.46"),
        (Unit(after=" €", decimal=",", thousands="."), 54321, "54.000 €"),
        (Unit(after="%", factor=100), 0.0123, "1.2%"),
        (Unit(), 0, "0"),
        (Unit(), 6.04e-23, "6e-23"),
    ],
)
def test_amounts_are_written_as_the_table_wrote_them(unit, amount, text):
    assert unit.written(amount) == text


@parametrize_with_checks([rowcast.RowcastRegressor()])
def test_scikit_learns_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)
