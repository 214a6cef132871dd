"""Layers that several networks share."""

from torch import Tensor, nn


class Conv(nn.Sequential):
    """Convolution, batch norm and an activation."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 3,
        stride: int = 1,
        groups: int = 1,
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False),
            nn.BatchNorm2d(outputs),
            activation(inplace=True),
        )


class Residual(nn.Module):
    """A 3×3 layer with a shortcut, and ReLU after the sum."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = Conv(width, width, activation=nn.Identity)

    def forward(self, features: Tensor) -> Tensor:
        return self.branch(features).add_(features).relu_()
