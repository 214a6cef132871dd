"""A frozen backbone. One that runs in INT8 is quantised for the crops in hand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnx

from cottoneye.core.card import Card
from cottoneye.core.progress import Progress
from cottoneye.runtime.crops import CROP_PX
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.grader import run_in_batches
from cottoneye.teaching.augmentation import augmented
from cottoneye.teaching.dinov2 import Dinov2
from cottoneye.teaching.efficientnet import EfficientNet
from cottoneye.teaching.graph import Graph, Head

_CALIBRATION_CROPS = 48
_CHUNK = 64


@dataclass(frozen=True, eq=False)
class Seeds:
    crops: np.ndarray
    outlines: np.ndarray
    """In the photos that the crops were cut from."""


class Extractor:
    def __init__(self, backbone: EfficientNet | Dinov2, crops: np.ndarray) -> None:
        self._backbone, graph = backbone, Graph(None)
        backbone.features(graph)
        sample = crops[np.random.default_rng(0).permutation(len(crops))[:_CALIBRATION_CROPS]]
        ranges = _engine(graph.model()).run(sample) if graph.outputs else []
        self._ranges = dict(zip(graph.outputs, ranges, strict=True))

    def views(self, seeds: Seeds, rotations: int, varied: int, progress: Progress) -> np.ndarray:
        """Seeds × views × features: first the `rotations` that grading uses, and then the `varied` ones."""
        rng, chunks = np.random.default_rng(0), []
        for start in range(0, len(seeds.crops), _CHUNK):
            progress("Learning", start, len(seeds.crops))
            crops, edges = seeds.crops[start : start + _CHUNK], seeds.outlines[start : start + _CHUNK]
            views = [np.rot90(crops, quarters, (1, 2)) for quarters in range(rotations)]
            views += [np.stack([augmented(rng, *one) for one in zip(crops, edges, strict=True)]) for _ in range(varied)]
            chunks.append(np.stack([run_in_batches(self._engine, view)[0] for view in views], 1).astype(np.float16))
        return np.concatenate(chunks)

    def model(self, heads: dict[str, Head]) -> onnx.ModelProto:
        """From crops to an output for each of the `heads`, and then the features."""
        graph = Graph(self._ranges)
        features = graph.node("Identity", self._backbone.features(graph), output="features")
        for name, head in heads.items():
            graph.head(features, name, head)
        graph.outputs.append(features)
        return graph.model()

    @cached_property
    def _engine(self) -> Engine:
        return _engine(self.model({}))


def model_file(graph: onnx.ModelProto) -> bytes:
    """For a network that is only a part of a taught model."""
    return Card(kind="taught", classes=[], input_px=CROP_PX, trained_on="").model_file(graph)


def _engine(graph: onnx.ModelProto) -> Engine:
    return Engine("backbone", content=model_file(graph))
