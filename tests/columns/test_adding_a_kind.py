"""A column kind and a feature that the product has never heard of, as docs/architecture.md says to write them."""

import re
from typing import ClassVar

import numpy as np
import pandas as pd

import rowcast
from rowcast.columns.base import Field
from rowcast.features.base import Feature
from rowcast.service.catalogue import describing
from rowcast.tables.values import Values

COLOUR = re.compile(r"rgb#[0-9a-f]{6}")


class Redness(Feature):
    kind: str = "redness"

    def write(self, values, out):
        red, green, blue = np.nan_to_num(values[self.inputs[0]].parts).T
        out[:, 0] = (red - (green + blue) / 2) / 100


class ColourField(Field):
    precedence: ClassVar[int] = 50
    is_quantity: ClassVar[bool] = True

    kind: str = "colour"
    typical: str = "rgb#808080"

    @classmethod
    def detects(cls, sample):
        return sample.share([COLOUR.fullmatch(str(cell)) for cell in sample.cells]) > 0.9

    @property
    def may_be_key(self):
        return False

    def read(self, column):
        cells = map(str, column.coded().cells())
        parts = [list(bytes.fromhex(cell[4:])) if COLOUR.fullmatch(cell) else [np.nan] * 3 for cell in cells]
        parts = np.array(parts, dtype=float).reshape(-1, 3)
        return Values(parts.mean(axis=1), parts=parts)

    def features(self, slot):
        return [Redness(inputs=[slot.position])]


def test_a_new_kind_and_feature_train_save_load_explain_and_reach_the_form(tmp_path):
    random = np.random.default_rng(0)
    colours = random.integers(0, 256, (300, 3))
    table = pd.DataFrame({"skin": [f"rgb#{bytes(row.tolist()).hex()}" for row in colours], "grams": random.random(300)})
    table["ripe"] = np.where(colours @ [2, -1, -1] > 0, "ripe", "green")
    rowcast.train(table).save(tmp_path / "fruit.rowcast")

    model = rowcast.load(tmp_path / "fruit.rowcast")
    rows = [{"skin": "rgb#f02010", "grams": 0.5}, {"skin": "rgb#10c040", "grams": 0.5}]
    answers = model.classify(rows, reasons=True)
    assert answers.labels == ["ripe", "green"]
    assert [reasons[0]["column"] for reasons in answers.reasons] == ["skin", "skin"]
    field = describing.form(model).fields[0]
    assert (field.name, field.kind, field.typical) == ("skin", "colour", "rgb#808080")
