"""A network with its optimisers and averaged weights: everything that a step changes."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from cottoneye.core.errors import CottoneyeError
from cottoneye.data.classes import plain_name
from cottoneye.networks.network import Network
from cottoneye.training.crops import Batch
from cottoneye.training.hardware import Hardware
from cottoneye.training.objectives import OBJECTIVES
from cottoneye.training.optimisers import OPTIMISERS, rate_factor
from cottoneye.training.recipe import Recipe
from cottoneye.training.targets import GroundTruth, as_input

_AVERAGED_SHARE = 0.04  # The average reaches back over this share of the steps so far, so it suits any budget.
_MAX_GRADIENT = 10.0


class Learner:
    def __init__(self, network: Network, recipe: Recipe, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._forward = DistributedDataParallel(self.network) if hardware.processes > 1 else self.network
        self.averaged: Network = copy.deepcopy(self.network).eval().requires_grad_(False)
        build, usual_rate = OPTIMISERS[recipe.optimiser]
        self._optimisers = build(self.network, recipe.learning_rate or usual_rate)
        self._parameters = list(self.network.parameters())
        self._live, self._means = (
            [tensor for tensor in one.state_dict().values() if tensor.is_floating_point()]
            for one in (self.network, self.averaged)
        )

    def losses(self, network: nn.Module, batch: Batch) -> tuple[list[Tensor], dict[str, Tensor]]:
        """The raw maps and loss terms of the live or the averaged network."""
        device = self.hardware.device
        with self.hardware.autocast():
            raw = network(as_input(torch.from_numpy(batch.images).to(device), self.hardware.dtype))
        return raw, OBJECTIVES[self.network.spec.assigner](self.network, raw, GroundTruth.of(batch.labels, device))

    def learn(self, batch: Batch, step: int, done: float) -> dict[str, float]:
        """Take one step, with `done` of the budget spent. Returns the loss terms."""
        _, terms = self.losses(self._forward, batch)
        torch.stack(list(terms.values())).sum().backward()
        if not nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT, foreach=True).isfinite():
            raise CottoneyeError("diverged")
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * rate_factor(done)
            optimiser.step()
            optimiser.zero_grad()
        torch._foreach_lerp_(self._means, self._live, 1 / (1 + _AVERAGED_SHARE * step))
        return {name: term.item() for name, term in terms.items()}

    def tensors(self) -> dict[str, Tensor]:
        tensors = self.network.state_dict(prefix="live.") | self.averaged.state_dict(prefix="averaged.")
        for number, optimiser in enumerate(self._optimisers):
            for index, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}.{index}.{slot}": value for slot, value in slots.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.network.load_state_dict(under(tensors, "live"))
        self.averaged.load_state_dict(under(tensors, "averaged"))
        for number, optimiser in enumerate(self._optimisers):
            parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
            state: dict[int, dict[str, Tensor]] = {}
            for name, value in under(tensors, f"optimiser{number}").items():
                index, slot = name.split(".")
                # Fused optimisers walk a parameter and its state in memory order, so the layouts must agree.
                like = parameters[int(index)]
                laid_out = torch.empty_like(like).copy_(value) if value.shape == like.shape else value
                state.setdefault(int(index), {})[slot] = laid_out
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def under(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): value for name, value in tensors.items() if name.startswith(f"{prefix}.")}


def adopt(network: Network, classes: Sequence[str], weights: dict[str, Tensor], their_classes: Sequence[str]) -> None:
    """Start from an earlier run's weights. Classes are matched by name, and new ones start afresh."""
    fresh = network.state_dict()
    their_rows = {plain_name(name): row for row, name in enumerate(their_classes)}
    kept = [(row, their_rows[name]) for row, name in enumerate(map(plain_name, classes)) if name in their_rows]
    for name, theirs in weights.items():
        if not name.startswith("head.outputs."):
            fresh[name].copy_(theirs)
            continue
        # Each anchor's channels end with the classes.
        ours, theirs = (tensor.unflatten(0, (network.head.anchors, -1)) for tensor in (fresh[name], theirs))
        shared = ours.shape[1] - len(classes)
        ours[:, :shared] = theirs[:, :shared]
        for row, their_row in kept:
            ours[:, shared + row] = theirs[:, shared + their_row]
