"""A model's worst mistakes, and a sheet that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.media.draw import draw_box
from cottoneye.media.images import read_image, resize, write_image
from cottoneye.media.text import draw_label, drawable_names
from cottoneye.metrics.matching import in_crowd, match

_COLUMNS, _ROWS, _TILE_PX, _TEXT_PX = 6, 4, 240, 18
_MISSED, _FALSE, _WRONG, _LABEL = (0, 200, 255), (255, 56, 96), (255, 176, 0), (255, 255, 255)


@dataclass(frozen=True, eq=False)
class Mistake:
    sample: Sample
    box: np.ndarray
    caption: str
    ink: tuple[int, int, int]
    badness: float


def worst_mistakes(
    samples: Sequence[Sample], found: Sequence[Detections], classes: Sequence[str], threshold: float
) -> list[Mistake]:
    """Wrong classes, false boxes and misses in turn: the surest wrong calls and the least noticed objects first."""
    classes = drawable_names(classes)
    wrong, false, missed = [], [], []
    for sample, seen in zip(samples, found, strict=True):
        labels, partner = sample.labels, match(sample.labels, seen)
        noticed = np.zeros(len(labels))
        noticed[partner[partner >= 0]] = seen.confidence[partner >= 0]
        for index in np.flatnonzero(noticed < threshold):
            caption = f"missed: {classes[labels.class_id[index]]}"
            missed.append(Mistake(sample, labels.xyxy[index], caption, _MISSED, 1 - noticed[index]))
        for index in np.flatnonzero((seen.confidence >= threshold) & ((partner >= 0) | ~in_crowd(sample, seen))):
            box, confidence, given = seen.xyxy[index], seen.confidence[index], classes[seen.class_id[index]]
            if partner[index] < 0:
                false.append(Mistake(sample, box, f"false: {given} {confidence:.2f}", _FALSE, confidence))
            elif (true := classes[labels.class_id[partner[index]]]) != given:
                wrong.append(Mistake(sample, box, f"{true} as {given} {confidence:.2f}", _WRONG, confidence))
    ranked = (sorted(kind, key=lambda mistake: -mistake.badness) for kind in (wrong, false, missed))
    return [mistake for rank in zip_longest(*ranked) for mistake in rank if mistake][: _COLUMNS * _ROWS]


def _tile(mistake: Mistake) -> np.ndarray:
    image, side = read_image(mistake.sample.path), _TILE_PX - 4
    extent = np.array(image.shape[1::-1])
    reach = np.minimum(max(boxes.sides(mistake.box).max() * 2.5, 96), extent).astype(int)
    x, y = (boxes.centres(mistake.box) - reach / 2).clip(0, extent - reach).astype(int)
    zoom = side / reach.max()
    tile = resize(image[y : y + reach[1], x : x + reach[0]], zoom).copy()
    for box in mistake.sample.labels.xyxy:
        draw_box(tile, (box - (x, y, x, y)) * zoom, _LABEL, 1)
    draw_box(tile, (mistake.box - (x, y, x, y)) * zoom, mistake.ink, 2)
    tile = cv2.copyMakeBorder(tile, 0, side - tile.shape[0], 0, side - tile.shape[1], cv2.BORDER_CONSTANT)
    draw_label(tile, mistake.caption, (0, 0), mistake.ink, _TEXT_PX)
    draw_label(tile, mistake.sample.path.name, (0, side), (40, 40, 40), _TEXT_PX - 3)
    return cv2.copyMakeBorder(tile, 2, 2, 2, 2, cv2.BORDER_CONSTANT, value=_LABEL)


def write_sheet(path: Path, mistakes: Sequence[Mistake]) -> None:
    rows = -(-len(mistakes) // _COLUMNS)
    sheet = np.full((rows * _TILE_PX + 2 * _TEXT_PX, _COLUMNS * _TILE_PX, 3), 255, np.uint8)
    title = "The worst mistakes. Thin white boxes are the labels." if mistakes else "No mistakes."
    draw_label(sheet, title, (0, 6), _LABEL, _TEXT_PX + 4)
    for index, mistake in enumerate(mistakes):
        top, left = 2 * _TEXT_PX + index // _COLUMNS * _TILE_PX, index % _COLUMNS * _TILE_PX
        sheet[top : top + _TILE_PX, left : left + _TILE_PX] = _tile(mistake)
    write_image(path, sheet)
