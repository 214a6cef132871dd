"""YOLOv5s's backbone and neck, with the changes that the papers make to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from cottoneye.networks.carafe import Carafe
from cottoneye.networks.parts import BackboneSpec, NeckSpec, Pyramid
from cottoneye.networks.plain import Stages
from cottoneye.networks.units import C3, GhostConv, GhostUnit, PlainUnit, Shortcut, SiluConv, UnitSpec


class _Sppf(nn.Module):
    """Joins a map with its maxima over 5, 9 and 13 cells."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow, self.join = SiluConv(width, width // 2, 1), SiluConv(2 * width, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(max_pool2d(pooled[-1], 5, 1, 2))
        return self.join(torch.cat(pooled, 1))


@dataclass(frozen=True)
class CspBackbone(BackboneSpec):
    """Widths and inner units at strides 4, 8, 16 and 32."""

    widths: tuple[int, ...] = (64, 128, 256, 512)
    depths: tuple[int, ...] = (1, 2, 3, 1)
    ghost: bool = False

    def build(self) -> Pyramid:
        conv, unit = (GhostConv, GhostUnit()) if self.ghost else (SiluConv, PlainUnit())
        stem = self.widths[0] // 2
        stages = [
            nn.Sequential(
                conv(inputs, width, 3, 2), C3(width, width, [Shortcut(unit.build(width // 2)) for _ in range(depth)])
            )
            for (inputs, width), depth in zip(pairwise((stem, *self.widths)), self.depths, strict=True)
        ]
        stages[-1].append(_Sppf(self.widths[-1]))
        return Stages([SiluConv(3, stem, 6, 2), *stages], self.widths[1:])


@dataclass(frozen=True)
class PanNeck(NeckSpec):
    """Down the pyramid and up again, through four C3 blocks at strides 16, 8, 16 and 32 that hold the `slots`."""

    slots: tuple[UnitSpec, ...] = (PlainUnit(),) * 4
    carafe: bool = False
    ghost: bool = False
    width: int = 128
    """At stride 8. It doubles with each level."""

    def build(self, widths: Sequence[int]) -> Pyramid:
        return _Pan(self, widths)


class _Pan(Pyramid):
    def __init__(self, spec: PanNeck, widths: Sequence[int]) -> None:
        super().__init__()
        conv = GhostConv if spec.ghost else SiluConv
        self.widths = fine, middle, coarse = spec.width, 2 * spec.width, 4 * spec.width
        self.laterals = nn.ModuleList([conv(widths[2], middle, 1), conv(middle, fine, 1)])
        self.ups = nn.ModuleList(
            Carafe(width) if spec.carafe else nn.Upsample(scale_factor=2.0) for width in (middle, fine)
        )
        self.downs = nn.ModuleList(conv(width, width, 3, 2) for width in (fine, middle))
        shapes = (middle + widths[1], middle), (fine + widths[0], fine), (middle, middle), (coarse, coarse)
        self.slots = nn.ModuleList(
            C3(inputs, width, [unit.build(width // 2)])
            for (inputs, width), unit in zip(shapes, spec.slots, strict=True)
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = features
        coarse = self.laterals[0](coarse)
        middle = self.laterals[1](self.slots[0](torch.cat([self.ups[0](coarse), middle], 1)))
        fine = self.slots[1](torch.cat([self.ups[1](middle), fine], 1))
        middle = self.slots[2](torch.cat([self.downs[0](fine), middle], 1))
        return [fine, middle, self.slots[3](torch.cat([self.downs[1](middle), coarse], 1))]
