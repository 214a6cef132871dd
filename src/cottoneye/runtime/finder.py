"""The bundled seed finder: boxes round seeds of any crop and size, with no settings."""

import math
import threading
from functools import cache

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.models import FINDER_MODEL
from cottoneye.runtime import appearance
from cottoneye.runtime.decoding import suppress
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.tiling import BLANK, scan

_RUNGS_PX = (2200, 1100, 550, 275, 138, 72, 44)
"""Sizes of the whole photo at which seeds are sought. The network answers for seeds of about 12 to 90 pixels."""
_SEED_PX = 33
"""The size at which it tells touching seeds apart best."""
_VIEWS = ((1.0, None), (0.8, 0), (1.2, 1), (0.95, -1))
"""The zoom and the OpenCV flip of each view that votes."""
_MAX_ENLARGEMENT = 2.5
_MAX_VIEW_PX = 6000
_BORDER_PX = 32
_CROWD = 20
_ROUND = 0.88  # The least ratio of the sides of a disc's box.
_OVERLAP = 0.62  # The boxes of thin seeds that lie side by side at a slant overlap by more than half.
_DOUBTFUL, _LIKELY, _SURE = 0.15, 0.3, 0.8
# Objects below either size may be dust, so it takes many of them to make a sample.
_SPECK_PX, _SPECK_SHARE = 18, 1 / 60

_opening = threading.Lock()


def find_seeds(image: np.ndarray) -> Detections:
    """The seeds in an RGB image, surest first. Safe to call from several threads."""
    rung, glimpsed = _search(image)
    if not len(glimpsed):
        return glimpsed
    found = _vote(image, min(_SEED_PX / _seed_size(glimpsed), _MAX_VIEW_PX / _size(image)))
    if _beliefs(glimpsed).sum() > 2 * _beliefs(found).sum() + 5:
        found = _vote(image, rung)  # Thin seeds that all lie at one slant hide their size.
    # In a crowd a weak box is mostly a half-hidden seed. Beside a few seeds it is mostly a piece of one, or clutter.
    bar = np.interp(len(found), (5, _CROWD), (0.7 * found.confidence.max(initial=0), _LIKELY))
    found = found[found.confidence >= max(bar, _LIKELY)]
    if _only_dust(image, found) or _only_a_dish(image, found):
        return Detections()
    return found[~(_pieces(found) | _clutter(image, found))]


def _search(image: np.ndarray) -> tuple[float, Detections]:
    """The scale that shows the most seeds surely, and those seeds.

    Each counts by its size, so that one bean outweighs a few crumbs, and a few seeds outweigh a coin.
    """
    size_px = _size(image)
    most, best, smaller = 0.0, (1.0, Detections()), image
    for scale in sorted({min(rung_px / size_px, _MAX_ENLARGEMENT) for rung_px in _RUNGS_PX}, reverse=True):
        shown = resize(smaller, scale * size_px / _size(smaller))
        smaller = shown if scale < 1 else image
        found = _view(shown, 1)
        found.xyxy /= scale
        evidence = _beliefs(found) @ boxes.sizes(found.xyxy)
        if evidence > most and not _only_dust(image, found):
            most, best = evidence, (scale, found)
    return best


def _beliefs(found: Detections) -> np.ndarray:
    return np.interp(found.confidence, (_LIKELY, _SURE), (0, 1)) ** 3


def _seed_size(found: Detections) -> float:
    """About the root of length times width. Thin seeds at a slant have large boxes, so the narrowest count too."""
    sizes, narrow = boxes.sizes(found.xyxy), boxes.sides(found.xyxy).min(1)
    weights = _beliefs(found) * sizes
    usual = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
    return math.sqrt(usual * np.quantile(narrow, 0.2, weights=weights, method="inverted_cdf"))


