from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rowcast
from rowcast import InputError
from rowcast.settings import Settings
from rowcast.tasks import class_metrics, ranking
from rowcast.tasks.base import HeldOut
from rowcast.training.pipeline import load_examples
from tests.samples import customers


def counts(name="count", seed=0, size=80, rate=lambda deck, port: 0.85 if (deck + port) % 2 else 0.15):
    """One row for each combination and outcome. By default, only the two columns together tell the outcome."""
    random, rows = np.random.default_rng(seed), []
    for deck, port in product(range(4), range(5)):
        people = int(random.integers(size // 2, 2 * size))
        yes = random.binomial(people, rate(deck, port))
        rows += [(f"deck {deck}", f"port {port}", yes, "yes"), (f"deck {deck}", f"port {port}", people - yes, "no")]
    return pd.DataFrame(rows, columns=["deck", "port", name, "y"])


@pytest.mark.parametrize(("name", "size"), [("count", 80), ("souls", 20), ("Freq", 50_000)])
def test_a_table_of_counts_is_learned_and_scored_as_its_individuals(name, size):
    table = counts(name, size=size)
    model = rowcast.train(table)
    assert (model.report.weight, model.inputs) == (name, ["deck", "port"])
    assert model.report.metrics.accuracy == pytest.approx(0.85, abs=0.04)
    assert sum(one.rows for one in model.report.by_class) == pytest.approx(table[name].sum(), abs=1)
    assert model.predict([{"deck": "deck 0", "port": f"port {port}"} for port in (0, 1)]) == ["no", "yes"]


def test_counts_of_pure_chance_are_no_better_than_guessing():
    assert not rowcast.train(counts(size=3000, rate=lambda *_: 0.5)).report.better_than_guessing


def test_a_share_beside_the_count_is_no_input_and_a_named_type_overrules_both():
    table = counts()
    table.insert(0, "share", table["count"] / table.groupby(["deck", "port"])["count"].transform("sum"))
    assert [field.name for field in load_examples(table, Settings()).examples.fields] == ["deck", "port"]
    assert load_examples(counts(), Settings(types={"count": "number"})).weighting is None


def test_an_ordinary_count_is_an_input():
    assert load_examples(customers().rename(columns={"visits": "count"}), Settings()).weighting is None
    panel = counts().drop_duplicates(["deck", "port"]).assign(y=["yes", "no"] * 10)
    assert load_examples(panel, Settings()).weighting is None


def test_weights_reach_the_model_and_its_score_whatever_their_scale():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"plan": ["trial", "paid"] * 200, "age": random.random(400)})
    table["y"] = np.where(random.random(400) < 0.3, "left", "stayed")
    table["people"] = np.where((table.plan == "trial") & (table.y == "left"), 10, 1)
    model, scaled = (rowcast.train(table.assign(people=table.people * k), "y", weight="people") for k in (1, 4096))
    assert model.predict([{"plan": plan, "age": 0.5} for plan in ("trial", "paid")]) == ["left", "stayed"]
    share = np.average(table.y == "left", weights=table.people)
    assert model.report.metrics.baseline_accuracy == pytest.approx(share)
    assert scaled.report.metrics == model.report.metrics


@pytest.mark.parametrize("cell", [-1, None, "many"])
def test_a_row_without_a_usable_weight_is_refused(cell):
    with pytest.raises(InputError, match='"w" has no number of 0 or more in 1 row'):
        rowcast.train(customers(50).assign(w=[cell] + [2] * 49), "churned", weight="w")


@pytest.fixture(params=[2, 4])
def held_out(request):
    random = np.random.default_rng(0)
    answers = random.dirichlet(np.ones(request.param), 300)
    y = (answers.cumsum(axis=1) < random.random((300, 1))).sum(axis=1)
    return HeldOut(answers, y, np.arange(300), random.integers(1, 4, 300).astype(float))


def test_the_metrics_are_scikit_learns(held_out):
    ours, y, weights = class_metrics.metrics(held_out), held_out.y, {"sample_weight": held_out.weights}
    chosen = held_out.answers.argmax(axis=1)
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(y, chosen, **weights))
    assert ours.f1 == pytest.approx(metrics.f1_score(y, chosen, average="macro", **weights))
    assert ours.log_loss == pytest.approx(metrics.log_loss(y, held_out.answers, **weights))


def test_a_weight_counts_as_so_many_copies_of_its_row_in_every_figure(held_out):
    copies = held_out.take(np.repeat(np.arange(300), held_out.weights.astype(int)))
    copies.weights[:] = 1
    one, other = (class_metrics.metrics(given).model_dump() for given in (held_out, copies))
    assert one.pop("accuracy_interval") == pytest.approx(other.pop("accuracy_interval"), abs=0.005)
    assert one == pytest.approx(other)
    assert ranking.top_tenth_recall(held_out, 1) == pytest.approx(ranking.top_tenth_recall(copies, 1))
