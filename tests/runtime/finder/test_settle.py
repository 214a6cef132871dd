import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.core import outlines
from cottoneye.runtime.finder.settle import settle, stand_out
from cottoneye.simulate.paint import rotation


def ellipse(angle, radii=(45, 20), offset=(0, 0)):
    return np.float32((outlines.CIRCLE * radii + offset) @ rotation(angle).T + 120)[None]


@given(st.floats(0, np.pi), st.floats(0.94, 1.06), st.floats(0.94, 1.06), st.booleans(), st.booleans())
def test_the_edges_decide_even_where_seeds_touch(angle, longer, wider, pale, touching):
    large = np.full((960, 960, 3), 20 if pale else 230, np.uint8)
    for row in (-1, 0, 1) if touching else (0,):
        points = ellipse(angle, offset=(10 * row, 40 * row))[0]
        cv2.fillPoly(large, [np.int32(np.round(4 * points - 0.5))], (200 if pale else 60,) * 3)
    image = cv2.resize(large, (240, 240), interpolation=cv2.INTER_AREA)
    settled = settle(image, ellipse(angle, (45 * longer, 20 * wider)))
    assert outlines.sides(settled)[0] == pytest.approx([90, 40], abs=2 if touching else 0.8)


def test_an_outline_with_no_edge_near_it_stays():
    assert settle(np.full((240, 240, 3), 99, np.uint8), ellipse(1)) == pytest.approx(ellipse(1), abs=1e-3)


@pytest.mark.parametrize(("step", "grain", "stands_out"), [(15, 1, True), (4, 0, False), (15, 20, False)])
def test_a_patch_stands_out_only_beyond_the_grounds_own_grain(step, grain, stands_out):
    image = np.full((240, 240), 120.0)
    outlines.fill(image, ellipse(1)[0], 120 + step)
    image += np.random.default_rng(0).normal(0, grain, image.shape)
    assert stand_out(np.uint8(np.dstack([image] * 3)), ellipse(1)).tolist() == [stands_out]
