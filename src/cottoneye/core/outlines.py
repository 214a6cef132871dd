"""Geometry of outlines, held as objects × points × (x, y).

An outline has `POINTS` points. They lie at equal angles once the object is squeezed until its best ellipse is a circle,
so the tips of a thin seed get as many of them as its sides.
"""

import cv2
import numpy as np

POINTS = 32
ANGLES = np.linspace(0, 2 * np.pi, POINTS, endpoint=False, dtype=np.float32)
CIRCLE = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)

_FRACTION_BITS = 4  # OpenCV draws through whole numbers, of which this many bits stand after the point.


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def areas(outlines: np.ndarray) -> np.ndarray:
    centred = outlines - outlines[:, :1]
    return np.abs(_cross(centred, np.roll(centred, -1, 1)).sum(1)) / 2


def perimeters(outlines: np.ndarray) -> np.ndarray:
    return np.linalg.norm(outlines - np.roll(outlines, 1, 1), axis=2).sum(1)


def bounds(outlines: np.ndarray) -> np.ndarray:
    """The box round each outline."""
    return np.concatenate([outlines.min(1), outlines.max(1)], 1)


def in_boxes(xyxy: np.ndarray) -> np.ndarray:
    """The upright ellipse that each box holds."""
    return (xyxy[:, None, :2] + xyxy[:, None, 2:] + CIRCLE * (xyxy[:, None, 2:] - xyxy[:, None, :2])) / 2


def ellipses(polygons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ellipse with each polygon's moments: its centre, its radii (the longer first), and its axes as columns."""
    origin = polygons.mean(1, dtype=float)
    a = polygons - origin[:, None]
    b = np.roll(a, -1, 1)
    # Each side makes a triangle with the origin, whose moments are known in closed form.
    shares = _cross(a, b) + 1e-12
    shares = (shares / shares.sum(1, keepdims=True))[..., None]
    centres = (shares * (a + b)).sum(1) / 3
    second = sum((shares * corner).mT @ corner for corner in (a, b, a + b)) / 12
    spreads, axes = np.linalg.eigh(second - centres[:, :, None] * centres[:, None])
    return origin + centres, 2 * np.sqrt(spreads[:, ::-1].clip(1e-6)), axes[:, :, ::-1]


def stretches(radii: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The symmetric matrices that turn the unit circle into ellipses. With 1 / `radii` they turn them back."""
    return (axes * radii[:, None]) @ axes.mT


def sides(outlines: np.ndarray) -> np.ndarray:
    """Length and width: the extents along each outline's own principal axes, the longer first."""
    return -np.sort(-np.ptp(outlines @ ellipses(outlines)[2], axis=1))


def resample(polygons: np.ndarray) -> np.ndarray:
    """Polygons with any one number of corners as outlines. Where a ray leaves one twice, the outer place counts."""
    centres, radii, axes = ellipses(polygons)
    start = ((polygons - centres[:, None]) @ stretches(1 / radii, axes)).astype(np.float32)
    along, across = start @ CIRCLE.T, start @ np.stack([-CIRCLE[:, 1], CIRCLE[:, 0]])
    next_along, next_across = np.roll(along, -1, 1), np.roll(across, -1, 1)
    crosses = (across > 0) != (next_across > 0)
    reaches = along + (next_along - along) * across / np.where(crosses, across - next_across, np.inf)
    reach = np.where(crosses, reaches, 0).max(1)
    return (centres[:, None] + (reach[..., None] * CIRCLE) @ stretches(radii, axes)).astype(np.float32)


def holds(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mark the points that lie within one outline: those from which a ray to the right crosses it an odd time."""
    start, end = outline - points[..., None, :], np.roll(outline, -1, 0) - points[..., None, :]
    rises = end[..., 1] > 0
    return (((start[..., 1] > 0) != rises) & ((_cross(start, end) > 0) == rises)).sum(-1) % 2 == 1


def fill(canvas: np.ndarray, outline: np.ndarray, value: float) -> None:
    """Set the pixels of `canvas` that one outline covers or touches."""
    cv2.fillPoly(canvas, [_fixed_point(outline)], (value,), cv2.LINE_8, _FRACTION_BITS)


def stroke(image: np.ndarray, outlines: np.ndarray, colour: tuple[int, int, int], line_px: int) -> None:
    cv2.polylines(image, list(_fixed_point(outlines)), True, colour, line_px, cv2.LINE_AA, _FRACTION_BITS)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    """OpenCV puts whole numbers in the middle of pixels, where cottoneye has their corners."""
    return np.rint((points - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
