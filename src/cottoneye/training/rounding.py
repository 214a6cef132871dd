"""Rounding a graph's kernels to the quantiser's steps, so that their errors cancel on real pictures.

Plain rounding turns brightness into false contrast, which drowns faint objects such as green buds on green leaves.
Here each weight's error is handed on to the weights whose inputs move with its own, as in GPTQ (Frantar et al., 2022).
"""

import copy
from collections.abc import Collection

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

_WEIGHT_STEPS = 64  # Either side of zero, with the quantiser's reduce_range.
_PATCHES = 4000
_BLOCK = 64 * 9  # The cost grows with the cube of the weights that are rounded together.
_DAMPING = 0.01


def round_kernels(graph: onnx.ModelProto, spared: Collection[str], images: np.ndarray) -> onnx.ModelProto:
    """A copy of the float graph in which all convolutions but the `spared` hold weights that quantise exactly."""
    graph = copy.deepcopy(graph)
    tensors = {tensor.name: tensor for tensor in graph.graph.initializer}
    layers = [n for n in graph.graph.node if n.op_type == "Conv" and n.name not in spared and n.input[1] in tensors]
    shapes = [tuple(tensors[layer.input[1]].dims[1:]) for layer in layers]
    for layer, patches in zip(layers, _patches(graph, layers, shapes, images), strict=True):
        tensor = tensors[layer.input[1]]
        weights = onnx.numpy_helper.to_array(tensor)
        step = np.abs(weights).max((1, 2, 3), keepdims=True) / _WEIGHT_STEPS + np.float32(1e-30)
        exact = (weights / step).reshape(len(weights), -1)
        blocks = (np.s_[:, first : first + _BLOCK] for first in range(0, exact.shape[1], _BLOCK))
        rounded = np.hstack([_round(exact[block], patches[block]) for block in blocks])
        tensor.CopyFrom(onnx.numpy_helper.from_array(rounded.reshape(weights.shape) * step, tensor.name))
    return graph


def _patches(
    graph: onnx.ModelProto, layers: list[onnx.NodeProto], shapes: list[tuple[int, ...]], images: np.ndarray
) -> list[np.ndarray]:
    """For each layer, rows of what one of its kernels sees at random places of the images."""
    probed, names = copy.deepcopy(graph), list(dict.fromkeys(layer.input[0] for layer in layers))
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(probed.SerializeToString(), providers=["CPUExecutionProvider"])
    rng, rows = np.random.default_rng(0), [list[np.ndarray]() for _ in layers]
    for image in images:
        inputs = dict(zip(names, session.run(names, {session.get_inputs()[0].name: image[None]}), strict=True))
        for layer, shape, own in zip(layers, shapes, rows, strict=True):
            features = inputs[layer.input[0]]
            # The groups of a grouped layer are pooled.
            groups = features.reshape(-1, shape[0], *features.shape[2:])
            padded = np.pad(groups, [(0, 0), (0, 0), *((side // 2, side // 2) for side in shape[1:])])
            windows = sliding_window_view(padded, shape, (1, 2, 3))
            places = rng.integers(windows.shape[:4], size=(_PATCHES // len(images) + 1, 4))
            own.append(windows[tuple(places.T)].reshape(len(places), -1))
    return [np.concatenate(own) for own in rows]


def _round(exact: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """Whole steps for kernels × weights, which change their products with the rows of `patches` little."""
    moments = (patches.T @ patches).astype(float)
    moments[np.diag_indices_from(moments)] += _DAMPING * moments.diagonal().mean() + 1e-12
    factor = np.linalg.cholesky(np.linalg.inv(moments))
    shares = (factor / factor.diagonal()).astype(np.float32)
    rounded, errors = np.empty_like(exact.T), np.zeros_like(exact.T)
    for index, own in enumerate(exact.T):
        wanted = own - shares[index, :index] @ errors[:index]
        # The quantiser takes its step from the largest weight, so that one stays.
        chosen = np.where(np.abs(own) > _WEIGHT_STEPS - 0.01, own, wanted)
        rounded[index] = chosen.round().clip(-_WEIGHT_STEPS, _WEIGHT_STEPS)
        errors[index] = wanted - rounded[index]
    return rounded.T
