"""The figures, against a plain loop over each row's earlier events."""

import numpy as np
import pandas as pd
import pytest

from rowcast.columns.date import DateField
from rowcast.columns.number import NumberField
from rowcast.related.keys import NONE, Keys
from rowcast.related.recipe import Join, Recipe, Summary
from rowcast.related.widening import Widener
from rowcast.tables.columns import Coded, Numeric
from rowcast.tables.reading import read_table

DAY = 86_400


def widened(main, events, **summary):
    fields = {"at": DateField(name="at"), "x": NumberField(name="x")}
    join = Join(table="e", key="k", parent=None, parent_key="k", role="events", time="at", fields=fields)
    recipe = Recipe(as_of=DateField(name="as_of"), joins=[join], summaries=[Summary(name="it", join=0, **summary)])
    return Widener(recipe, {"e": read_table(events)})(read_table(main)).columns[-1].values


def days(delta):
    return delta / pd.Timedelta(days=1)


def ratio(part, whole):
    return part / whole if whole else np.nan


X, KIND = [(0, "x")], [(0, "kind")]
OF_A = {"operand": KIND[0], "category": "A"}


@pytest.mark.parametrize("window", [None, 10])
@pytest.mark.parametrize(
    ("summary", "plainly"),
    [
        ({"statistic": "count"}, lambda rows, _: len(rows)),
        ({"statistic": "days"}, lambda rows, _: rows["at"].dt.date.nunique()),
        ({"statistic": "distinct", "operands": KIND}, lambda rows, _: rows.kind.nunique()),
        ({"statistic": "sum", "operands": X + X}, lambda rows, _: (rows.x * rows.x).sum()),
        ({"statistic": "mean", "operands": X}, lambda rows, _: rows.x.mean()),
        ({"statistic": "share", "where": {"operand": X[0], "above": 1}}, lambda rows, _: (rows.x > 1).mean()),
        ({"statistic": "share", "where": OF_A}, lambda rows, _: (rows.kind == "a").mean()),
        ({"statistic": "min", "operands": X}, lambda rows, _: rows.x.min()),
        ({"statistic": "spread", "operands": X}, lambda rows, _: rows.x.std(ddof=0)),
        ({"statistic": "months"}, lambda rows, _: rows["at"].dt.month.nunique()),
        ({"statistic": "hour"}, lambda rows, _: rows["at"].dt.hour.mean()),
        ({"statistic": "weekend"}, lambda rows, _: (rows["at"].dt.day_of_week > 4).mean()),
        ({"statistic": "daily", "operands": X}, lambda rows, _: rows.groupby(rows["at"].dt.date).x.sum().mean()),
        ({"statistic": "weighted", "operands": X + X}, lambda rows, _: ratio((rows.x**2).sum(), rows.x.sum())),
        ({"statistic": "mean", "operands": X, "where": OF_A}, lambda rows, _: rows.x[rows.kind == "a"].mean()),
        (
            {"statistic": "share", "operands": X, "where": OF_A},
            lambda rows, _: ratio(rows.x[rows.kind == "a"].sum(), rows.x.sum()),
        ),
        ({"statistic": "count", "where": {"operand": X[0], "below": 0}}, lambda rows, _: (rows.x < 0).sum()),
        (
            {"statistic": "sum", "operands": X, "where": {"operand": KIND[0], "same_as": (None, "liked")}},
            lambda rows, _: rows.x[rows.kind == rows.liked].sum(),
        ),
        (
            {"statistic": "recency", "where": OF_A},
            lambda rows, now: days(now - rows["at"][rows.kind == "a"].max()),
        ),
        ({"statistic": "longest_gap"}, lambda rows, _: days(rows["at"].sort_values().diff().max())),
        ({"statistic": "recency"}, lambda rows, now: days(now - rows["at"].max())),
        ({"statistic": "gap"}, lambda rows, _: days(rows["at"].drop_duplicates().sort_values().diff().mean())),
    ],
)
def test_figure_is_that_of_the_rows_strictly_before_the_as_of_time(summary, plainly, window):
    window = None if summary["statistic"] in ("recency", "gap", "longest_gap") else window
    random = np.random.default_rng(0)
    moments = pd.Series(pd.date_range("2024-01-01 01:00", periods=80, freq="12h"))
    main = pd.DataFrame({"k": random.integers(0, 7, 30), "as_of": random.choice(moments, 30)})
    events = pd.DataFrame({"k": random.integers(0, 6, 200), "at": random.choice(moments, 200)})
    events = events.assign(x=random.choice([np.nan, -1.5, 0.1, 2, 7], 200), kind=random.choice([*"abc", None], 200))
    main["liked"] = random.choice([*"abz", None], 30)
    expected = []
    for key, now, liked in main.itertuples(index=False):
        age = days(now - events["at"])
        rows = events[(events.k == key) & (age > 0) & (age <= (window or 999))]
        expected.append(plainly(rows.assign(liked=liked), now))
    assert widened(main, events, window=window and window * DAY, **summary) == pytest.approx(
        expected, nan_ok=True, abs=1e-6, rel=1e-4
    )


def test_a_date_counts_from_its_end_and_a_bare_as_of_date_is_its_start():
    times = ["2024-03-05", "2024-03-05 00:00:00", "2024-03-05 10:00"]
    as_of = ["2024-03-05", "2024-03-05 10:00", "2024-03-05 23:59", "2024-03-06", ""]
    main, events = [{"k": 1, "as_of": one} for one in as_of], [{"k": 1, "at": one} for one in times]
    assert widened(main, events, statistic="count") == pytest.approx([0, 1, 2, 3, np.nan], nan_ok=True)


def test_an_event_fades_by_half_in_each_half_life():
    events = [{"k": 1, "at": at, "x": 8} for at in ("2024-03-01 12:00", "2024-03-03 12:00")]
    main = [{"k": key, "as_of": "2024-03-05 12:00"} for key in (1, 2)]
    assert widened(main, events, statistic="fading", operands=X, window=2 * DAY) == pytest.approx([6, 0])
    events[0]["x"] = -8
    assert widened(main, events, statistic="fading", operands=X, window=2 * DAY) == pytest.approx([2, 0])
    typical = widened(main, events, statistic="fading_typical", operands=X, window=2 * DAY)
    assert typical == pytest.approx([np.sinh(np.arcsinh(8) / 3), np.nan], nan_ok=True, rel=1e-4)


def test_keys_match_in_any_spelling_and_blanks_match_nothing():
    long, cased = "1730418265904117001", "001A00000abcDE"
    theirs = Keys.of(Coded.of(["412", "", "NULL", long, "ab-1", cased]))
    ours = Keys.of(Coded.of(["000412", "412.0", 412.0, "", "NULL", long, long[:-1] + "2", " AB-1", cased.swapcase()]))
    assert (ours.codes_in(theirs) != NONE).tolist() == [True, True, True, False, False, True, False, True, False]
    assert Keys.of(Numeric(np.array([412, np.nan]))).codes_in(theirs).tolist() == [0, NONE]
