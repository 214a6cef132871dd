"""Learning what is no seed on the user's rig."""

import numpy as np

from cottoneye.core import outlines
from cottoneye.core.progress import Progress
from cottoneye.runtime.crops import CROP_PX
from cottoneye.runtime.grader import ROTATIONS
from cottoneye.teaching.augmentation import chip
from cottoneye.teaching.features import Extractor, Seeds
from cottoneye.teaching.graph import Head
from cottoneye.teaching.ridge import ridge

# Seeds score about -1 and litter 1. The line lies on the litter's side, as a seed set aside is the worse mistake.
_MARGIN = 0.3
_CHIPS = 100
_PENALTY = 1e-2  # Far above that for grades, so that litter among the teaching seeds is not learned by heart.


def litter_head(
    extractor: Extractor, crops: np.ndarray, features: np.ndarray, litter: np.ndarray, progress: Progress
) -> tuple[Head, np.ndarray]:
    """A score that is above 0 for what looks like `litter`, and which of the `crops` do when they are held out.

    Chips of the seeds stand with the seeds, or real pieces would be more like litter than like anything else.
    """
    rng = np.random.default_rng(0)
    others = np.concatenate([[chip(rng, crop) for crop in rng.choice(crops, _CHIPS)], litter])
    whole = outlines.in_boxes(np.tile([0, 0, CROP_PX, CROP_PX], (len(others), 1)))
    varied = features.shape[1] - ROTATIONS
    known = np.concatenate([features, extractor.views(Seeds(others, whole), ROTATIONS, varied, progress)])
    is_litter = (np.arange(len(known)) >= len(known) - len(litter)).astype(int)

    def fit(chosen: np.ndarray) -> Head:
        weight, bias = ridge(known, is_litter, chosen, _PENALTY)
        return np.diff(weight), np.diff(bias) - _MARGIN

    # The teaching trays lie on the same carpet, so some of what was sorted is litter too.
    halves, found = rng.integers(2, size=len(known)), np.zeros(len(known), bool)
    for half in (0, 1):
        own = (halves == half) & (is_litter == 0)
        weight, bias = fit(~own)
        found[own] = (known[own, 0] @ weight + bias)[:, 0] > 0
    found[len(crops) :] = False
    return fit(~found), found[: len(crops)]
