"""A model's features, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from rowcast.features.base import AnyFeature, Feature, Matrix, SupervisedFeature, TableFeature, Writer
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tables.values import Values

F = TypeVar("F", bound=Feature)


class Encoding(BaseModel):
    features: list[AnyFeature]

    @cached_property
    def spans(self) -> list[slice]:
        """Each feature's columns."""
        return [slice(*ends) for ends in pairwise(accumulate((one.width for one in self.features), initial=0))]

    @property
    def width(self) -> int:
        return int(self.spans[-1].stop) if self.features else 0

    @cached_property
    def inputs(self) -> Integers:
        """The inputs behind each column: (columns, the most of any). A feature with fewer repeats its first."""
        most = max((len(one.inputs) for one in self.features), default=1)
        padded = [(one.inputs + one.inputs[:1] * most)[:most] for one in self.features]
        return np.repeat(np.array(padded, np.intp).reshape(-1, most), [one.width for one in self.features], axis=0)

    def columns_of(self, inputs: Mask) -> Mask:
        """The columns that can be made from these inputs alone."""
        return np.asarray(inputs[self.inputs].all(axis=1))

    def of_type(self, kind: type[F]) -> Iterator[tuple[int, F]]:
        """Those features, with their positions."""
        return ((index, one) for index, one in enumerate(self.features) if isinstance(one, kind))

    def supervised(self) -> Iterator[tuple[int, SupervisedFeature]]:
        return self.of_type(SupervisedFeature)

    def with_tables(self, tables: Mapping[int, Floats]) -> "Encoding":
        """`tables` are by their features' positions. A feature that gets none writes zeros."""
        features: list[Feature] = list(self.features)
        for index, feature in self.of_type(TableFeature):
            table = tables[index].reshape(feature.table_shape) if index in tables else None
            features[index] = feature.model_copy(update={"table": table})
        return Encoding(features=features)

    @property
    def tables(self) -> dict[int, Floats]:
        return {index: one.table for index, one in self.of_type(TableFeature) if one.table is not None}

    def matrix(self, values: Sequence[Values]) -> Matrix:
        matrix = np.zeros((values[0].rows, self.width), dtype=np.float32)
        for columns, write in self._writers:
            write(values, matrix[:, columns])
        return matrix

    @cached_property
    def _writers(self) -> list[tuple[slice, Writer]]:
        writers = []
        pairs = zip(self.features, self.spans, strict=True)
        for _, neighbours in groupby(pairs, lambda pair: pair[0].writer.__qualname__):
            run, spans = zip(*neighbours, strict=True)
            if together := run[0].writer(run):
                writers.append((slice(spans[0].start, spans[-1].stop), together))
            else:
                writers += [(span, feature.write) for feature, span in zip(run, spans, strict=True)]
        return writers
