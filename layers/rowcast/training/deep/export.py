"""A trained network as ONNX operators, so that prediction needs no PyTorch."""

import numpy as np
import scipy.linalg
from torch import Tensor, nn

from rowcast.features.base import Matrix
from rowcast.learners.graph import Graph
from rowcast.training.deep import layers

# ONNX orders an LSTM's gates input, output, forget, cell; PyTorch input, forget, cell, output.
_ONNX_GATES = [0, 3, 1, 2]


def export(layer: nn.Module, graph: Graph, x: str = Graph.x) -> str:
    """Add what the layer does when predicting, and return the name of its output."""
    match layer:
        case nn.Sequential():
            for inner in layer:
                x = export(inner, graph, x)
            return x
        case nn.Dropout() | layers.Jitter():
            return x
        case nn.ReLU():
            return graph.op("Relu", x)
        case nn.Sigmoid():
            return graph.op("Sigmoid", x)
        case nn.SiLU():
            return graph.op("Mul", x, graph.op("Sigmoid", x))
        case nn.Flatten():
            return graph.op("Flatten", x)
        case nn.Linear():
            return _dense(graph, x, _array(layer.weight).T, _array(layer.bias))
        case nn.Conv2d():
            return graph.op("Conv", x, _array(layer.weight), strides=layer.stride, pads=2 * layer.padding)
        case nn.BatchNorm2d():
            parts = (layer.weight, layer.bias, layer.running_mean, layer.running_var)
            return graph.op("BatchNormalization", x, *map(_array, parts), epsilon=layer.eps)
        case nn.MaxPool2d():
            return graph.op("MaxPool", x, kernel_shape=layer.kernel_size, strides=layer.stride)
        case nn.AdaptiveAvgPool2d(output_size=1):
            return graph.op("GlobalAveragePool", x)
        case layers.Grid():
            return graph.op("Mul", graph.op("Gather", x, _array(layer.columns), axis=1), _array(layer.present))
        case layers.Beside():
            branch, columns = export(layer.branch, graph, x), _array(layer.columns)
            return graph.op("Concat", branch, graph.columns(columns), axis=1) if len(columns) else branch
        case layers.Curves():
            return graph.op("Mul", layer.basis.export(graph), _array(layer.weights))
        case layers.Apart():
            return _dense(graph, x, scipy.linalg.block_diag(*_array(layer.weight)), _array(layer.bias).ravel())
        case layers.Average():
            return graph.op("ReduceMean", graph.op("Reshape", x, [0, layer.towers, -1]), [1], keepdims=0)
        case layers.Recurrent():
            return _recurrent(graph, x, layer.lstm)
    raise TypeError(f"{type(layer).__name__} has no ONNX form.")


def _array(tensor: Tensor | None) -> Matrix:
    assert tensor is not None
    return tensor.detach().cpu().contiguous().numpy()


def _dense(graph: Graph, x: str, weights: Matrix, bias: Matrix) -> str:
    return graph.op("Add", graph.op("MatMul", x, weights), bias)


def _recurrent(graph: Graph, x: str, lstm: nn.LSTM) -> str:
    def gates(name: str) -> Matrix:
        array = _array(lstm.get_parameter(f"{name}_l0"))
        return array.reshape(4, -1)[_ONNX_GATES].reshape(1, *array.shape)

    steps = graph.op("Transpose", graph.op("Squeeze", x, [2]), perm=[2, 0, 1])
    bias = np.hstack([gates("bias_ih"), gates("bias_hh")])
    states = graph.op("LSTM", steps, gates("weight_ih"), gates("weight_hh"), bias, hidden_size=lstm.hidden_size)
    return graph.op("ReduceMean", states, [0, 1], keepdims=0)  # Over the steps, and the one direction.
