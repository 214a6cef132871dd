"""Cutting objects out of a plain ground and pasting them among others.

This is how photos of one seed each teach a network about full trays, and about every angle of every seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.training.cache import CachedPhoto

_CROWDED = 30  # A photo with more objects is a tray already.
_MAX_ENLARGEMENT = 1.2  # Objects that need more have too few pixels for an outline.
_TRIED = 3000
_MIN_CONTRAST = 4.0  # The object's distance from the ground's colour, over the ground's own variation.
_DARK = 20  # The level below which a ground says little of the light.
_GROUNDS_TRIED = 30
_PLAIN_GRAIN = 14  # Levels between neighbouring pixels of a thumbnail.
_PLACES_TRIED = 24
# The least distance of two centres, over the sum of their boxes' radii. Slanted seeds touch well below 1.
_TOUCHING = (0.8, 1.0)


@dataclass(frozen=True, eq=False)
class Cutout:
    pixels: np.ndarray
    """RGB and opacity."""
    ground: np.ndarray
    outline: np.ndarray
    slack_px: float
    """How far the label's box stood off the object, which a pasted box must too."""
    class_id: int


def _cut(image: np.ndarray, box: np.ndarray, class_id: int) -> Cutout | None:
    left, top, right, bottom = box.round().astype(int)
    rim = max(min(right - left, bottom - top) // 10, 2)
    if min(left, top, image.shape[1] - right, image.shape[0] - bottom) < 2 or min(right - left, bottom - top) < 12:
        return None
    x, y = max(left - rim, 0), max(top - rim, 0)
    patch = image[y : bottom + rim, x : right + rim]
    inside = np.zeros(patch.shape[:2], bool)
    inside[top - y : bottom - y, left - x : right - x] = True
    ground = np.median(patch[~inside], 0).astype(np.float32)
    distance = np.abs(cv2.blur(patch, (3, 3)) - ground).max(2)
    variation, contrast = np.percentile(distance[~inside], 75) + 1, np.percentile(distance[inside], 70)
    if contrast < _MIN_CONTRAST * variation:
        return None
    mask = (inside & (distance > max(2 * variation, 0.35 * contrast))).astype(np.uint8)
    # The hull brings back a pale kernel that has the colour of the ground.
    outline = cv2.convexHull(
        max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    )
    sides = np.array(cv2.boundingRect(outline)[2:])
    if (sides < 0.65 * boxes.sides(box)).any():
        return None
    opacity = cv2.blur(cv2.dilate(cv2.fillConvexPoly(np.zeros_like(mask), outline, 255), np.ones((3, 3))), (3, 3))
    slack_px = float((boxes.sides(box) - sides).mean() / 2)
    return Cutout(np.dstack([patch, opacity]), ground, outline[:, 0].astype(np.float32), slack_px, class_id)


def on_plain_ground(photos: Sequence[CachedPhoto]) -> bool:
    """Whether what lies between the objects is even, as a tray or a belt is and a field is not."""
    grains = []
    for photo in photos[:_GROUNDS_TRIED]:
        grey = cv2.resize(photo.image[..., 1], (96, 96), interpolation=cv2.INTER_AREA)
        covered = np.zeros_like(grey)
        for left, top, right, bottom in (96 * photo.labels.xyxy / np.tile(photo.image.shape[1::-1], 2)).astype(int):
            covered[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2] = 1
        grain = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[covered == 0]
        grains.append(np.median(grain) if len(grain) else 0)
    return bool(grains) and bool(np.median(grains) < _PLAIN_GRAIN)


def cut_out(photos: Sequence[CachedPhoto]) -> list[Cutout]:
    """The objects that can be cut out cleanly, or none if most cannot, as in a field."""
    sparse = [photo for photo in photos if len(photo.labels) <= _CROWDED and photo.enlargement < _MAX_ENLARGEMENT]
    cutouts: list[Cutout | None] = []
    for photo in sparse if len(sparse) > len(photos) / 2 else []:
        xyxy = photo.labels.xyxy
        alone = boxes.shared_areas(xyxy, xyxy).sum(1) < 1.1 * boxes.areas(xyxy)
        cutouts += [_cut(photo.image, xyxy[i], int(photo.labels.class_id[i])) for i in np.flatnonzero(alone)]
        if len(cutouts) > _TRIED or cutouts.count(None) > 100 + len(cutouts) / 2:
            break
    clean = [cutout for cutout in cutouts if cutout]
    return clean if len(clean) > len(cutouts) / 2 else []


def _light(old_ground: np.ndarray, new_ground: np.ndarray) -> np.ndarray:
    """The matrix from RGBA to RGB that gives a cut-out the light of its new place, as its colour may be its grade."""
    gains = (np.array(cv2.mean(new_ground)[:3]) + _DARK) / (old_ground + _DARK)
    same_ground = gains.max() < 1.15 * gains.min() and 0.6 < gains.mean() < 1 / 0.6
    return np.eye(3, 4) * (gains[:, None] if same_ground else 1)


def paste(
    image: np.ndarray, labels: Detections, cutouts: Sequence[Cutout], zooms: np.ndarray, rng: np.random.Generator
) -> Detections:
    """Turn each cut-out at random and paste it into `image` where it fits, often touching. Returns all the labels."""
    side = len(image)
    xyxy, class_ids = labels.xyxy, labels.class_id.tolist()
    centres, radii = boxes.centres(xyxy), boxes.sides(xyxy) / 2
    huddle, touching = rng.random() < 0.6, rng.uniform(*_TOUCHING)
    for cutout, zoom in zip(cutouts, zooms, strict=True):
        warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), zoom)
        warp[0] *= rng.choice((-1, 1))
        outline = cutout.outline @ warp[:, :2].T
        low, high = outline.min(0), outline.max(0)
        radius = (high - low + zoom) / 2
        width, height = (2 * radius).astype(int) + 6
        if max(width, height) >= side:
            continue
        corners = rng.integers(0, (side - width, side - height), (_PLACES_TRIED, 2))
        places = corners + np.array([width, height]) / 2
        gaps = np.square((places[:, None] - centres) / (radii + radius)).sum(2).min(1, initial=99)
        if not len(free := np.flatnonzero(gaps > touching**2)):
            continue
        chosen = free[gaps[free].argmin()] if huddle else free[0]
        warp[:, 2] = (np.array([width, height]) - 1 - low - high) / 2
        warped = cv2.warpAffine(cutout.pixels, warp, (width, height))
        x, y = corners[chosen]
        ground, opacity = image[y : y + height, x : x + width], warped[..., 3] * np.float32(1 / 255)
        lit = cv2.transform(warped, _light(cutout.ground, ground[height // 2 - 2 :, width // 2 - 2 :][:4, :4]))
        ground[:] = cv2.blendLinear(lit, ground, opacity, 1 - opacity)
        centres, radii = np.vstack([centres, places[chosen]]), np.vstack([radii, radius])
        xyxy = np.vstack([xyxy, boxes.from_centres(places[chosen], 2 * (radius + cutout.slack_px * zoom))])
        class_ids.append(cutout.class_id)
    return Detections(boxes.clip(xyxy, side, side), class_id=class_ids)
