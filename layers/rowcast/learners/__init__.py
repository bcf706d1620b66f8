"""One small module a model family, behind the interface in `base`.

A learner trains on one fold in stages (more trees, less penalty, more steps) and leaves it to its caller to stop and to
choose a stage. It writes its own part of the ONNX graph, with all folds merged into few operators.
"""

import importlib
from collections.abc import Mapping
from typing import Any

from rowcast.learners.base import Learner

_FAMILIES = {
    "boosting": "boosting.Boosting",
    "forest": "forest.Forest",
    "linear": "linear.Linear",
    "kernel": "kernel.Kernel",
    "network": "network.Network",
    "knn": "neighbours.Neighbours",
    "decision_tree": "classic.DecisionTree",
    "neural_network": "classic.NeuralNetwork",
    "naive_bayes": "classic.NaiveBayes",
    "svm": "svm.SupportVectors",
}


def make_learner(family: str, parameters: Mapping[str, Any]) -> Learner:
    module, name = _FAMILIES[family].split(".")
    learner: Learner = getattr(importlib.import_module(f"{__name__}.{module}"), name)(**parameters)
    return learner
