"""The default network's parts: 3×3 convolutions and ReLU only, as these gain most from INT8 and train fastest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import interpolate

from cottoneye.networks.blocks import Conv, Residual
from cottoneye.networks.parts import BackboneSpec, Head, HeadSpec, NeckSpec, Pyramid


class Stages(Pyramid):
    """A backbone of stages in a row, the last three of which feed the neck."""

    def __init__(self, stages: Sequence[nn.Module], widths: Sequence[int]) -> None:
        super().__init__()
        self.stages, self.widths = nn.ModuleList(stages), widths

    def forward(self, features: Tensor) -> list[Tensor]:
        return [features := stage(features) for stage in self.stages][-3:]


@dataclass(frozen=True)
class PlainBackbone(BackboneSpec):
    """Widths and residual layers at strides 4, 8, 16 and 32."""

    widths: tuple[int, ...] = (32, 64, 96, 128)
    depths: tuple[int, ...] = (1, 2, 3, 2)

    def build(self) -> Pyramid:
        first = self.widths[0]
        stem = nn.Sequential(Conv(3, first // 2, stride=2), Conv(first // 2, first, stride=2))
        entries = [stem, *(Conv(inputs, outputs, stride=2) for inputs, outputs in pairwise(self.widths))]
        stages = [
            nn.Sequential(entry, *(Residual(width) for _ in range(depth)))
            for entry, width, depth in zip(entries, self.widths, self.depths, strict=True)
        ]
        return Stages(stages, self.widths[1:])


class _TopDown(Pyramid):
    def __init__(self, widths: Sequence[int], width: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(Conv(inputs, width, 1) for inputs in widths)
        self.widths = [width] * len(widths)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels = [lateral(level) for lateral, level in zip(self.laterals, features, strict=True)]
        for index in reversed(range(len(levels) - 1)):
            levels[index] = levels[index] + interpolate(levels[index + 1], scale_factor=2.0)
        return levels


@dataclass(frozen=True)
class TopDownNeck(NeckSpec):
    """Adds each coarser level to the next finer one."""

    width: int = 48

    def build(self, widths: Sequence[int]) -> Pyramid:
        return _TopDown(widths, self.width)


class _AnchorFree(Head):
    def __init__(self, widths: Sequence[int], classes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Conv(width, width) for width in widths)
        outputs = [nn.Conv2d(width, 4 + classes, 1) for width in widths]
        for output in outputs:
            assert output.bias is not None
            nn.init.normal_(output.weight, std=0.01)
            # Start with centred boxes of three cells, and with one cell in a hundred holding an object.
            output.bias.data[:2], output.bias.data[2:4], output.bias.data[4:] = 0, math.log(3), math.log(0.01 / classes)
        self.outputs = nn.ModuleList(outputs)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        return [out(layer(level)) for layer, out, level in zip(self.layers, self.outputs, features, strict=True)]

    def cells(self, raw: Tensor, level: int) -> Tensor:
        return raw.permute(0, 2, 3, 1)


@dataclass(frozen=True)
class AnchorFreeHead(HeadSpec):
    """One box and one score per class for every cell."""

    def build(self, widths: Sequence[int], classes: int) -> Head:
        return _AnchorFree(widths, classes)
