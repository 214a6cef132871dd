import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.media.images import write_image

LABELS = Path(__file__).parents[1] / "inputs" / "labels"


@pytest.fixture
def case(tmp_path):
    """A copy of one of the label cases, free to change."""
    return lambda name: shutil.copytree(LABELS / name, tmp_path / name)


@pytest.fixture
def scene():
    """Three speckled seeds on one plain ground. `places` picks where they lie, and `seed` how they look."""

    def draw(seed, places=None):
        rng = np.random.default_rng(seed)
        image = np.full((150, 203, 3), 190.0)
        centres = np.random.default_rng(seed if places is None else places).integers((25, 25), (175, 125), (3, 2))
        mask = np.zeros(image.shape[:2], np.uint8)
        for x, y in centres.tolist():
            cv2.ellipse(mask, (x, y), (20, 14), 0, 0, 360, 1, -1)
        speckles = cv2.GaussianBlur(rng.normal(0, 160, mask.shape), (0, 0), 2)
        image[mask > 0] = (speckles[..., None] + (110, 80, 50))[mask > 0]
        return image + rng.normal(0, 2, image.shape)

    return draw


@pytest.fixture
def photo(tmp_path):
    """Save pixels as a sample with a box of each of these classes."""

    def save(name, pixels, split=None, classes=(0,)):
        write_image(tmp_path / "set" / name, pixels.clip(0, 255).astype(np.uint8))
        labels = Detections([[n, 10, n + 40, 38] for n in range(len(classes))], class_id=classes)
        return Sample(tmp_path / "set" / name, pixels.shape[1], pixels.shape[0], labels, split)

    return save
