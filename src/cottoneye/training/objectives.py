"""The ways to assign objects to cells and score the result, by the name that a network's spec gives."""

from collections.abc import Callable

from torch import Tensor

from cottoneye.networks.network import Network
from cottoneye.training.anchored import anchor_losses
from cottoneye.training.targets import GroundTruth
from cottoneye.training.task_aligned import task_aligned_losses

Objective = Callable[[Network, list[Tensor], GroundTruth], dict[str, Tensor]]
"""Gives the named loss terms, gains included, of a network's raw maps. Their sum is minimised."""

OBJECTIVES: dict[str, Objective] = {"task-aligned": task_aligned_losses, "anchors": anchor_losses}
