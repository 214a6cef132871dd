"""The finder's network, a U-Net that stops at a quarter of the picture's size, and its loss."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cottoneye.core.outlines import ANGLES
from cottoneye.networks.blocks import Conv, Residual
from cottoneye.runtime.finder.cells import CENTRE, HEAP, MATTER, NATURE, SHAPE, WAVES
from cottoneye.training.targets import as_input

_WIDTHS, _DEPTHS, _HEAD = (32, 64, 96, 128), (1, 2, 2, 2), 48
# How far a small change of each shape field moves each point of the outline, in radii.
_MOVES = torch.from_numpy(
    np.vstack([np.cos(ANGLES), np.sin(ANGLES), np.ones_like(ANGLES), np.cos(2 * ANGLES), np.sin(2 * ANGLES), WAVES])
)


class FinderNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem = nn.Sequential(Conv(3, 16, stride=2), Conv(16, _WIDTHS[0], stride=2))
        entries = [stem, *(Conv(fine, coarse, stride=2) for fine, coarse in pairwise(_WIDTHS))]
        self.down = nn.ModuleList(
            nn.Sequential(entry, *(Residual(width) for _ in range(depth)))
            for entry, width, depth in zip(entries, _WIDTHS, _DEPTHS, strict=True)
        )
        self.narrow = nn.ModuleList(Conv(coarse, fine, 1) for fine, coarse in pairwise(_WIDTHS))
        self.mix = nn.ModuleList(Conv(width, width) for width in _WIDTHS[:-1])
        self.head, self.last = Conv(_WIDTHS[0], _HEAD), nn.Conv2d(_HEAD, SHAPE.stop, 1)
        nn.init.normal_(self.last.weight, std=0.01)
        self.last.bias.data[:] = 0
        self.last.bias.data[[CENTRE, HEAP]] = -3

    def features(self, images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        features = as_input(images, dtype)
        levels = [features := stage(features) for stage in self.down]
        for level, narrow, mix in reversed(list(zip(levels, self.narrow, self.mix, strict=False))):
            features = mix(level + functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)

    def forward(self, images: Tensor) -> list[Tensor]:
        return [self.last(self.features(images)).permute(0, 2, 3, 1)]

    def losses(
        self, features: Tensor, maps: Tensor, where: Tensor, shapes: Tensor, natures: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Of the centres, the matter and heaps, the shapes and the natures; and how hard each picture was, from 0 to 1.

        Shapes need float32, but at few cells.
        """
        features, weight, bias = features.permute(0, 2, 3, 1), self.last.weight.flatten(1), self.last.bias
        logits = functional.linear(features, weight[: NATURE.start].to(features.dtype)).float() + bias[: NATURE.start]
        errors = functional.binary_cross_entropy_with_logits(logits, maps[..., : NATURE.start], reduction="none")
        # As in the quality focal loss (Li et al., 2020), cells that are nearly right count for little.
        errors = errors * ((logits.detach().sigmoid() - maps[..., : NATURE.start]).abs() + 0.02)
        centres = 60 * (errors[..., CENTRE] * maps[..., 3]).mean()
        matter = 4 * ((errors[..., MATTER] + errors[..., HEAP]) * maps[..., 4]).mean()

        said = functional.linear(features.flatten(0, 2).index_select(0, where).float(), weight, bias)
        own = maps.flatten(0, 2)[where]
        shares = own[:, CENTRE] * own[:, 3] ** 1.2 / (130 * len(features))
        off = said[:, SHAPE] - shapes
        shape = 5 * shares @ ((off @ _MOVES).abs().mean(1) + 0.5 * off[:, :5].abs().mean(1))
        nature = (
            0.6
            * shares
            @ functional.cross_entropy(
                said[:, NATURE], natures, ignore_index=-1, reduction="none", weight=torch.tensor([1.0, 1.5, 1.5])
            )
        )
        return torch.stack([centres, matter, shape, nature]), _hardness(logits[..., CENTRE].detach().sigmoid(), maps)


def _hardness(chances: Tensor, maps: Tensor) -> Tensor:
    """The surest object that is seen on bare ground, or else the usual doubt of a true one."""
    bare = (maps[..., CENTRE] + maps[..., MATTER] == 0) & (maps[..., 3] > 0)
    middles = maps[..., CENTRE] > 0.999
    doubt = ((1 - chances) ** 2 * middles).sum((1, 2)) / middles.sum((1, 2)).clamp(1)
    return torch.maximum((chances * bare).amax((1, 2)), doubt.sqrt())
