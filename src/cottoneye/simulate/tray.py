"""Photos of trays of any seed on any ground, as phones and scanners take them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.simulate import clutter
from cottoneye.simulate.bodies import Light
from cottoneye.simulate.compose import Placed, dim, lay, photograph
from cottoneye.simulate.grounds import GROUNDS, Ground, plain
from cottoneye.simulate.kinds import KINDS, Source
from cottoneye.simulate.layout import in_rows, scatter
from cottoneye.simulate.paint import Rng, blur, log_uniform, noise, to_uint8

_CLUTTER_CHANCES = {
    clutter.stains: 0.15,
    clutter.writing: 0.12,
    clutter.ruler: 0.1,
    clutter.coin: 0.14,
    clutter.dust: 0.45,
}


@dataclass(frozen=True, eq=False)
class Tray:
    image: np.ndarray
    labels: Detections
    sides_px: np.ndarray
    """Each seed's length and width."""


def draw_tray(
    seed: int,
    size_px: tuple[int, int] = (1280, 960),
    seed_px: float = 40,
    cover: float = 0.2,
    *,
    kinds: Sequence[Source] = tuple(KINDS.values()),
    grounds: Sequence[Ground] = (plain, plain, *GROUNDS.values()),
    untidiness: float = 1,
) -> Tray:
    """A photo, `size_px` wide and high, of seeds on one of the `grounds`, mostly all of one of the `kinds`.

    The root of a seed's length times its width is about `seed_px`. Seeds hide about the share `cover` of the tray,
    which is full at 0.8. `untidiness` multiplies the chances of a dish, dust, stains, writing, a ruler and a coin.
    """
    rng = np.random.default_rng(seed)
    ground, table = (grounds[index] for index in rng.integers(len(grounds), size=2))
    canvas = ground(rng, size_px[::-1], seed_px)
    area = (
        clutter.dish(rng, canvas, seed_px, table) if rng.random() < 0.25 * untidiness else np.array([0.0, 0, *size_px])
    )
    for paint, chance in _CLUTTER_CHANCES.items():
        if rng.random() < chance * untidiness:
            paint(rng, canvas, seed_px)
    image = to_uint8(canvas)

    count = round(cover * np.prod(area[2:] - area[:2]) / (np.pi / 4 * seed_px**2))
    seeds = _without_buried(_arrange(rng, count, seed_px, area, kinds), size_px) if count else []
    light = Light(
        azimuth=rng.uniform(0, 7),
        slant=rng.uniform(0, 1.05),
        ambient=rng.uniform(0.3, 0.9),
        shadow=max(0, rng.uniform(-0.1, 0.75)),
        softness=log_uniform(rng, 0.025, 0.3),
    )
    lay(image, seeds, light)
    sides_px = np.array([np.sort(placed.sides_px)[::-1] for placed in seeds]).reshape(-1, 2)
    return Tray(_snapshot(rng, image, seed_px), Detections([placed.box for placed in seeds]), sides_px)


def _arrange(rng: Rng, count: int, seed_px: float, area: np.ndarray, kinds: Sequence[Source]) -> list[Placed]:
    """Seeds of one variety or a mixture. A few bodies serve for all, each time stretched and turned anew."""
    varieties = 1 if rng.random() < 0.85 else 3
    bodies = []
    for index in rng.integers(len(kinds), size=varieties):
        size_px = seed_px * (1 if varieties == 1 else log_uniform(rng, 0.65, 1.4))
        bodies += kinds[index](rng, max(size_px, 12), min(count, 6 + count // 25) // varieties + 1)
    chosen = [bodies[index] for index in rng.integers(len(bodies), size=count)]
    size_spread, shape_spread = rng.uniform(0.03, 0.13), log_uniform(rng, 0.025, 0.11)
    zooms = np.exp(rng.normal(0, size_spread, (count, 1)) + rng.normal(0, shape_spread, (count, 2)))
    zooms *= min(1, seed_px / 12)
    sides_px = np.array([np.ptp(body.hull, axis=0) for body in chosen]) * zooms

    if rng.random() < 0.07:
        centres, angles = in_rows(rng, sides_px, area)
    else:
        clumping, gap, alignment = rng.uniform(0.1, 1), rng.uniform(-0.14, 0.04), rng.random() ** 2
        centres, angles = scatter(rng, sides_px, area, clumping=clumping, gap=gap, alignment=alignment)
        if rng.random() < 0.25:  # Some seeds ride on others.
            riders = count // 10
            centres[count - riders :] = centres[:riders] + seed_px * rng.normal(0, 0.55, (riders, 2))
            centres = centres.clip(area[:2], area[2:])
    zooms[:, 1] *= rng.choice([-1, 1], count)
    return [Placed(*row) for row in zip(chosen, centres, angles, zooms, rng.normal(1, 0.05, count), strict=False)]


def _without_buried(seeds: list[Placed], size_px: tuple[int, int]) -> list[Placed]:
    """The seeds of which enough shows that a person would count them."""
    uppermost = np.full(size_px[::-1], len(seeds), np.int32)
    for index, placed in enumerate(seeds):
        cv2.fillConvexPoly(uppermost, placed.hull.astype(np.int32), index)
    shown = np.bincount(uppermost.ravel(), minlength=len(seeds))
    return [placed for placed, area in zip(seeds, shown, strict=False) if area > 0.45 * placed.sides_px.prod()]


def _snapshot(rng: Rng, image: np.ndarray, seed_px: float) -> np.ndarray:
    """What cameras add: the photographer's shadow, poor exposure and colour, sharpening and JPEG blocks."""
    if rng.random() < 0.15:
        shade = (noise(rng, (64, 64), 40) > 0.3).astype(np.float32)
        dim(image, 1 - rng.uniform(0.15, 0.55) * blur(shade, log_uniform(rng, 0.4, 6)))
    blur_px = log_uniform(rng, 0.3, np.clip(seed_px / 24, 0.6, 2.2))
    image = photograph(rng, image, unevenness=rng.uniform(0, 0.13), blur_px=blur_px, grain=log_uniform(rng, 0.15, 6))
    if rng.random() < 0.3:
        amount = rng.uniform(0.3, 1.3)
        image = cv2.addWeighted(image, 1 + amount, blur(image, rng.uniform(1, 2.5)), -amount, 0)
    if seed_px > 20 and rng.random() < 0.15:  # A small photo, enlarged.
        small = resize(image, max(rng.uniform(0.35, 0.7), 12 / seed_px))
        image = cv2.resize(small, image.shape[1::-1])
    levels = np.linspace(0, 1, 256)[:, None, None] ** log_uniform(rng, 0.65, 1.4)
    haze, gain = 40 * rng.random() ** 3, rng.uniform(0.75, 1.25) * rng.normal(1, 0.04, 3)
    image = cv2.LUT(image, to_uint8(haze + (255 - haze) * levels * gain))
    if rng.random() < 0.3:
        _, content = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 85))])
        image = np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR))
    return image
