"""Optimisers, and the schedule of their learning rate."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from cottoneye.networks.network import Network

_WARM_UP = 0.015  # The paper recipes' 3 of 200 epochs.
_FINAL_RATE = 0.01
_MUON_DECAY = 0.03
_MAX_ROWS = 128  # Orthogonalising costs the cube of the rows, so wider layers are taken in blocks.


def _orthogonalise(updates: Tensor) -> Tensor:
    """Bring the singular values of each matrix near 1, by five Newton-Schulz steps with Muon's coefficients.

    The steps run on the small Gram matrix, which is cheap enough in float32 for processors without bf16.
    """
    count, rows, columns = updates.shape
    if rows > columns:
        return _orthogonalise(updates.mT).mT
    if rows > _MAX_ROWS and rows % 2 == 0:
        return _orthogonalise(updates.reshape(2 * count, rows // 2, columns)).reshape(updates.shape)
    updates = updates / (updates.norm(dim=(1, 2), keepdim=True) + 1e-12)
    gram = updates @ updates.mT
    gram.diagonal(dim1=1, dim2=2).add_(1e-6)  # Rounding must not leave a negative eigenvalue, which would blow up.
    product = None
    for remaining in reversed(range(5)):
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        factor.diagonal(dim1=1, dim2=2).add_(3.4445)
        product = factor if product is None else factor @ product
        if remaining:
            gram = factor @ gram @ factor
    assert product is not None
    return product @ updates


class Muon(Optimizer):
    """Momentum with orthogonalised updates (Jordan et al., 2024), which needs far fewer steps than AdamW.

    PyTorch's own takes no convolution kernels, and always computes in bf16.
    """

    def __init__(self, kernels: list[nn.Parameter], lr: float, weight_decay: float, momentum: float = 0.9) -> None:
        by_shape: dict[torch.Size, list[nn.Parameter]] = {}
        for kernel in kernels:
            by_shape.setdefault(kernel.shape, []).append(kernel)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            kernels = group["params"]
            gradients = torch.stack([kernel.grad.permute(0, 2, 3, 1).flatten(1) for kernel in kernels])
            velocity = self.state[kernels[0]].setdefault("velocity", torch.zeros_like(gradients))
            velocity.lerp_(gradients, 1 - group["momentum"])
            updates = _orthogonalise(gradients.lerp_(velocity, group["momentum"]))
            for kernel, update in zip(kernels, updates, strict=True):
                channels_last = kernel.mul_(1 - group["lr"] * group["weight_decay"]).permute(0, 2, 3, 1)
                channels_last.sub_(update.reshape(channels_last.shape), alpha=group["lr"])


def _decay_groups(parameters: list[nn.Parameter], weight_decay: float) -> list[dict[str, Any]]:
    return [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]


def _adamw(parameters: list[nn.Parameter], rate: float) -> Optimizer:
    return AdamW(_decay_groups(parameters, 0.02), rate, betas=(0.9, 0.99), fused=True)


def muon(network: nn.Module, last: nn.Module, rate: float) -> list[Optimizer]:
    """Muon for the hidden convolutions, and AdamW for the `last` layers and all the rest."""
    outputs = set(last.modules())
    hidden = (m for m in network.modules() if isinstance(m, nn.Conv2d) and m.groups == 1 and m not in outputs)
    weights = {layer.weight for layer in hidden}
    kernels, others = ([p for p in network.parameters() if (p in weights) == inner] for inner in (True, False))
    return [Muon(kernels, rate, _MUON_DECAY), _adamw(others, rate / 2)]


def _sgd(network: Network, rate: float) -> list[Optimizer]:
    return [SGD(_decay_groups(list(network.parameters()), 0.0005), rate, momentum=0.937, nesterov=True)]


OPTIMISERS: dict[str, tuple[Callable[[Network, float], list[Optimizer]], float]] = {
    "muon": (lambda network, rate: muon(network, network.head.outputs, rate), 0.02),
    "adamw": (lambda network, rate: [_adamw(list(network.parameters()), rate)], 0.003),
    "sgd": (_sgd, 0.01),
}
"""How to build each, and its usual learning rate."""


def rate_factor(done: float) -> float:
    """The share of the full learning rate when `done` of the budget is spent: a short rise, then a straight fall."""
    return min(0.1 + done / _WARM_UP, 1 - (1 - _FINAL_RATE) * done)
