"""The ShuffleNetV2 backbone (Ma et al., 2018)."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from cottoneye.networks.blocks import Conv
from cottoneye.networks.depthwise import Depthwise
from cottoneye.networks.parts import BackboneSpec, Pyramid
from cottoneye.networks.plain import Stages

_STEM = 32


def _separable(inputs: int, outputs: int, stride: int, activation: type[nn.Module]) -> nn.Sequential:
    return nn.Sequential(Depthwise(inputs, 3, stride), Conv(inputs, outputs, 1, activation=activation))


def _branch(inputs: int, outputs: int, stride: int, activation: type[nn.Module]) -> nn.Sequential:
    return nn.Sequential(
        Conv(inputs, outputs, 1, activation=activation), _separable(outputs, outputs, stride, activation)
    )


def _routes(half: int, depth: int) -> list[dict[int, int]]:
    """For each branch, how many of its channels, in order, the shuffles bring to which unit. `depth` is the output."""
    routes: list[Counter[int]] = [Counter() for _ in range(depth + 2)]
    passed = [0] * half
    for reader in range(depth + 1):
        shuffled = [branch for kept in passed for branch in (kept, reader + 1)]
        passed, read = (shuffled[:half], shuffled[half:]) if reader < depth else ([], shuffled)
        for branch in read:
            routes[branch][reader] += 1
    # Each unit takes the last of the channels that are left.
    return [dict(reversed(route.items())) for route in routes]


class ShuffleStage(nn.Module):
    """A stride-2 unit, then `depth` units that each work on half of the channels and shuffle the halves together.

    A shuffle only decides which unit reads a channel next, and the 1×1 layer that reads it takes any order. So each
    branch is cut up once and its pieces go straight to their readers, which spares copying every channel in every unit.
    """

    def __init__(self, inputs: int, width: int, depth: int, activation: type[nn.Module]) -> None:
        super().__init__()
        half = width // 2
        self.left, self.right = _separable(inputs, half, 2, activation), _branch(inputs, half, 2, activation)
        self.units = nn.ModuleList(_branch(half, half, 1, activation) for _ in range(depth))
        self.routes = _routes(half, depth)

    def forward(self, features: Tensor) -> Tensor:
        pieces: defaultdict[int, list[Tensor]] = defaultdict(list)

        def send(branch: Tensor, route: dict[int, int]) -> None:
            for reader, piece in zip(route, branch.split(list(route.values()), 1), strict=True):
                pieces[reader].append(piece)

        send(self.left(features), self.routes[0])
        send(self.right(features), self.routes[1])
        for index, unit in enumerate(self.units):
            send(unit(torch.cat(pieces[index], 1)), self.routes[index + 2])
        return torch.cat(pieces[len(self.units)], 1)


@dataclass(frozen=True)
class ShuffleBackbone(BackboneSpec):
    """Widths and plain units at strides 8, 16 and 32. With `hard_swish` it is the bud paper's Gz-ShuffleNetV2."""

    widths: tuple[int, ...] = (128, 256, 512)
    depths: tuple[int, ...] = (3, 7, 3)
    hard_swish: bool = False

    def build(self) -> Pyramid:
        activation = nn.Hardswish if self.hard_swish else nn.ReLU
        stages = [
            ShuffleStage(inputs, width, depth, activation)
            for (inputs, width), depth in zip(pairwise((_STEM, *self.widths)), self.depths, strict=True)
        ]
        return Stages([nn.Sequential(Conv(3, _STEM, 3, 2), nn.MaxPool2d(3, 2, 1)), *stages], self.widths)
