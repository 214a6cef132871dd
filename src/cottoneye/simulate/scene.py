"""Flat things at differing heights above an endless ground, filmed from straight above by a moving pinhole camera.

Places are in millimetres along the direction of travel, across it to the right, and up from the ground.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.simulate.paint import Rng, blur

_GRAIN = 2.0
_GRAIN_SLACK_PX = 64


@dataclass(frozen=True)
class PinholeCamera:
    """The direction of travel is to the right of its pictures, so things move left."""

    size_px: tuple[int, int] = (1280, 720)
    focal_px: float = 900.0
    height_mm: float = 1300.0
    exposure_s: float = 0.002


@dataclass(frozen=True, eq=False)
class Sprite:
    """A picture of a thing with its shadow, centred on the thing. It is laid on as ``ground × through + colour``."""

    colour: np.ndarray
    through: np.ndarray
    cover: np.ndarray

    @classmethod
    def of(cls, rgba: np.ndarray, shadow_px: float) -> Self:
        """From uint8 colour and cover."""
        margin = round(2 * shadow_px) + 1
        rgba = cv2.copyMakeBorder(rgba, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
        cover = cv2.extractChannel(rgba, 3)
        shadow = np.roll(blur(cover, shadow_px), (round(shadow_px / 2),) * 2, (0, 1))
        through = cv2.multiply(255 - cover, 255 - shadow // 2, scale=1 / 255)
        colour = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.merge([cover] * 3), scale=1 / 255)
        return cls(colour, cv2.merge([through] * 3), cover)


@dataclass(frozen=True, eq=False)
class Thing:
    along_mm: float
    across_mm: float
    height_mm: float
    radius_mm: float
    paint: Callable[[float], Sprite]
    """Draws it at the given pixels per millimetre."""
    class_id: int | None = None
    """None for scenery."""


class Scene:
    """Sprites are painted when they come into view and dropped when they leave, so a scene may be of any length."""

    def __init__(
        self, camera: PinholeCamera, classes: Sequence[str], ground: np.ndarray, things: Sequence[Thing], rng: Rng
    ) -> None:
        """`ground` is a uint8 picture at the camera's scale, which is mirrored without end."""
        self.camera, self.classes = camera, list(classes)
        self.targets = [thing for thing in things if thing.class_id is not None]
        self._things = sorted(things, key=lambda thing: thing.height_mm)
        self._places = np.array([[t.along_mm, t.across_mm, t.height_mm, t.radius_mm] for t in self._things]).T
        self._nearest_mm = camera.height_mm - np.percentile(self._places[2], 90)
        self._sprites: dict[Thing, Sprite] = {}
        width, height = camera.size_px
        self._period_px = 2 * np.array(ground.shape[1::-1])
        below, right = self._period_px[::-1] // 2 + (height, width)
        self._ground = np.pad(ground, ((0, below), (0, right), (0, 0)), "symmetric")
        self._rng = rng
        grain = _GRAIN * rng.standard_normal((height + _GRAIN_SLACK_PX, width, 1), np.float32)
        self._grain = cv2.merge([(grain + 4 * _GRAIN).clip(0).astype(np.uint8)] * 3)

    def picture(self, place_mm: Sequence[float], speed_mm_per_s: float = 0) -> np.ndarray:
        """What the camera sees when it is at `place_mm` from its start, blurred by its speed."""
        camera = self.camera
        width, height = camera.size_px
        shift_px = np.array(place_mm[:2]) * camera.focal_px / camera.height_mm
        left, top = np.round(shift_px).astype(int) % self._period_px
        image = self._ground[top : top + height, left : left + width].copy()
        for _, sprite, corner in self._in_view(place_mm):
            below, above = _overlap(image, sprite.cover, corner)
            if (patch := image[below]).size:
                cv2.add(cv2.multiply(patch, sprite.through[above], scale=1 / 255), sprite.colour[above], patch)
        smear_px = abs(speed_mm_per_s) * camera.exposure_s * camera.focal_px / self._nearest_mm
        image = cv2.blur(image, (2 * round(smear_px / 2) + 1, 1))
        return cv2.add(image, self._grain[self._rng.integers(_GRAIN_SLACK_PX) :][:height], image)

    def labels(self, place_mm: Sequence[float]) -> tuple[Detections, np.ndarray]:
        """The whole box of each target in that picture, and the share of it that nothing covers."""
        layers = self._in_view(place_mm)
        xyxy, class_ids, shares = [], [], []
        for index, (thing, sprite, corner) in enumerate(layers):
            if thing.class_id is None:
                continue
            visible = sprite.cover.copy()
            for _, other, other_corner in layers[index + 1 :]:
                below, above = _overlap(visible, other.cover, other_corner - corner)
                visible[below] = np.minimum(visible[below], 255 - other.cover[above])
            left, top, width, height = cv2.boundingRect(sprite.cover // 128)
            xyxy.append(np.tile(corner, 2) + np.array([left, top, left + width, top + height]))
            class_ids.append(thing.class_id)
            shares.append(visible.sum() / sprite.cover.sum())
        whole = Detections(xyxy, class_id=class_ids)
        framed = whole.with_boxes(boxes.clip(whole.xyxy, *self.camera.size_px))
        kept = boxes.areas(framed.xyxy) > boxes.areas(whole.xyxy) / 3
        return framed[kept], np.array(shares)[kept]

    def _in_view(self, place_mm: Sequence[float]) -> list[tuple[Thing, Sprite, np.ndarray]]:
        """Each thing with its sprite and the pixel of that sprite's corner, lowest first."""
        camera = self.camera
        half_px = np.array(camera.size_px) / 2
        scales = camera.focal_px / (camera.height_mm + place_mm[2] - self._places[2])
        offsets = (self._places[:2].T - place_mm[:2]) * scales[:, None]
        layers = []
        for index in np.flatnonzero((abs(offsets) < half_px + (self._places[3] * scales)[:, None]).all(1)):
            thing = self._things[index]
            sprite = self._sprites.get(thing) or thing.paint(float(scales[index]))
            corner = half_px + offsets[index] - np.array(sprite.cover.shape[::-1]) / 2
            layers.append((thing, sprite, np.round(corner).astype(int)))
        self._sprites = {thing: sprite for thing, sprite, _ in layers}
        return layers


def _overlap(below: np.ndarray, above: np.ndarray, corner: np.ndarray) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The parts of two pictures that coincide when the corner of `above` lies at `corner` of `below`."""
    x, y = corner.tolist()
    left, top = max(x, 0), max(y, 0)
    right = max(min(x + above.shape[1], below.shape[1]), left)
    bottom = max(min(y + above.shape[0], below.shape[0]), top)
    return np.s_[top:bottom, left:right], np.s_[top - y : bottom - y, left - x : right - x]
