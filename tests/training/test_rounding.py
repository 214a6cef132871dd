import numpy as np
import onnx
import onnxruntime
import torch

from cottoneye import read_image
from cottoneye.networks.network import Network
from cottoneye.networks.specs import find_spec
from cottoneye.training.graph import float_graph, int8_graph
from cottoneye.training.rounding import round_kernels


def kernels(graph):
    return {one.name: onnx.numpy_helper.to_array(one) for one in graph.graph.initializer if len(one.dims) == 4}


def outputs(graph, images):
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"images": images})[0]


def test_errors_cancel_on_other_photos_and_the_quantiser_keeps_the_rounding(drawn_set):
    torch.manual_seed(0)
    graph = float_graph(Network(find_spec("plain"), 3))
    seen, unseen = np.split(np.stack([read_image(sample.path) for sample in drawn_set.samples[:16]]), 2)
    plainly = onnx.load_from_string(graph.SerializeToString())
    for tensor in (one for one in plainly.graph.initializer if len(one.dims) == 4 and "outputs" not in one.name):
        weights = onnx.numpy_helper.to_array(tensor)
        step = np.abs(weights).max((1, 2, 3), keepdims=True) / 64
        tensor.CopyFrom(onnx.numpy_helper.from_array((weights / step).round() * step, tensor.name))
    rounded = round_kernels(graph, [node.name for node in graph.graph.node if "outputs" in node.name], seen)
    ours, plain = (np.abs(outputs(one, unseen) - outputs(graph, unseen)).mean() for one in (rounded, plainly))
    assert 0 < ours < plain / 2

    stored = kernels(int8_graph(graph, seen))
    hidden = {name: weights for name, weights in kernels(rounded).items() if "outputs" not in name}
    assert len(hidden) == 19
    for name, weights in hidden.items():
        levels = 64 * weights / np.abs(weights).max((1, 2, 3), keepdims=True)
        np.testing.assert_allclose(stored[f"{name}_quantized"], levels, atol=0.01)
