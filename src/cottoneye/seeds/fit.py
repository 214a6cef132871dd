"""Whether a lot's trays are like the photos that the model was checked on."""

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.runtime import appearance
from cottoneye.runtime.crops import CROP_PX
from cottoneye.seeds.record import UNLIKE
from cottoneye.seeds.replicates import TRAY_SEEDS, replicate_photos

_SIZE_RATIO = 0.6  # Teaching shows seeds at down to 0.4 of their size, but seldom.


def unlike(card: Card, sound: int, seeds: np.ndarray, descriptions: np.ndarray) -> np.ndarray:
    """Why each seed is unlike the teaching set, by itself or with its whole replicate, as a position in `UNLIKE`."""
    codes = seeds["unlike"].copy()
    if not card.appearance or not len(seeds):
        return codes
    codes[appearance.strangers(card.appearance, descriptions)] = UNLIKE.index("colour")
    for numbers, _ in replicate_photos(np.bincount(seeds["photo"])):
        own = np.isin(seeds["photo"], numbers)
        if own.sum() >= appearance.FEWEST_SEEDS and (cause := _misfit(card, sound, seeds[own], descriptions[own])):
            codes[own] = UNLIKE.index(cause)
    return codes


def _misfit(card: Card, sound: int, seeds: np.ndarray, descriptions: np.ndarray) -> str | None:
    """The first cause that applies. The earlier ones can bring the later ones with them."""
    assert card.appearance
    taught, called = card.appearance, seeds["called"]
    # Pixels beyond those that the model is shown make no difference.
    shown_px = CROP_PX if card.kind == "taught" else card.object_px[1]
    size_px = min(float(np.median(boxes.sizes(seeds["xyxy"]))), shown_px)
    smallest_px, _, largest_px = (min(one, shown_px) for one in card.object_px)
    if size_px < _SIZE_RATIO * (smallest_px + min(card.object_px[1], shown_px)) / 2:
        return "small"
    if size_px * _SIZE_RATIO > largest_px:
        return "large"
    if any(appearance.other_lighting(taught, descriptions, grades) for grades in (called, np.full_like(called, sound))):
        return "lighting"
    if appearance.strangers(taught, descriptions).mean() > 0.5:
        return "colour"
    if len(seeds) >= TRAY_SEEDS and appearance.other_shape(taught, descriptions):
        return "shape"
    if appearance.other_exposure(taught, descriptions, called):
        return "exposure"
    if appearance.blurred(taught, descriptions, called):
        return "blur"
    # A model that is given outlines never sees the ground.
    return "ground" if card.finder_sha256 is None and appearance.other_ground(taught, descriptions) else None
