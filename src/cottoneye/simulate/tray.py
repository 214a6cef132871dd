"""Photos of trays of any seed on any ground, as phones and scanners take them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.finder.cells import BROKEN, FOREIGN, WHOLE
from cottoneye.simulate import clutter, damage
from cottoneye.simulate.bodies import Body, Light
from cottoneye.simulate.compose import Placed, dim, lay, photograph
from cottoneye.simulate.grounds import GROUNDS, Ground, plain
from cottoneye.simulate.kinds import KINDS, Source
from cottoneye.simulate.layout import in_ranks, in_rows, scatter
from cottoneye.simulate.paint import Rng, blur, directions, log_uniform, noise, to_uint8

_CLUTTER_CHANCES = {
    clutter.stains: 0.15,
    clutter.rail: 0.06,
    clutter.handwriting: 0.12,
    clutter.rings: 0.05,
    clutter.writing: 0.1,
    clutter.card: 0.08,
    clutter.ruler: 0.07,
    clutter.coin: 0.16,
    clutter.dust: 0.4,
}
_COUNTABLE_SHARE = 0.55  # Of a seed that others lie on, this much must show for a person to count it.


@dataclass(frozen=True, eq=False)
class Tray:
    image: np.ndarray
    labels: Detections
    """The whole seeds that can be counted."""
    sides_px: np.ndarray
    """Each seed's length and width."""
    objects: Detections
    """Everything loose, from the bottom up, as `WHOLE`, `BROKEN` or `FOREIGN`. Confidence is the share that shows."""


def draw_tray(
    seed: int,
    size_px: tuple[int, int] = (1280, 960),
    seed_px: float = 40,
    cover: float = 0.2,
    *,
    kinds: Sequence[Source] = tuple(KINDS.values()),
    grounds: Sequence[Ground] = (plain, plain, *GROUNDS.values()),
    untidiness: float = 1,
    broken: float = 0,
    chaff: int = 0,
    heaped: bool = False,
) -> Tray:
    """A photo, `size_px` wide and high, of seeds on one of the `grounds`, mostly all of one of the `kinds`.

    The root of a seed's length times its width is about `seed_px`. Seeds hide about the share `cover` of the tray,
    which is full at 0.8. `untidiness` multiplies the chances of a dish, dust, stains, writing, a ruler, a coin and the
    like. The share `broken` of the seeds are fragments, `chaff` bits lie among them, and some may be `heaped`.
    """
    rng = np.random.default_rng(seed)
    ground, table = (grounds[index] for index in rng.integers(len(grounds), size=2))
    backlit = len(grounds) > 1 and rng.random() < 0.05
    canvas = ground(rng, size_px[::-1], seed_px)
    if backlit:
        canvas = 0.05 * canvas + rng.uniform(215, 260)
    area = (
        clutter.dish(rng, canvas, seed_px, table) if rng.random() < 0.22 * untidiness else np.array([0.0, 0, *size_px])
    )
    loose = []
    for paint, chance in _CLUTTER_CHANCES.items():
        if rng.random() < chance * untidiness:
            loose += paint(rng, canvas, seed_px)
    image = to_uint8(canvas)

    count = round(cover * np.prod(area[2:] - area[:2]) / (np.pi / 4 * seed_px**2))
    bodies = _bodies(rng, count, seed_px, kinds, broken) if count else []
    bodies += [(damage.chaff(rng, max(seed_px, 12)), FOREIGN) for _ in range(chaff)]
    placed = _arrange(rng, bodies, seed_px, area, heaped) if bodies else []
    if not heaped:
        shown = _shares_shown([one.edge for one, _ in placed], size_px)
        placed = [one for one, share in zip(placed, shown, strict=True) if share > _COUNTABLE_SHARE]
    light = Light(
        azimuth=rng.uniform(0, 7),
        slant=rng.uniform(0, 1.05),
        ambient=rng.uniform(0.3, 0.9),
        shadow=0 if backlit else max(0, rng.uniform(-0.3, 0.8)),
        softness=log_uniform(rng, 0.025, 0.3),
    )
    front_light = rng.uniform(0.03, 0.5) if backlit else 1
    for one, _ in placed:
        one.brightness *= front_light
    lay(image, [one for one, _ in placed], light)

    edges = np.reshape([*loose, *(one.edge for one, _ in placed)], (-1, outlines.POINTS, 2))
    shown = _shares_shown(edges, size_px)
    objects = Detections.outlined(edges, shown, [FOREIGN] * len(loose) + [what for _, what in placed])
    seeds = objects[(objects.class_id == WHOLE) & (shown > _COUNTABLE_SHARE)]
    labels = Detections.outlined(seeds.edges)
    return Tray(_snapshot(rng, image, seed_px), labels, outlines.sides(seeds.edges), objects)


