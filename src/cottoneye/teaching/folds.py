"""Holding teaching photos out in turn, and what their mistakes are worth."""

import numpy as np
from scipy.special import chdtrc

from cottoneye.seeds.replicates import DISAGREEMENT_LEVEL

FOLDS = 5
NOT_HELD_OUT = -1


def folds_by_photo(photo_grades: np.ndarray) -> np.ndarray:
    """Deal each grade's photos out in turn, so that every fold learns from every grade."""
    folds = np.zeros(len(photo_grades), int)
    folds[np.argsort(photo_grades, kind="stable")] = np.arange(len(photo_grades)) % FOLDS
    return folds


def mistake_dispersion(wrong: np.ndarray, photo: np.ndarray, photo_grades: np.ndarray) -> float:
    """How many held-out seeds are worth one: 1, unless mistakes gather in some photos beyond chance."""
    seeds, mistakes = (np.bincount(photo, weights, len(photo_grades)) for weights in (None, wrong))
    rate = (np.bincount(photo_grades, mistakes) / np.bincount(photo_grades, seeds).clip(1))[photo_grades]
    varies = (rate > 0) & (rate < 1)
    if (freedom := varies.sum() - len(np.unique(photo_grades[varies]))) < 1:
        return 1.0
    # Variances are summed before they are compared, so that one odd photo of a single seed weighs little.
    ratio = ((mistakes - seeds * rate) ** 2).sum() / (seeds * rate * (1 - rate)).sum() * varies.sum() / freedom
    return round(float(ratio), 2) if chdtrc(freedom, ratio * freedom) < DISAGREEMENT_LEVEL else 1.0
