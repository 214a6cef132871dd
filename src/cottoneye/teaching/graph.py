"""Building an ONNX graph on seed crops node by node, in float or in INT8."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from cottoneye.runtime.crops import CROP_PX

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
# Weights keep to 7 bits, because processors without VNNI saturate when they add two full 8-bit products.
_WEIGHT_PEAK = 63
# Room above the highest activation in the teaching crops, for seeds that are a little unlike them.
_HEADROOM = 1.15

Ranges = dict[str, np.ndarray]
"""Of each activation, the lowest and the highest values of each channel."""
Head = tuple[np.ndarray, np.ndarray]
"""Weight and bias of a linear layer."""


class Graph:
    """With `ranges` it quantises as it builds. Without, it is in float and has the ranges as its outputs."""

    def __init__(self, ranges: Ranges | None) -> None:
        self.ranges = ranges
        self.outputs: list[str] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def watch(self, x: str, name: str, channels: int) -> None:
        """Add an output with the range of `x`. Its `channels` must be its last axis."""
        rows = self.node("Reshape", x, np.array([-1, channels]))
        ends = [self.node(end, rows, axes=[0]) for end in ("ReduceMin", "ReduceMax")]
        self.outputs.append(self.node("Concat", *ends, axis=0, output=name))

    def head(self, features: str, name: str, head: Head) -> None:
        self.outputs.append(self.node("Gemm", features, *(part.astype(np.float32) for part in head), output=name))

    def within(self, x: str, peak: float) -> str:
        """Round to 8 bits that span from -`peak` to `peak`."""
        step, zero = np.float32(max(peak, 1e-3) * _HEADROOM / 127), np.uint8(128)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", x, step, zero), step, zero)

    def weights(self, weight: np.ndarray) -> str:
        """Round a matrix, with a step for each column."""
        step = (np.abs(weight).max(0) / _WEIGHT_PEAK + 1e-12).astype(np.float32)
        levels = (weight / step).round().astype(np.int8)
        return self.node("DequantizeLinear", levels, step, np.zeros(len(step), np.int8), axis=1)

    def node(self, kind: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        """Add an operation on named values and constants, and give the name of its result."""
        names = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        output = output or f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def model(self) -> onnx.ModelProto:
        crops = helper.make_tensor_value_info("crops", TensorProto.UINT8, ["seeds", CROP_PX, CROP_PX, 3])
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in self.outputs]
        graph = helper.make_graph(self._nodes, "grader", [crops], outputs, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def _constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self._constants)}"))
        return self._constants[-1].name


def middle_weights(side: int) -> np.ndarray:
    """For a mean over the middle of a square map, where the seed is."""
    line = np.linspace(-1, 1, side) ** 2
    weights = np.exp(-(line[:, None] + line) / 0.4)
    return (weights / weights.sum()).astype(np.float32)
