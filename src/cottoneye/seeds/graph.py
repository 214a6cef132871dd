"""The frozen backbone, with or without a classifier on top, as an INT8 ONNX graph."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from cottoneye.runtime.grader import CROP_PX, PADDING_LEVEL
from cottoneye.seeds.backbone import BLOCKS, Layers

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
# Weights keep to 7 bits, because processors without VNNI saturate when they add two full 8-bit products.
_WEIGHT_PEAK = 63
# Room above the highest activation in the teaching crops, for seeds that are a little unlike them.
_HEADROOM = 1.15

Ranges = dict[str, tuple[float, float]]
"""Lowest and highest value of each activation."""
Head = tuple[np.ndarray, np.ndarray]
"""Weight and bias of a linear layer on the features."""


def range_graph(layers: Layers) -> onnx.ModelProto:
    """A float graph that gives, under each activation's name, its lowest and highest value in a batch."""
    graph = _Graph(layers, None)
    graph.backbone()
    for name in graph.activations:
        ends = [graph.node(end, graph.node("Reshape", name, np.array([-1]))) for end in ("ReduceMin", "ReduceMax")]
        graph.node("Concat", *ends, axis=0, output=f"{name}.range")
    return graph.model({f"{name}.range": [2] for name in graph.activations})


def feature_graph(layers: Layers, ranges: Ranges) -> onnx.ModelProto:
    """Crops to features."""
    graph = _Graph(layers, ranges)
    return graph.model({graph.features(): ["seeds", "features"]})


def grader_graph(layers: Layers, ranges: Ranges, heads: dict[str, Head]) -> onnx.ModelProto:
    """Crops to an output for each of the `heads`."""
    graph = _Graph(layers, ranges)
    features = graph.features()
    for name, (weight, bias) in heads.items():
        graph.node("Gemm", features, weight.astype(np.float32), bias.astype(np.float32), output=name)
    return graph.model({name: ["seeds", len(bias)] for name, (_, bias) in heads.items()})


class _Graph:
    """Quantises as it builds, if it is given `ranges`."""

    def __init__(self, layers: Layers, ranges: Ranges | None) -> None:
        self.layers, self.ranges = layers, ranges
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.activations: list[str] = []
        self.steps: dict[str, np.float32] = {}

    def features(self) -> str:
        """Each channel's peak, which sees a small flaw anywhere, and its mean over the middle, where the seed is."""
        pooled = []
        for maps, side, channels in self.backbone():
            line = np.linspace(-1, 1, side) ** 2
            middle = np.exp(-(line[:, None] + line) / 0.4).astype(np.float32)
            kernel = np.tile(middle / middle.sum(), (channels, 1, 1, 1))
            pooled += [
                self.node("MaxPool", maps, kernel_shape=[side] * 2),
                self.conv(maps, kernel, np.zeros(channels, np.float32), group=channels),
            ]
        joined = self.node("Flatten", self.node("Concat", *pooled, axis=1))
        return self.node("Sqrt", self.node("Relu", joined), output="features")

    def backbone(self) -> list[tuple[str, int, int]]:
        """The name, side and channel count of the maps that features are pooled from."""
        # ImageNet's normalisation goes into the first layer, so that pixels enter it at their own 8 bits. Its weights
        # are rounded before the mean is folded in, or their rounding errors would be multiplied by it.
        weight, bias = self.layers["conv1"]
        weight = weight / _IMAGENET_SPREAD[:, None, None]
        step = np.abs(weight).max((1, 2, 3), keepdims=True) / _WEIGHT_PEAK + 1e-12
        weight = (weight / step).round() * step
        bias = bias - weight.sum((2, 3)) @ _IMAGENET_MEAN
        x = self.node("Pad", "crops", np.array([0, 3, 3, 0] * 2), np.uint8(PADDING_LEVEL))
        x = self.node("Transpose", self.node("Cast", x, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
        x = self.node("Mul", x, np.float32(1 / 255))
        if self.ranges:
            x = self.rounded(x, np.float32(1 / 255), np.uint8(0))
        x = self.activation(self.node("Relu", self.conv(x, weight, bias, strides=[2, 2])), "stem")
        x = self.activation(self.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), "pool")
        side, taps = CROP_PX // 4, []
        for block in BLOCKS:
            shortcut = self.layers.get(f"{block}.downsample.0")
            stride = 2 if shortcut else 1
            inner = self.node("Relu", self.conv(x, *self.layers[f"{block}.conv1"], strides=[stride] * 2, pads=[1] * 4))
            inner = self.activation(inner, f"{block}.inner")
            change = self.activation(self.conv(inner, *self.layers[f"{block}.conv2"], pads=[1] * 4), f"{block}.change")
            if shortcut:
                x = self.activation(self.conv(x, *shortcut, strides=[2, 2]), f"{block}.shortcut")
            x = self.activation(self.node("Relu", self.node("Add", change, x)), block)
            side //= stride
            names = {"layer1.0": [], "layer1.1": [x]}.get(block, [inner, x])
            taps += [(name, side, len(self.layers[f"{block}.conv2"][1])) for name in names]
        return taps

    def conv(self, x: str, weight: np.ndarray, bias: np.ndarray, **attributes: Any) -> str:
        operands: list[Any] = [weight, bias]
        if self.ranges:
            step = (np.abs(weight).max((1, 2, 3)) / _WEIGHT_PEAK).clip(np.abs(bias) / self.steps[x] / 2**30 + 1e-12)
            levels = (weight / step[:, None, None, None]).round().astype(np.int8)
            bias_step = step * self.steps[x]
            operands = [
                self.node("DequantizeLinear", levels, step, np.zeros(len(step), np.int8), axis=0),
                self.node("DequantizeLinear", (bias / bias_step).round().astype(np.int32), bias_step, axis=0),
            ]
        return self.node("Conv", x, *operands, **attributes)

    def activation(self, x: str, name: str) -> str:
        if self.ranges:
            low, high = self.ranges[name]
            zero = 128 if low < 0 else 0
            return self.rounded(x, np.float32(max(-low, high, 1e-3) * _HEADROOM / (255 - zero)), np.uint8(zero))
        self.activations.append(name)
        return self.node("Identity", x, output=name)

    def rounded(self, x: str, step: np.float32, zero: np.uint8) -> str:
        x = self.node("DequantizeLinear", self.node("QuantizeLinear", x, step, zero), step, zero)
        self.steps[x] = step
        return x

    def node(self, kind: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        """Add an operation on named values and constants, and give the name of its result."""
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        output = output or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def model(self, shapes: dict[str, list[Any]]) -> onnx.ModelProto:
        crops = helper.make_tensor_value_info("crops", TensorProto.UINT8, ["seeds", CROP_PX, CROP_PX, 3])
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
        graph = helper.make_graph(self.nodes, "grader", [crops], outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
