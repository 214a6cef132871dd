"""CARAFE (Wang et al., 2019): doubling a map's size with a 5×5 kernel that is predicted for each new cell."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from cottoneye.networks.units import SiluConv

_SIDE = 5
_TAPS = _SIDE**2
_COMPRESSED = 64


class Carafe(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            SiluConv(width, _COMPRESSED, 1), SiluConv(_COMPRESSED, _TAPS * 4, 3, activation=nn.Identity)
        )

    def forward(self, features: Tensor) -> Tensor:
        """Each row of cells is one product of a banded matrix of kernels with the five rows round it.

        That copies a cell 5 times, where unfolding the doubled map copies it 100 times.
        """
        _, width, rows, columns = features.shape
        # The encoder's channels are laid out for a pixel shuffle: kernel row, kernel column, then the 2 × 2 new cells.
        logits = self.encoder(features).reshape(-1, _SIDE, _SIDE, 4, rows, columns).permute(0, 4, 3, 5, 2, 1)
        kernels = logits.reshape(-1, columns, _TAPS).softmax(2).to(features.dtype)

        # Column by column, so that a cell's 25 neighbours lie together, 5 places after those of the cell before it.
        padded = pad(features, [_SIDE // 2] * 4).permute(0, 2, 3, 1)
        length = (columns + _SIDE - 1) * _SIDE
        strips = torch.cat([padded[:, top : top + rows] for top in range(_SIDE)], 3).reshape(-1, length, width)
        # Reading lines of `length + 5` as lines of `length` moves each kernel on by those 5 places.
        band = pad(kernels, (0, length + _SIDE - _TAPS)).flatten(1)[:, : columns * length]
        mixed = band.reshape(-1, 4 * columns, length) @ strips

        mixed = mixed.reshape(-1, 2, columns, width).transpose(1, 2)
        return mixed.reshape(-1, 2 * rows, 2 * columns, width).permute(0, 3, 1, 2)
