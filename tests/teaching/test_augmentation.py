import cv2
import numpy as np
import pytest

from cottoneye import Detections
from cottoneye.core import outlines
from cottoneye.core.progress import silent
from cottoneye.runtime.crops import PADDING_LEVEL, cut
from cottoneye.teaching.efficientnet import EfficientNet
from cottoneye.teaching.features import Extractor, Seeds


@pytest.fixture(scope="module")
def views():
    """What a backbone is shown of a long seed with fine stripes."""
    image = np.tile(np.uint8([165, 165, 215, 215])[:, None], (100, 40, 3)).reshape(100, 160, 3)
    seed = Detections.outlined(outlines.in_boxes(np.array([[16, 25, 144, 75]])))
    crops, shown = cut(image, seed), []
    extractor = Extractor(EfficientNet(), crops)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "cottoneye.teaching.features.run_in_batches", lambda _, view: [shown.append(view[0]) or view[:, 0, 0]]
        )
        extractor.views(Seeds(crops, seed.edges), 0, 60, silent)
    return [view[..., 0] for view in shown]


def inside(view):
    return cv2.erode((view != PADDING_LEVEL).astype(np.uint8), np.ones((15, 15)), borderValue=0) > 0


def test_the_seed_lies_at_any_angle_and_fills_its_outline(views):
    slants = [np.corrcoef(np.nonzero(inside(view)))[0, 1] for view in views]
    assert min(slants) < -0.5 < 0.5 < max(slants)
    assert all(view[inside(view)].min() > 120 for view in views)


def test_light_and_sharpness_vary(views):
    levels, contrasts = np.array([(view[inside(view)].mean(), view[inside(view)].std()) for view in views]).T
    assert 0.04 < levels.std() / levels.mean() < 0.09
    assert np.quantile(contrasts, 0.1) < 0.5 * np.quantile(contrasts, 0.9)
