"""Training for anchor-free heads: each object goes to the cells that already classify and place it best.

The assignment and its soft targets follow TOOD (Feng et al., 2021).
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from cottoneye.networks.network import Network
from cottoneye.networks.parts import STRIDES
from cottoneye.runtime.decoding import MAX_LOG_SIZE
from cottoneye.training.box_losses import BOX_LOSSES, BoxPairs
from cottoneye.training.targets import GroundTruth

_REACH = 2  # Only the 5 × 5 cells round an object's centre compete, so the cost does not grow with the image.
_CELLS_PER_OBJECT = 10
_MIN_SIDE_PX = 16  # A tinier box might hold no cell's centre.
_BOX_GAIN = 2.5


def _candidates(raw: list[Tensor], targets: GroundTruth) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For the cells near each object: their index in the batch, centre and stride, and whether they lie in its box."""
    steps = torch.arange(-_REACH, _REACH + 1, device=targets.xyxy.device)
    around = torch.cartesian_prod(steps, steps)
    centres = (targets.xyxy[:, None, :2] + targets.xyxy[:, None, 2:]) / 2
    half = (targets.xyxy[:, None, 2:] - targets.xyxy[:, None, :2]).clamp(min=_MIN_SIDE_PX) / 2
    levels, first = [], 0
    for level, stride in zip(raw, STRIDES, strict=True):
        batch, _, rows, columns = level.shape
        cells = (centres / stride).long() + around
        x, y = cells.unbind(-1)
        points = (cells + 0.5) * stride
        inside = ((points - centres).abs() <= half).all(-1) & (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        index = first + (targets.image[:, None] * rows + y) * columns + x
        levels.append((index * inside, points, torch.full_like(points, stride), inside))
        first += batch * rows * columns
    index, points, strides, inside = (torch.cat(part, 1) for part in zip(*levels, strict=True))
    return index, points, strides, inside


def _boxes(cells: Tensor, points: Tensor, strides: Tensor) -> Tensor:
    centres, half = points + cells[..., :2] * strides, cells[..., 2:4].clamp(max=MAX_LOG_SIZE).exp() * strides / 2
    return torch.cat([centres - half, centres + half], -1)


def task_aligned_losses(network: Network, raw: list[Tensor], targets: GroundTruth) -> dict[str, Tensor]:
    cells = torch.cat([level.flatten(0, 2) for level in network.cells(raw)]).float()
    with torch.no_grad():
        index, points, strides, inside = _candidates(raw, targets)
        iou = BoxPairs(_boxes(cells[index, :4], points, strides), targets.xyxy[:, None]).iou
        fitness = (cells[index, 4 + targets.class_id[:, None]].sigmoid().sqrt() * iou**6 + 1e-20) * inside
        chosen = inside & (fitness >= fitness.topk(_CELLS_PER_OBJECT).values[:, -1:])
        # A cell that two objects want goes to the one that its box fits better.
        best = torch.zeros(len(cells), device=cells.device).scatter_reduce(0, index[chosen], iou[chosen], "amax")
        chosen &= iou >= best[index]
        fitness *= chosen
        quality = fitness / (fitness.amax(1, keepdim=True) + 1e-30) * (iou * chosen).amax(1, keepdim=True)
        owner, slot = chosen.nonzero(as_tuple=True)
        index, quality = index[owner, slot], quality[owner, slot]
        wanted = torch.zeros_like(cells[:, 4:])
        wanted[index, targets.class_id[owner]] = quality
        total = quality.sum().clamp(min=1)

    pairs = BoxPairs(_boxes(cells[index], points[owner, slot], strides[owner, slot]), targets.xyxy[owner])
    return {
        "box": _BOX_GAIN * (BOX_LOSSES[network.spec.box_loss](pairs) * quality).sum() / total,
        "class": binary_cross_entropy_with_logits(cells[:, 4:], wanted, reduction="sum") / total,
    }
