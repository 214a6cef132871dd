"""What else is in a photo of a tray. Each function paints a float picture, given the size of a seed in pixels."""

import cv2
import numpy as np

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


def dish(rng: Rng, image: np.ndarray, seed_px: float, table: Ground) -> np.ndarray:
    """Turn the ground into a plate, tray or sheet on a `table`. Returns a box within it for the seeds."""
    shape, frame = image.shape[:2], np.array(image.shape[1::-1], float)
    is_round = rng.random() < 0.5
    sides = np.full(2, frame.min()) * rng.uniform(0.7, 1.15) if is_round else frame * rng.uniform(0.75, 1.05, 2)
    centre = frame * rng.normal(0.5, 0.02, 2)
    circle = directions(np.linspace(0, 2 * np.pi, 181))
    squareness = 2 if is_round else rng.uniform(8, 60)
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


def dust(rng: Rng, image: np.ndarray, seed_px: float) -> None:
    """Specks far smaller than a seed, and a few hairs or scratches."""
    specks = [
        _anywhere(rng, image) + outline(rng, *seed_px * rng.uniform(0.03, 0.17, 2), lumps=0.2)[::6]
        for _ in range(int(log_uniform(rng, 2, 60)))
    ]
    hairs = [wander(rng, _anywhere(rng, image), 7 * rng.random(), seed_px * rng.uniform(0.3, 3), 0.4) for _ in range(3)]
    marks = filled(image.shape, specks) + stroked(image.shape, hairs[: rng.integers(4)], seed_px / 60)
    tint(image, _ink(rng, image), marks * rng.uniform(0.3, 1))


def stains(rng: Rng, image: np.ndarray, seed_px: float) -> None:
    """Smudges and glare, as large as seeds but without an edge."""
    for _ in range(3):
        size_px = seed_px * log_uniform(rng, 0.4, 3)
        patch = _anywhere(rng, image) + outline(rng, *size_px * rng.uniform(0.5, 1.5, 2), lumps=0.25)
        tint(image, _ink(rng, image), rng.uniform(0.1, 0.5) * blur(filled(image.shape, [patch]), size_px / 4))


def writing(rng: Rng, image: np.ndarray, seed_px: float) -> None:
    """A few printed or written lines, half the time on a label."""
    height_px, lines = seed_px * log_uniform(rng, 0.3, 1.8), rng.integers(1, 4)
    patch = np.full((int(height_px * (1.5 * lines + 0.6)) + 2, int(height_px * 7) + 2, 4), 235, np.uint8)
    patch[..., 3] = rng.choice([0, 255])
    ink = (30, 30, int(rng.integers(30, 150))) if patch[0, 0, 3] else _ink(rng, image).tolist()
    for line in range(lines):
        text = "".join(rng.choice(list("0123456789 ABCDGOQS abcdegmopsu.#"), 8))
        _print(patch, text, (height_px / 3, height_px * 1.5 * (line + 1)), height_px, ink, rng.integers(1, 8).item())
    _paste(rng, image, patch)


def ruler(rng: Rng, image: np.ndarray, seed_px: float) -> None:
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
    _paste(rng, image, patch)


def coin(rng: Rng, image: np.ndarray, seed_px: float) -> None:
    """A flat metal disc with a raised rim, lettering and a relief."""
    side = int(seed_px * log_uniform(rng, 1.2, 5)) + 8
    radius = np.hypot(*(np.indices((side, side), np.float32) * 2 / (side - 1) - 1))
    face = np.zeros((side, side, 4), np.uint8)
    _print(face, str(rng.choice([1, 2, 5, 10, 50])), (side * 0.28, side * 0.66), side / 3, (255, 255, 255), 6)
    figure = face[..., 3] / 255 if rng.random() < 0.5 else (noise(rng, radius.shape, side / 7) > 0) * (radius < 0.55)
    lettering = (noise(rng, radius.shape, side / 22) > 0.2) * (np.abs(radius - 0.73) < 0.08)
    relief = blur((figure + lettering + (radius > 0.9)).astype(np.float32), side / 90)
    shade = np.gradient(relief)[0] * side * rng.uniform(0.008, 0.025) + 0.1 * noise(rng, radius.shape, side / 2)
    outer, inner = _METALS[rng.integers(3)], _METALS[rng.integers(3)]
    metal = np.where(radius[..., None] < rng.choice([0, 0, 0.68]), inner, outer) * rng.uniform(0.5, 1.15)
    colour = metal * (1 + shade + rng.normal(0, 0.12) * relief - 0.4 * (radius > 0.96))[..., None]
    _paste(rng, image, np.dstack([colour, (1 - radius) * side * 128]).clip(0, 255).astype(np.uint8))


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


def _paste(rng: Rng, image: np.ndarray, patch: np.ndarray) -> None:
    """Put a patch anywhere, more often than not square to the frame."""
    turn = rotation(rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.03, 0.5])))
    shift = _anywhere(rng, image) - turn @ patch.shape[1::-1] / 2
    placed = cv2.warpAffine(patch, np.column_stack([turn, shift]), image.shape[1::-1])
    tint(image, placed[..., :3], placed[..., 3] * np.float32(1 / 255))
