"""Geometry of boxes held as rows of left, top, right, bottom."""

from collections.abc import Iterator

import numpy as np


def sides(xyxy: np.ndarray) -> np.ndarray:
    """Width and height of each box."""
    return xyxy[..., 2:] - xyxy[..., :2]


def centres(xyxy: np.ndarray) -> np.ndarray:
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def areas(xyxy: np.ndarray) -> np.ndarray:
    return sides(xyxy).clip(0).prod(-1)


def sizes(xyxy: np.ndarray) -> np.ndarray:
    """The side of the square with each box's area: what "object size" means throughout."""
    return np.sqrt(areas(xyxy))


def from_centres(centre: np.ndarray, side: np.ndarray) -> np.ndarray:
    return np.concatenate([centre - side / 2, centre + side / 2], axis=-1)


def clip(xyxy: np.ndarray, width: float, height: float) -> np.ndarray:
    return xyxy.clip(0, np.array([width, height, width, height], xyxy.dtype))


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each box of `a` (rows) shares with each box of `b` (columns)."""
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return width.clip(0) * height.clip(0)


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of each box of `a` (rows) with each box of `b` (columns)."""
    shared = shared_areas(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-9)


def bands(a: np.ndarray, b: np.ndarray, count: int = 64) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Positions of `count` boxes of `a` at a time, from the top down, with those of `b` that reach into their band.

    Comparing band by band spares a full tray the table of every box against every other.
    """
    order = np.argsort(a[:, 1])
    for start in range(0, len(a), count):
        rows = order[start : start + count]
        yield rows, np.flatnonzero((b[:, 3] >= a[rows[0], 1]) & (b[:, 1] <= a[rows, 3].max()))
