import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye import Detections, InputError
from cottoneye.core import outlines
from cottoneye.simulate.bodies import outline
from cottoneye.simulate.paint import rotation

SHAPES = {"ellipse": {}, "capsule": {"squareness": 2.8}, "pointed": {"taper": 0.25, "point": 0.2}}
angles, places = st.floats(0, 2 * np.pi), st.tuples(st.floats(0, 9000), st.floats(0, 9000))


def polygon(length_px, width_px, angle, place, shape="ellipse"):
    return outline(np.random.default_rng(0), length_px, width_px, lumps=0, **SHAPES[shape]) @ rotation(angle).T + place


@given(st.floats(20, 400), st.floats(1.2, 12), angles, places, st.sampled_from(list(SHAPES)))
def test_sizes_survive_resampling_at_any_angle_however_thin_the_seed(length_px, aspect, angle, place, shape):
    points = polygon(length_px, length_px / aspect, angle, place, shape)
    edges = outlines.resample(points[None])
    within = 0.045 if shape == "pointed" else 0.01  # A sharp tip can fall between two points.
    assert outlines.sides(edges)[0] == pytest.approx([length_px, length_px / aspect], rel=within)
    assert outlines.areas(edges)[0] == pytest.approx(cv2.contourArea(np.float32(points - place)), rel=0.015)
    assert outlines.perimeters(edges)[0] == pytest.approx(cv2.arcLength(np.float32(points), True), rel=within)


@given(st.floats(20, 400), st.floats(1.2, 12), angles, places)
def test_an_ellipse_is_its_own_ellipse(length_px, aspect, angle, place):
    (centre,), (radii,), (axes,) = outlines.ellipses(polygon(length_px, length_px / aspect, angle, place)[None])
    assert centre == pytest.approx(place, abs=0.01)
    assert radii == pytest.approx([length_px / 2, length_px / aspect / 2], rel=0.005)
    assert abs(axes[:, 0] @ (np.cos(angle), np.sin(angle))) == pytest.approx(1, abs=1e-4)


@given(st.integers(0, 10**6))
def test_points_within_are_those_that_opencv_finds(seed):
    rng = np.random.default_rng(seed)
    edge, points = outlines.CIRCLE * np.float32(rng.uniform(3, 10, (outlines.POINTS, 1))), rng.uniform(-10, 10, (40, 2))
    assert outlines.holds(edge, points).tolist() == [cv2.pointPolygonTest(edge, point, False) > 0 for point in points]


def test_detections_carry_outlines_through_selection_and_joining():
    found = Detections.outlined(outlines.in_boxes(np.array([(0.0, 0, 4, 2), (5, 5, 9, 9)])))
    assert found.xyxy == pytest.approx(np.array([(0, 0, 4, 2), (5, 5, 9, 9)]))
    assert (Detections.join([found[1], found[0]]).outlines == found.outlines[::-1]).all()
    assert Detections.join([found, Detections([(0, 0, 1, 1)])]).outlines is None
    with pytest.raises(InputError, match="outlines must be 2"):
        Detections(found.xyxy, outlines=found.outlines[:1])
