"""What seeds lie on. Each ground takes a shape and the size of a seed in pixels, and gives a float picture."""

from collections.abc import Callable

import cv2
import numpy as np

from cottoneye.simulate.paint import Rng, blur, hsv, log_uniform, noise, stroked, tint, wander

Shape = tuple[int, int]
Ground = Callable[[Rng, Shape, float], np.ndarray]


def plain(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    return _shaded(_colour(rng), log_uniform(rng, 0.001, 0.03) * noise(rng, shape, seed_px * log_uniform(rng, 0.03, 3)))


def paper(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Fibrous, and often crumpled or embossed like a kitchen towel."""
    relief = seed_px * log_uniform(rng, 0.005, 0.1) * np.abs(noise(rng, shape, seed_px * rng.uniform(0.8, 4), 2))
    if rng.random() < 0.3:
        period_px = seed_px * log_uniform(rng, 0.12, 1)
        u, v = _lattice(rng, shape, period_px, 0.02)
        relief += period_px * rng.uniform(0.01, 0.07) * (_wave(u) * _wave(v)) ** 2
    fibres = log_uniform(rng, 0.004, 0.04) * noise(rng, shape, seed_px * log_uniform(rng, 0.02, 0.15), 1.5)
    return _shaded(_colour(rng, white=0.7), _side_lit(relief) + fibres)


def cloth(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Threads that pass over and under each other, with folds, and sometimes checked."""
    period_px = max(2.5, seed_px * log_uniform(rng, 0.06, 0.8))
    u, v = _lattice(rng, shape, period_px, rng.uniform(0.02, 0.2))
    repeat = rng.choice([2, 2, 3, 4])  # Plain weave or twill.
    warp, weft = _wave(u) * (0.4 + _wave((v + np.floor(u)) / repeat)), _wave(v) * _wave((u + np.floor(v) + 1) / repeat)
    threads = log_uniform(rng, 0.1, 0.7) * (np.maximum(warp, 1.3 * weft) - 0.7)
    slubs = rng.uniform(0.01, 0.1) * (noise(rng, shape, period_px, 5) + noise(rng, shape, period_px / 3))
    folds = _side_lit(seed_px * rng.uniform(0, 0.15) * noise(rng, shape, seed_px * 2, 3))
    image = _shaded(_colour(rng, white=0.25), threads + slubs + folds)
    if rng.random() < 0.2:
        dye, threads_per_check = hsv(rng.random(), 0.7, 0.5), rng.uniform(3, 12) * np.sqrt(seed_px / period_px)
        for place in (u, v):
            tint(image, dye, (place / threads_per_check % 1 < 0.5) * np.float32(0.35))
    return image


def wood(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Growth rings, pores along the grain, and the joints between planks."""
    ring_px = seed_px * log_uniform(rng, 0.15, 1.5)
    place = (np.arange(shape[0], dtype=np.float32) / ring_px)[:, None]
    rings = (place + rng.uniform(0.2, 1.5) * noise(rng, shape, 5 * ring_px, 4)) % 1
    pores = (noise(rng, shape, seed_px * log_uniform(rng, 0.03, 0.2), rng.uniform(4, 20)) - 0.7).clip(0)
    shade = 0.07 * noise(rng, shape, ring_px, 15) - rng.uniform(0, 0.35) * rings**3 - rng.uniform(0.03, 0.3) * pores
    shade[rng.integers(3 * shape[0]) :][: 1 + int(seed_px / 12)] -= 0.5
    return _shaded(hsv(rng.uniform(0.04, 0.11), rng.uniform(0.2, 0.7), rng.uniform(0.3, 0.9)), shade)


def belt(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Rubber or brushed steel, worn in streaks from left to right, and sometimes ribbed."""
    streaks = sum(rng.uniform(0.01, 0.05) * noise(rng, shape, seed_px * cell, 30) for cell in (0.04, 0.5))
    ribs = _wave(np.arange(shape[1], dtype=np.float32) / (seed_px * rng.uniform(0.15, 0.6))) * rng.choice([0, 0.2])
    return _shaded(_colour(rng, white=0.2), streaks + ribs + 0.02 * noise(rng, shape, 1.5))


def grid(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Ruled or squared paper, a cutting mat, or a sieve."""
    image = plain(rng, shape, seed_px)
    period_px = max(4, seed_px * log_uniform(rng, 0.2, 3))
    ink = hsv(rng.random(), rng.uniform(0, 0.7), rng.uniform(0, 0.6) if image[0, 0].mean() > 120 else 0.9)
    half_px, strength = 0.5 + period_px * log_uniform(rng, 0.004, 0.1), rng.uniform(0.2, 1)
    for place in _lattice(rng, shape, period_px, 0)[: rng.choice([1, 2, 2, 2])]:
        bold = (np.round(place) % 5 == 0) * np.float32(0.5)
        tint(image, ink, strength * (half_px + bold - period_px * np.abs(place - np.round(place))).clip(0, 1))
    return image


def stone(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """Granite, felt, leather or concrete: flecks and pits of several sizes, and sometimes veins."""
    fleck_px = seed_px * log_uniform(rng, 0.04, 0.35)
    flecks = (
        noise(rng, shape, fleck_px) + 0.7 * noise(rng, shape, fleck_px / 2.3) + 0.5 * noise(rng, shape, fleck_px * 3)
    )
    relief = _side_lit(fleck_px * rng.uniform(0, 0.2) * np.abs(noise(rng, shape, fleck_px * 1.5)))
    image = _shaded(_colour(rng, white=0.3), log_uniform(rng, 0.02, 0.2) * flecks + relief)
    if rng.random() < 0.5:
        tint(image, _colour(rng), rng.uniform(0.2, 0.8) * (2 * (flecks - rng.uniform(0.6, 2.2))).clip(0, 1))
    if rng.random() < 0.3:
        veins = [wander(rng, rng.random(2) * shape[::-1], 7 * rng.random(), 8 * seed_px, 0.5) for _ in range(5)]
        tint(image, _colour(rng), 0.6 * blur(stroked(shape, veins, seed_px / 15), seed_px / 30))
    return image


def pattern(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """A printed tablecloth or tiles: checks, stripes, zigzags, rings, petals, small dots, or the swirls of marble."""
    image, period_px = plain(rng, shape, seed_px), max(5, seed_px * log_uniform(rng, 0.4, 5))
    u, v = _lattice(rng, shape, period_px, rng.choice([0, 0.03]))
    x, y = u % 1 - 0.5, v % 1 - 0.5
    motifs = (
        lambda: x * y * 4,
        lambda: np.abs(x) - rng.uniform(0.1, 0.4),
        lambda: np.abs((v + np.abs(x)) % 1 - 0.5) - 0.25,
        lambda: 0.04 - np.abs(np.hypot(x, y) - rng.uniform(0.3, 0.7)),
        lambda: 0.2 + 0.2 * np.cos(rng.integers(4, 7) * np.arctan2(y, x)) - np.hypot(x, y),
        lambda: min(0.3, 0.15 * seed_px / period_px) - np.hypot(x, y),
        lambda: np.sin(rng.uniform(2, 6) * noise(rng, shape, 2 * period_px, 2)) / 8,
    )
    for index in rng.integers(len(motifs), size=rng.integers(1, 3)):
        tint(image, _colour(rng, 0.2), rng.uniform(0.15, 0.9) * (motifs[index]() * period_px + 0.5).clip(0, 1))
    return image


def flat(rng: Rng, shape: Shape, seed_px: float) -> np.ndarray:
    """No texture at all: a scanner's lid, a black box, or a ground that a program has blanked."""
    return np.full((*shape, 3), (0, 255, _colour(rng, 0.2), _colour(rng, 0.2))[rng.integers(4)], np.float32)


GROUNDS: dict[str, Ground] = {
    ground.__name__: ground for ground in (plain, flat, paper, cloth, wood, belt, grid, stone, pattern)
}


def _colour(rng: Rng, white: float = 0.42) -> np.ndarray:
    """Nearly white with the chance `white`, or else nearly black, grey or any colour."""
    if rng.random() < white:
        return hsv(rng.random(), rng.uniform(0, 0.1), rng.uniform(0.62, 1))
    saturation, value = ((0.25, (0.03, 0.25)), (0.2, (0.2, 0.65)), (0.9, (0.3, 0.9)))[rng.integers(3)]
    return hsv(rng.random(), rng.uniform(0, saturation), rng.uniform(*value))


def _shaded(colour: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """`colour`, brighter or darker by the share `shade`. Even a black surface glints, so its texture shows."""
    return cv2.merge([(level + (level + 25) * shade).astype(np.float32) for level in colour])


def _side_lit(relief_px: np.ndarray) -> np.ndarray:
    return cv2.Sobel(relief_px, -1, 0, 1, scale=1 / 8)


def _wave(place: np.ndarray) -> np.ndarray:
    """An arch from each whole number to the next."""
    return np.abs(np.sin(np.pi * place))


def _lattice(rng: Rng, shape: Shape, period_px: float, wobble: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's two coordinates, in periods, on a turned lattice seen in slight perspective."""
    y, x = np.indices(shape, np.float32) / period_px
    angle = rng.normal(0, 0.05) if rng.random() < 0.6 else rng.uniform(0, np.pi)
    nearness = 1 + y * (period_px / shape[0] * rng.uniform(0, 0.12))
    cosine, sine = float(np.cos(angle)), float(np.sin(angle))
    u, v = (cosine * x + sine * y) / nearness, (cosine * y - sine * x) / nearness
    return u + wobble * noise(rng, shape, 3 * period_px), v + wobble * noise(rng, shape, 3 * period_px)
