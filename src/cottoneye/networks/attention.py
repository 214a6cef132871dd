"""The Bottleneck Transformer's self-attention (Srinivas et al., 2021), for maps of any size."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from cottoneye.networks.units import Shortcut, SiluConv, UnitSpec


class SelfAttention(nn.Module):
    """A query's logit for a key is q · (k + row code + column code), with the codes chosen by the key's offset."""

    def __init__(self, width: int, heads: int, reach: int, window: int) -> None:
        super().__init__()
        self.width, self.heads, self.depth, self.reach, self.window = width, heads, width // heads, reach, window
        self.query, self.key, self.value = (nn.Conv2d(width, width, 1) for _ in range(3))
        self.row_codes, self.column_codes = (
            nn.Parameter(torch.randn(2 * reach + 1, self.depth) * self.depth**-0.5) for _ in range(2)
        )

    def forward(self, features: Tensor) -> Tensor:
        # Sizes stay arithmetic, never branches, so that the exported graph follows its input.
        height, width = features.shape[2:]
        down, across = _divide_up(height, self.window), _divide_up(width, self.window)
        rows, columns = _divide_up(height, down), _divide_up(width, across)
        features = pad(features, (0, across * columns - width, 0, down * rows - height))
        query, key, value = (
            layer(features)
            .reshape(-1, self.depth, down, rows, across, columns)
            .permute(0, 2, 4, 3, 5, 1)
            .reshape(-1, rows, columns, self.depth)
            for layer in (self.query, self.key, self.value)
        )
        mixed = self._attend(query * self.depth**-0.5, key, value)
        mixed = mixed.reshape(-1, down, across, rows, columns, self.depth).permute(0, 5, 1, 3, 2, 4)
        return mixed.reshape(-1, self.width, down * rows, across * columns)[:, :, :height, :width]

    def _attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Each argument is (images · heads · windows) × rows × columns × depth."""
        rows, columns = query.shape[1:3]
        by_row = query @ self._codes(self.row_codes, rows)
        by_column = (query.transpose(1, 2) @ self._codes(self.column_codes, columns)).transpose(1, 2)
        by_place = by_row.flatten(1, 2)[..., None] + by_column.flatten(1, 2)[:, :, None]
        logits = query.flatten(1, 2) @ key.flatten(1, 2).transpose(1, 2) + by_place.flatten(2)
        return logits.softmax(2) @ value.flatten(1, 2)

    def _codes(self, table: Tensor, length: int) -> Tensor:
        """The code of each offset along one axis, as queries × depth × keys."""
        places = torch.arange(length, device=table.device)
        return table[(places - places[:, None] + self.reach).clamp(0, 2 * self.reach)].transpose(1, 2)


def _divide_up(length: int, parts: int) -> int:
    return (length + parts - 1) // parts


@dataclass(frozen=True)
class BotUnit(UnitSpec):
    heads: int = 4
    reach: int = 7
    """Offsets of more cells share one code (Shaw et al., 2018), so small crops train every code that a photo needs."""
    window: int = 40
    """A map with more cells a side is cut into equal windows, as memory grows with the square of their area."""

    def build(self, width: int) -> nn.Module:
        return Shortcut(SiluConv(width, width, 1), SelfAttention(width, self.heads, self.reach, self.window))
