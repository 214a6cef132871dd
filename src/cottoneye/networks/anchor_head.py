"""YOLOv5's head: three anchors a cell, each with an objectness, a box and the classes."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from cottoneye.networks.parts import STRIDES, Head, HeadSpec

REFERENCE_PX = 640
"""The side of the pictures for which YOLOv5 states its priors and gains."""

_LEAST_DOUBT = 1e-4


class Anchored(Head):
    """An anchor's channels are objectness, x, y, width, height, then the classes."""

    anchors = 3
    sides_px: Tensor
    """Width and height by level and anchor. As a buffer it is stored and resumed with the weights."""

    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.fields = 5 + classes
        outputs = [nn.Conv2d(width, self.anchors * self.fields, 1) for width in widths]
        for output, stride in zip(outputs, STRIDES, strict=True):
            assert output.bias is not None
            # Start with eight objects in a picture, and with every class about as likely as the others.
            bias = output.bias.data.view(self.anchors, self.fields)
            bias[:, 0], bias[:, 5:] = math.log(8 * (stride / REFERENCE_PX) ** 2), math.log(0.6 / (classes - 0.99))
        self.outputs = nn.ModuleList(outputs)
        self.register_buffer("sides_px", 4.0 * torch.tensor(STRIDES).view(-1, 1, 1).repeat(1, self.anchors, 2))

    def fit(self, sides_px: np.ndarray) -> None:
        """k-means on the logarithms, since boxes are matched to anchors by ratio."""
        from scipy.cluster.vq import kmeans2

        # Training turns its pictures, so each box also comes on its side.
        logs = np.log(np.concatenate([sides_px, sides_px[:, ::-1]]).clip(min=1), dtype=float)
        logs = logs[logs.sum(1).argsort(kind="stable")]
        starts = [len(logs) * (2 * index + 1) // self.sides_px.numel() for index in range(self.sides_px.numel() // 2)]
        with warnings.catch_warnings(action="ignore"):  # With few distinct boxes a cluster is empty, and stays put.
            centres, _ = kmeans2(logs, logs[starts], iter=30, minit="matrix")
        self.sides_px.copy_(torch.from_numpy(np.exp(centres[centres.sum(1).argsort()])).view_as(self.sides_px))

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        return [output(level) for output, level in zip(self.outputs, features, strict=True)]

    def by_anchor(self, raw: Tensor) -> Tensor:
        """A raw map as N × rows × columns × anchors × channels."""
        return raw.permute(0, 2, 3, 1).reshape(-1, raw.shape[2], raw.shape[3], self.anchors, self.fields).float()

    def cells(self, raw: Tensor, level: int) -> Tensor:
        # The INT8 quantiser would round a sum or a concatenation, and give boxes the coarse steps of the logits. So
        # there is neither: every formula runs on every channel, and `where` picks.
        logits, channel = self.by_anchor(raw), torch.arange(self.fields - 1, device=raw.device)
        surprise = softplus(-logits)  # −log σ. ONNX Runtime's sigmoid is too rough near 0 to take its logarithm.
        offsets = (logits[..., 1:] / 2).tanh()
        log_sides = (4 * self.sides_px[level][:, channel % 2] / STRIDES[level]).log() - 2 * surprise[..., 1:]
        log_scores = -surprise[..., :1] - surprise[..., 1:]
        log_odds = log_scores - (1 - log_scores.exp()).clamp(min=_LEAST_DOUBT).log()
        return torch.where(channel < 2, offsets, torch.where(channel < 4, log_sides, log_odds)).flatten(3)


@dataclass(frozen=True)
class AnchorHead(HeadSpec):
    """Its anchors are fitted to the training boxes. It needs the assigner "anchors"."""

    def build(self, widths: Sequence[int], classes: int) -> Head:
        return Anchored(widths, classes)
