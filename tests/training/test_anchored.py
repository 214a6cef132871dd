import math
from dataclasses import replace

import pytest
import torch

from cottoneye import Detections
from cottoneye.networks.network import Network
from cottoneye.networks.parts import STRIDES
from cottoneye.networks.plain import PlainBackbone, TopDownNeck
from cottoneye.networks.specs import ARCHS
from cottoneye.training.anchored import anchor_losses, assign
from cottoneye.training.targets import GroundTruth


def matches(centre, sides, anchors):
    centre, half = torch.tensor([centre]), torch.tensor([sides]) / 2
    _, anchor, cell = assign(torch.cat([centre - half, centre + half], 1), torch.tensor(anchors), rows=4, columns=6)
    return {(number, *place) for number, place in zip(anchor.tolist(), cell.tolist(), strict=True)}


def test_a_box_goes_to_similar_anchors_in_its_own_and_the_two_nearest_cells():
    anchors = [[0.51, 7.9], [2.0, 8.1], [0.49, 2.0]]
    assert matches((2.2, 1.7), (2.0, 2.0), anchors) == {(0, 2, 1), (0, 1, 1), (0, 2, 2)}


def test_no_cell_lies_off_the_map():
    assert matches((5.8, 0.2), (1.0, 1.0), [[1.0, 1.0]]) == {(0, 5, 0)}


def losses(labels):
    """For maps of zeros at 640 px. Only the first anchor fits a box of 16 px."""
    spec = replace(ARCHS["yolov5s"], backbone=PlainBackbone(), neck=TopDownNeck(), box_loss="iou")
    network = Network(spec, classes=2)
    network.head.sides_px.fill_(500)[0, 0] = 16
    raw = [torch.zeros(len(labels), 21, 640 // s, 640 // s, requires_grad=True) for s in STRIDES]
    terms = anchor_losses(network, raw, GroundTruth.of(labels, torch.device("cpu")))
    return {name: term.item() for name, term in terms.items()}, torch.autograd.grad(sum(terms.values()), raw[0])[0]


def test_losses_have_the_published_gains():
    terms, gradient = losses([Detections([[74, 74, 90, 90]], class_id=[1])])
    # The box's centre is 2 px from its own cell's each way, and 6 px one way from each neighbour's.
    own, neighbour = 14 * 14 / (512 - 14 * 14), 10 * 14 / (512 - 10 * 14)
    assert terms == pytest.approx(
        {
            "box": 0.05 * (1 - (own + 2 * neighbour) / 3),
            "class": 0.5 * 2 / 80 * math.log(2),
            "objectness": (4 + 1 + 0.4) * math.log(2),
        },
        rel=1e-4,
    )
    assert gradient[0, 0, 10, 10] == pytest.approx(4 * (0.5 - own) / (3 * 80 * 80), rel=1e-4)
    assert gradient[0, 6, 10, 10] < 0 < gradient[0, 5, 10, 10]


def test_the_gradient_adds_up_over_a_batch_while_the_reported_loss_does_not():
    labels = Detections([[74, 74, 90, 90]])
    (alone, gradient), (together, gradients) = losses([labels]), losses([labels] * 3)
    assert together == pytest.approx(alone, rel=1e-4)
    torch.testing.assert_close(gradients[2], gradient[0], rtol=1e-4, atol=0)


def test_photos_without_objects_teach_only_objectness():
    terms, _ = losses([Detections()])
    assert terms["box"] == terms["class"] == 0 < terms["objectness"]
