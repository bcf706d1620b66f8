"""Summaries beyond the most promising are kept only if they clearly help."""

import numpy as np
import pandas as pd

from rowcast.settings import Settings
from rowcast.training.pipeline import load_examples

AS_OF = pd.Timestamp("2024-12-01")


def shop_of_many_departments(count=800):
    random = np.random.default_rng(0)
    lines = pd.DataFrame({"customer_id": random.integers(0, count, 40 * count)})
    lines["bought"] = AS_OF - pd.to_timedelta(random.integers(1, 360, len(lines)), "D")
    lines["department"] = random.choice([f"aisle {letter}" for letter in "abcdefghijkl"], len(lines))
    lines["paid"] = random.uniform(1, 50, len(lines)).round(2)
    return pd.DataFrame({"customer_id": range(count), "as_of": AS_OF}), lines


def inputs(customers, lines, chances, **settings):
    labels = np.where(np.random.default_rng(1).random(len(customers)) < chances, "yes", "no")
    prepared = load_examples(customers.assign(returns=labels), Settings(**settings), related={"lines": lines})
    return {field.name for field in prepared.examples.fields}


def test_one_rare_departments_spending_is_found_and_noise_brings_nothing_in():
    customers, lines = shop_of_many_departments()
    rarest = lines.department.value_counts().index[-1]
    spent = customers.customer_id.map(lines[lines.department == rarest].groupby("customer_id").paid.mean())
    chances, wanted = np.where(spent > 25, 0.8, 0.2), f"average paid of lines with department {rarest}"
    unaided = inputs(customers, lines, 0.5)
    assert not any(rarest in name for name in unaided)
    assert inputs(customers, lines, chances) - unaided == {wanted}
    assert wanted not in inputs(customers, lines, chances, exclude=[wanted])


def test_rows_like_the_main_row_are_summarised_apart():
    customers, lines = shop_of_many_departments(200)
    customers["department"] = lines.department[:200]
    assert "share of lines with the same department" in inputs(customers, lines, 0.5)