def _view(image: np.ndarray, scale: float, flip: int | None = None) -> Detections:
    """Even the doubtful seeds that show in the image when it is resized and flipped, in the image's own pixels."""
    scaled = resize(image, scale)
    extent = np.array(scaled.shape[1::-1])
    # A photo of one seed shrinks to little more than a cell of the network, which needs some room round it.
    border = _BORDER_PX if extent.min() < 4 * _BORDER_PX else 0
    shown = scaled if flip is None else cv2.flip(scaled, flip)
    if border:
        shown = cv2.copyMakeBorder(shown, border, border, border, border, cv2.BORDER_CONSTANT, value=BLANK)
    with _opening:
        engine = _engine()
    found = scan(engine, shown, 1, _DOUBTFUL, _OVERLAP)
    corners = ((found.xyxy.reshape(-1, 2, 2) - border) / extent).clip(0, 1)
    if flip is not None:
        corners = np.sort(np.where([flip != 0, flip != 1], 1 - corners, corners), 1)
    return found.with_boxes((corners * image.shape[1::-1]).reshape(-1, 4))


def _vote(image: np.ndarray, scale: float) -> Detections:
    """Each seed's mean box, with its mean confidence over all views, counting 0 for a view that missed it."""
    views = [_view(image, scale * zoom, flip) for zoom, flip in _VIEWS]
    everything = Detections.join(views)
    seeds = suppress(everything, _OVERLAP)
    view_of = np.repeat(np.arange(len(views)), [len(view) for view in views])
    seed_of = np.zeros(len(everything), int)
    for rows, columns in boxes.bands(everything.xyxy, seeds.xyxy):
        seed_of[rows] = columns[boxes.ious(everything.xyxy[rows], seeds.xyxy[columns]).argmax(1)]
    votes, sums = np.zeros((len(seeds), len(views))), np.zeros((len(seeds), 4))
    np.maximum.at(votes, (seed_of, view_of), everything.confidence)
    weights = everything.confidence**2
    np.add.at(sums, seed_of, everything.xyxy * weights[:, None])
    voted = Detections(sums / np.bincount(seed_of, weights, len(seeds))[:, None], votes.mean(1))
    return voted[np.argsort(-voted.confidence, kind="stable")]


def _only_dust(image: np.ndarray, found: Detections) -> bool:
    speck_px = max(_SPECK_PX, _SPECK_SHARE * _size(image))
    return bool(_beliefs(found) @ (boxes.sizes(found.xyxy) / speck_px) ** 4 <= 1)


def _only_a_dish(image: np.ndarray, found: Detections) -> bool:
    """Whether all there is, is a disc that fills the photo and has none of a seed's shading."""
    if len(found) != 1:
        return False
    box, sides = found.xyxy[0], boxes.sides(found.xyxy[0])
    if sides.min() < max(_ROUND * sides.max(), min(image.shape[:2]) / 2):
        return False
    left, top, right, bottom = boxes.from_centres(boxes.centres(box), 0.62 * sides).astype(int)
    level, spread = cv2.meanStdDev(resize(image[top : bottom + 1, left : right + 1], 32 / sides.min()))
    return bool(spread.max() < 0.03 * level.max() + 1)


def _pieces(found: Detections) -> np.ndarray:
    """Mark the weak boxes that lie within a surer one, or round it."""
    marks, areas = np.zeros(len(found), bool), boxes.areas(found.xyxy)
    for rows, columns in boxes.bands(found.xyxy, found.xyxy):
        shared = boxes.shared_areas(found.xyxy[rows], found.xyxy[columns])
        nested = shared > 0.85 * np.minimum(areas[rows, None], areas[columns])
        marks[rows] = (nested & (found.confidence[rows, None] < 0.75 * found.confidence[columns])).any(1)
    return marks


def _clutter(image: np.ndarray, found: Detections) -> np.ndarray:
    """Mark what is foreign to a crowd: a coin far larger than the seeds, or a weak box of a colour that none has."""
    if len(found) < _CROWD:
        return np.zeros(len(found), bool)
    narrow, wide = np.sort(boxes.sides(found.xyxy)).T
    coins = (narrow > _ROUND * wide) & (narrow > 2 * np.quantile(wide, 0.9))
    weak = found.confidence < 0.8 * np.median(found.confidence)
    looks = appearance.describe(image, found.xyxy)
    return coins | (weak & appearance.strangers(appearance.summarise(looks[~weak], found.class_id[~weak]), looks))


def _size(image: np.ndarray) -> float:
    return math.sqrt(image.shape[0] * image.shape[1])


@cache
def _engine() -> Engine:
    return Engine(FINDER_MODEL)
