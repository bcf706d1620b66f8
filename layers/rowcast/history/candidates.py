"""The configurations that the history knows. A name stands for its parameters for good: change them, rename it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from rowcast.history.families import FAMILIES, Family
from rowcast.settings import ClassicModel

CLASSIC_MODELS: tuple[ClassicModel, ...] = get_args(ClassicModel)


class Candidate(NamedTuple):
    name: str
    family: str
    parameters: dict[str, Any]
    bags: int = 1  # Copies on each fold.

    @property
    def facts(self) -> Family:
        return FAMILIES[self.family]


def _family(family: str, **variants: dict[str, Any]) -> dict[str, Candidate]:
    return {f"{family}_{name}": Candidate(f"{family}_{name}", family, values) for name, values in variants.items()}


_ROTATED = {"rotated": True, "noise": 0.1, "dropout": 0.05, "decay": 0.05}

# The history also names candidates that are not here, such as those that hold training rows. Plans pass over them.
AUTO = {
    **_family(
        "linear",
        straight={"ramps": 0, "focus": 0},
        focused={"ramps": 0, "focus": 1},
        gentle={"ramps": 4, "curve": 0.5},
        curved={"ramps": 8, "curve": 0.7, "focus": 0.8},
    ),
    **_family(
        "boosting",
        stumps={"leaves": 3, "rate": 0.2, "rounds": 200},
        deep={"leaves": 48, "rate": 0.12, "rounds": 150, "least_rows": 5, "column_share": 0.5, "l2": 2},
        quick={"leaves": 12, "rate": 0.3, "rounds": 50, "bins": 63},
        random_deep={"leaves": 32, "rate": 0.15, "rounds": 150, "random_splits": True, "least_rows": 3, "l2": 2},
        paired={"leaves": 8, "rate": 0.12, "rounds": 150, "paired": 6, "column_share": 0.3, "bins": 63},
        paired_random={"leaves": 20, "rate": 0.15, "rounds": 150, "paired": 6, "random_splits": True, "bins": 63},
        paired_on_curves={"leaves": 16, "rounds": 150, "random_splits": True, "from_curves": True, "paired": 5},
    ),
    **_family(
        "forest",
        small={"trees": 12, "least_rows": 2, "column_share": 0.7},
        full={"trees": 30, "least_rows": 1, "column_share": 0.5},
        bagged={"trees": 20, "least_rows": 3, "column_share": 0.3, "random_splits": False},
    ),
    **_family(
        "kernel",
        small={"landmarks": 100, "width": 1.2, "gaussian": True},
        gaussian={"landmarks": 300, "width": 1, "gaussian": True, "focus": 0.3},
        learned_gaussian={"landmarks": 200, "metric_steps": 1, "gaussian": True, "width": 1.2, "focus": 0.3},
        additive={"landmarks": 150, "gaussian": True, "width": 1.2, "focus": 0.7, "additive": 0.2},
        ramped={"landmarks": 250, "ramps": 6, "gaussian": True, "width": 1.2, "focus": 0.8},
        ramped_learned={"landmarks": 300, "ramps": 5, "metric_steps": 2, "gaussian": True, "width": 1.1},
        large={"landmarks": 800, "width": 1, "metric_steps": 1, "focus": 0.3},
    ),
    **_family(
        "network",
        tiny={"hidden": 32, "depth": 1, "rate": 0.03, "decay": 0.2},
        dropout={"hidden": 96, "depth": 1, "rate": 0.02, "dropout": 0.3, "focus": 0.3},
        ramped={"hidden": 48, "ramps": 6, "rate": 0.012, "decay": 0.3, "focus": 0.8},
        wide={"hidden": 128, "ramps": 10, "rate": 0.008, "decay": 0.5, "dropout": 0.2, "focus": 0.6},
        large={"hidden": 128, "rate": 0.01, "decay": 0.2, "dropout": 0.1, "focus": 0.3, "effort": 1.3},
        rotated=_ROTATED | {"hidden": 64, "ramps": 16, "rate": 0.02, "effort": 1.6},
        rotated_wide=_ROTATED | {"hidden": 128, "ramps": 10, "rate": 0.012, "effort": 2},
        rotated_straight=_ROTATED | {"hidden": 96, "rate": 0.015, "dropout": 0.1, "focus": 0.2, "effort": 1.6},
    ),
}


class LongForm(NamedTuple):
    """A candidate with more room and time. No survey runs these: a budget buys them for the members that lead."""

    candidate: Candidate
    of: str
    times: float  # The cost of the candidate that it is `of`.
    most_rows: float = math.inf  # Beyond them its file would be large, and its answers slow.


def _long_forms(usual: Candidate) -> Iterator[LongForm]:
    """The longer first."""

    def form(name: str, times: float, changes: dict[str, Any], bags: int = 1) -> LongForm:
        candidate = Candidate(f"{usual.name}_{name}", usual.family, usual.parameters | changes, bags)
        return LongForm(candidate, usual.name, times * bags)

    given = usual.parameters
    if usual.family == "boosting":
        rate, rounds, is_deep = given.get("rate", 0.1), given["rounds"], given["leaves"] > 10
        varied = {"leaves": given["leaves"] * (1 + is_deep), "column_share": 0.35, "row_share": 0.8}
        yield form("longer", 6 + 3 * is_deep, varied | {"rate": rate / 4, "rounds": 6 * rounds})
        yield form("long", 3 + 1.5 * is_deep, varied | {"rate": rate / 2, "rounds": 3 * rounds})
    elif usual.family == "network":
        wider = {"hidden": 2 * given["hidden"], "rate": 0.6 * given["rate"], "effort": 2.5 * given.get("effort", 1)}
        yield form("longer", 6, wider, bags=3)
        yield form("long", 6, wider)
    elif usual.family == "kernel":
        yield form("long", 7, {"landmarks": 3 * given["landmarks"]})
    elif usual.name == "forest_full":
        yield form("long", 4, {"trees": 4 * given["trees"]})._replace(most_rows=2000)


LONG = {form.candidate.name: form for usual in AUTO.values() for form in _long_forms(usual)}

# It is bought whichever members lead, and is `of` a network only for its cost.
ENSEMBLE = LongForm(Candidate("batch_ensemble", "batch_ensemble", {}), "network_rotated_wide", 10)
LONG[ENSEMBLE.candidate.name] = ENSEMBLE

CLASSIC = {
    f"classic_{name}": candidate._replace(name=f"classic_{name}")
    for name, candidate in {
        **_family("knn", **{f"{k}_{w}": {"k": k, "weights": w} for k in (3, 11) for w in ("uniform", "distance")}),
        **_family(
            "decision_tree",
            **{f"{c}_{s}": {"criterion": c, "splitter": s} for c in ("gini", "entropy") for s in ("best", "random")},
        ),
        **_family(
            "neural_network", **{f"{n}x{k}": {"hidden_nodes": n, "hidden_layers": k} for n, k in ((50, 1), (20, 2))}
        ),
        **_family(
            "svm",
            **{
                f"{kernel}_{c}": {"c": c, "kernel": kernel}
                for kernel, c in (("rbf", 1), ("rbf", 30), ("linear", 1), ("poly", 1), ("sigmoid", 1))
            },
        ),
        **_family("naive_bayes", gaussian={}),
    }.items()
}

TEXT = Candidate("text", "text", {})  # No plan chooses it: a table with text always has it.

EVERY = AUTO | {name: form.candidate for name, form in LONG.items()} | CLASSIC | {TEXT.name: TEXT}
