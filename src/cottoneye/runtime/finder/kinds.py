"""What each object is, once all are found: a seed, a piece, other matter, or seed matter that could not be split."""

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.core.detections import Detections
from cottoneye.runtime.finder.cells import BROKEN, FOREIGN, WHOLE
from cottoneye.runtime.finder.levels import Level
from cottoneye.runtime.finder.vote import MIN_CONFIDENCE

KINDS = ("seed", "piece", "other", "unsplit")
SEED, PIECE, OTHER, UNSPLIT = range(4)

PIECE_SHARE = 0.5
"""Of the usual seed's area."""
_DUST_SHARE = 1 / 8**2  # Of the usual seed's area. A smaller crumb cannot be told from dirt.
_SPECK_SHARE = 1 / 50  # Of the photo's side. It takes more than one object of this size to make a sample.
# How surely foreign a thing must be, by its area against the usual seed's. Up to a seed's size it must be very sure, as
# a damaged seed set aside does more harm than chaff that is counted. Far above, the size itself speaks.
_OUTSIZE_SHARES = (1.5, 4)
_FOREIGN_CHANCES = (0.25, PIECE_SHARE, *_OUTSIZE_SHARES), (0.985, 0.9, 0.9, 0.25)
_BROKEN_WEIGHT = 0.3
# What is less sure than this is not counted, but makes the count a lower bound. An outsize one may be a clump.
_SEED_CONFIDENCE, _OUTSIZE_CONFIDENCE = 0.5, 0.75
# Of the photo's side: from the first size to the second, an object becomes a close-up, which is seldom very sure.
_CLOSE_UP_SHARES = 0.55, 0.7
# With no seed in sight to compare with, a pen's loop or a glint can pass for one. So of up to so many, one must
# be this sure.
_FEW, _BEST_CONFIDENCE = 4, 0.75
_MATTER_LOGIT, _HEAP_LOGIT = 0.5, -1.2  # The network is seldom sure of what it cannot see, so a heap needs less.
_CLUMP_SHARE = 8  # Of the usual seed's area. Seed matter in so large a thing of another kind is not accounted for.


def usual_size(edges: np.ndarray, confidence: np.ndarray, natures: np.ndarray, photo_side_px: float) -> float | None:
    """The root of the usual seed's area, or None if there are no seeds.

    It is a median in which each object counts by its size and by how surely it is a whole seed. So a few seeds outweigh
    many crumbs, and a few dozen outweigh a coin.
    """
    sizes = np.sqrt(outlines.areas(edges))
    # A broken seed that fills its photo is the only measure there.
    whole = natures[:, WHOLE] + natures[:, BROKEN] * (_BROKEN_WEIGHT + sizes / photo_side_px).clip(max=1)
    least = np.interp(sizes / photo_side_px, _CLOSE_UP_SHARES, (_SEED_CONFIDENCE, MIN_CONFIDENCE))
    weights = sizes * (confidence * whole) ** 2 * (confidence >= least)
    if weights.sum() <= _SPECK_SHARE * photo_side_px:
        return None
    return float(np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf"))


def kinds_of(
    edges: np.ndarray, confidence: np.ndarray, natures: np.ndarray, usual_px: float | None, photo_px: tuple[int, int]
) -> np.ndarray:
    if usual_px is None:
        return np.full(len(edges), OTHER)
    shares = outlines.areas(edges) / usual_px**2
    small = shares < PIECE_SHARE
    # What shows of a seed that the frame cuts is no fragment.
    unknown = (shares < _DUST_SHARE) & (natures[:, WHOLE] < 0.5) | (small & at_edge(edges, np.array([0, 0, *photo_px])))
    foreign = natures[:, FOREIGN] >= np.interp(shares, *_FOREIGN_CHANCES)
    unsure = confidence < np.interp(shares, _OUTSIZE_SHARES, (_SEED_CONFIDENCE, _OUTSIZE_CONFIDENCE))
    kinds = np.select([unknown | foreign, small, unsure], [OTHER, PIECE, UNSPLIT], SEED)
    best = np.interp(usual_px / np.sqrt(np.prod(photo_px)), _CLOSE_UP_SHARES, (_BEST_CONFIDENCE, _SEED_CONFIDENCE))
    if np.sum(kinds == SEED) <= _FEW and confidence[kinds == SEED].max(initial=0) < best:
        kinds[kinds == SEED] = UNSPLIT
    return kinds


def at_edge(edges: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Mark the outlines that reach a side of the box `frame`."""
    room_px = np.minimum(edges - frame[:2], frame[2:] - edges).min((1, 2))
    return room_px < 1 + 0.03 * np.sqrt(outlines.areas(edges))


def seed_sized(found: Detections, seed_area: float) -> np.ndarray:
    """Mark the objects that are neither far smaller nor far larger than a seed."""
    shares = outlines.areas(found.edges) / seed_area
    return (shares >= PIECE_SHARE) & (shares <= 1 / PIECE_SHARE)


def unsplit(level: Level, found: Detections, usual_px: float | None, photo_px: tuple[int, int]) -> Detections:
    """The heaps, and the patches of seed matter that no outline accounts for, which could each hide a seed.

    None is one object, so their confidence is 0.
    """
    matter, heap = level.matter[..., 0] > _MATTER_LOGIT, level.matter[..., 1] > _HEAP_LOGIT
    heap &= level.matter[..., 0] > _HEAP_LOGIT  # So faint a sign also shows on bare ground, where there is no matter.
    to_cells = np.divide(matter.shape[::-1], photo_px)
    seed_cells = (usual_px or _SPECK_SHARE * np.sqrt(np.prod(photo_px))) * to_cells.mean()
    left: np.ndarray = matter.astype(np.uint8)
    clumps = (found.class_id == OTHER) & (outlines.areas(found.edges) > _CLUMP_SHARE * (usual_px or 0) ** 2)
    for edge in found.edges[~clumps] * to_cells:
        outlines.fill(left, edge, 0)
    # The rims and gaps between outlines are thinner than any seed.
    left = cv2.morphologyEx(left, cv2.MORPH_OPEN, np.ones((max(2, round(seed_cells / 3)),) * 2, np.uint8))
    contours, _ = cv2.findContours(np.maximum(left, heap), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    patches = [
        outlines.resample((cv2.convexHull(contour).reshape(1, -1, 2) + 0.5) / to_cells)[0]
        for contour in contours
        if cv2.contourArea(contour) > PIECE_SHARE * seed_cells**2
    ]
    return Detections.outlined(
        np.reshape(patches, (-1, outlines.POINTS, 2)), np.zeros(len(patches)), [UNSPLIT] * len(patches)
    )
