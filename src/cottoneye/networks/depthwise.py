"""A depthwise layer that trains fast on a CPU."""

import torch
from torch import Tensor, nn

from cottoneye.networks.blocks import Conv


class Depthwise(Conv):
    def __init__(self, width: int, kernel: int, stride: int = 1, activation: type[nn.Module] = nn.Identity) -> None:
        super().__init__(width, width, kernel, stride, width, activation)
        # oneDNN's bf16 gradient is fast only for 3×3 at stride 1. Otherwise float32 is 2 to 20 times faster.
        self.avoids_bf16 = (kernel, stride) != (3, 1)

    def forward(self, features: Tensor) -> Tensor:
        if not (self.avoids_bf16 and features.is_cpu and features.dtype == torch.bfloat16):
            return super().forward(features)
        convolution, norm, activation = self
        with torch.autocast("cpu", enabled=False):
            exact = convolution(features.float())
        return activation(norm(exact.bfloat16()))
