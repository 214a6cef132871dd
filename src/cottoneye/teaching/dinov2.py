"""The second look's features: DINOv2-small (Oquab et al., 2023), a vision transformer."""

import cv2
import numpy as np
from onnx import TensorProto

from cottoneye.runtime.crops import CROP_PX
from cottoneye.teaching.graph import IMAGENET_MEAN, IMAGENET_SPREAD, Graph, Head, middle_weights

PATCH_PX, HEADS = 14, 6
GRID = 12
"""Patches a side."""
TAPS = (3, 6, 9, 12)
"""The blocks that features are pooled from, counted from 1."""


class Dinov2:
    NAME, REPOSITORY, SIZE_MB = "DINOv2-small", "facebook/dinov2-small", 88
    PENALTY = 6e-4

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        def linear(name: str) -> Head:
            return tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]

        def after_norm(norm: str, *names: str) -> Head:
            weight, bias = (np.concatenate(part, -1) for part in zip(*map(linear, names), strict=True))
            gain, shift = linear(norm)
            return gain[:, None] * weight, shift @ weight + bias

        def scaled(name: str, scale: str) -> Head:
            weight, bias = linear(name)
            return weight * tensors[scale], bias * tensors[scale]

        self._blocks = [
            {
                "attend": after_norm(
                    f"{at}norm1", *(f"{at}attention.attention.{x}" for x in ("query", "key", "value"))
                ),
                "merge": scaled(f"{at}attention.output.dense", f"{at}layer_scale1.lambda1"),
                "widen": after_norm(f"{at}norm2", f"{at}mlp.fc1"),
                "narrow": scaled(f"{at}mlp.fc2", f"{at}layer_scale2.lambda1"),
            }
            for at in (f"encoder.layer.{number}." for number in range(TAPS[-1]))
        ]
        weight, bias = (tensors[f"embeddings.patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
        weight = weight / IMAGENET_SPREAD[:, None, None]
        self._patches, self._width = (weight / 255, bias - weight.sum((2, 3)) @ IMAGENET_MEAN), len(bias)
        places = tensors["embeddings.position_embeddings"][0]
        maps = places[1:].T.reshape(self._width, round((len(places) - 1) ** 0.5), -1)
        resized = np.stack([cv2.resize(one, (GRID, GRID), interpolation=cv2.INTER_CUBIC).ravel() for one in maps], 1)
        self._places = np.vstack([places[0] + tensors["embeddings.cls_token"].ravel(), resized])

    def features(self, graph: Graph) -> str:
        """Of each tapped block: every channel's peak, trough and mean over the middle, and the class token."""
        x, pooled = self._tokens(graph), []
        for number in range(len(self._blocks)):
            mixed = self._attention(graph, self._linear(graph, self._normed(graph, x), number, "attend"))
            x = graph.node("Add", x, self._linear(graph, mixed, number, "merge"))
            wide = _gelu(graph, self._linear(graph, self._normed(graph, x), number, "widen"))
            x = graph.node("Add", x, self._linear(graph, wide, number, "narrow"))
            if number + 1 in TAPS:
                normed = self._normed(graph, x)
                patches = graph.node("Slice", normed, *np.array([[1], [1 + GRID**2], [1]]))
                means = np.array([np.eye(1 + GRID**2)[0], np.append(0, middle_weights(GRID))], np.float32)
                pooled += [graph.node(end, patches, axes=[1]) for end in ("ReduceMax", "ReduceMin")]
                pooled.append(graph.node("MatMul", means, normed))
        return graph.node("Flatten", graph.node("Concat", *pooled, axis=1))

    def _tokens(self, graph: Graph) -> str:
        x = graph.node("Transpose", graph.node("Cast", "crops", to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
        zoom = np.array([1, 1, *[GRID * PATCH_PX / CROP_PX] * 2], np.float32)
        x = graph.node("Resize", x, "", zoom, mode="linear")
        x = graph.node("Conv", x, *self._patches, strides=[PATCH_PX] * 2)
        x = graph.node("Transpose", graph.node("Reshape", x, np.array([0, 0, -1])), perm=[0, 2, 1])
        return graph.node("Add", graph.node("Pad", x, np.array([0, 1, 0, 0, 0, 0])), self._places)

    def _normed(self, graph: Graph, x: str) -> str:
        return graph.node("LayerNormalization", x, np.ones(self._width, np.float32), epsilon=1e-6)

    def _attention(self, graph: Graph, joined: str) -> str:
        width = self._width
        query, key, value = (
            graph.node("Transpose", graph.node("Reshape", part, np.array([0, 0, HEADS, width // HEADS])), perm=order)
            for number, order in enumerate(([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]))
            for part in [graph.node("Slice", joined, *np.array([[number * width], [(number + 1) * width], [2]]))]
        )
        likeness = graph.node("Mul", graph.node("MatMul", query, key), np.float32((HEADS / width) ** 0.5))
        mixed = graph.node("MatMul", graph.node("Softmax", likeness), value)
        return graph.node("Reshape", graph.node("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, width]))

    def _linear(self, graph: Graph, x: str, block: int, layer: str) -> str:
        (weight, bias), name = self._blocks[block][layer], f"{layer}{block}"
        if not graph.ranges:
            graph.watch(x, name, len(weight))
            return graph.node("Add", graph.node("MatMul", x, weight), bias)
        # A few channels are far larger than the rest. Half of that goes to the weights (Xiao et al., 2023).
        low, high = graph.ranges[name]
        middle, reach = (low + high) / 2, (high - low) / 2 + 1e-4
        smoothing = np.sqrt(reach / (np.abs(weight).max(1) + 1e-6))
        x = graph.node("Add", graph.node("Mul", x, 1 / smoothing), -middle / smoothing)
        x, levels = graph.within(x, (reach / smoothing).max()), graph.weights(weight * smoothing[:, None])
        return graph.node("Add", graph.node("MatMul", x, levels), bias + middle @ weight)


def _gelu(graph: Graph, x: str) -> str:
    """In the form that both engines know, and fuse."""
    gate = graph.node("Add", graph.node("Erf", graph.node("Div", x, np.float32(2**0.5))), np.float32(1))
    return graph.node("Mul", graph.node("Mul", x, gate), np.float32(0.5))
