"""A trained network as an ONNX graph, in float and in INT8."""

import copy
import io
import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor, nn

from cottoneye.core.errors import CottoneyeError
from cottoneye.networks.network import Network
from cottoneye.networks.parts import STRIDES
from cottoneye.training.rounding import round_kernels
from cottoneye.training.targets import as_input

_OPSET = 17
_INPUT = "images"
_CHECKED_SHAPES = ((1, 128, 128, 3), (2, 96, 224, 3))
_TOLERANCE = 2e-3


class Deployed(nn.Module):
    """A network with the inputs and outputs of a model file, on the CPU."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).cpu()
        self.eval()

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.network.cells(self.network(as_input(images)))


def float_graph(network: Network) -> onnx.ModelProto:
    return traced(Deployed(network), [f"stride_{stride}" for stride in STRIDES])


@torch.no_grad()
def traced(deployed: nn.Module, outputs: list[str]) -> onnx.ModelProto:
    """Export for any batch and any size, and check the result against PyTorch on a square and an oblong input."""
    file = io.BytesIO()
    axes = {name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in (_INPUT, *outputs)}
    example = torch.zeros(1, 64, 64, 3, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter needs no further package and takes under a second. The check below vouches for it.
        torch.onnx.export(
            deployed,
            (example,),
            file,  # type: ignore[arg-type]
            input_names=[_INPUT],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    session = onnxruntime.InferenceSession(file.getvalue(), providers=["CPUExecutionProvider"])
    for shape in _CHECKED_SHAPES:
        images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        for got, wanted in zip(session.run(None, {_INPUT: images}), deployed(torch.from_numpy(images)), strict=True):
            if got.shape != wanted.shape or np.abs(got - wanted.numpy()).max() > _TOLERANCE * wanted.abs().max():
                raise CottoneyeError("export_differs", shape=shape)
    return onnx.load_from_string(file.getvalue())


class _Feed(CalibrationDataReader):
    def __init__(self, images: Iterable[np.ndarray]) -> None:
        self._feeds = ({_INPUT: image[None]} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _last_nodes(graph: onnx.ModelProto) -> list[str]:
    """The output convolutions and what follows them, which stay in float.

    Their one map holds both box sizes and logits down to -100, and 256 levels cannot serve the two.
    """
    last, feeding = [], set[str]()
    for node in reversed(graph.graph.node):
        feeds_convolution = not feeding.isdisjoint(node.output)
        if not feeds_convolution:
            last.append(node.name)
        if feeds_convolution or node.op_type == "Conv":
            feeding.update(node.input)
    return last


def int8_graph(graph: onnx.ModelProto, images: np.ndarray) -> onnx.ModelProto:
    """Quantise to the QDQ form that both engines run, with each layer's range measured on `images`."""
    # The quantiser gives its advice through the root logger.
    quiet = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
            spared = _last_nodes(graph)
            onnx.save(round_kernels(graph, spared, images), source)
            quantize_static(
                source,
                target,
                _Feed(images),
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Concat", "MaxPool"],
                nodes_to_exclude=spared,
                activation_type=QuantType.QUInt8,
                per_channel=True,
                # Seven-bit weights cannot saturate the 16-bit sums of processors without VNNI.
                reduce_range=True,
            )
            return onnx.load(target)
    finally:
        logging.disable(quiet)
