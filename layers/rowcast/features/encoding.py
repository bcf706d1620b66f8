"""A model's features, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise

import numpy as np
from pydantic import BaseModel

from rowcast.features.base import AnyFeature, Feature, Matrix, SupervisedFeature, Writer
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tables.values import Values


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

    def supervised(self) -> Iterator[tuple[int, SupervisedFeature]]:
        return ((index, one) for index, one in enumerate(self.features) if isinstance(one, SupervisedFeature))

    def with_tables(self, tables: Mapping[int, Floats]) -> "Encoding":
        """`tables` are by the supervised features' positions."""
        features: list[Feature] = list(self.features)
        for index, feature in self.supervised():
            features[index] = feature.model_copy(update={"table": tables[index].reshape(feature.table_shape)})
        return Encoding(features=features)

    @property
    def tables(self) -> dict[int, Floats]:
        return {index: one.table for index, one in self.supervised() if one.table is not None}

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
