"""What a feature is."""

from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, SerializeAsAny

from rowcast.registry import Registered
from rowcast.tables.columns import Floats, Integers, Mask, Targets
from rowcast.tables.values import Values

Matrix = NDArray[np.float32]
Writer = Callable[[Sequence[Values], Matrix], None]  # From every input's values, into some columns of zeros.


class Feature(Registered):
    """Some columns of the matrix, made from one or more inputs. They hold no NaN and no infinity."""

    is_continuous: ClassVar[bool] = False  # Whether learners may curve it, or subtract it from another.

    inputs: list[int]  # All that it reads, by their positions among the model's fields.

    @classmethod
    def propose(cls, kinds: Sequence[str], sample: Sequence[Values]) -> Sequence["Feature"]:
        """Those that a table should have beyond what each column's kind gives it, such as features of two columns."""
        return []

    @property
    def width(self) -> int:
        return 1

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        """`values` are those of every input of the model, and `out` is (rows, width) zeros."""
        raise NotImplementedError

    @classmethod
    def writer(cls, run: Sequence[Self]) -> Writer | None:
        """Where neighbours in the matrix are quicker to write together, what writes them all."""
        return None

    def for_trees(self, sample: Matrix) -> Mask | bool:
        """Given some rows of its columns, those that trees should see."""
        return True

    def for_smooth(self) -> bool:
        """Whether linear models, kernels and networks should see it."""
        return True


class Labels(NamedTuple):
    """The training rows' targets, weights and folds."""

    y: Targets
    weights: Floats
    fold_of: Integers
    folds: int


class TableFeature(Feature):
    """One that has a table of numbers, learned from the labels."""

    table: Floats | None = Field(None, exclude=True)  # The model file holds it as an array.

    @property
    def table_shape(self) -> tuple[int, ...]:
        raise NotImplementedError


class SupervisedFeature(TableFeature):
    """One whose table comes from sums over rows. Training hands it statistics that leave out each row's own fold."""

    def statistics(self, values: Sequence[Values], labels: Labels) -> Floats:
        """One entry a fold, such that those of several folds can be added up."""
        raise NotImplementedError

    def tables_of(self, statistics: Floats) -> Floats:
        """A table for each entry."""
        raise NotImplementedError

    def look_up(self, values: Sequence[Values], tables: Floats, table_of_row: Integers | None = None) -> Floats:
        """(rows, width), from each row's table; by default, the first."""
        raise NotImplementedError

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        if self.table is not None:
            out[:] = self.look_up(values, self.table[None])


AnyFeature = Annotated[SerializeAsAny[Feature], BeforeValidator(Feature.of_stored)]
