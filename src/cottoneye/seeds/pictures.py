"""Pictures of a graded lot: its photos with their boxes, and crops of single seeds."""

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.errors import InputError
from cottoneye.core.files import file_hash
from cottoneye.media.draw import colour, draw_box
from cottoneye.media.images import read_image, resize
from cottoneye.media.text import Colour
from cottoneye.runtime.finder import region as regions
from cottoneye.runtime.finder.kinds import OTHER
from cottoneye.seeds.record import Lot, Photo

_CROP_MARGIN = 1.15
# By kind, and unlike the colour of any grade. The first is that of a removed seed.
_MATTER_COLOURS = ((150, 150, 150), (200, 255, 0), (150, 150, 150), (190, 0, 0))


def is_unchanged(photo: Photo) -> bool:
    return photo.path.is_file() and file_hash(photo.path) == photo.sha256


def read_photo(photo: Photo) -> np.ndarray:
    """A lot's photo, provided that it is still the file that was graded."""
    if not is_unchanged(photo):
        raise InputError("photo_changed", photo.path)
    return read_image(photo.path)


def grade_colour(lot: Lot, grade: int) -> Colour:
    """The sound grade always takes the calm first colour, whatever the model's order."""
    sound = lot.grades.index(lot.sound)
    return colour(0 if grade == sound else grade + (grade < sound))


def inks(lot: Lot) -> list[Colour]:
    """The colours that `shown_as` points to."""
    return [*(grade_colour(lot, grade) for grade in range(lot.no_seed)), *_MATTER_COLOURS]


def shown_as(lot: Lot) -> np.ndarray:
    """For each row its grade, or where it has none, its kind counted on from the last grade."""
    return lot.seeds["grade"] + (lot.seeds["grade"] == lot.no_seed) * lot.seeds["kind"]


def overlay(lot: Lot, photo: int, image: np.ndarray, max_side_px: int) -> np.ndarray:
    """The photo with a box round each object in the colour of its grade or kind, heavier where it is a fault."""
    scale = min(1.0, max_side_px / max(image.shape[:2]))
    drawn = resize(image, scale).copy()
    own = (lot.seeds["photo"] == photo) & lot.in_view()
    xyxy, shown, colours = lot.seeds["xyxy"][own] * scale, shown_as(lot)[own], inks(lot)
    heavy = ~np.isin(shown, (lot.grades.index(lot.sound), lot.no_seed + OTHER))
    for row in np.argsort(heavy):
        draw_box(drawn, xyxy[row], colours[shown[row]], int((1 + (boxes.sizes(xyxy[row]) > 30)) * (1 + heavy[row])))
    if lot.model.region:
        draw_box(drawn, regions.in_pixels(lot.model.region, drawn.shape[1], drawn.shape[0]), _MATTER_COLOURS[OTHER], 2)
    return drawn


def crop(image: np.ndarray, xyxy: np.ndarray, side_px: int) -> np.ndarray:
    """A square picture of one seed with a little of its surroundings."""
    extent = round(float(boxes.sides(xyxy).max().clip(1, max(image.shape))) * _CROP_MARGIN)
    x, y = boxes.centres(xyxy).tolist()
    return resize(cv2.getRectSubPix(image, (extent, extent), (x - 0.5, y - 0.5)), side_px / extent)
