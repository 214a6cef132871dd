"""Seeds as a taught model sees them: each alone in the middle of a plain square."""

import cv2
import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.appearance import in_steps

CROP_PX = 128
PADDING_LEVEL = 116
# A box's shorter side is stretched up to this much: a plump seed gains pixels, and a long one still looks long.
_STRETCH = 1.35


def cut(image: np.ndarray, seeds: Detections) -> np.ndarray:
    """Without its ground and neighbours, a seed looks the same on any tray and in any crowd."""
    crops = np.full((len(seeds), CROP_PX, CROP_PX, 3), PADDING_LEVEL, np.uint8)
    corners = boxes.clip(seeds.xyxy, image.shape[1] - 1, image.shape[0] - 1).astype(int)
    for number, (crop, (left, top, right, bottom)) in enumerate(zip(crops, corners, strict=True)):
        seed = image[top : bottom + 1, left : right + 1]
        width, height = sides_in_crop(np.array(seed.shape[1::-1]))
        mask = np.full((height, width), seeds.outlines is None, np.uint8)
        if seeds.outlines is not None:
            outline = (seeds.outlines[number] - (left, top)) * np.divide((width, height), seed.shape[1::-1])
            outlines.fill(mask, outline, 1)
        seed = cv2.resize(resize(seed, min(CROP_PX / max(seed.shape[:2]) * _STRETCH, 1)), (width, height))
        y, x = (CROP_PX - height) // 2, (CROP_PX - width) // 2
        cv2.copyTo(seed, mask, crop[y : y + height, x : x + width])
    return crops


def sides_in_crop(sides_px: np.ndarray) -> np.ndarray:
    return (sides_px * CROP_PX / sides_px.max() * _STRETCH).clip(1, CROP_PX).astype(int)


def colours(crops: np.ndarray) -> np.ndarray:
    """Low, middle and high values of each seed's lightness and two hues, and how the three go together across it.

    Its rim may show ground, and is left out.
    """
    found = np.zeros((len(crops), 12), np.float32)
    for row, crop in zip(found, crops[:, 1::3, 1::3], strict=True):
        seed = (crop != PADDING_LEVEL).any(2).astype(np.uint8)
        inner = cv2.erode(cv2.morphologyEx(seed, cv2.MORPH_CLOSE, np.ones((2, 2))), np.ones((5, 5)), borderValue=[0])
        values = in_steps(crop[inner > 0] if inner.any() else crop.reshape(-1, 3))
        row[:9] = np.sort(values, axis=0)[np.int32(np.array([0.1, 0.5, 0.9]) * len(values))].ravel()
        standard = (values - values.mean(0)) / (values.std(0) + 1e-3)
        row[9:] = (standard * np.roll(standard, 1, axis=1)).mean(0)
    return found
