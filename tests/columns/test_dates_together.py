import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast import InputError


def orders(rows, seed):
    random = np.random.default_rng(seed)
    ordered = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 900, rows), unit="D")
    days = random.integers(1, 19, rows)
    table = pd.DataFrame(random.random((rows, 4)), columns=list("abcd"))
    shipped = ordered + pd.to_timedelta(days, unit="D")
    return table.assign(ordered=ordered, shipped=shipped, y=np.where(days > 9, "late", "fine"))


@pytest.mark.parametrize("select", [False, True])
def test_the_time_between_two_dates_counts_for_both(select):
    model, new = rowcast.train(orders(600, 0), select_features=select), orders(200, 1)
    importance = {column.name: column.importance for column in model.report.columns}
    assert min(importance["ordered"], importance["shipped"]) > 0.3
    assert np.mean(model.predict(new) == new.y) > 0.95
    for name in ("ordered", "shipped"):
        with pytest.raises(InputError, match=f'"{name}" is blank in all'):
            model.predict(new.assign(**{name: None}))
    firsts = [{reason["column"] for reason in row[:2]} for row in model.classify(new, reasons=True).reasons]
    assert firsts.count({"ordered", "shipped"}) > 150


def test_the_hour_of_the_day_is_learned():
    moments = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 20_000, 500), unit="h")
    table = pd.DataFrame({"at": moments, "y": np.where(moments.hour < 9, "night", "day")})
    assert np.mean(rowcast.train(table[:400]).predict(table[400:]) == table.y[400:]) > 0.95
