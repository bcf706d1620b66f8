"""However a table tells time, a row counts only once all that it stands for is past."""

import numpy as np
import pandas as pd
import pytest

from rowcast import InputError
from rowcast.related.recipe import Recipe
from rowcast.related.widening import Widener
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import load_examples

OWNERS = [f"acct-{number}" for number in range(30)]
AS_OF = pd.Timestamp("2024-06-19")


def counts(moment, times, **settings):
    """Every owner has a row at each time. Returns the join, and how many of the first owner's rows count."""
    main = pd.DataFrame({"acct": OWNERS, **moment, "stays": ["yes", "no"] * 15})
    usage = main[["acct"]].merge(pd.DataFrame(times), how="cross")
    usage["used"] = np.random.default_rng(0).random(len(usage))
    found = load_examples(main, Settings(as_of=next(iter(moment)), **settings), related={"usage": usage})
    assert not any(time in one.name.split() for one in found.recipe.summaries for time in {*times} - {"day"})
    counting = found.recipe.model_dump() | {"summaries": [{"name": "rows", "join": 0, "statistic": "count"}]}
    wide = Widener(Recipe.model_validate(counting), {"usage": read_table(usage)})(read_table(main))
    return found.joins[0].setting, wide.columns[-1].values[0]


DAYS = pd.date_range("2024-05-30", "2024-06-25")
MONTHS = pd.date_range("2024-01-01", periods=8, freq="MS")


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({"month": MONTHS.strftime("%Y-%m")}, 5),
        ({"period": MONTHS}, 5),
        ({"period": pd.date_range("2023-07-01", periods=5, freq="QS")}, 3),
        ({"week": pd.date_range("2024-06-03", periods=4, freq="7D")}, 2),
        ({"week ending": pd.date_range("2024-06-03", periods=4, freq="7D")}, 3),
        ({"date_key": DAYS.strftime("%Y%m%d").astype(int)}, 20),
        ({"dt": DAYS.strftime("%Y%m%d").astype(int)}, 20),
        ({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}, 20),
        ({"year": MONTHS.year, "month": MONTHS.month}, 5),
        ({"fiscal year": [2021, 2022, 2023, 2024]}, 3),
    ],
)
def test_row_counts_from_the_end_of_its_period(times, expected):
    setting, count = counts({"as_of": AS_OF}, times)
    assert count == expected and counts({"as_of": AS_OF}, times, join=[setting]) == (setting, count)


@pytest.mark.parametrize(
    ("moment", "times", "expected"),
    [
        ({"as_of": 120}, {"day": [-5, 119, 119.5, 120, 300]}, 3),
        ({"year": 2019}, {"yearID": range(2015, 2022)}, 4),
        ({"cutoff week": 10}, {"week_no": range(1, 20), "closing week": [None] * 18 + [10]}, 9),
    ],
)
def test_time_may_be_counted(moment, times, expected):
    assert counts(moment, times)[1] == expected


def test_number_that_no_table_counts_by_is_no_as_of_time():
    with pytest.raises(InputError, match='"income" holds no as-of dates'):
        counts({"income": 120}, {"size": range(100, 140)})
