"""Losses between predicted and true boxes, pair by pair."""

import math
from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

_TINY = 1e-7


class BoxPairs:
    """The terms that the IoU family of losses is made of, for boxes as left, top, right, bottom."""

    def __init__(self, predicted: Tensor, true: Tensor) -> None:
        self.predicted, self.true = predicted, true
        self.sides, self.true_sides = predicted[..., 2:] - predicted[..., :2], true[..., 2:] - true[..., :2]

    @cached_property
    def iou(self) -> Tensor:
        near, far = (
            self.predicted[..., :2].maximum(self.true[..., :2]),
            self.predicted[..., 2:].minimum(self.true[..., 2:]),
        )
        shared = _area((far - near).clamp(min=0))
        return shared / (_area(self.sides) + _area(self.true_sides) - shared + _TINY)

    @cached_property
    def enclosure(self) -> Tensor:
        """Width and height of the smallest box round both."""
        return self.predicted[..., 2:].maximum(self.true[..., 2:]) - self.predicted[..., :2].minimum(self.true[..., :2])

    @property
    def distance(self) -> Tensor:
        """d² / c²: the distance of the centres over the enclosure's diagonal."""
        offset = self.predicted - self.true
        return ((offset[..., :2] + offset[..., 2:]) / 2).square().sum(-1) / (self.enclosure.square().sum(-1) + _TINY)

    @property
    def aspect(self) -> Tensor:
        """αv: how far the shapes differ. α is a weight, so no gradient flows through it (Zheng et al., 2020)."""
        v = 4 / math.pi**2 * (_slant(self.true_sides) - _slant(self.sides)).square()
        return (v / (1 - self.iou + v + _TINY)).detach() * v

    @property
    def stretch(self) -> Tensor:
        """(w − w_gt)² / cw² + (h − h_gt)² / ch²: how far the sides differ (Zhang et al., 2022)."""
        return ((self.sides - self.true_sides).square() / (self.enclosure.square() + _TINY)).sum(-1)


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def _slant(sides: Tensor) -> Tensor:
    return torch.atan(sides[..., 0] / (sides[..., 1] + _TINY))


BOX_LOSSES: dict[str, Callable[[BoxPairs], Tensor]] = {
    "iou": lambda pairs: 1 - pairs.iou,
    "diou": lambda pairs: 1 - pairs.iou + pairs.distance,
    "ciou": lambda pairs: 1 - pairs.iou + pairs.distance + pairs.aspect,
    "eiou": lambda pairs: 1 - pairs.iou + pairs.distance + pairs.stretch,
    # IoU^0.5 is a weight too. Its slope is infinite where boxes do not touch.
    "focal-eiou": lambda pairs: pairs.iou.detach().sqrt() * BOX_LOSSES["eiou"](pairs),
    "xiou": lambda pairs: BOX_LOSSES["eiou"](pairs) + pairs.aspect,
}
