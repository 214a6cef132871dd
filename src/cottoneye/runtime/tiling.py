"""Running a detector network over a photo of any size, tile by tile."""

import itertools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.media.images import resize
from cottoneye.runtime.decoding import OVERLAP, objects, suppress
from cottoneye.runtime.engines import Engine

STRIDE_PX = 32
TILE_PX = 1280
MAX_SCANNED_MP = 1200
BLANK = (114, 114, 114)
"""What lies beyond a photo's edge, in training and here."""

# Two tiles place one object slightly differently. Both report what lies this near their border, so that none is lost.
_SEAM_PX = 16
_MIN_TILE_PX = 96  # Smaller INT8 inputs are reported to crash OpenVINO on processors with AMX (openvino#37577).


@dataclass(frozen=True)
class Span:
    """A tile along one axis, and the part of it whose objects are its own."""

    start: int
    stop: int
    own_start: float
    own_stop: float


def whole_strides(length: float) -> int:
    """The next length that a network accepts."""
    return STRIDE_PX * math.ceil(length / STRIDE_PX)


def pad(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Extend an image down and to the right."""
    below, right = height - image.shape[0], width - image.shape[1]
    return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=BLANK) if below or right else image


def spans(length: int, margin: int, tile_px: int = TILE_PX) -> list[Span]:
    """Tiles of one size that start on whole strides, so that each sees an object just as the others do."""
    inner = max(length - 2 * margin, 1)
    count = math.ceil(inner / max(tile_px - 2 * margin, 2 * margin))
    if count == 1:
        return [Span(0, max(whole_strides(length), _MIN_TILE_PX), -math.inf, math.inf)]
    step = whole_strides(inner / count)
    starts = range(0, inner, step)
    borders = [-math.inf, *(start + margin for start in starts[1:]), math.inf]
    return [Span(start, start + step + 2 * margin, *borders[i : i + 2]) for i, start in enumerate(starts)]


def scan(engine: Engine, image: np.ndarray, scale: float, confidence: float, overlap: float = OVERLAP) -> Detections:
    """Find the objects of `image` after resizing it by `scale`. Boxes are in the pixels of `image`, surest first."""
    card = engine.card
    height, width = image.shape[:2]
    if (scanned_mp := height * width * scale**2 / 1e6) > MAX_SCANNED_MP:
        raise InputError("scan_too_large", scanned_mp=scanned_mp, max_scanned_mp=MAX_SCANNED_MP)
    scaled = image if scale == 1 else resize(image, scale)
    # Room for the larger half of a long object, and some of its surroundings.
    margin = whole_strides(card.object_px[-1] * card.scale + _SEAM_PX)
    tiles = list(itertools.product(spans(scaled.shape[0], margin), spans(scaled.shape[1], margin)))

    settled, on_seams = [], []
    for down, across in tiles:
        tile = scaled[down.start : down.stop, across.start : across.stop]
        tile = pad(tile, down.stop - down.start, across.stop - across.start)
        found = objects(engine.run(tile[None]), len(tile), len(card.classes), confidence, overlap)
        if len(tiles) > 1:
            found.xyxy += np.array([across.start, down.start] * 2, np.float32)
            x, y = boxes.centres(found.xyxy).T
            depth = np.min([x - across.own_start, across.own_stop - x, y - down.own_start, down.own_stop - y], 0)
            settled.append(found[depth > margin / 2])
            on_seams.append(found[(depth > -_SEAM_PX) & (depth <= margin / 2)])
    if len(tiles) > 1:
        found = Detections.join([*settled, suppress(Detections.join(on_seams), overlap)])
        found = found[np.argsort(-found.confidence, kind="stable")]

    stretch = np.array([width / scaled.shape[1], height / scaled.shape[0]] * 2, np.float32)
    found.xyxy = boxes.clip(found.xyxy * stretch, width, height)
    return found[boxes.areas(found.xyxy) > 0]
