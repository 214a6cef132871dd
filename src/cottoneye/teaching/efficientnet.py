"""The first look's features: the early blocks of EfficientNet-B0 (Tan and Le, 2019), whose weights are bundled."""

from typing import Any

import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file

from cottoneye.models import FIRST_LOOK_WEIGHTS
from cottoneye.runtime.crops import CROP_PX
from cottoneye.teaching.graph import IMAGENET_MEAN, IMAGENET_SPREAD, Graph, middle_weights

STRIDES = {"0.0": 1, "1.0": 2, "1.1": 1, "2.0": 2, "2.1": 1, "3.0": 2, "3.1": 1, "3.2": 1, "4.0": 1}
"""Of the blocks that are used. Later ones know more of ImageNet's things, and less of a seed's coat."""
_TAPS = ("2.0", "2.1", "3.0", "3.1", "3.2", "4.0")
_LEAST_ACTIVATION = -0.3  # Of x · sigmoid(x).


class EfficientNet:
    """It is small enough to run in float."""

    REPOSITORY = "timm/efficientnet_b0.ra_in1k"
    PENALTY = 2e-4
    """For the ridge. Accuracy is flat from half of this to twice it."""

    def __init__(self) -> None:
        self._tensors = {name: one.astype(np.float32) for name, one in load_file(FIRST_LOOK_WEIGHTS).items()}

    def features(self, graph: Graph) -> str:
        """Of the tapped blocks' wide maps: the peaks, which see a small flaw anywhere, and the means of the middle."""
        x = graph.node("Transpose", graph.node("Cast", "crops", to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
        mean, spread = (255 * values[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_SPREAD))
        x = graph.node("Add", graph.node("Mul", x, 1 / spread), -mean / spread)
        x, side, pooled = _swish(graph, self._conv(graph, x, "conv_stem", "bn1", 2)), CROP_PX // 2, []
        for block, stride in STRIDES.items():
            at, side = f"blocks.{block}.", side // stride
            if block == "0.0":
                wide = _swish(graph, self._conv(graph, x, f"{at}conv_dw", f"{at}bn1"))
                x = self._conv(graph, self._excited(graph, wide, at), f"{at}conv_pw", f"{at}bn2")
                continue
            wide = _swish(graph, self._conv(graph, x, f"{at}conv_pw", f"{at}bn1"))
            wide = _swish(graph, self._conv(graph, wide, f"{at}conv_dw", f"{at}bn2", stride))
            if block in _TAPS:
                kernel = np.tile(middle_weights(side), (channels := len(self._tensors[f"{at}bn2.bias"]), 1, 1, 1))
                pooled.append(graph.node("MaxPool", wide, kernel_shape=[side] * 2))
                pooled.append(graph.node("Conv", wide, kernel, group=channels))
            if block != _TAPS[-1]:
                change = self._conv(graph, self._excited(graph, wide, at), f"{at}conv_pwl", f"{at}bn3")
                x = change if block.endswith("0") else graph.node("Add", x, change)
        joined = graph.node("Flatten", graph.node("Concat", *pooled, axis=1))
        return graph.node("Sqrt", graph.node("Sub", joined, np.float32(_LEAST_ACTIVATION)))

    def _conv(self, graph: Graph, x: str, conv: str, norm: str, stride: int = 1) -> str:
        """With its batch normalisation folded in."""
        weight, scale, shift, mean, variance = (
            self._tensors[name]
            for name in (f"{conv}.weight", *(f"{norm}.{x}" for x in ("weight", "bias", "running_mean", "running_var")))
        )
        gain = scale / np.sqrt(variance + 1e-5)
        layout: dict[str, Any] = {"strides": [stride] * 2, "pads": [weight.shape[-1] // 2] * 4}
        layout["group"] = len(weight) if conv.endswith("dw") else 1
        return graph.node("Conv", x, weight * gain[:, None, None, None], shift - gain * mean, **layout)

    def _excited(self, graph: Graph, x: str, at: str) -> str:
        narrow, widen = (
            [self._tensors[f"{at}se.{layer}.{part}"] for part in ("weight", "bias")]
            for layer in ("conv_reduce", "conv_expand")
        )
        summary = _swish(graph, graph.node("Conv", graph.node("GlobalAveragePool", x), *narrow))
        return graph.node("Mul", x, graph.node("Sigmoid", graph.node("Conv", summary, *widen)))


def _swish(graph: Graph, x: str) -> str:
    return graph.node("Mul", x, graph.node("Sigmoid", x))
