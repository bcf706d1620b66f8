"""The configurations that the history knows. A name stands for its parameters for good: change them, rename it."""

from typing import Any, NamedTuple, get_args

from rowcast.history.families import FAMILIES, Family
from rowcast.settings import ClassicModel

CLASSIC_MODELS: tuple[ClassicModel, ...] = get_args(ClassicModel)


class Candidate(NamedTuple):
    name: str
    family: str
    parameters: dict[str, Any]

    @property
    def facts(self) -> Family:
        return FAMILIES[self.family]


def _family(family: str, **variants: dict[str, Any]) -> dict[str, Candidate]:
    return {f"{family}_{name}": Candidate(f"{family}_{name}", family, values) for name, values in variants.items()}


# The history also names candidates that are not here, such as those that hold training rows. Plans pass over them.
AUTO = {
    **_family(
        "linear",
        straight={"ramps": 0, "focus": 0},
        focused={"ramps": 0, "focus": 1},
        gentle={"ramps": 4, "curve": 0.5},
        curved={"ramps": 8, "curve": 0.7, "focus": 0.8},
        fine={"ramps": 20, "curve": 0.7, "focus": 0.5},
    ),
    **_family(
        "boosting",
        stumps={"leaves": 3, "rate": 0.2, "rounds": 200},
        shallow={"leaves": 6, "rate": 0.12, "rounds": 250, "row_share": 0.7},
        medium={"leaves": 16, "rate": 0.1, "rounds": 200, "row_share": 0.8, "column_share": 0.5},
        deep={"leaves": 48, "rate": 0.12, "rounds": 150, "least_rows": 5, "column_share": 0.5, "l2": 2},
        quick={"leaves": 12, "rate": 0.3, "rounds": 50, "bins": 63},
        random_shallow={"leaves": 6, "rate": 0.18, "rounds": 250, "random_splits": True, "least_rows": 5},
        random_deep={"leaves": 32, "rate": 0.15, "rounds": 150, "random_splits": True, "least_rows": 3, "l2": 2},
        narrow={"leaves": 10, "rate": 0.12, "rounds": 200, "column_share": 0.2, "least_rows": 5, "bins": 63},
        paired={"leaves": 8, "rate": 0.12, "rounds": 150, "paired": 6, "column_share": 0.3, "bins": 63},
        paired_random={"leaves": 20, "rate": 0.15, "rounds": 150, "paired": 6, "random_splits": True, "bins": 63},
        paired_on_curves={"leaves": 16, "rounds": 150, "random_splits": True, "from_curves": True, "paired": 5},
        thorough={"leaves": 24, "rate": 0.05, "rounds": 400, "row_share": 0.7, "column_share": 0.35, "paired": 4},
        on_curves={"leaves": 12, "rate": 0.08, "rounds": 150, "from_curves": True, "row_share": 0.7},
    ),
    **_family(
        "forest",
        small={"trees": 12, "least_rows": 2, "column_share": 0.7},
        full={"trees": 30, "least_rows": 1, "column_share": 0.5},
        smooth={"trees": 24, "least_rows": 5, "column_share": 0.8},
        bagged={"trees": 20, "least_rows": 3, "column_share": 0.3, "random_splits": False},
    ),
    **_family(
        "kernel",
        small={"landmarks": 100, "width": 1.2, "gaussian": True},
        gaussian={"landmarks": 300, "width": 1, "gaussian": True, "focus": 0.3},
        exponential={"landmarks": 300, "focus": 0.8},
        learned={"landmarks": 250, "metric_steps": 1, "focus": 0.3},
        learned_gaussian={"landmarks": 200, "metric_steps": 1, "gaussian": True, "width": 1.2, "focus": 0.3},
        additive={"landmarks": 150, "gaussian": True, "width": 1.2, "focus": 0.7, "additive": 0.2},
        ramped={"landmarks": 250, "ramps": 6, "gaussian": True, "width": 1.2, "focus": 0.8},
        ramped_learned={"landmarks": 300, "ramps": 5, "metric_steps": 2, "gaussian": True, "width": 1.1},
        large={"landmarks": 800, "width": 1, "metric_steps": 1, "focus": 0.3},
    ),
    **_family(
        "network",
        tiny={"hidden": 32, "depth": 1, "rate": 0.03, "decay": 0.2},
        small={"hidden": 48, "rate": 0.015, "decay": 0.3},
        dropout={"hidden": 96, "depth": 1, "rate": 0.02, "dropout": 0.3, "focus": 0.3},
        ramped={"hidden": 48, "ramps": 6, "rate": 0.012, "decay": 0.3, "focus": 0.8},
        wide={"hidden": 128, "ramps": 10, "rate": 0.008, "decay": 0.5, "dropout": 0.2, "focus": 0.6},
        large={"hidden": 128, "rate": 0.01, "decay": 0.2, "dropout": 0.1, "focus": 0.3, "effort": 1.3},
    ),
    **_family("neural_network", one_layer={"hidden_nodes": 30, "hidden_layers": 1}),
}

# Too slow to survey, so no portfolio names them. They get what a budget leaves, in this order.
LONG = {
    **_family(
        "network",
        long={"hidden": 256, "depth": 3, "rate": 0.005, "decay": 0.3, "dropout": 0.1, "focus": 0.3, "effort": 3},
        long_ramped={"hidden": 256, "ramps": 12, "rate": 0.005, "decay": 0.5, "dropout": 0.25, "effort": 2},
    ),
    **_family(
        "boosting",
        long_random={"leaves": 64, "rate": 0.06, "rounds": 700, "random_splits": True, "paired": 6, "bins": 63}
        | {"least_rows": 3, "column_share": 0.5, "l2": 1},
        long={"leaves": 40, "rate": 0.04, "rounds": 800, "least_rows": 5, "row_share": 0.8, "column_share": 0.35}
        | {"l2": 1},
    ),
}

# The history has surveyed no amounts, so all of them get this one portfolio, as far as the time allows.
FOR_AMOUNTS = [
    "boosting_paired_on_curves",
    "boosting_deep",
    "linear_curved",
    "kernel_additive",
    "kernel_ramped_learned",
    "network_ramped",
    "kernel_learned_gaussian",
    "network_wide",
    "boosting_thorough",
    "linear_straight",
    "boosting_random_deep",
    "network_large",
    "kernel_large",
    "forest_smooth",
]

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

EVERY = AUTO | LONG | CLASSIC | {TEXT.name: TEXT}
