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
def _cell_grid(shapes: tuple[tuple[int, int, int], ...], height: int) -> np.ndarray:
    """The centre's x and y and the stride of every anchor, for levels of rows × columns × anchors."""
    levels = []
    for rows, columns, anchors in shapes:
        y, x = np.indices((rows, columns), np.float32).reshape(2, -1) + 0.5
        levels.append(np.stack([x, y, np.ones_like(x)], 1).repeat(anchors, 0) * np.float32(height / rows))
    return np.concatenate(levels)


def decode(levels: Sequence[np.ndarray], height: int, classes: int, confidence: float) -> tuple[np.ndarray, np.ndarray]:
    """Every box above `confidence`, and its score for each class."""
    fields = 4 + classes
    cells = np.concatenate([level.reshape(-1, fields) for level in levels])
    grid = _cell_grid(tuple((level.shape[1], level.shape[2], level.shape[3] // fields) for level in levels), height)
    # Comparing logits first leaves the arithmetic below with a few cells in place of thousands.
    bounded = min(max(confidence, 1e-9), 1 - 1e-9)
    chosen = np.unique(np.flatnonzero(cells[:, 4:] >= math.log(bounded / (1 - bounded))) // classes)
    cells, grid = cells[chosen], grid[chosen]
    centres = grid[:, :2] + cells[:, :2] * grid[:, 2:]
    sides = np.exp(np.minimum(cells[:, 2:4], MAX_LOG_SIZE)) * grid[:, 2:]
    return boxes.from_centres(centres, sides), 1 / (1 + np.exp(-cells[:, 4:].clip(-60)))


def suppress(found: Detections, overlap: float = OVERLAP, confidence: float = 0) -> Detections:
    """Keep the most confident box of each object that is above `confidence`, the most confident first."""
    if not len(found):
        return found
    rectangles = np.concatenate([found.xyxy[:, :2], boxes.sides(found.xyxy)], 1)
    return found[np.asarray(cv2.dnn.NMSBoxes(rectangles, found.confidence, confidence, overlap), np.intp)]  # type: ignore[arg-type]


def objects(
    levels: Sequence[np.ndarray], height: int, classes: int, confidence: float, overlap: float = OVERLAP
) -> Detections:
    """Each object above `confidence` in the outputs for one image, `height` pixels high, once.

    Its box and class are the weighted vote of all its cells, which is steadier than the best of them.
    """
    xyxy, scores = decode(levels, height, classes, min(confidence, _VOTING_CONFIDENCE))
    voters = Detections(xyxy, scores.max(1))
    kept = suppress(voters, overlap, confidence)
    for rows, near in boxes.bands(kept.xyxy, xyxy):
        weights = (boxes.ious(kept.xyxy[rows], xyxy[near]) > overlap) * voters.confidence[near] ** 2
        kept.xyxy[rows] = weights @ xyxy[near] / (weights.sum(1, keepdims=True) + 1e-30)
        kept.class_id[rows] = (weights @ scores[near]).argmax(1)
    return kept
