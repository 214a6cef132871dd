import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.training.box_losses import BOX_LOSSES, BoxPairs

# A 4 × 2 box and a 3 × 6 box share 3 × 1. Their centres are (0.5, 3) apart, in an enclosure of 4 × 7.
IOU, DISTANCE, STRETCH = 3 / 23, (0.5**2 + 3**2) / (4**2 + 7**2), 1**2 / 4**2 + 4**2 / 7**2
V = 4 / math.pi**2 * (math.atan(3 / 6) - math.atan(4 / 2)) ** 2
ASPECT = V / (1 - IOU + V) * V
WORKED = {
    "iou": 1 - IOU,
    "diou": 1 - IOU + DISTANCE,
    "ciou": 1 - IOU + DISTANCE + ASPECT,
    "eiou": 1 - IOU + DISTANCE + STRETCH,
    "focal-eiou": IOU**0.5 * (1 - IOU + DISTANCE + STRETCH),
    "xiou": 1 - IOU + DISTANCE + STRETCH + ASPECT,
}
corners = st.tuples(*[st.integers(0, 60)] * 4).map(lambda b: [b[0], b[1], b[0] + b[2], b[1] + b[3]])


def loss_and_gradient(name, predicted, true):
    predicted = torch.tensor(predicted, dtype=torch.float32, requires_grad=True)
    loss = BOX_LOSSES[name](BoxPairs(predicted, torch.tensor(true, dtype=torch.float32)))
    return loss.item(), torch.autograd.grad(loss, predicted)[0]


@pytest.mark.parametrize("name", BOX_LOSSES)
def test_values_follow_the_formulas(name):
    assert loss_and_gradient(name, [0, 0, 4, 2], [1, 1, 4, 7])[0] == pytest.approx(WORKED[name])
    assert loss_and_gradient(name, [1, 1, 4, 7], [1, 1, 4, 7])[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("name", BOX_LOSSES)
@pytest.mark.parametrize("predicted", [[1, 1, 4, 7], [20, 20, 22, 25], [2, 2, 2, 2], [2, 2, 600, 2], [2, 2, 2, 5]])
@pytest.mark.parametrize("true", [[1, 1, 4, 7], [2, 2, 2, 2]])
def test_gradients_are_finite_on_identical_disjoint_and_empty_boxes(name, predicted, true):
    loss, gradient = loss_and_gradient(name, predicted, true)
    assert math.isfinite(loss)
    assert gradient.isfinite().all()


@given(st.sampled_from(list(BOX_LOSSES)), corners, corners)
def test_losses_are_bounded_and_symmetric(name, one, other):
    loss, gradient = loss_and_gradient(name, one, other)
    assert -1e-6 <= loss <= 5
    assert gradient.isfinite().all()
    assert loss == pytest.approx(loss_and_gradient(name, other, one)[0], abs=1e-5)
