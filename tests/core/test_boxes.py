import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.core import boxes

box = st.tuples(*[st.integers(0, 20)] * 2, *[st.integers(1, 20)] * 2).map(lambda b: (*b[:2], b[0] + b[2], b[1] + b[3]))


def pixels(box):
    return {(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])}


@given(box, box)
def test_iou_counts_shared_pixels(a, b):
    expected = len(pixels(a) & pixels(b)) / len(pixels(a) | pixels(b))
    assert boxes.ious(np.array([a], float), np.array([b], float)).item() == pytest.approx(expected)


@given(box)
def test_centre_and_sides_give_the_box_back(one):
    xyxy = np.array([one], float)
    assert boxes.from_centres(boxes.centres(xyxy), boxes.sides(xyxy)).tolist() == xyxy.tolist()


@given(box, st.integers(1, 40), st.integers(1, 40))
def test_clipping_keeps_the_pixels_in_the_image(one, width, height):
    clipped = boxes.clip(np.array([one], float), width, height)
    assert boxes.areas(clipped).item() == len(pixels(one) & pixels((0, 0, width, height)))
