"""Training for the anchor head, with YOLOv5's assignment, losses and gains."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from cottoneye.networks.anchor_head import REFERENCE_PX, Anchored
from cottoneye.networks.network import Network
from cottoneye.networks.parts import STRIDES
from cottoneye.training.box_losses import BOX_LOSSES, BoxPairs
from cottoneye.training.targets import GroundTruth

_MAX_RATIO = 4
_LEVEL_WEIGHTS = (4.0, 1.0, 0.4)
_BOX_GAIN, _CLASS_GAIN_PER_CLASS = 0.05, 0.5 / 80


def assign(xyxy: Tensor, anchors: Tensor, rows: int, columns: int) -> tuple[Tensor, Tensor, Tensor]:
    """The box, anchor and cell (x, y) of each match on one level. Boxes and anchors are in units of its stride.

    A box goes to every anchor of about its width and height, in its own cell and the two nearest its centre.
    """
    ratios = (xyxy[:, None, 2:] - xyxy[:, None, :2]) / anchors
    similar = ((ratios < _MAX_RATIO) & (ratios > 1 / _MAX_RATIO)).all(2)
    centres = (xyxy[:, None, :2] + xyxy[:, None, 2:]) / 2
    towards = torch.where(centres.frac() < 0.5, -1, 1)
    cells = centres.long() + towards * towards.new_tensor([[0, 0], [1, 0], [0, 1]])
    on_map = ((cells >= 0) & (cells < cells.new_tensor([columns, rows]))).all(2)
    box, anchor, neighbour = (similar[:, :, None] & on_map[:, None]).nonzero(as_tuple=True)
    return box, anchor, cells[box, neighbour]


def anchor_losses(network: Network, raw: list[Tensor], targets: GroundTruth) -> dict[str, Tensor]:
    head = network.head
    assert isinstance(head, Anchored)
    levels = []
    for level, sides_px, stride, weight in zip(raw, head.sides_px, STRIDES, _LEVEL_WEIGHTS, strict=True):
        logits, true, anchors = head.by_anchor(level), targets.xyxy / stride, sides_px / stride
        _, rows, columns = logits.shape[:3]
        box, anchor, cell = assign(true, anchors, rows, columns)
        index = ((targets.image[box] * rows + cell[:, 1]) * columns + cell[:, 0]) * head.anchors + anchor
        logits = logits.flatten(0, 3)
        matched, matches = logits[index], max(len(index), 1)

        doubled = 2 * matched[:, 1:5].sigmoid()
        centres, half = cell + doubled[:, :2] - 0.5, doubled[:, 2:].square() * anchors[anchor] / 2
        pairs = BoxPairs(torch.cat([centres - half, centres + half], 1), true[box])
        placing = BOX_LOSSES[network.spec.box_loss](pairs).sum() / matches

        overlaps = torch.zeros_like(logits[:, 0]).scatter_reduce(0, index, pairs.iou.detach(), "amax")
        # Scaled by the picture's area, as in YOLOv5, so that a cell weighs the same in a crop as at 640 px.
        area = rows * columns * (stride / REFERENCE_PX) ** 2
        finding = weight * area * binary_cross_entropy_with_logits(logits[:, 0], overlaps)

        wanted = one_hot(targets.class_id[box], head.fields - 5).float()
        naming = binary_cross_entropy_with_logits(matched[:, 5:], wanted, reduction="sum") / matches
        levels.append(torch.stack([_BOX_GAIN * placing, _CLASS_GAIN_PER_CLASS * naming, finding]))
    terms = torch.stack(levels).sum(0)
    # The published learning rate is for a loss multiplied by the batch size, while the published curves are not.
    terms = terms.detach() + len(raw[0]) * (terms - terms.detach())
    return dict(zip(("box", "class", "objectness"), terms, strict=True))
