"""One label in several spellings, and labels that come back in the type that they were given in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rowcast
from rowcast.preparing.target import read_target
from rowcast.tables.columns import Coded
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table
from rowcast.tables.values import BLANK


@pytest.mark.parametrize(
    ("labels", "classes", "unanswered"),
    [
        (["Not paid", "not_paid", "Not-Paid", "NotPaid", "not – paid", "Paid"], ["Not paid", "Paid"], 0),
        (["Tier 1", "tier_1", "Tier 2"], ["Tier 1", "Tier 2"], 0),
        (["Yes", "TRUE", "1", "y", "No", "false", "0"], ["No", "Yes"], 0),
        (["Yes", "TRUE", "No", "0", "Maybe"], ["Maybe", "No", "Yes"], 0),
        (["Y", "N", "1", "0"], ["N", "Y"], 0),
        (["yes", "no", "N/A", "-"], ["no", "yes"], 2),
        (["Won", "Lost", "N/A"], ["Lost", "Won"], 1),
        (["None", "Mild", "Severe"], ["Mild", "None", "Severe"], 0),
        (["EU", "NA", "Asia"], ["Asia", "EU", "NA"], 0),
        (["A", "A-", "A+"], ["A", "A+", "A-"], 0),
        (["1-2", "12", "level 1", "level -1"], ["12", "1-2", "level 1", "level -1"], 0),
        (["f", "n", "t", "y"], ["f", "n", "t", "y"], 0),
    ],
)
def test_labels_that_mean_the_same_are_one_class(labels, classes, unanswered):
    column = Coded.of(labels * 5)
    target, y = read_target(Table(["y"], [column], len(column)), 0)
    assert target.categories == classes
    assert np.sum(y == BLANK) == 5 * unanswered
    np.testing.assert_array_equal(target.read(column).array, y)


@pytest.mark.parametrize("rows", [9, 30])
@pytest.mark.parametrize(
    ("labels", "dtype", "classes"),
    [
        ([-1, 10, 10], None, [-1, 10]),
        ([0, 1, None], None, [0, 1]),
        ([0, 1, None], "Int64", [0, 1]),
        ([0, 1, 1], "category", [0, 1]),
        ([False, True, True], None, [False, True]),
        ([False, True, None], None, [False, True]),
        ([False, True, None], "boolean", [False, True]),
        (["NA", "None", None], None, ["NA", "None"]),
        (["0", "1", None], None, ["0", "1"]),
        (["False", "True", None], None, ["False", "True"]),
    ],
)
def test_classes_keep_their_type(labels, dtype, classes, rows):
    labels = labels * (rows // 3)
    frame = pd.DataFrame({"y": pd.Series(labels, dtype=dtype)})
    for source in (frame, frame.to_dict("records"), pl.DataFrame({"y": labels})):
        assert repr(read_target(read_table(source), 0)[0].as_stored()) == repr(classes)


@pytest.mark.parametrize("kind", [int, bool])
def test_predictions_can_be_compared_with_the_frame(tmp_path, kind):
    frame = pd.DataFrame({"x": np.arange(60) % 20 / 4}).eval("y = x > 2").astype({"y": kind})
    rowcast.train(frame, method="classic").save(tmp_path / "m.rowcast")
    model = rowcast.load(tmp_path / "m.rowcast")
    assert (model.predict(frame) == frame.y).mean() > 0.9
    assert {type(label) for label in model.predict(frame)} == {kind}
    assert {type(record["label"]) for record in model.classify(frame).records()} == {str}
