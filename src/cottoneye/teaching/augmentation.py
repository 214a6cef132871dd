"""A teaching seed as another photo might have shown it."""

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.core.detections import Detections
from cottoneye.runtime.crops import CROP_PX, cut, sides_in_crop

_CANVAS_PX = 184  # Holds a crop at any angle.
_LEAST_RESOLUTION, _MOST_BLUR_PX = 0.4, 1.5


def augmented(rng: np.random.Generator, crop: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Mirrored, at any angle, on any ground, and otherwise outlined, lit and stored. `outline` is in its photo."""
    sides = np.ptp(outline, axis=0).clip(1)
    zoom = CROP_PX / sides.max()
    cosine, sine = np.cos(angle := rng.uniform(0, 2 * np.pi)), np.sin(angle)
    mirroring = np.array([[cosine, sine], [sine, -cosine]])
    matrix = mirroring * zoom * sides / sides_in_crop(sides)
    warp = np.column_stack([matrix, (_CANVAS_PX - 1) / 2 - matrix.sum(1) * (CROP_PX - 1) / 2])
    photo = cv2.warpAffine(crop, warp, (_CANVAS_PX,) * 2, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    edge = zoom * (outline - outline.min(0) - sides / 2) @ mirroring.T
    if rng.random() < 0.5:  # Some ground always bleeds into the rim, and a lot may lie on another.
        ground, seed = np.full_like(photo, rng.integers(256, size=3)), np.zeros(photo.shape[:2], np.uint8)
        outlines.fill(seed, 0.98 * edge + _CANVAS_PX / 2, 1)
        photo = cv2.copyTo(photo, seed, ground)
    edge = edge * rng.uniform(0.96, 1.01) + _CANVAS_PX / 2

    photo = cv2.multiply(photo, np.append(np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.012, 3)), 0))
    if rng.random() < 0.3:
        photo = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.5, _MOST_BLUR_PX))
    side_px = round(_CANVAS_PX * min(1, rng.uniform(_LEAST_RESOLUTION, 1.4)))
    photo = cv2.resize(photo, (side_px, side_px), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.5:
        packed = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))])[1]
        photo = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return cut(photo, Detections.outlined(edge[None] * side_px / _CANVAS_PX))[0]


def chip(rng: np.random.Generator, crop: np.ndarray) -> np.ndarray:
    """The crop of an angular piece of the seed."""
    corners = outlines.CIRCLE[::5] * rng.uniform(0.12, 0.3, (7, 1)) + rng.uniform(0.4, 0.6, 2)
    return cut(crop, Detections.outlined(CROP_PX * corners[None]))[0]
