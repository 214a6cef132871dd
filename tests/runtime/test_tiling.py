from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cottoneye import InputError
from cottoneye.core import boxes
from cottoneye.runtime.tiling import scan


class SquareFinder:
    """An engine that reports each white blob in a tile, whole or cut, with a little noise, as a network would."""

    card = SimpleNamespace(classes=["square"], object_px=[20, 30, 40], scale=1.0)

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def run(self, images):
        _, height, width, _ = images.shape
        assert height % 32 == width % 32 == 0
        level = np.full((1, height // 8, width // 8, 5), -20, np.float32)
        for x, y, w, h, _ in cv2.connectedComponentsWithStats((images[0, ..., 0] > 200).astype(np.uint8))[2][1:]:
            centre = np.array([x + w / 2, y + h / 2]) / 8
            column, row = centre.astype(int)
            offset = centre - (column + 0.5, row + 0.5) + self.rng.uniform(-0.15, 0.15, 2)
            level[0, row, column] = [*offset, np.log(w / 8), np.log(h / 8), self.rng.uniform(1, 3)]
        return [level]


@settings(max_examples=15)
@given(st.integers(60, 3000), st.integers(60, 2000), st.integers(0, 43), st.sampled_from([1, 0.8]))
def test_each_object_appears_once_wherever_the_tiles_meet(width, height, shift, scale):
    corners = np.array([(x, y) for x in range(shift, width - 36, 44) for y in range(shift, height - 36, 44)]).reshape(
        -1, 2
    )
    image = np.zeros((height, width, 3), np.uint8)
    for x, y in corners:
        image[y : y + 36, x : x + 36] = 255
    found = scan(SquareFinder(), image, scale, 0.5)
    assert len(found) == len(corners)
    assert (boxes.ious(np.hstack([corners, corners + 36]), found.xyxy).max(1, initial=0) > 0.7).all()


def test_an_absurd_scale_is_refused_before_any_memory_is_taken():
    with pytest.raises(InputError, match="past the limit"):
        scan(SquareFinder(), np.zeros((1000, 1000, 3), np.uint8), 100, 0.5)
