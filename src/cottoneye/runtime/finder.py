"""The bundled seed finder: boxes round seeds of any crop and size, with no settings."""

import math
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.decoding import suppress
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.tiling import BLANK, scan

FINDER_PATH = Path(__file__).parents[1] / "models" / "finder.onnx"

_SEED_PX = 34
"""The size at which the network tells touching seeds apart best. It answers for about 12 to 90 pixels."""
_RUNGS_PX = (56, 140, 350, 875, 2200)
"""Sizes of the whole photo at which seeds are sought."""
_MAX_ENLARGEMENT = 2.5
_MAX_VIEW_PX = 6000
_MIN_SEED_PX = 8
_MIN_EVIDENCE = 0.006
_VIEWS = ((1.0, None), (0.87, 0), (1.15, 1), (1.0, -1))
"""The zoom and the OpenCV flip of each view that votes."""
_OVERLAP = 0.55
_DOUBT = 0.15
_THRESHOLD = 0.45
_BORDER_PX = 32

_opening = threading.Lock()


def find_seeds(image: np.ndarray) -> Detections:
    """The seeds in an RGB image, surest first. Safe to call from several threads."""
    seed_px = _seed_size(image)
    if seed_px is None:
        return Detections()
    scale = min(_SEED_PX / seed_px, _MAX_VIEW_PX / _size(image))
    found = _vote([_view(image, scale * zoom, flip) for zoom, flip in _VIEWS])
    return found[found.confidence >= _THRESHOLD]


def _seed_size(image: np.ndarray) -> float | None:
    """The seeds' usual size, from the scale that shows the most of them surely, or None if there are none.

    Each seed counts by its size, so that one bean outweighs a few crumbs, and a few seeds outweigh a coin.
    """
    size_px = _size(image)
    scales = sorted({min(rung_px / size_px, _MAX_ENLARGEMENT) for rung_px in _RUNGS_PX}, reverse=True)
    best, seed_px, smaller = _MIN_EVIDENCE * size_px, None, image
    for scale in scales:
        smaller = resize(smaller, scale * size_px / _size(smaller))
        found = _view(smaller, 1)
        sizes, narrow = boxes.sizes(found.xyxy) / scale, boxes.sides(found.xyxy).min(1) / scale
        weights = sizes * (sizes >= _MIN_SEED_PX) * ((found.confidence - 0.4) / 0.4).clip(0, 1) ** 2
        if weights.sum() > best:
            # A thin seed at a slant has a large box. The narrowest boxes give its width away.
            usual, thin = (
                np.quantile(v, q, weights=weights, method="inverted_cdf") for v, q in ((sizes, 0.5), (narrow, 0.2))
            )
            best, seed_px = weights.sum(), math.sqrt(usual * thin)
    return seed_px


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
    found = scan(engine, shown, 1, _DOUBT, _OVERLAP)
    corners = ((found.xyxy.reshape(-1, 2, 2) - border) / extent).clip(0, 1)
    if flip is not None:
        corners = np.sort(np.where([flip != 0, flip != 1], 1 - corners, corners), 1)
    return found.with_boxes((corners * image.shape[1::-1]).reshape(-1, 4))


def _vote(views: list[Detections]) -> Detections:
    """Each seed's mean box, with its mean confidence over all views, counting 0 for a view that missed it."""
    everything = Detections.join(views)
    seeds = suppress(everything, _OVERLAP)
    view_of = np.repeat(np.arange(len(views)), [len(view) for view in views])
    seed_of = np.zeros(len(everything), int)
    for rows, columns in _bands(everything.xyxy, seeds.xyxy):
        seed_of[rows] = columns[boxes.ious(everything.xyxy[rows], seeds.xyxy[columns]).argmax(1)]
    votes, sums = np.zeros((len(seeds), len(views))), np.zeros((len(seeds), 4))
    np.maximum.at(votes, (seed_of, view_of), everything.confidence)
    weights = everything.confidence**2
    np.add.at(sums, seed_of, everything.xyxy * weights[:, None])
    voted = Detections(sums / np.bincount(seed_of, weights, len(seeds))[:, None], votes.mean(1))
    return voted[np.argsort(-voted.confidence, kind="stable")]


def _bands(a: np.ndarray, b: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Positions of boxes of `a`, a band of the photo at a time, with those of `b` that reach into the band."""
    order = np.argsort(a[:, 1])
    for start in range(0, len(a), 256):
        rows = order[start : start + 256]
        yield rows, np.flatnonzero((b[:, 3] >= a[rows, 1].min()) & (b[:, 1] <= a[rows, 3].max()))


def _size(image: np.ndarray) -> float:
    return math.sqrt(image.shape[0] * image.shape[1])


@cache
def _engine() -> Engine:
    return Engine(FINDER_PATH)
