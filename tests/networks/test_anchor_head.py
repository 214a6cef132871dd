import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.core import boxes
from cottoneye.networks.anchor_head import Anchored
from cottoneye.runtime.decoding import decode


def test_the_model_files_form_decodes_as_yolov5_does():
    torch.manual_seed(0)
    head, raw = Anchored([4] * 3, classes=2), 2 * torch.randn(1, 3 * 7, 2, 5)
    head.sides_px.uniform_(10, 90)
    xyxy, scores = decode([head.cells(raw, 1).numpy()], height=32, classes=2, confidence=0)

    shares = raw[0].sigmoid().view(3, 7, 2, 5)
    for index, (row, column, anchor) in enumerate(np.ndindex(2, 5, 3)):
        objectness, x, y, width, height, *classes = shares[anchor, :, row, column].tolist()
        centre = (2 * x - 0.5 + column) * 16, (2 * y - 0.5 + row) * 16
        sides = np.square([2 * width, 2 * height]) * head.sides_px[1, anchor].numpy()
        assert xyxy[index] == pytest.approx(boxes.from_centres(np.array(centre), sides), abs=1e-3)
        assert scores[index] == pytest.approx(objectness * np.array(classes), abs=1e-5)


@pytest.mark.parametrize("logit", [-200.0, 200.0])
def test_extreme_logits_stay_finite(logit):
    assert Anchored([4] * 3, classes=2).cells(torch.full((1, 21, 1, 1), logit), 0).isfinite().all()


def test_anchors_find_nine_clusters_and_give_the_smallest_to_the_finest_level():
    head, sizes = Anchored([4] * 3, classes=1), 8 * 1.5 ** np.arange(9)
    head.fit(np.random.default_rng(0).permutation(sizes.repeat(50))[:, None] * np.ones(2))
    assert head.sides_px.flatten().numpy() == pytest.approx(sizes.repeat(2))


@given(st.lists(st.tuples(st.floats(0, 2000), st.floats(0, 2000)), min_size=1, max_size=30))
def test_anchors_stay_within_the_range_of_any_boxes(sides):
    head = Anchored([4] * 3, classes=1)
    head.fit(np.array(sides, np.float32))
    assert 0.999 * max(np.min(sides), 1) <= head.sides_px.min() <= head.sides_px.max() <= 1.001 * max(np.max(sides), 1)
