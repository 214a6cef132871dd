"""Length and width along each seed's own axes, from its box and the edges in the photo.

An ellipse that touches all four sides of a box has one free parameter, its lean. The lean that runs along the most
edges is a first outline. The true one is then traced near it, which works where seeds touch and no threshold would.
"""

from functools import cache

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.media.images import resize

# Each seed is resampled to a patch in which its box is a square, of side 2 * _HALF_BOX_PX.
_PATCH_PX, _HALF_BOX_PX = 88, 32
_MIDDLE = (_PATCH_PX - 1) / 2
# The ellipse of a lean is x = cos(turn), y = cos(turn - lean). These leans reach seeds eight times as long as wide.
_LEANS = np.radians(np.linspace(14, 166, 39))
_TURNS = np.linspace(0, 2 * np.pi, 64, endpoint=False)
# The outline is sought at these multiples of the ellipse's radius.
_REACHES = np.linspace(0.64, 1.36, 37)
_STEPS = np.arange(-3, 4)
_STEP_COST = 0.035


def measure(outlines: np.ndarray) -> np.ndarray:
    """The length and width of each outline from `trace`."""
    return np.array([_extents(outline) for outline in outlines]).reshape(-1, 2)


def trace(image: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    """Points round the seed in each box."""
    if not len(xyxy):
        return np.zeros((0, len(_TURNS), 2))
    small = resize(image, min(1, 2.5 * _HALF_BOX_PX / float(np.median(boxes.sizes(xyxy)))))
    scale = np.divide(small.shape[1::-1], image.shape[1::-1])
    ellipses, edges = zip(*(_edges(_patch(small, box * np.tile(scale, 2))) for box in xyxy), strict=True)
    outlines = np.array(ellipses) * _best_reaches(np.array(edges))[..., None]
    return boxes.centres(xyxy)[:, None] + outlines * boxes.sides(xyxy)[:, None] / 2


def _patch(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    step = boxes.sides(box) / (2 * _HALF_BOX_PX)
    to_image = np.column_stack([np.diag(step), boxes.centres(box) - 0.5 - _MIDDLE * step])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, to_image, (_PATCH_PX, _PATCH_PX), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(patch.astype(np.float32), (5, 5), 0.9)


def _edges(patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best ellipse, and how strong an edge crosses each of its rays at each reach."""
    coarse = cv2.resize(patch, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    across, down = cv2.Sobel(coarse, -1, 1, 0), cv2.Sobel(coarse, -1, 0, 1)
    xx, yy, xy = _summed(across * across), _summed(down * down), _summed(across * down)
    # Each edge's doubled angle, so that dark-to-light and light-to-dark agree. Bold edges count only a little more.
    facing = np.stack([xx - yy, 2 * xy]) / (xx + yy + 100) ** 0.75
    ellipses, rays, templates = _ellipses()
    best = np.argmax(templates @ facing.ravel())
    colours = cv2.remap(patch, rays[best], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return ellipses[best], np.sqrt(_summed(np.diff(colours, axis=1) ** 2))


def _summed(channels: np.ndarray) -> np.ndarray:
    return cv2.transform(channels, np.ones((1, 3)))


@cache
def _ellipses() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each lean: points on the ellipse, places in the patch along its rays, and the edges that it expects."""
    ellipses = np.stack(np.broadcast_arrays(np.cos(_TURNS), np.cos(_TURNS - _LEANS[:, None])), -1)
    half_step = (_REACHES[1] - _REACHES[0]) / 2
    between = np.append(_REACHES - half_step, _REACHES[-1] + half_step)
    rays = _MIDDLE + _HALF_BOX_PX * ellipses[:, :, None] * between[:, None]

    y, x = (2 * np.indices((_PATCH_PX // 2,) * 2) + 0.5 - _MIDDLE) / _HALF_BOX_PX
    cosine, sine = np.cos(_LEANS)[:, None, None], np.sin(_LEANS)[:, None, None]
    normal = (x - cosine * y) + 1j * (y - cosine * x)
    radius = np.sqrt(x * x - 2 * cosine * x * y + y * y) / sine
    distance = (radius - 1) * radius * sine**2 / np.abs(normal)
    near = np.exp(-((distance / 0.1) ** 2))
    expected = near / near.sum((1, 2), keepdims=True) * (normal / np.abs(normal)) ** 2
    templates = np.stack([expected.real, expected.imag], 1).reshape(len(_LEANS), -1)
    return ellipses, rays.astype(np.float32), templates.astype(np.float32)


def _best_reaches(edges: np.ndarray) -> np.ndarray:
    """For each seed and ray, the reach of the smooth loop that follows the strongest edges, by dynamic programming."""
    count, turns, reaches = edges.shape
    gains = np.sqrt(edges / (edges.max(2).mean(1)[:, None, None] + 1e-3)) - 2.5 * (_REACHES - 1) ** 2
    lap = np.arange(-turns // 4, turns + turns // 4) % turns  # A run-up and a run-out make the two ends meet.
    total, choices = np.zeros((count, reaches)), []
    for turn in lap:
        padded = np.pad(total, ((0, 0), (_STEPS[-1],) * 2), constant_values=-np.inf)
        options = np.lib.stride_tricks.sliding_window_view(padded, len(_STEPS), axis=1) - _STEP_COST * _STEPS**2
        choices.append(options.argmax(2).astype(np.uint8))
        total = np.take_along_axis(options, choices[-1][..., None], 2)[..., 0] + gains[:, turn]
    path = [total.argmax(1)]
    for choice in choices[:0:-1]:
        path.append(path[-1] + _STEPS[choice[np.arange(count), path[-1]]])
    best = np.array(path[::-1]).T[:, turns // 4 :][:, :turns]

    # The loop leans towards the ellipse and moves in whole steps, so each point then settles on its edge's crest.
    around = (best[..., None] + _STEPS).clip(0, reaches - 1)
    strengths = np.take_along_axis(edges, around, 2) + 1e-3
    weights = (strengths / strengths.max(2, keepdims=True)) ** 8
    return (_REACHES[around] * weights).sum(2) / weights.sum(2)


def _extents(outline: np.ndarray) -> np.ndarray:
    """The outline's extent along the two principal axes of the area within it, the longer first."""
    centred = (outline - outline.mean(0)).astype(np.float32)
    moments = cv2.moments(centred)
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.sort(np.ptp(centred @ axes, axis=0))[::-1]
