"""Rows that belong together are found from the values, and honest tables that look similar are left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import rowcast
from rowcast.preparing import groups
from rowcast.settings import Settings
from rowcast.training.pipeline import load_examples
from tests.samples import noise


def prepared(table, **settings):
    return load_examples(table.reset_index(drop=True), Settings(**settings))


def repeated(things, columns, times, jitter=0.0):
    """In random order, with a random label for each thing. The index says which thing a row is of."""
    table = noise(things, columns)
    table = table.loc[table.index.repeat(times)].sample(frac=1, random_state=0)
    inputs = table.columns[:-1]
    table[inputs] += np.random.default_rng(1).normal(0, jitter, (len(table), columns))
    return table


def with_first(table, **columns):
    return table.assign(**columns)[[*columns, *table.columns]]


def share_parted(table, **settings):
    """Of the things, those whose rows lie in more than one group."""
    found = pd.Series(prepared(table, **settings).examples.groups)
    return (found.groupby(table.index).nunique() > 1).mean()


def series(rows=800):
    """Inputs and label wander, each by itself."""
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.normal(size=(rows, 4)).cumsum(axis=0).round(2), columns=list("abcd"))
    return table.assign(label=np.where(np.cumsum(random.random(rows) < 0.02) % 2, "high", "low"))


def test_a_customers_details_stand_in_for_a_key():
    table = repeated(120, 2, 5)
    table = with_first(table, **{f"order {i}": np.random.default_rng(i).normal(size=600) for i in range(7)})
    assert share_parted(table) == 0
    assert sorted(prepared(table).fingerprint) == ["x0", "x1"]


@pytest.mark.parametrize(
    ("things", "columns", "times", "jitter"), [(60, 6, 6, 0.1), (300, 4, 2, 0.01), (900, 12, 3, 0.1)]
)
def test_repeated_measurements_stay_together(things, columns, times, jitter):
    assert share_parted(repeated(things, columns, times, jitter)) < 0.03


def test_a_copy_with_one_cell_corrected_stays_with_its_original():
    table = noise(400, 5)
    copies = table[:100].copy()
    for row in range(100):
        copies.iloc[row, row % 5] = 0
    assert share_parted(pd.concat([table, copies])) == 0


@pytest.mark.parametrize("pattern", ["{0}_{1}", "visit{1}-P{0}", "{0}.{1}"])
def test_the_subject_is_found_inside_the_id(pattern):
    table = repeated(60, 3, 5, jitter=1)
    visits = table.groupby(level=0).cumcount() + 1
    ids = [pattern.format(100 + 7 * subject, visit) for subject, visit in visits.items()]
    assert share_parted(with_first(table, sample=ids)) == 0


def test_a_named_key_is_the_same_in_any_spelling():
    table = repeated(150, 3, 4, jitter=3)
    names = [f"{'abcdefghijklm'[i % 13]}{'nopqrstuvwxy'[i % 12]} Trading Ltd" for i in table.index]
    spelled = [name.upper().replace(" ", ", ") if row % 2 else name for row, name in enumerate(names)]
    assert share_parted(with_first(table, buyer=spelled), group="buyer") == 0


def test_copies_that_would_chain_the_keys_together_are_kept_under_one_key():
    table = repeated(150, 4, 4)
    table = with_first(table, customer_id=np.random.default_rng(0).integers(1000, 1100, 600))
    assert share_parted(table) == 0
    purged = prepared(table, group="customer_id")
    examples = purged.examples
    assert pd.Series(examples.groups).groupby([values.array for values in examples.values]).nunique().max() == 1
    assert examples.rows + purged.left_out[0].count == 600


def test_groups_are_joined_along_chains():
    joined = groups.joined(np.array([0, 0, 1, 1, 2, 2, 3]), np.array([0, 1, 1, 2, 2, 3, 4]))
    assert joined.tolist() == [0, 0, 0, 0, 0, 0, 1]


def test_a_series_is_found_by_its_date_though_the_rows_are_shuffled():
    table = with_first(series(), day=pd.date_range("2021-01-01", periods=800)).sample(frac=1, random_state=0)
    found = prepared(table)
    assert (found.is_series, found.time.name) == (True, "day")


def test_a_drifting_series_is_scored_forward_and_the_switch_gives_the_other_score():
    report = rowcast.train(series(400), model="knn").report
    assert "forward validation" in report.validation
    assert not report.better_than_guessing
    [other] = report.alternatives
    switched = rowcast.train(series(400), model="knn", **other.settings).report
    assert switched.metrics.accuracy == other.accuracy > report.metrics.accuracy + 0.15


@pytest.mark.parametrize(("rows", "noise_share"), [(80, 0.1), (200, 0.5)])
def test_a_short_noisy_series_is_found(rows, noise_share):
    random, table = np.random.default_rng(0), series(rows)
    for name in "abcd":
        table[name] += random.normal(0, noise_share * table[name].std(), rows)
    table["label"] = (np.arange(rows) * 7 // rows % 2) ^ (random.random(rows) < 0.1)
    assert prepared(table).is_series


@pytest.mark.parametrize(
    "table", [series(1600).sample(frac=1, random_state=0), repeated(40, 5, 15, 0.3)], ids=["series", "repeats"]
)
def test_shuffled_rows_that_lie_in_clumps_are_held_out_by_clump(table):
    examples = prepared(table).examples
    points = table.iloc[:, :-1]
    folds = {"groups": examples.groups, "cv": GroupKFold(5)}
    by_clump = cross_val_score(KNeighborsClassifier(1), points, examples.y, **folds).mean()
    assert by_clump < cross_val_score(KNeighborsClassifier(1), points, examples.y).mean() - 0.2


def sentences(count):
    """Of words as unevenly used as a language's."""
    uses = 1 / np.arange(5, 3005)
    words = np.random.default_rng(3).choice(len(uses), (count, 14), p=uses / uses.sum())
    letters = str.maketrans("0123456789", "bacedifogu")
    return [[str(word).translate(letters) for word in row] for row in words]


