import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.seeds.measure import measure, trace
from cottoneye.simulate.bodies import outline
from cottoneye.simulate.paint import rotation

SHAPES = {"ellipse": {}, "capsule": {"squareness": 2.8}, "pointed": {"taper": 0.25, "point": 0.2}}


def picture(outlines, ground=230, seed=60):
    """Polygons drawn at four times the size and then shrunk, so that their edges are true, and their boxes."""
    large = np.full((960, 960, 3), ground, np.uint8)
    for points in outlines:
        cv2.fillPoly(large, [np.round(points * 4 - 0.5).astype(np.int32)], (seed,) * 3)
    xyxy = np.array([[*points.min(0), *points.max(0)] for points in outlines])
    return cv2.resize(large, (240, 240), interpolation=cv2.INTER_AREA), xyxy


def turned(length_px, width_px, angle, offset=(0, 0), shape="ellipse"):
    points = outline(np.random.default_rng(0), length_px, width_px, lumps=0, **SHAPES[shape])
    return (points + offset) @ rotation(angle).T + 120


@given(st.floats(60, 200), st.floats(1.2, 4.5), st.floats(0, 2 * np.pi), st.sampled_from(list(SHAPES)), st.booleans())
def test_length_and_width_are_the_same_at_any_rotation(length_px, aspect, angle, shape, pale):
    image, xyxy = picture([turned(length_px, length_px / aspect, angle, shape=shape)], *((20, 200) if pale else ()))
    assert measure(trace(image, xyxy))[0] == pytest.approx([length_px, length_px / aspect], rel=0.05, abs=1.2)


@given(st.floats(0, np.pi), st.lists(st.floats(-4, 4), min_size=4, max_size=4))
def test_the_edges_decide_and_not_a_loose_box(angle, errors_px):
    image, xyxy = picture([turned(100, 55, angle)])
    assert measure(trace(image, xyxy + errors_px))[0] == pytest.approx([100, 55], abs=1.5)


@given(st.floats(0, np.pi))
def test_a_seed_that_touches_others_is_measured_alone(angle):
    image, xyxy = picture([turned(90, 30, angle, (12 * row, 30 * row)) for row in (-1, 0, 1)])
    assert measure(trace(image, xyxy))[1] == pytest.approx([90, 30], abs=2)


def test_no_boxes_give_no_rows():
    assert measure(trace(np.zeros((8, 8, 3), np.uint8), np.zeros((0, 4)))).shape == (0, 2)
