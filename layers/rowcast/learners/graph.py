"""Writing an ONNX graph, an operator at a time."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from rowcast import limits
from rowcast.errors import LimitError
from rowcast.messages import Setting

FLOAT, DOUBLE, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.INT64
ML = "ai.onnx.ml"
_OPSETS = {"": 21, ML: 5}
_IR_VERSION = 10
_MOST_BYTES = 0.9 * limits.MODEL_UNPACKED_BYTES  # That is within protobuf's 2 GiB, and the manifest needs room too.
# Of one core, for a row of a large file. They were fitted to boosters, forests, networks and kernels on 11 tables.
_MICROSECONDS_A_ROW, _A_TREE, _A_SPLIT, _A_PRODUCT = 0.2, 1.7e-3, 1.3e-4, 2e-5


class Graph:
    """Values are named by strings. An input that is not a name becomes a constant: float32 unless it says otherwise."""

    x = "x"

    def __init__(self, width: int) -> None:
        self.width, self._bytes = width, 0
        self._model = onnx.ModelProto(ir_version=_IR_VERSION, producer_name="rowcast")
        self._model.opset_import.extend(helper.make_opsetid(domain, version) for domain, version in _OPSETS.items())
        self._graph = self._model.graph
        self._graph.name = "rowcast"
        self._graph.input.append(helper.make_tensor_value_info(self.x, FLOAT, ["rows", width]))

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        return self.ops(kind, *inputs, outputs=1, **attributes)[0]

    def ops(self, kind: str, *inputs: str | ArrayLike, outputs: int, domain: str = "", **attributes: Any) -> list[str]:
        """An operator with several outputs. An attribute that is an array of int64 becomes a list of integers."""
        names = [f"v{len(self._graph.node)}_{index}" for index in range(outputs)]
        sources = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        node = self._graph.node.add(op_type=kind, input=sources, output=names, domain=domain)
        for name, value in attributes.items():
            if isinstance(value, np.ndarray) and value.dtype == np.int64:
                node.attribute.add(name=name, type=onnx.AttributeProto.INTS).ints.extend(value.tolist())
            else:
                tensor = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                node.attribute.append(helper.make_attribute(name, tensor))
        return names

    def constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        if array.dtype.kind in "iu":
            array = array.astype(np.int64)
        elif not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        self._bytes += array.nbytes
        if self._bytes > _MOST_BYTES:
            raise LimitError(
                "This model would be larger than a model file can be. Use ", Setting("method", "auto"), "."
            )
        name = f"c{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def columns(self, positions: ArrayLike) -> str:
        if np.array_equal(positions, np.arange(self.width)):
            return self.x
        # Gather copies columns a cell at a time, and rows whole.
        rows = self.op("Gather", self.op("Transpose", self.x), np.asarray(positions, dtype=np.int64), axis=0)
        return self.op("Transpose", rows)

    def with_column(self, name: str) -> "Graph":
        """The same graph, for a learner whose matrix had one more column."""
        wider = copy.copy(self)
        wider.x, wider.width = self.op("Concat", self.x, name, axis=1), self.width + 1
        return wider

    def mean(self, names: Sequence[str]) -> str:
        return names[0] if len(names) == 1 else self.op("Mean", *names)

    def microseconds(self) -> float:
        """About what a row costs. It is counted and not timed, so that every machine trains the same model."""
        sizes = {constant.name: math.prod(constant.dims) for constant in self._graph.initializer}
        products = sum(
            sizes.get(name, 0) for node in self._graph.node if node.op_type == "MatMul" for name in node.input
        )
        each = {"tree_roots": _A_TREE, "nodes_featureids": _A_SPLIT}
        trees = sum(each.get(one.name, 0) * len(one.ints) for node in self._graph.node for one in node.attribute)
        return _MICROSECONDS_A_ROW + _A_PRODUCT * products + trees

    def finish(self, probabilities: str, classes: int) -> bytes:
        self._graph.node.add(op_type="Identity", input=[probabilities], output=["probabilities"])
        self._graph.output.append(helper.make_tensor_value_info("probabilities", FLOAT, ["rows", classes]))
        return bytes(self._model.SerializeToString())
