"""What else is in a photo of a tray. Each function paints a float picture, given the size of a seed in pixels.

Each gives the outlines of the loose things that it added. Marks on the ground have none.
"""

import cv2
import numpy as np

from cottoneye.core.outlines import CIRCLE
from cottoneye.simulate.bodies import outline
from cottoneye.simulate.grounds import Ground
from cottoneye.simulate.paint import (
    Rng,
    blur,
    directions,
    filled,
    hsv,
    log_uniform,
    noise,
    rotation,
    stroked,
    tint,
    wander,
)

_METALS = np.array([(175, 175, 178), (185, 155, 80), (165, 105, 70)], np.float32)
_SQUARE = CIRCLE / np.abs(CIRCLE).max(1, keepdims=True)


def dish(rng: Rng, image: np.ndarray, seed_px: float, table: Ground) -> np.ndarray:
    """Turn the ground into a plate, tray, mat or sheet on a `table`. Returns a box within it for the seeds."""
    shape, frame = image.shape[:2], np.array(image.shape[1::-1], float)
    is_round = rng.random() < 0.5
    sides = np.full(2, frame.min()) * rng.uniform(0.55, 1.15) if is_round else frame * rng.uniform(0.55, 1.05, 2)
    centre = frame * rng.normal(0.5, 0.02, 2)
    circle = directions(np.linspace(0, 2 * np.pi, 181))
    squareness = 2 if is_round else log_uniform(rng, 4, 80)
    superellipse = circle / (np.abs(circle) ** squareness).sum(1, keepdims=True) ** (1 / squareness)
    edge = (superellipse * sides / 2) @ rotation(rng.normal(0, 0.02))
    inside = filled(shape, [centre + edge])
    outside = table(rng, shape, seed_px) * (1 - rng.uniform(0, 0.6) * blur(inside, frame.min() / 50))[..., None]
    tint(image, outside, 1 - inside)
    if rng.random() < 0.4:  # A wall or lip of another shade.
        wall = inside - filled(shape, [centre + edge * rng.uniform(0.75, 0.97)])
        tint(image, _ink(rng, image), wall * rng.uniform(0.1, 0.8))
    for _ in range(rng.integers(5)):  # A rim shows as lines of shade and glare that fade in and out.
        width_px = frame.min() * log_uniform(rng, 0.003, 0.04)
        line = blur(stroked(shape, [centre + edge * rng.uniform(0.88, 1)], width_px), width_px * rng.uniform(0.1, 0.6))
        fading = rng.uniform(0.1, 0.5) * (1 + noise(rng, shape, frame.min() * log_uniform(rng, 0.05, 0.5)))
        tint(image, rng.choice([20.0, 255.0]), line * fading)
    half = sides * (0.35 if is_round else 0.44)
    return np.concatenate([np.maximum(centre - half, 0), np.minimum(centre + half, frame)])


