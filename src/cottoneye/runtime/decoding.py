"""From a detector network's outputs to boxes, each object once.

A network gives one map a level, N × rows × columns × (anchors · (4 + classes)). For each anchor of each cell that is
the box centre's offset from the cell's centre (x, y), the logarithm of its width and height, all in units of the
level's stride, and then one logit per class.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections

OVERLAP = 0.5
"""Boxes that overlap by more than this IoU are one object, whatever their classes."""

MAX_LOG_SIZE = 6.0
_VOTING_CONFIDENCE = 0.1


@lru_cache(maxsize=16)
def cell_grid(shapes: tuple[tuple[int, int, int], ...], height: int) -> np.ndarray:
    """The centre's x and y and the stride of every anchor, for levels of rows × columns × anchors."""
    levels = []
    for rows, columns, anchors in shapes:
        y, x = np.indices((rows, columns), np.float32).reshape(2, -1) + 0.5
        levels.append(np.stack([x, y, np.ones_like(x)], 1).repeat(anchors, 0) * np.float32(height / rows))
    return np.concatenate(levels)


def decode(levels: Sequence[np.ndarray], height: int, classes: int, confidence: float) -> Detections:
    """Every box above `confidence` in the outputs for one image, `height` pixels high, with its likeliest class."""
    fields = 4 + classes
    cells = np.concatenate([level.reshape(-1, fields) for level in levels])
    grid = cell_grid(tuple((level.shape[1], level.shape[2], level.shape[3] // fields) for level in levels), height)
    # Comparing logits first leaves the arithmetic below with a few cells in place of thousands.
    bounded = min(max(confidence, 1e-9), 1 - 1e-9)
    chosen = np.unique(np.flatnonzero(cells[:, 4:] >= math.log(bounded / (1 - bounded))) // classes)
    cells, grid = cells[chosen], grid[chosen]
    centres = grid[:, :2] + cells[:, :2] * grid[:, 2:]
    sides = np.exp(np.minimum(cells[:, 2:4], MAX_LOG_SIZE)) * grid[:, 2:]
    logits = cells[:, 4:]
    return Detections(boxes.from_centres(centres, sides), 1 / (1 + np.exp(-logits.max(1))), logits.argmax(1))


def suppress(found: Detections, overlap: float = OVERLAP, confidence: float = 0) -> Detections:
    """Keep the most confident box of each object that is above `confidence`, the most confident first."""
    if not len(found):
        return found
    rectangles = np.concatenate([found.xyxy[:, :2], boxes.sides(found.xyxy)], 1)
    return found[np.asarray(cv2.dnn.NMSBoxes(rectangles, found.confidence, confidence, overlap), np.intp)]  # type: ignore[arg-type]


def _vote(kept: Detections, voters: Detections, overlap: float) -> Detections:
    """Move each box to the weighted mean of those that it suppressed, which is steadier than any one of them."""
    xyxy = kept.xyxy.copy()
    for rows, near in boxes.bands(kept.xyxy, voters.xyxy):
        weights = (boxes.ious(kept.xyxy[rows], voters.xyxy[near]) > overlap) * voters.confidence[near] ** 2
        xyxy[rows] = weights @ voters.xyxy[near] / (weights.sum(1, keepdims=True) + 1e-30)
    return kept.with_boxes(xyxy)


def objects(
    levels: Sequence[np.ndarray], height: int, classes: int, confidence: float, overlap: float = OVERLAP
) -> Detections:
    """Each object above `confidence` in the outputs for one image, once."""
    voters = decode(levels, height, classes, min(confidence, _VOTING_CONFIDENCE))
    return _vote(suppress(voters, overlap, confidence), voters, overlap)