def _bodies(rng: Rng, count: int, seed_px: float, kinds: Sequence[Source], broken: float) -> list[tuple[Body, int]]:
    """Seeds of one variety or a mixture, and what each is. A few bodies serve for all."""
    sizes = [1.0]
    if count > 1 and rng.random() < 0.2:
        sizes += [log_uniform(rng, 0.65, 1.4), log_uniform(rng, 0.2, 1)]
    whole = []
    for size in sizes:
        source = kinds[int(rng.integers(len(kinds)))]
        whole += source(rng, max(seed_px * size, 8 + 4 * size), min(count, 8 + count // 20) // len(sizes) + 1)
    blemished = rng.choice([0, 0.3, 0.6])
    for body in whole:
        while rng.random() < blemished:
            damage.blemish(rng, body)
    pieces = [damage.fragment(rng, body) for body in whole] if broken else []
    return [
        (pieces[index], BROKEN) if rng.random() < broken else (whole[index], WHOLE)
        for index in rng.integers(len(whole), size=count)
    ]


def _arrange(
    rng: Rng, bodies: list[tuple[Body, int]], seed_px: float, area: np.ndarray, heaped: bool
) -> list[tuple[Placed, int]]:
    """The bodies from the bottom up, each stretched and turned anew."""
    count = len(bodies)
    size_spread, shape_spread = rng.uniform(0.01, 0.13), log_uniform(rng, 0.01, 0.1)
    zooms = np.exp(rng.normal(0, size_spread, (count, 1)) + rng.normal(0, shape_spread, (count, 2)))
    zooms *= min(1, seed_px / 12)
    sides_px = np.array([np.ptp(body.hull, axis=0) for body, _ in bodies]) * zooms
    brightness = rng.normal(1, 0.05, count)

    if not heaped and (chance := rng.random()) < 0.2:
        centres, angles = (in_rows if chance < 0.12 else in_ranks)(rng, sides_px, area)
    else:
        clumping, gap, alignment = rng.uniform(0.1, 1), rng.uniform(-0.14, 0.04), rng.random() ** 2
        centres, angles = scatter(rng, sides_px, area, clumping=clumping, gap=gap, alignment=alignment)
        if heaped:  # The first are poured on one spot, where the lowest lie in shade.
            poured = int(count * rng.uniform(0.5, 1))
            reach_px = seed_px * np.sqrt(poured / rng.uniform(6, 18))
            offsets = directions(rng.uniform(0, 7, poured)) * rng.random((poured, 1)) ** 0.65
            centres[:poured] = area[:2] + (area[2:] - area[:2]) * rng.uniform(0.2, 0.8, 2) + reach_px * offsets
            brightness[:poured] *= np.linspace(rng.uniform(0.4, 1), 1, poured)
        elif rng.random() < 0.2:  # Some seeds ride on others.
            riders = count // 10
            centres[count - riders :] = centres[:riders] + seed_px * rng.normal(0, 0.55, (riders, 2))
            centres = centres.clip(area[:2], area[2:])
    zooms[:, 1] *= rng.choice([-1, 1], count)
    rows = zip(bodies, centres, angles, zooms, brightness, strict=False)
    return [(Placed(body, *place), what) for (body, what), *place in rows]


def _shares_shown(edges: Iterable[np.ndarray], size_px: tuple[int, int]) -> np.ndarray:
    """How much of each outline's part of the picture no later one hides."""
    uppermost = np.full(size_px[::-1], -1, np.int32)
    painted = []
    for index, edge in enumerate(edges):
        outlines.fill(uppermost, edge, index)
        (left, top), (right, bottom) = edge.min(0).astype(int).clip(0), (edge.max(0).astype(int) + 2).clip(0)
        painted.append(np.count_nonzero(uppermost[top:bottom, left:right] == index))
    return np.bincount(uppermost.ravel() + 1, minlength=len(painted) + 1)[1:] / np.maximum(painted, 1)


def _snapshot(rng: Rng, image: np.ndarray, seed_px: float) -> np.ndarray:
    """What cameras add: the photographer's shadow, dark corners, poor exposure and colour, sharpening and JPEG."""
    if rng.random() < 0.25:
        x, y = np.indices((48, 48), np.float32) / 24 - rng.normal(1, 0.1, (2, 1, 1))
        falloff = np.exp(-((np.hypot(x, y) / rng.uniform(0.4, 1.3)) ** rng.uniform(1.5, 5)))
        floor = rng.uniform(0.1, 0.8)
        dim(image, (floor + (1 - floor) * falloff) * rng.uniform(1, 1.9 if image.mean() < 90 else 1.1))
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
