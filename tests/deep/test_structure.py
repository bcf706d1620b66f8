import numpy as np
import pytest

import rowcast
from rowcast.errors import InputError
from rowcast.settings import Settings
from rowcast.training.pipeline import load_examples
from rowcast.training.structure import structure_of
from tests.deep.samples import pictures, recordings
from tests.samples import QUICK, customers, noise


def found(table, structure=None):
    settings = Settings.checked(structure=structure)
    return structure_of(load_examples(table, settings), settings)


def renamed(table, name=lambda index: f"V{index + 1}"):
    return table.set_axis([*map(name, range(table.shape[1] - 1)), table.columns[-1]], axis=1)


def lettered(table):
    return renamed(table, lambda index: chr(122 - index // 10) + chr(122 - index % 10))


@pytest.mark.parametrize(("height", "width"), [(8, 8), (8, 14), (16, 10)])
def test_image_is_found_despite_a_blank_frame_other_columns_and_any_column_order(height, width):
    table = pictures(200, height, width).assign(age=np.arange(200) % 7)
    structure = found(table[[*sorted(table.columns.drop("bar")), "bar"]])
    assert structure.in_words() == f"an image of {height} x {width} pixels"
    assert structure.cells[0, 1, 2] == f"pixel{width + 2}"


def test_image_of_only_black_and_white_is_found():
    table = pictures(200, 10, 10)
    table.iloc[:, :-1] = (table.iloc[:, :-1] > 70).astype(float)
    assert found(table).cells.shape == (1, 10, 10)


def test_channels_are_found_by_name_or_by_their_values():
    table = recordings(200)
    by_step = table.iloc[:, [*np.arange(60).reshape(2, 30).T.flat, 60]]
    assert found(table).cells[:, 0, 10].tolist() == ["ax_t10", "wx_t10"]
    assert found(renamed(table)).cells[:, 0, 10].tolist() == ["V11", "V41"]
    assert found(renamed(by_step)).cells[:, 0, 10].tolist() == ["V21", "V22"]


def test_numbered_columns_whose_order_means_nothing_are_plain():
    questionnaire = noise(200, 36)
    questionnaire.iloc[:, :-1] += 2 * np.random.default_rng(1).normal(size=(200, 1))
    ratings = recordings(200).iloc[:, [*range(30), -1]].round()
    assert [found(table) for table in (noise(200, 64), questionnaire, ratings, customers())] == [None] * 4


def test_user_can_say_what_the_columns_are():
    assert found(pictures(100), "columns") is None
    assert found(pictures(100), "sequence:8").cells.shape == (8, 1, 8)
    assert found(noise(100, 24), "image:3x4").cells.shape == (2, 3, 4)
    assert found(lettered(pictures(100)), "image").cells[0, 0, :2].tolist() == ["zz", "zy"]
    assert found(lettered(recordings(100)), "sequence:2").cells.shape == (2, 1, 30)


@pytest.mark.parametrize(
    ("structure", "message"),
    [("image:5x5", "image:HEIGHTxWIDTH"), ("sequence:7", "sequence:CHANNELS"), ("video", "Use columns, image")],
)
def test_structure_that_does_not_fit_is_refused_with_the_remedy(structure, message):
    with pytest.raises(InputError, match=message):
        found(recordings(50), structure)


def test_auto_suggests_deep_for_a_sequence_only(churn_model):
    (advice,) = rowcast.train(recordings(100), **QUICK).report.advice
    assert "a sequence of 30 steps in 2 channels" in advice and 'method="deep"' in advice
    assert churn_model.report.advice == []
