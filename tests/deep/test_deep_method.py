import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rowcast
from benchmarks.search import padded
from rowcast.cli.report import show_report
from rowcast.errors import InputError
from rowcast.settings import Settings
from rowcast.training.fitting.parts import split
from rowcast.training.pipeline import load_examples
from tests.deep.samples import pictures, recordings
from tests.samples import customers, saved


def train(table, budget=2, **settings):
    return rowcast.train(table, method="deep", budget=budget, **settings)


def accuracy(model, table):
    return np.mean(model.predict(table) == table.iloc[:, -1])


@pytest.fixture(scope="module")
def bars(torch):
    return train(pictures(350))


def test_image_is_learned_by_all_five_and_reported(bars, capsys):
    report = bars.report
    assert accuracy(bars, pictures(200, seed=1)) > 0.95
    assert [member.name for member in report.members] == ["cnn", "dbn", "lstm", "elm", "dnn"]
    assert sum(member.weight for member in report.members) == pytest.approx(1, abs=0.01)
    assert report.ensemble.validation_log_loss[report.ensemble.rule] == min(
        report.ensemble.validation_log_loss.values()
    )
    assert (report.method, report.rows, np.sum(report.confusion)) == ("deep", 350, 50)
    show_report(report)
    shown = capsys.readouterr().out
    assert "LSTM" in shown and f"an image of 8 x 8 pixels, and are combined by a {report.ensemble.rule}" in shown


def test_no_rows_and_one_row_are_answered(bars):
    table = pictures(3, seed=1)
    assert (bars.predict(table[:0]), bars.predict(table[:1])) == ([], bars.predict(table)[:1])


def test_prediction_and_auto_import_no_pytorch(bars, tmp_path):
    bars.save(tmp_path / "bars.rowcast")
    table = pictures(60, seed=1)
    saved(tmp_path, table)
    code = """import sys, rowcast
print(*rowcast.load("bars.rowcast").predict("table.csv"))
assert rowcast.train("table.csv", budget=0.5).report.advice and "torch" not in sys.modules"""
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert result.stdout.split() == bars.predict(table)


def test_sequence_with_gaps_is_learned(torch):
    table = recordings(250)
    table.iloc[::7, 5:8] = np.nan
    model = train(table)
    assert model.report.ensemble.structure == "a sequence of 30 steps in 2 channels"
    assert accuracy(model, recordings(200, seed=1)) > 0.95


def test_plain_columns_are_selected_and_the_same_seed_gives_the_same_model(torch):
    table = padded(customers(400), 10)
    state = torch.get_rng_state()
    first = train(table, 1)
    torch.set_default_dtype(torch.float64)  # A notebook's own modes must neither stop a run nor change it.
    try:
        with torch.inference_mode():
            second = train(table, 1)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert first.contents.graph == second.contents.graph and torch.equal(state, torch.get_rng_state())
    assert [member.name for member in first.report.members] == ["dbn", "elm", "dnn"]
    assert first.report.selection.kept < 7 and accuracy(first, padded(customers(300, seed=1), 10)) > 0.9


def test_test_rows_reach_neither_selection_nor_early_stopping_nor_the_rule(torch, monkeypatch):
    """With the parts held still, turning the test part's labels over must turn the score over, and nothing else."""
    table = padded(customers(350), 5)
    parts = split(load_examples(table, Settings()).examples, 0)
    for module in ("deep.ensemble", "selection.choosing"):
        monkeypatch.setattr(f"rowcast.training.{module}.split", lambda *_: parts)
    honest = train(table, 0.5).report
    table.loc[parts.test, "churned"] = table["churned"].map({"left": "stayed", "stayed": "left"})
    turned = train(table, 0.5).report
    assert turned.confusion == honest.confusion[::-1]
    assert (turned.ensemble, turned.excluded_columns) == (honest.ensemble, honest.excluded_columns)


def test_one_customers_rows_stay_in_one_part():
    table = customers(300).assign(customer=[f"c{row // 5}" for row in range(300)])
    examples = load_examples(table, Settings(target="churned", group="customer")).examples
    assert sum(len(set(examples.groups[part])) for part in split(examples, 0)) == 60


def test_dates_words_and_a_class_of_one_row_work(torch):
    table = customers(200).sort_values("joined", ignore_index=True)
    table.insert(0, "note", [f"the {word} customer wrote about order {row}" for row, word in enumerate(table["plan"])])
    table.loc[0, "churned"] = "paused"
    model = train(table, 0.5, select_features=False)
    assert model.classes == ["left", "paused", "stayed"] and model.report.latest_period.accuracy > 0.7
    assert "The scores are rough" in model.report.warnings[-1]


def test_category_with_many_values_is_selected_and_learned_from_its_target_encoding(torch):
    towns = np.random.default_rng(0).integers(0, 150, 2000)
    table = padded(pd.DataFrame({"town": [f"{chr(97 + town // 26)}{chr(97 + town % 26)}ton" for town in towns]}), 3)
    model = train(table.assign(buys=(towns % 2 == 0) ^ (np.arange(2000) % 10 == 0)), 0.5)
    assert "town" in model.inputs and model.report.metrics.accuracy > 0.8


def test_tiny_table_is_sent_to_auto(torch):
    with pytest.raises(InputError, match=r'needs 28 independent rows.*has 20.*method="auto"'):
        train(customers(20))


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'needs PyTorch.*"deep" extra'):
        train(customers())
