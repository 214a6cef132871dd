import numpy as np
import pytest

from cottoneye.core.outlines import in_boxes
from cottoneye.runtime.finder.kinds import SEED, kinds_of, usual_size


@pytest.mark.parametrize(("side_px", "is_seed"), [(190, True), (60, False)])
def test_a_faint_object_is_a_seed_only_if_it_fills_the_photo(side_px, is_seed):
    seen = in_boxes(np.array([[5, 5, side_px, side_px]])), np.array([0.42]), np.array([[0.9, 0.1, 0]])
    assert (kinds_of(*seen, usual_size(*seen, 200), (200, 200))[0] == SEED) == is_seed
