"""A seed's body, with its long axis left to right, and how light falls on it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.simulate.paint import Rng, blur, directions, filled

_REACHES = np.linspace(0, 1.7, 200)


@dataclass(frozen=True)
class Light:
    azimuth: float
    """Direction towards the lamp in the picture, in radians."""
    slant: float
    """The lamp's angle from straight above, in radians."""
    ambient: float
    """The share of light that comes from all round."""
    shadow: float
    """How much light a cast shadow takes away, from 0 to 1."""
    softness: float
    """The blur of a shadow, in seed widths."""


@dataclass(eq=False)
class Body:
    colour: np.ndarray
    cover: np.ndarray
    """How much of each pixel is seed, from 0 to 1."""
    height_px: np.ndarray
    gloss: float = 0.0
    """The brightness of the highlight, from 0 to 1."""
    polish: float = 20.0
    """Blinn's exponent: the higher, the smaller the highlight."""

    @cached_property
    def hull(self) -> np.ndarray:
        """Corners of the convex outline, from the middle of the arrays."""
        points = cv2.convexHull(cv2.findNonZero((self.cover > 0.5).astype(np.uint8))).reshape(-1, 2) - self.middle
        return points + 0.35 * np.sign(points)  # The edge lies beyond the centres of the outermost pixels.

    @cached_property
    def edge(self) -> np.ndarray:
        """The outline, from the middle of the arrays, to a fraction of a pixel."""
        centres, radii, axes = outlines.ellipses(self.hull[None])
        rays = outlines.CIRCLE @ outlines.stretches(radii, axes)[0]
        places = (centres + self.middle + rays[:, None] * _REACHES[:, None]).astype(np.float32)
        within = cv2.remap(self.cover, places, None, cv2.INTER_LINEAR) > 0.5
        return centres + rays * ((within * _REACHES).max(1, keepdims=True) + _REACHES[1] / 2)

    @property
    def middle(self) -> np.ndarray:
        return (np.array(self.cover.shape[::-1]) - 1) / 2

    @cached_property
    def _normals(self) -> np.ndarray:
        across, down = (cv2.Sobel(self.height_px, -1, dx, 1 - dx, scale=-1 / 8) for dx in (1, 0))
        up = 1 / np.sqrt(1 + across**2 + down**2)
        return cv2.merge([across * up, down * up, up])

    def lit(self, light: Light, matrix: np.ndarray, brightness: float) -> np.ndarray:
        """Colour, and cover as a fourth channel, under the light that the body meets when turned by `matrix`."""
        towards = directions(light.azimuth) @ matrix
        towards /= np.hypot(*towards)
        lamp, halfway = ([*(towards * np.sin(slant)), np.cos(slant)] for slant in (light.slant, light.slant / 2))
        direct = cv2.transform(self._normals, np.array([lamp])).clip(0) / np.float32(max(lamp[2], 0.75))
        shade = np.float32(brightness) * (
            light.ambient * (0.6 + 0.4 * self._normals[..., 2]) + (1 - light.ambient) * direct
        )
        shine = 255 * self.gloss * np.exp(self.polish * (cv2.transform(self._normals, np.array([halfway])) - 1))
        return cv2.merge([*(channel * shade + shine for channel in cv2.split(self.colour)), self.cover])


def outline(
    rng: Rng,
    length_px: float,
    width_px: float,
    *,
    squareness: float = 2,
    taper: float = 0,
    point: float = 0,
    bend: float = 0,
    lumps: float = 0.01,
) -> np.ndarray:
    """A superellipse about the origin, narrowed (`taper`) and drawn out (`point`) at its right end, and bent."""
    angles = np.linspace(-np.pi, np.pi, 48, endpoint=False)
    circle = directions(angles)
    waves = np.arange(2, 8)[:, None]
    radius = (np.abs(circle) ** squareness).sum(1) ** (-1 / squareness)
    ripples = rng.normal(0, 2 * lumps, waves.shape) / waves * np.cos(waves * angles + 7 * rng.random(waves.shape))
    radius *= 1 + ripples.sum(0)
    x, y = (circle * radius[:, None]).T
    points = np.stack([x + point * np.exp(-np.abs(angles) * 3), y * (1 - taper * x) + bend * x**2], 1)
    low, high = points.min(0), points.max(0)
    return (points - (low + high) / 2) / (high - low) * (length_px, width_px)


def silhouette(points: np.ndarray) -> np.ndarray:
    """The cover of an outline about the origin, in an array that just holds it."""
    half = np.ceil(np.abs(points).max(0)).astype(int) + 2
    return filled(tuple(2 * half[::-1] + 1), [points + half])


def depth(cover: np.ndarray) -> np.ndarray:
    """How far each pixel lies within the outline, from 0 at the edge to 1 at the deepest."""
    distance = cv2.distanceTransform((cover > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    return distance / max(distance.max(), 1)


def dome(cover: np.ndarray, plumpness: float = 1) -> np.ndarray:
    """The height of a rounded body with this outline. At a `plumpness` of 1 it is as thick as it is wide."""
    radius_px = min(cover.shape) / 2
    inward = depth(cover)
    inward += (blur(inward, radius_px / 5) - inward) * np.minimum(1, 3 * inward)  # Rounds off the ridge.
    return blur(np.sqrt(inward * (2 - inward)) * np.float32(radius_px * plumpness), 0.4 + radius_px / 30)


def axes(cover: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of places along the body and a column of places across it, each from -1 to 1."""
    height, width = cover.shape
    return np.linspace(-1, 1, width, dtype=np.float32)[None], np.linspace(-1, 1, height, dtype=np.float32)[:, None]
