"""A lot's trays as replicates, and how far they disagree."""

from dataclasses import dataclass

import numpy as np

TRAY_SEEDS = 20
"""A photo with this many seeds is a replicate. Those with fewer are pooled into one."""
DISAGREEMENT_LEVEL = 0.025


@dataclass(frozen=True)
class Replicate:
    photos: list[int]
    pooled: bool
    counts: list[int]
    damaged: int

    @property
    def seeds(self) -> int:
        return sum(self.counts)


def replicate_photos(seeds_by_photo: np.ndarray) -> list[tuple[list[int], bool]]:
    """The photos of each replicate, and whether it is the pool of those with few seeds."""
    trays = [([int(photo)], False) for photo in np.flatnonzero(seeds_by_photo >= TRAY_SEEDS)]
    few = np.flatnonzero((seeds_by_photo > 0) & (seeds_by_photo < TRAY_SEEDS)).tolist()
    return [*trays, (few, True)] if few else trays


def disagreement(damaged: np.ndarray, seeds: np.ndarray) -> float:
    """How many seeds are worth one: 1, or Pearson's dispersion if shuffling the seeds would seldom give as much."""
    if len(seeds) < 2:
        return 1.0
    share = damaged.sum() / seeds.sum()
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(seeds, damaged.sum(), 1000)
    spread = ((np.vstack([damaged, shuffled]) - seeds * share) ** 2 / seeds).sum(1)
    if np.mean(spread >= spread[0] - 1e-9) >= DISAGREEMENT_LEVEL:
        return 1.0
    return max(1.0, float(spread[0] / (share * (1 - share)) / (len(seeds) - 1)))


def for_growth(first_seeds: int, seeds: int) -> float:
    """How many seeds are worth one in a lot that has grown, as each look at the verdict is another chance to pass.

    It is fitted so that a lot just over the limit seldom passes, even if it gains tray after tray until it is settled.
    """
    return 1.25 + 0.2 * float(np.log2(seeds / max(first_seeds, 1))) if seeds > first_seeds else 1.0
