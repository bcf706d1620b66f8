"""Everything that is known of a model family, short of how to train it. Imports no training library."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification"]


@dataclass(frozen=True, kw_only=True)
class Family:
    name: str
    label: str  # What users see.
    description: str = ""  # For a family that users can choose.
    tasks: tuple[Task, ...] = ("classification",)

    most_rows: int | None = None  # In one fit; it scales badly beyond.
    most_classes: int | None = None
    takes_weights: bool = True  # Otherwise it is given each row as often as its weight says.

    # What its exported model gives away of single rows. `auto` uses no family that gives away anything.
    discloses: str = ""
    holds_rows: bool = False
    holds_class_means: bool = False

    is_quadratic: bool = False  # Whether its time grows with the square of the rows.
    expands_to_ramps: bool = False  # Whether it keeps a copy of the rows with a column for each ramp.
    answers_quickly: bool = False  # Whether ten folds' models take next to no time for a row.

    def fitted_rows(self, rows: float) -> float:
        return min(rows, self.most_rows or rows)

    def takes_classes(self, classes: int) -> bool:
        return classes <= (self.most_classes or classes)


LINEAR = Family(name="linear", label="Weighted sum", expands_to_ramps=True, answers_quickly=True)
BOOSTING = Family(name="boosting", label="Boosted trees")
FOREST = Family(name="forest", label="Forest of trees", most_rows=40_000)
KERNEL = Family(name="kernel", label="Similarity model", most_rows=30_000, answers_quickly=True)
NETWORK = Family(name="network", label="Neural network", expands_to_ramps=True, answers_quickly=True)
BATCH_ENSEMBLE = Family(name="batch_ensemble", label="Team of neural networks", expands_to_ramps=True)
TEXT = Family(name="text", label="Text model")

KNN = Family(
    name="knn",
    label="Nearest neighbours",
    description="Answers as the most similar rows did.",
    most_rows=50_000,
    takes_weights=False,
    discloses="the training rows themselves, with their outcomes",
    holds_rows=True,
    is_quadratic=True,
)
DECISION_TREE = Family(
    name="decision_tree",
    label="Decision tree",
    description="Asks a series of yes-or-no questions.",
    discloses="rules that single out training rows, with values close to theirs and their outcomes",
)
NEURAL_NETWORK = Family(
    name="neural_network",
    label="Neural network",
    description="Learns how the columns work together.",
    most_rows=50_000,
    takes_weights=False,
)
SVM = Family(
    name="svm",
    label="Support vector machine",
    description="Draws the widest boundary between outcomes.",
    most_rows=4000,
    most_classes=60,  # It trains a machine for each pair.
    discloses="many of the training rows themselves, with their outcomes",
    holds_rows=True,
    is_quadratic=True,
)
NAIVE_BAYES = Family(
    name="naive_bayes",
    label="Naive Bayes",
    description="Adds up each column's evidence separately.",
    discloses="the average training row of each outcome, which gives away the rows of an outcome that has very few",
    holds_class_means=True,
)

_DEEP = (
    Family(name="cnn", label="Convolutional network"),
    Family(name="dbn", label="Deep belief network"),
    Family(name="lstm", label="Sequence network (LSTM)"),
    Family(name="elm", label="Extreme learning machine"),
    Family(name="dnn", label="Deep network"),
)

_AUTO = (LINEAR, BOOSTING, FOREST, KERNEL, NETWORK, BATCH_ENSEMBLE, TEXT)
_CLASSIC = (KNN, DECISION_TREE, NEURAL_NETWORK, SVM, NAIVE_BAYES)
FAMILIES = {family.name: family for family in (*_AUTO, *_CLASSIC, *_DEEP)}
