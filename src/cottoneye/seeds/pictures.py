"""Pictures of a graded lot: its photos with their boxes, and crops of single seeds."""

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.errors import InputError
from cottoneye.core.files import file_hash
from cottoneye.media.draw import colour, draw_box
from cottoneye.media.images import read_image, resize
from cottoneye.media.text import Colour
from cottoneye.seeds.record import Lot, Photo

_CROP_MARGIN = 1.15


def is_unchanged(photo: Photo) -> bool:
    return photo.path.is_file() and file_hash(photo.path) == photo.sha256


def read_photo(photo: Photo) -> np.ndarray:
    """A lot's photo, provided that it is still the file that was graded."""
    if not is_unchanged(photo):
        raise InputError("this photo has been moved or changed since the lot was graded. Put it back", photo.path)
    return read_image(photo.path)


def grade_colour(lot: Lot, grade: int) -> Colour:
    """The sound grade always takes the calm first colour, whatever the model's order."""
    sound = lot.grades.index(lot.sound)
    return colour(0 if grade == sound else grade + (grade < sound))


def overlay(lot: Lot, photo: int, image: np.ndarray, max_side_px: int) -> np.ndarray:
    """The photo with a box round each seed in the colour of its grade, and a heavier one round the damaged."""
    scale = min(1.0, max_side_px / max(image.shape[:2]))
    drawn = resize(image, scale).copy()
    seeds = lot.seeds[(lot.seeds["photo"] == photo) & (lot.seeds["grade"] != lot.no_seed)]
    damaged = seeds["grade"] != lot.grades.index(lot.sound)
    for seed in np.argsort(damaged):
        box = seeds["xyxy"][seed] * scale
        line_px = (1 + (boxes.sizes(box) > 30)) * (1 + damaged[seed])
        draw_box(drawn, box, grade_colour(lot, int(seeds["grade"][seed])), int(line_px))
    return drawn


def crop(image: np.ndarray, xyxy: np.ndarray, side_px: int) -> np.ndarray:
    """A square picture of one seed with a little of its surroundings."""
    extent = round(float(boxes.sides(xyxy).max().clip(1, max(image.shape))) * _CROP_MARGIN)
    x, y = boxes.centres(xyxy).tolist()
    return resize(cv2.getRectSubPix(image, (extent, extent), (x - 0.5, y - 0.5)), side_px / extent)
