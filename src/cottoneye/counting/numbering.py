"""Numbering the objects of a photo, and showing the numbers on it."""

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.media.draw import colour
from cottoneye.media.images import resize
from cottoneye.media.text import draw_label, label_patch
from cottoneye.runtime.finder.kinds import KINDS, SEED, UNSPLIT

_COLOURS = (colour(0), colour(1), colour(5), colour(2))
LETTERS = ("", "P", "X", "U")
_SEED_PX = (40, 72)  # A number can be read on a seed of the first size, and is no clearer beyond the second.
_SIDE_PX = (1600, 6000)


def reading_order(found: Detections) -> np.ndarray:
    """Row by row from the top, and from the left within a row."""
    x, y = boxes.centres(found.xyxy).T
    row_px = 0.7 * np.median(boxes.sizes(found.xyxy)) if len(found) else 0
    rows, top = np.zeros(len(found)), -np.inf
    for index in np.argsort(y):
        rows[index] = top = y[index] if y[index] - top > row_px else top
    return np.lexsort((x, rows))


def by_kind(found: Detections) -> np.ndarray:
    """The order of a finder's objects in all results: kind by kind, and each kind in reading order."""
    members = (np.flatnonzero(found.class_id == kind) for kind in range(len(KINDS)))
    return np.concatenate([own[reading_order(found[own])] for own in members])


def draw_numbers(image: np.ndarray, found: Detections) -> np.ndarray:
    """A copy of the photo, at a size that suits its seeds, with each object's outline and number, and a legend."""
    side_px, seeds = max(image.shape[:2]), found[found.class_id == SEED]
    seed_px = np.median(boxes.sizes(seeds.xyxy)) if len(seeds) else side_px / 30
    scale = np.clip(_SIDE_PX[0] / side_px, _SEED_PX[0] / seed_px, max(_SEED_PX[1] / seed_px, 1 / 3))
    scale = min(max(scale, min(_SIDE_PX[0] / side_px, 1)), _SIDE_PX[1] / side_px)
    if 0.9 < 2 * scale < 1.5 and seed_px >= 2 * _SEED_PX[0]:  # Halving is several times as fast as any other ratio.
        scale = 0.5
    shown = resize(image, scale)
    legend_px = max(shown.shape[1] // 60, 14)
    drawn = np.full((len(shown) + legend_px, *shown.shape[1:]), 255, np.uint8)
    photo, legend_left = drawn[: len(shown)], 0
    photo[:] = shown
    text_px, line_px = int(np.clip(seed_px * scale / 3.5, 14, 40)), max(1, int(seed_px * scale / 36))
    for kind, (name, letter, ink) in enumerate(zip(KINDS, LETTERS, _COLOURS, strict=True)):
        own = found[found.class_id == kind]
        outlines.stroke(photo, own.edges * scale, ink, line_px + 2 * (kind == UNSPLIT))
        for number, box in enumerate(own.xyxy * scale, 1):
            size = np.array(label_patch(f"{letter}{number}", ink, text_px).shape[1::-1])
            corner = boxes.centres(box) - size / 2
            if kind != SEED:  # A label would hide a piece, so it stands above.
                corner[1] = box[1] - text_px
            draw_label(photo, f"{letter}{number}", tuple(corner), ink, text_px)
        if len(own) or kind == SEED:
            entry = f"{letter} {name}: {len(own)}".strip()
            draw_label(drawn, entry, (legend_left, len(shown)), ink, legend_px)
            legend_left += label_patch(entry, ink, legend_px).shape[1]
    return drawn
