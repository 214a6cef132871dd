"""The papers' C3 block, and the inner units that it can hold."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from cottoneye.networks.blocks import Conv
from cottoneye.networks.depthwise import Depthwise
from cottoneye.networks.parts import Spec

SiluConv = partial(Conv, activation=nn.SiLU)


class Shortcut(nn.Sequential):
    """Layers whose input is added to their output."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class GhostConv(nn.Module):
    """Computes half its outputs, and derives the others from them by a 5×5 depthwise layer (Han et al., 2020)."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, activation: type[nn.Module] = nn.SiLU
    ) -> None:
        super().__init__()
        half = outputs // 2
        self.primary = Conv(inputs, half, kernel, stride, activation=activation)
        self.cheap = Depthwise(half, 5, activation=activation)

    def forward(self, features: Tensor) -> Tensor:
        primary = self.primary(features)
        return torch.cat([primary, self.cheap(primary)], 1)


class SqueezeExcite(nn.Module):
    """Weighs each channel by what the whole map holds (Hu et al., 2018)."""

    def __init__(self, width: int, ratio: int, bias: bool, gate: type[nn.Module]) -> None:
        super().__init__()
        narrow = width // ratio
        self.weigh = nn.Sequential(nn.Linear(width, narrow, bias), nn.ReLU(), nn.Linear(narrow, width, bias), gate())

    def forward(self, features: Tensor) -> Tensor:
        return features * self.weigh(features.mean((2, 3)))[..., None, None]


class C3(nn.Module):
    """Two halves, of which one runs through `units`. The units work at half of `outputs`."""

    def __init__(self, inputs: int, outputs: int, units: Iterable[nn.Module]) -> None:
        super().__init__()
        self.worked = nn.Sequential(SiluConv(inputs, outputs // 2, 1), *units)
        self.passed = SiluConv(inputs, outputs // 2, 1)
        self.join = SiluConv(outputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.join(torch.cat([self.worked(features), self.passed(features)], 1))


class UnitSpec(Spec, ABC):
    @abstractmethod
    def build(self, width: int) -> nn.Module:
        """A module that keeps the shape of its input."""


@dataclass(frozen=True)
class PlainUnit(UnitSpec):
    def build(self, width: int) -> nn.Module:
        return nn.Sequential(SiluConv(width, width, 1), SiluConv(width, width, 3))


@dataclass(frozen=True)
class GhostUnit(UnitSpec):
    def build(self, width: int) -> nn.Module:
        return nn.Sequential(GhostConv(width, width // 2, 1), GhostConv(width // 2, width, 1, activation=nn.Identity))


@dataclass(frozen=True)
class SeUnit(UnitSpec):
    """Makes a C3 block the bud paper's C3SE."""

    ratio: int = 16

    def build(self, width: int) -> nn.Module:
        excite = SqueezeExcite(width, self.ratio, bias=False, gate=nn.Sigmoid)
        return nn.Sequential(SiluConv(width, width // 2, 1), SiluConv(width // 2, width, 3), excite)


@dataclass(frozen=True)
class NoUnit(UnitSpec):
    """Leaves a C3 block hollow."""

    def build(self, width: int) -> nn.Module:
        return nn.Identity()
