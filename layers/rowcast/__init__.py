"""Rowcast: a table in, a model out.

    model = rowcast.train("customers.csv", target="churned")
    model.predict([{"plan": "basic", "months": 7}])

Names are imported when first used, so that predicting never imports training.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rowcast.contest.verdict import Contest
    from rowcast.errors import InputError
    from rowcast.model.model import Model, load
    from rowcast.model.report import Report
    from rowcast.tables.formats.database import Database
    from rowcast.training.api import scan, suggest, train
    from rowcast.training.comparing import compare
    from rowcast.training.estimator import RowcastClassifier
    from rowcast.training.regressor import RowcastRegressor

__version__ = "0.2.0"
__all__ = [
    "Contest",
    "Database",
    "InputError",
    "Model",
    "Report",
    "RowcastClassifier",
    "RowcastRegressor",
    "compare",
    "load",
    "scan",
    "suggest",
    "train",
]

_HOMES = {
    "Database": "tables.formats.database",
    "Contest": "contest.verdict",
    "compare": "training.comparing",
    "InputError": "errors",
    "Model": "model.model",
    "load": "model.model",
    "Report": "model.report",
    "RowcastClassifier": "training.estimator",
    "RowcastRegressor": "training.regressor",
    **dict.fromkeys(("scan", "suggest", "train"), "training.api"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rowcast' has no attribute {name!r}")
    return getattr(importlib.import_module(f"rowcast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