def dust(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """Specks far smaller than a seed, and a few hairs or scratches."""
    specks = [
        _anywhere(rng, image) + outline(rng, *seed_px * rng.uniform(0.03, 0.17, 2), lumps=0.2)[::6].repeat(4, 0)
        for _ in range(int(log_uniform(rng, 2, 60)))
    ]
    hairs = [wander(rng, _anywhere(rng, image), 7 * rng.random(), seed_px * rng.uniform(0.3, 3), 0.4) for _ in range(3)]
    marks = filled(image.shape, specks) + stroked(image.shape, hairs[: rng.integers(4)], seed_px / 60)
    tint(image, _ink(rng, image), marks * rng.uniform(0.3, 1))
    return [speck + 0.5 for speck in specks]


def stains(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """Smudges and glare, as large as seeds but without an edge."""
    for _ in range(3):
        size_px = seed_px * log_uniform(rng, 0.4, 3)
        patch = _anywhere(rng, image) + outline(rng, *size_px * rng.uniform(0.5, 1.5, 2), lumps=0.25)
        tint(image, _ink(rng, image), rng.uniform(0.1, 0.5) * blur(filled(image.shape, [patch]), size_px / 4))
    return []


def rail(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """A metal bar across the frame, with grooves, glints and a row of holes or screws."""
    width_px = int(seed_px * log_uniform(rng, 0.4, 4)) + 3
    shape = width_px, 3 * max(image.shape)
    shade = 0.3 * noise(rng, shape, width_px / rng.uniform(2, 9), 1000) + 0.12 * noise(rng, shape, width_px / 5, 6)
    patch = np.dstack([(_METALS[0] * (1 + shade)[..., None]).clip(0, 255), np.full(shape, 255)]).astype(np.uint8)
    radius_px, level = int(width_px * rng.uniform(0.1, 0.25)), int(rng.choice([15, 90, 200]))
    for x in range(0, shape[1] * rng.integers(2), int(width_px * rng.uniform(1, 5))):
        cv2.circle(patch, (x, width_px // 2), radius_px, (level, level, level, 255), -1, cv2.LINE_AA)
        cv2.circle(patch, (x, width_px // 2), radius_px, (40, 40, 40, 255), 1 + radius_px // 8, cv2.LINE_AA)
    _paste(rng, image, patch)
    return []


def handwriting(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """Loops, noughts and crossings-out in pencil or pen."""
    height_px, strokes = seed_px * log_uniform(rng, 0.4, 2.5), []
    start, slant = _anywhere(rng, image), rotation(rng.normal(0, 0.5))
    for letter in range(rng.integers(1, 12)):
        time = np.linspace(0, rng.choice([2, 4.5, 6.5, 6.5, 13, 30]), 90) + 7 * rng.random()
        pace, drift = rng.choice([1, 1, 1, 2, 0.5]), rng.choice([0, 0.04])
        path = np.stack([rng.uniform(0.1, 0.45) * np.cos(pace * time) + drift * time, 0.5 * np.sin(time)], 1)
        path += np.cumsum(rng.normal(0, 0.005, path.shape), 0) + np.array([0.95 * (letter % 5), 1.6 * (letter // 5)])
        strokes.append(start + height_px * path @ slant)
    ink = _ink(rng, image) if rng.random() < 0.7 else hsv(rng.choice([0, 0.62]), 0.8, 0.6)
    tint(image, ink, rng.uniform(0.35, 1) * stroked(image.shape, strokes, height_px * log_uniform(rng, 0.02, 0.11)))
    return []


def rings(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """Noughts in print or ink, the marks of cups, and printed circles to lay seeds in."""
    sides_px = seed_px * log_uniform(rng, 0.5, 2.5) * np.array([1, rng.uniform(0.45, 1)])
    paths = [
        _anywhere(rng, image)
        + np.resize(outline(rng, *sides_px), (rng.integers(40, 60), 2)) @ rotation(7 * rng.random())
        for _ in range(rng.integers(1, 9))
    ]
    line_px = sides_px[1] * log_uniform(rng, 0.03, 0.17)
    tint(image, _ink(rng, image), rng.uniform(0.4, 1) * stroked(image.shape, paths, line_px))
    return []


def card(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """A slip of paper, an envelope or a colour chart, mostly written on."""
    height, width = (
        np.minimum(seed_px * log_uniform(rng, 1.2, 8), len(image)) * rng.uniform((0.6, 1), (1, 2)) + 4
    ).astype(int)
    face = np.full((height, width, 3), hsv(rng.random(), rng.choice([0.03, 0.03, 0.6]), rng.uniform(0.7, 1)))
    if rng.random() < 0.15:
        face = cv2.resize(rng.uniform(20, 240, (3, 5, 3)), (width, height), interpolation=cv2.INTER_NEAREST)
    for _ in range(rng.integers(4)):
        handwriting(rng, face, height / 7)
    return [_paste(rng, image, np.dstack([face, np.full((height, width), 255)]).astype(np.uint8))]


def writing(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """A few printed lines, half the time on a label."""
    height_px, lines = seed_px * log_uniform(rng, 0.3, 1.8), rng.integers(1, 4)
    patch = np.full((int(height_px * (1.5 * lines + 0.6)) + 2, int(height_px * 7) + 2, 4), 235, np.uint8)
    patch[..., 3] = rng.choice([0, 255])
    ink = (30, 30, int(rng.integers(30, 150))) if patch[0, 0, 3] else _ink(rng, image).tolist()
    for line in range(lines):
        text = "".join(rng.choice(list("0123456789 ABCDGOQS abcdegmopsu.#"), 8))
        _print(patch, text, (height_px / 3, height_px * 1.5 * (line + 1)), height_px, ink, rng.integers(1, 8).item())
    edge = _paste(rng, image, patch)
    return [edge] if patch[0, 0, 3] else []


def ruler(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    mm_px = max(2, seed_px / rng.uniform(3, 12))
    dark = rng.random() < 0.25
    colour = hsv(rng.random(), rng.choice([0.05, 0.6]), 0.15 if dark else rng.uniform(0.6, 0.95))
    patch = np.full((int(mm_px * rng.uniform(14, 28)), int(mm_px * 100), 4), [*colour, rng.choice([90, 255])], np.uint8)
    ink = (235, 235, 235) if dark else (20, 20, 20)
    for mm in range(2, 99):
        x, tick_mm = round(mm * mm_px), 2.5 + 1.5 * (mm % 5 == 0) + 1.5 * (mm % 10 == 0)
        cv2.line(patch, (x, 0), (x, int(tick_mm * mm_px)), (*ink, 255), max(1, int(mm_px / 4)))
        if mm % 10 == 0:
            _print(patch, str(mm // 10), (x - 1.5 * mm_px, 11 * mm_px), 4 * mm_px, ink, 4)
    return [_paste(rng, image, patch)]


def coin(rng: Rng, image: np.ndarray, seed_px: float) -> list[np.ndarray]:
    """A flat metal disc with a raised rim, lettering and a relief."""
    side = int(seed_px * log_uniform(rng, 1.2, 5)) + 8
    radius = np.hypot(*(np.indices((side, side), np.float32) * 2 / (side - 1) - 1))
    face = np.zeros((side, side, 4), np.uint8)
    _print(face, str(rng.choice([1, 2, 5, 10, 50])), (side * 0.28, side * 0.66), side / 3, (255, 255, 255), 6)
    figure = face[..., 3] / 255 if rng.random() < 0.5 else (noise(rng, radius.shape, side / 7) > 0) * (radius < 0.55)
    lettering = (noise(rng, radius.shape, side / 22) > rng.choice([0.2, 0.2, 9])) * (np.abs(radius - 0.73) < 0.08)
    relief = blur(
        (figure + lettering + (np.abs(radius - rng.uniform(0.85, 1)) < rng.uniform(0.02, 0.1))).astype(np.float32),
        side / 90,
    )
    relief *= rng.choice([0.3, 1, 1, 1])  # A worn coin shows little but its rim.
    shade = np.gradient(relief)[0] * side * rng.uniform(0.008, 0.025) + 0.1 * noise(rng, radius.shape, side / 2)
    shade *= rng.choice([0.1, 1, 1])
    outer, inner = _METALS[rng.integers(3)], _METALS[rng.integers(3)]
    metal = np.where(radius[..., None] < rng.choice([0, 0, 0.68]), inner, outer) * rng.uniform(0.5, 1.15)
    colour = metal * (1 + shade + rng.normal(-0.05, 0.15) * relief - 0.4 * (radius > 0.96))[..., None]
    return [_paste(rng, image, np.dstack([colour, (1 - radius) * side * 128]).clip(0, 255).astype(np.uint8), CIRCLE)]


def _anywhere(rng: Rng, image: np.ndarray) -> np.ndarray:
    return rng.random(2) * image.shape[1::-1]


def _ink(rng: Rng, image: np.ndarray) -> np.ndarray:
    """A colour that shows on this ground."""
    value = rng.uniform(0.05, 0.45) if image[::16, ::16].mean() > rng.uniform(60, 170) else rng.uniform(0.7, 1)
    return hsv(rng.uniform(0.03, 0.15) if rng.random() < 0.7 else rng.random(), rng.uniform(0, 0.6), value)


def _print(
    patch: np.ndarray, text: str, start: tuple[float, float], height_px: float, ink: tuple | list, weight: int
) -> None:
    """Write opaque text on a patch with cover as its fourth channel."""
    mask = np.zeros(patch.shape[:2], np.uint8)
    origin = int(start[0]), int(start[1])
    cv2.putText(mask, text, origin, (255,), cv2.FontFace("sans"), max(4, int(1.3 * height_px)), 100 + 100 * weight)
    patch[:] = patch + (np.array([*ink, 255.0]) - patch) * (mask[..., None] / 255)


def _paste(rng: Rng, image: np.ndarray, patch: np.ndarray, shape: np.ndarray = _SQUARE) -> np.ndarray:
    """Put a patch anywhere, more often than not square to the frame. Gives the outline of the `shape` that fills it."""
    matrix = rotation(rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.03, 0.5])))
    shift = _anywhere(rng, image) - matrix @ patch.shape[1::-1] / 2
    placed = cv2.warpAffine(patch, np.column_stack([matrix, shift]), image.shape[1::-1])
    tint(image, placed[..., :3], placed[..., 3] * np.float32(1 / 255))
    return ((shape + 1) / 2 * patch.shape[1::-1] - 0.5) @ matrix.T + shift + 0.5
