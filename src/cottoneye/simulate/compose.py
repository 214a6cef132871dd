"""Laying bodies on a ground under one light, and photographing the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cottoneye.simulate.bodies import Body, Light
from cottoneye.simulate.paint import Rng, blur, directions, filled, noise, rotation


@dataclass(eq=False)
class Placed:
    """A body in the picture, stretched by `zoom` along and across itself, then turned by `angle`.

    A zoom below 0 mirrors it.
    """

    body: Body
    centre: np.ndarray
    angle: float
    zoom: np.ndarray | float = 1.0
    brightness: float = 1.0

    @cached_property
    def matrix(self) -> np.ndarray:
        return rotation(self.angle) * self.zoom

    @cached_property
    def hull(self) -> np.ndarray:
        return self.body.hull @ self.matrix.T + self.centre

    @property
    def edge(self) -> np.ndarray:
        return self.body.edge @ self.matrix.T + self.centre

    @cached_property
    def box(self) -> np.ndarray:
        return np.concatenate([self.hull.min(0), self.hull.max(0)])

    @cached_property
    def sides_px(self) -> np.ndarray:
        """Length and width."""
        return np.ptp(self.body.hull, axis=0) * np.abs(self.zoom)


def lay(ground: np.ndarray, things: Sequence[Placed], light: Light) -> None:
    """Draw `things` and their shadows on the uint8 picture `ground`, each above those before it."""
    if not things:
        return
    on_ground, on_things = _shadows(ground.shape, things, light)
    dim(ground, on_ground)
    for thing in things:
        left, top = np.maximum(thing.box[:2].astype(int) - 2, 0)
        patch = ground[top : max(0, int(thing.box[3]) + 3), left : max(0, int(thing.box[2]) + 3)]
        if patch.size:
            shift = thing.centre - 0.5 - (left, top) - thing.matrix @ thing.body.middle
            lit = thing.body.lit(light, thing.matrix, thing.brightness)
            sprite = cv2.warpAffine(lit, np.column_stack([thing.matrix, shift]), patch.shape[1::-1])
            cover = cv2.extractChannel(sprite, 3)
            colour = cv2.convertScaleAbs(cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB))
            patch[:] = cv2.blendLinear(colour, patch, cover, 1 - cover)
    dim(ground, on_things)


def _shadows(shape: tuple[int, ...], things: Sequence[Placed], light: Light) -> tuple[np.ndarray, np.ndarray]:
    """Coarse maps of the light that is left on the ground, and on things that stand in the shade of others."""
    width_px = float(np.median([thing.sides_px[1] for thing in things]))
    step = max(1.0, width_px / 16)
    coarse = int(shape[0] / step), int(shape[1] / step)
    to_coarse, softness_px = np.divide(coarse, shape[:2])[::-1], light.softness * width_px / step
    hulls = [thing.hull * to_coarse - 0.5 for thing in things]
    towards = directions(light.azimuth)
    throws = [-0.45 * np.tan(light.slant) * thing.sides_px[1] / step * towards for thing in things]
    bodies = filled(coarse, hulls)
    cast = blur(filled(coarse, [hull + throw for hull, throw in zip(hulls, throws, strict=True)]), softness_px)
    contact = 0.8 * blur(bodies, 0.1 * width_px / step)

    shaded = np.zeros(coarse, np.float32)
    for index in np.argsort([thing.centre @ towards for thing in things]):
        cv2.fillConvexPoly(shaded, np.round(hulls[index] + 0.7 * throws[index]).astype(np.int32), 0.8)
        cv2.fillConvexPoly(shaded, np.round(hulls[index]).astype(np.int32), 0)
    on_ground = (1 - light.shadow * cast) * (1 - light.shadow * contact)
    return on_ground, 1 - light.shadow * blur(shaded * bodies, softness_px / 2)


def dim(image: np.ndarray, gain: np.ndarray) -> None:
    """Multiply a uint8 picture by a gain from 0 to 2, which may be a coarser map and may have a channel a colour."""
    levels = cv2.resize(cv2.convertScaleAbs(gain, alpha=128), image.shape[1::-1])
    cv2.multiply(image, levels if levels.ndim == 3 else cv2.merge([levels] * 3), image, 1 / 128)


def photograph(rng: Rng, image: np.ndarray, *, unevenness: float, blur_px: float, grain: float) -> np.ndarray:
    """The picture as a camera gives it: unevenly lit, a little soft, and with noise of `grain` grey levels."""
    image = blur(image, blur_px)
    dim(image, np.exp(unevenness * noise(rng, (96, 96), 80)))
    tile = np.round(grain * rng.standard_normal((256, 256, 1)).repeat(3, 2)).astype(np.int8)
    height, width = image.shape[:2]
    specks = np.tile(tile, (height // 256 + 1, width // 256 + 1, 1))[:height, :width]
    return cv2.add(image, specks, dtype=cv2.CV_8U)
