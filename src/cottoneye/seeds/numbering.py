"""Numbering the seeds of a photo, and showing the numbers on it."""

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.media.draw import colour
from cottoneye.media.images import resize
from cottoneye.media.text import draw_label, label_patch

_SEED_PX = (40, 72)  # A number can be read on a seed of the first size, and is no clearer beyond the second.
_SIDE_PX = (1600, 6000)


def in_reading_order(found: Detections) -> Detections:
    """Row by row from the top, and from the left within a row."""
    if not len(found):
        return found
    x, y = boxes.centres(found.xyxy).T
    row_px = 0.7 * np.median(boxes.sizes(found.xyxy))
    rows, top = np.zeros(len(found)), -np.inf
    for index in np.argsort(y):
        rows[index] = top = y[index] if y[index] - top > row_px else top
    return found[np.lexsort((x, rows))]


def draw_numbers(image: np.ndarray, outlines: np.ndarray) -> np.ndarray:
    """A copy of the photo, at a size that suits its seeds, with each seed's outline and its number from 1."""
    side_px = max(image.shape[:2])
    seed_px = np.median(np.sqrt(np.ptp(outlines, axis=1).prod(1))) if len(outlines) else side_px
    scale = np.clip(_SIDE_PX[0] / side_px, _SEED_PX[0] / seed_px, max(_SEED_PX[1] / seed_px, 1 / 3))
    scale = min(max(scale, min(_SIDE_PX[0] / side_px, 1)), _SIDE_PX[1] / side_px)
    drawn, outlines = resize(image, scale).copy(), outlines * scale
    cv2.polylines(
        drawn, list(outlines.astype(np.int32)), True, colour(0), max(1, int(seed_px * scale / 36)), cv2.LINE_AA
    )
    text_px = int(np.clip(seed_px * scale / 3.5, 14, 40))
    for number, centre in enumerate(outlines.mean(1), 1):
        size = np.array(label_patch(str(number), colour(0), text_px).shape[1::-1])
        draw_label(drawn, str(number), tuple(centre - size / 2), colour(0), text_px)
    return drawn
