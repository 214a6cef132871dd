import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye.core import outlines
from cottoneye.runtime.finder import cells
from cottoneye.simulate.bodies import outline
from cottoneye.simulate.paint import rotation


@given(st.integers(0, 10**6), st.floats(10, 110), st.floats(1, 9), st.floats(0, 7))
def test_every_cell_of_an_object_describes_the_same_outline(seed, length_px, aspect, angle):
    rng = np.random.default_rng(seed)
    points = outline(rng, length_px, length_px / aspect, taper=0.2, lumps=0.02) @ rotation(angle).T + 100
    edges, places = outlines.resample(points[None]), 100 + rng.uniform(-0.3, 0.3, (5, 2)) * length_px / aspect
    shapes = cells.encode(edges, np.zeros(5, int), places)
    assert shapes.shape[1] == cells.SHAPE.stop - cells.SHAPE.start
    assert cells.outlines_of(*cells.ellipses(shapes, places)) == pytest.approx(edges.repeat(5, 0), abs=length_px / 60)
