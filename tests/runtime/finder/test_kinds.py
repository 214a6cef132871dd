import numpy as np
import pytest

from cottoneye.core.outlines import in_boxes
from cottoneye.runtime.finder.kinds import SEED, UNSPLIT, kinds_of, usual_size


@pytest.mark.parametrize(
    ("side_px", "confidence", "kind"),
    [
        (190, [0.55], SEED),
        (190, [0.42], UNSPLIT),
        (30, [0.7, 0.6], UNSPLIT),
        (30, [0.8, 0.6], SEED),
        (30, [0.6] * 5, SEED),
    ],
)
def test_a_few_objects_are_seeds_only_if_one_is_sure_or_fills_the_photo(side_px, confidence, kind):
    xyxy = np.array([[5 + 35 * at, 5, side_px + 35 * at, side_px] for at in range(len(confidence))])
    seen = in_boxes(xyxy), np.array(confidence), np.tile([0.9, 0.1, 0], (len(xyxy), 1))
    assert set(kinds_of(*seen, usual_size(*seen, 200), (200, 200))) == {kind}
