"""A camera's focal length from one photo of a known length."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.media.images import read_image


@dataclass(frozen=True)
class Focal:
    focal_px: float
    frame_px: list[int]
    length_px: float


def focal_length(
    photo: StrPath, length_mm: float, distance_mm: float, ends: tuple[float, float, float, float] | None = None
) -> Focal:
    """From a thing `length_mm` long that lies square to the camera, `distance_mm` from the lens.

    `ends` holds x and y of both its ends. Without them, the thing is the long side of a sheet on a darker ground.
    """
    if not (0 < length_mm < math.inf and 0 < distance_mm < math.inf):
        raise UsageError("bad_lengths")
    image = read_image(photo)
    height, width = image.shape[:2]
    if ends and not all(0 <= value <= limit for value, limit in zip(ends, (width, height) * 2, strict=True)):
        raise InputError("ends_outside", photo, width=width, height=height)
    length_px = math.dist(ends[:2], ends[2:]) if ends else _sheet_length_px(image, photo)
    if length_px < 100:
        raise InputError("length_too_short", photo, length_px=length_px)
    return Focal(round(length_px * distance_mm / length_mm, 1), [width, height], round(length_px, 1))


def _sheet_length_px(image: np.ndarray, photo: StrPath) -> float:
    grey = cv2.medianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 3)
    _, bright = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if outlines:
        sheet = max(outlines, key=cv2.contourArea)
        sides = cv2.minAreaRect(sheet)[1]
        whole = (sheet > 0).all() and (sheet < np.array(grey.shape[::-1]) - 1).all()
        if whole and cv2.contourArea(sheet) > 0.95 * math.prod(sides):
            return max(sides)
    raise InputError("no_sheet", photo)
