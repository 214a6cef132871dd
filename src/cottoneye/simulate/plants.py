"""Cotton leaves and top buds from above, as uint8 colour and cover."""

import cv2
import numpy as np

from cottoneye.simulate.paint import Rng, blur, directions, filled, noise, rotation, stroked, tint, to_uint8

_LEAF_RADIUS_PX = 64


def draw_leaf(rng: Rng, green: np.ndarray) -> np.ndarray:
    """A palmate leaf of three or five pointed lobes, whose tip points right."""
    shape = (2 * _LEAF_RADIUS_PX + 4,) * 2
    middle = np.full(2, shape[0] / 2 - 0.5)
    stalk = middle - (0.3 * _LEAF_RADIUS_PX, 0)
    lobe_angles = np.array([0, -0.95, 0.95, -1.9, 1.9]) + rng.normal(0, 0.07, 5)
    lobe_px = np.array([1.28, 1.06, 1.06, *[rng.uniform(0.58, 0.8)] * 2]) * rng.uniform(0.93, 1, 5) * _LEAF_RADIUS_PX
    angles = np.linspace(-np.pi, np.pi, 120)
    off_lobe = abs(angles[:, None] - lobe_angles)
    radii = (lobe_px * (1 - rng.uniform(0.36, 0.5) * off_lobe**0.62)).max(1) * (np.pi - abs(angles)).clip(0, 0.4) / 0.4
    cover = filled(shape, [stalk + directions(angles) * radii[:, None]])

    ribs = directions(lobe_angles) * lobe_px[:, None]
    branches = [
        stalk + share * rib + np.outer([0, 0.3 * (1 - share)], rotation(angle) @ rib)
        for rib in ribs
        for share in (0.3, 0.5, 0.7)
        for angle in (-0.7, 0.7)
    ]
    veins = stroked(shape, [stalk + np.outer([0, 0.92], rib) for rib in ribs], 1) + stroked(shape, branches, 0.4)
    relief = 5 * noise(rng, shape, 45) + 0.4 * noise(rng, shape, 7) - 5 * blur(veins, 2.5)
    shade = 1 + 0.4 * cv2.Sobel(relief, -1, 0, 1, scale=1 / 8) + 0.07 * noise(rng, shape, 60)
    colour = (green * shade[..., None]).astype(np.float32)
    tint(colour, np.array([215, 228, 215]), 0.14 * (noise(rng, shape, 30) - 0.5))
    tint(colour, green * 1.3 + 35, 0.55 * veins)
    tint(colour, np.array([140, 70, 62]), 2 * blur(filled(shape, [stalk + 2 * directions(angles)]), 2))
    return to_uint8(np.dstack([colour, 255 * cover]))


def posed_leaf(leaf: np.ndarray, radius_px: float, angle: float, tilt: float, gains: np.ndarray) -> np.ndarray:
    """A drawn leaf at another size, turned, foreshortened and recoloured."""
    leaf = cv2.multiply(leaf, (*gains.tolist(), 1))
    while radius_px < 0.3 * len(leaf):
        leaf = cv2.resize(leaf, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    side_px = round(2 * radius_px) + 2
    matrix = rotation(angle) * (1, np.cos(tilt)) * (side_px / len(leaf))
    shift = (side_px - 1) / 2 - matrix @ np.full(2, (len(leaf) - 1) / 2)
    return cv2.warpAffine(leaf, np.column_stack([matrix, shift]), (side_px, side_px), borderMode=cv2.BORDER_REPLICATE)


def draw_bud(rng: Rng, radius_px: float, green: np.ndarray) -> np.ndarray:
    """A tuft of tiny folded leaves, paler and yellower than the plant and some tinged red, centred on its box."""
    blades = []
    start, count = rng.uniform(0, 7), rng.integers(8, 13)
    steps = np.linspace(0, 1, 9)
    for index in range(count):
        width = rng.uniform(0.2, 0.34) * np.sin(np.pi * steps**0.8) * (1 - 0.3 * steps)
        half = np.c_[steps, width] * rng.uniform(0.85, 1.1) * (1 - 0.6 * (index / count) ** 2)
        matrix = rotation(start + 2.4 * index + rng.normal(0, 0.2)).T  # Leaves spiral by the golden angle.
        blades.append((half @ matrix, half * (1, -1) @ matrix))
    points = np.reshape(blades, (-1, 2))
    low, high = points.min(0), points.max(0)
    shape = (round(2 * radius_px) + 4,) * 2
    outlines = (np.array(blades) - (low + high) / 2) * 2 * radius_px / (high - low).max() + (shape[0] - 1) / 2

    young = green * rng.uniform((1.45, 1.25, 0.9), (2.0, 1.55, 1.3))
    blush = rng.uniform(0, 0.45) * (rng.random() < 0.5)
    colour, cover = np.full((*shape, 3), 0.5 * young, np.float32), np.zeros(shape, np.float32)
    for index, halves in enumerate(outlines):
        whole = filled(shape, list(halves))
        colour *= 1 - 0.4 * blur(whole, radius_px / 12)[..., None]
        own = (young + (np.array([165, 95, 75]) - young) * blush * rng.random()) * (0.85 + 0.25 * index / count)
        tint(colour, own, whole)
        tint(colour, own * rng.uniform(0.72, 0.9), filled(shape, [halves[0]]))
        cover = np.maximum(cover, whole)
    colour *= 1 + 0.04 * noise(rng, shape, 1.5)[..., None]
    return to_uint8(np.dstack([colour, 255 * cover]))
