import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast import InputError
from tests.samples import customers

ROW = {"spend": 100, "plan": "basic", "joined": "2023-06-01", "visits": 3}


def blank_means_leaving(cells):
    """A blank in `given` says that the customer leaves four times in five; otherwise one in ten does."""
    random = np.random.default_rng(0)
    blank = random.random(900) < 0.3
    left = random.random(900) < np.where(blank, 0.8, 0.1)
    given = np.where(blank, "", random.choice(cells, 900))
    return pd.DataFrame({"given": given, "age": random.random(900), "y": np.where(left, "left", "stayed")})


@pytest.mark.parametrize(
    "cells",
    [
        ["cash", "bank"],
        ["cash", "bank", "card"],
        ["small", "medium", "large"],
        [f"shop {letter}" for letter in "abcdefghijklmn"],
        [str(number / 4) for number in range(200)],
        [f"2024-03-{day:02}" for day in range(1, 30)],
        [f"order {number} came by van" for number in range(100)],
    ],
    ids=lambda cells: f"{len(cells)} like {cells[1]}",
)
def test_a_blank_says_what_it_said_in_training_and_an_unknown_value_does_not(cells):
    model = rowcast.train(blank_means_leaving(cells))
    blank, unknown = model.predict_proba([{"given": cell, "age": 0.5} for cell in ("", "voucher")]).left
    assert blank > 0.6
    assert unknown < 0.35


def test_a_value_that_says_nothing_gets_the_mean_of_the_answers_in_any_batch(churn_model):
    rows = [ROW | {"spend": "lots"}, ROW | {"spend": 1400, "plan": "gold"}, ROW]
    together = churn_model.predict_proba(rows).left.tolist()
    assert together[:2] == pytest.approx([2000 / 3200, 1 / 3], abs=0.15)
    assert together == pytest.approx([churn_model.predict_proba(row).left[0] for row in rows], abs=1e-6)


def test_codes_that_differ_only_by_case_are_read_alike_in_training_and_after():
    codes = np.random.default_rng(0).choice(list("abcdefghiABCDEFGHI"), 240).tolist()
    table = pd.DataFrame({"bin": codes, "mass": np.arange(240) % 7, "zone": [str(code.isupper()) for code in codes]})
    assert list(map(str, rowcast.train(table).predict(table))) == table.zone.tolist()


def test_a_row_in_a_list_is_checked_as_it_would_be_alone(churn_model):
    misspelt = {"spned": 100, **{name: value for name, value in ROW.items() if name != "spend"}}
    with pytest.raises(InputError, match=r'"spend", not found in row 2\. Is "spned" meant'):
        churn_model.predict([ROW, misspelt])
    with pytest.raises(InputError, match='"spend" is blank in all 20 rows'):
        churn_model.predict(customers(20).assign(spend=None).to_dict("records"))
    shouted = {name.upper(): value for name, value in ROW.items()}
    one, other = churn_model.classify([ROW, shouted | {"note": "x"}]).records()
    assert one == other