def test_reworded_copies_of_a_text_stay_together():
    table, words, random = repeated(150, 1, 3, jitter=5), sentences(600), np.random.default_rng(0)
    versions = [np.where(random.random(14) < 0.15, words[150 + row], words[of]) for row, of in enumerate(table.index)]
    assert share_parted(with_first(table, ticket=[" ".join(random.permutation(one)) for one in versions])) < 0.05


def test_rows_of_formulas_filled_down_past_the_data_are_not_learned():
    table = noise(100, 3)
    spare = pd.DataFrame({"x0": [np.nan] * 50, "x1": 0, "x2": np.nan, "label": "no"})
    found = prepared(pd.concat([table, spare]))
    assert (found.examples.rows, found.left_out[0].count) == (100, 50)
    assert prepared(pd.concat([spare, table, spare])).examples.rows == 200


def of_options(popularity):
    """Each thing has eight coarse details and a random label. The index says which thing a row is of."""
    random = np.random.default_rng(0)
    things = pd.DataFrame(random.choice(list("abc"), (len(popularity), 8))).add_prefix("option ")
    things["label"] = random.choice(["yes", "no"], len(things))
    rows = things.loc[random.choice(len(things), 600, p=popularity / popularity.sum())]
    return with_first(rows, amount=random.normal(size=600))


@pytest.mark.parametrize("popularity", [np.ones(40), np.random.default_rng(0).exponential(size=150)])
def test_customers_with_only_coarse_details_stay_together(popularity):
    assert share_parted(of_options(popularity)) == 0


def honest_tables():
    random, table = np.random.default_rng(0), noise(600, 4)
    rule = table.assign(label=np.where(table.x0 * table.x1 > 0, "yes", "no"))
    yield "sorted by an input", rule.sort_values("x0")
    yield "sorted by label and input", rule.sort_values(["label", "x0"])
    yield "rounded, with a derived column", with_first(rule.round(1), gross=rule.x0.round(1) * 1.2)
    kinds = random.integers(0, 20, 600)
    tight = table.iloc[:, :4] / 10 + random.normal(size=(20, 4))[kinds]
    yield "many tight classes", tight.assign(label=[f"kind {kind}" for kind in kinds])
    size = table.iloc[:, :4] / 10 + 2 * random.normal(size=(600, 1))
    yield "measures that all follow size", size.assign(label=size.x0 > size.x1)
    yield "short, and sorted by an input", rule[:90].sort_values("x0")
    towns = np.sort(random.integers(0, 30, 600))
    effects = random.normal(size=(30, 4))[towns]
    local = (table.iloc[:, :4] + effects).assign(label=effects[:, 0] + table.x0 / 2 > 0)
    yield "sorted by a category", with_first(local, town=[f"Town {'abcdef'[i % 6]}{'ghijk'[i % 5]}" for i in towns])
    openings = sentences(8)
    texts = [" ".join(openings[row % 8] + rest[:4]) for row, rest in enumerate(sentences(600))]
    yield "texts from a few templates", with_first(table, ticket=texts).assign(label=np.arange(600) % 2)
    products = random.integers(0, 40, 600)
    sales = table.assign(label=np.where((products % 2 == 0) ^ (random.random(600) < 0.1), "yes", "no"))
    yield "phone models", with_first(sales, device=[f"Nova {product}" for product in products])
    price, weight = random.normal(size=(2, 40))[:, products]
    yield "products and their attributes", with_first(sales, product=products + 100, price=price, weight=weight)
    managers = random.integers(0, 150, 600)
    team = {"manager id": random.permutation(9000)[managers], "floor": managers % 7, "wing": managers // 7 % 9}
    yield "an id and its attributes", with_first(table, **team).assign(label=(managers % 2) ^ (table.x0 > 0.6))
    yield "kinds made of a few options", of_options(1 / np.arange(3, 53))
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 800, 600), unit="D")
    yield "a season", with_first(table, day=days).assign(label=days.month.isin([6, 7, 8, 12]))
    hours = random.integers(0, 24, 600)
    clock = [f"{hour:02}:{row % 60:02}" for row, hour in enumerate(hours)]
    yield "rush hours", with_first(table, at=clock).assign(label=np.isin(hours, [7, 8, 12, 17, 18, 22]))
    index = random.choice(100_000, 600, replace=False)
    yield "a measure named like an id", with_first(table, **{"price index": index}).assign(label=index > 50_000)


@pytest.mark.parametrize("table", [pytest.param(table, id=name) for name, table in honest_tables()])
def test_honest_tables_keep_their_columns_and_their_rows_apart(table):
    found = prepared(table)
    assert (found.excluded, found.findings) == ([], [])
    assert groups.count(found.examples.groups) > 0.98 * len(table)
