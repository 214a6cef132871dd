"""The first look's features: three stages of ResNet-18."""

from typing import Any

import numpy as np
from onnx import TensorProto

from cottoneye.runtime.crops import CROP_PX, PADDING_LEVEL
from cottoneye.teaching.graph import IMAGENET_MEAN, IMAGENET_SPREAD, WEIGHT_PEAK, Graph, middle_weights

BLOCKS = [f"layer{stage}.{block}" for stage in (1, 2, 3) for block in (0, 1)]


class ResNet:
    NAME, REPOSITORY, SIZE_MB = "ResNet-18", "timm/resnet18.a1_in1k", 47
    PENALTY = 1e-4
    """For the ridge. Accuracy is flat from half of this to twice it."""

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        if any(name.startswith("layer1.2.") for name in tensors):
            raise ValueError("a deeper network")
        norms = {"conv1": "bn1"} | {f"{block}.conv{n}": f"{block}.bn{n}" for block in BLOCKS for n in (1, 2)}
        norms |= {f"layer{stage}.0.downsample.0": f"layer{stage}.0.downsample.1" for stage in (2, 3)}
        self._layers = {conv: _folded(tensors, conv, norm) for conv, norm in norms.items()}

    def features(self, graph: Graph) -> str:
        """Each channel's peak, which sees a small flaw anywhere, and its mean over the middle."""
        pooled = []
        for maps, side, channels in self._taps(graph):
            kernel = np.tile(middle_weights(side), (channels, 1, 1, 1))
            pooled += [
                graph.node("MaxPool", maps, kernel_shape=[side] * 2),
                _conv(graph, maps, kernel, np.zeros(channels, np.float32), group=channels),
            ]
        joined = graph.node("Flatten", graph.node("Concat", *pooled, axis=1))
        return graph.node("Sqrt", graph.node("Relu", joined))

    def _taps(self, graph: Graph) -> list[tuple[str, int, int]]:
        """The name, side and channel count of the maps that features are pooled from."""
        x, side, taps = self._stem(graph), CROP_PX // 4, []
        for block in BLOCKS:
            first, second = (self._layers[f"{block}.conv{number}"] for number in (1, 2))
            shortcut = self._layers.get(f"{block}.downsample.0")
            stride = 2 if shortcut else 1
            inner = graph.node("Relu", _conv(graph, x, *first, strides=[stride] * 2, pads=[1] * 4))
            inner = _activation(graph, inner, f"{block}.inner")
            change = _activation(graph, _conv(graph, inner, *second, pads=[1] * 4), f"{block}.change")
            if shortcut:
                x = _activation(graph, _conv(graph, x, *shortcut, strides=[2, 2]), f"{block}.shortcut")
            x = _activation(graph, graph.node("Relu", graph.node("Add", change, x)), block)
            side //= stride
            names = {"layer1.0": [], "layer1.1": [x]}.get(block, [inner, x])
            taps += [(name, side, len(second[1])) for name in names]
        return taps

    def _stem(self, graph: Graph) -> str:
        # ImageNet's normalisation goes into the first layer, so that pixels enter it at their own 8 bits. Its weights
        # are rounded before the mean is folded in, or their rounding errors would be multiplied by it.
        weight, bias = self._layers["conv1"]
        weight = weight / IMAGENET_SPREAD[:, None, None]
        step = np.abs(weight).max((1, 2, 3), keepdims=True) / WEIGHT_PEAK + 1e-12
        weight = (weight / step).round() * step
        bias = bias - weight.sum((2, 3)) @ IMAGENET_MEAN
        x = graph.node("Pad", "crops", np.array([0, 3, 3, 0] * 2), np.uint8(PADDING_LEVEL))
        x = graph.node("Transpose", graph.node("Cast", x, to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
        x = graph.node("Mul", x, np.float32(1 / 255))
        if graph.ranges:
            x = graph.rounded(x, np.float32(1 / 255), np.uint8(0))
        x = _activation(graph, graph.node("Relu", _conv(graph, x, weight, bias, strides=[2, 2])), "stem")
        return _activation(graph, graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), "pool")


def _folded(tensors: dict[str, np.ndarray], conv: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
    """Weight and bias of a convolution with its batch normalisation."""
    gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
    weight = tensors[f"{conv}.weight"] * gain[:, None, None, None]
    bias = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
    return weight.astype(np.float32), bias.astype(np.float32)


def _conv(graph: Graph, x: str, weight: np.ndarray, bias: np.ndarray, **attributes: Any) -> str:
    if not graph.ranges:
        return graph.node("Conv", x, weight, bias, **attributes)
    step = (np.abs(weight).max((1, 2, 3)) / WEIGHT_PEAK).clip(np.abs(bias) / graph.steps[x] / 2**30 + 1e-12)
    bias_step = step * graph.steps[x]
    levels = graph.node("DequantizeLinear", (bias / bias_step).round().astype(np.int32), bias_step, axis=0)
    return graph.node("Conv", x, graph.weights(weight, step, 0), levels, **attributes)


def _activation(graph: Graph, x: str, name: str) -> str:
    if graph.ranges:
        return graph.within(x, *graph.ranges[name].ravel())
    graph.watch(x, name)
    return x
