"""Delinted cotton seed in three grades of damage, on a tray."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.simulate.bodies import Body, Light, axes, dome, outline, silhouette
from cottoneye.simulate.compose import Placed, lay, photograph
from cottoneye.simulate.layout import scatter
from cottoneye.simulate.paint import Rng, blur, filled, noise, stroked, tint, to_uint8, wander

GRADES = ["undamaged", "slightly damaged", "seriously damaged"]
Coat = Literal["none", "red", "green", "blue"]
COATS: dict[Coat, tuple[int, int, int]] = {
    "none": (66, 45, 34),
    "red": (158, 42, 56),
    "green": (40, 118, 84),
    "blue": (44, 84, 152),
}
_KERNEL = np.array([226, 212, 168], np.float32)
_INNER_HULL = np.array([176, 138, 92], np.float32)


def draw_cotton_tray(
    counts: Sequence[int],
    *,
    seed: int = 0,
    coat: Coat = "none",
    size_px: tuple[int, int] = (1280, 960),
    length_px: float | None = None,
    clumping: float = 0.2,
    ground: np.ndarray | None = None,
) -> tuple[np.ndarray, Detections]:
    """A photo, `size_px` wide and high, of `counts` seeds of each of the `GRADES`, and their true boxes.

    Seeds are about `length_px` long: by default, so that they cover a fifth of the tray. `clumping` runs from
    0 (strewn evenly) to 1 (nearly all touching). They lie on pale paper, unless a picture of a `ground` is given.
    """
    rng = np.random.default_rng(seed)
    grades = rng.permutation(np.repeat(np.arange(len(GRADES)), counts))
    length_px = length_px or float(np.sqrt(0.42 * np.prod(size_px) / max(len(grades), 1)))
    bodies = [cotton_seed(rng, grade, coat, length_px) for grade in grades]
    sides_px = np.array([np.ptp(body.hull, axis=0) for body in bodies])
    margin = 0.15 * length_px
    area = np.array([margin, margin, size_px[0] - margin, size_px[1] - margin])
    centres, angles = scatter(rng, sides_px, area, clumping=clumping, gap=0.03)
    seeds = [Placed(*place) for place in zip(bodies, centres, angles, strict=True)]

    paper = rng.uniform(205, 235) + rng.normal(0, 3, 3) + 1.2 * noise(rng, (240, 320), 2)[..., None]
    image = cv2.resize(to_uint8(paper if ground is None else ground), size_px)
    lay(image, seeds, Light(rng.uniform(0, 7), rng.uniform(0.3, 0.7), 0.55, rng.uniform(0.25, 0.45), 0.14))
    image = photograph(rng, image, unevenness=0.03, blur_px=0.55, grain=1.8)
    return image, Detections([placed.box for placed in seeds], class_id=grades)


def cotton_seed(rng: Rng, grade: int, coat: Coat, length_px: float) -> Body:
    """A pointed, ribbed ovoid of about `length_px`: whole, cracked or pinholed, or broken so that the kernel shows."""
    length_px *= rng.uniform(0.88, 1.12)
    width_px = length_px * rng.uniform(0.52, 0.62)
    taper, point, bend = rng.uniform(0.16, 0.3), rng.uniform(0.12, 0.28), rng.normal(0, 0.07)
    cover = silhouette(outline(rng, length_px, width_px, taper=taper, point=point, bend=bend, lumps=0.015))
    along, across = axes(cover)
    ribs = noise(rng, cover.shape, width_px / 11, 7)
    pores = noise(rng, cover.shape, width_px / 28)
    raphe = np.exp(-(((across - rng.uniform(-0.7, 0.7) * (1 - along**2)) / 0.07) ** 2))
    height_px = dome(cover, 0.9) + width_px * (0.006 * ribs + 0.003 * pores + 0.015 * raphe)

    base = (np.array(COATS[coat]) * rng.uniform(0.75, 1.25) * rng.normal(1, 0.035, 3)).astype(np.float32)
    colour = base * (1 + 0.06 * ribs + 0.05 * pores + 0.07 * noise(rng, cover.shape, width_px / 3))[..., None]
    if coat == "none":  # Delinting leaves a little grey fuzz at the ends.
        tint(colour, np.array([150, 138, 120]), (np.abs(along) - 0.72) * rng.uniform(0, 2.2) * (1 + 0.6 * pores))
    else:  # The hull shows through where the coat is thin.
        tint(colour, np.array(COATS["none"]), 0.25 * (noise(rng, cover.shape, width_px / 7) - 0.5))

    body = Body(colour, cover, height_px, gloss=rng.uniform(0.08, 0.2), polish=rng.uniform(12, 26))
    if grade == 1:
        (_crack if rng.random() < 0.7 else _pinhole)(rng, body, width_px)
    elif grade == 2:
        _break(rng, body, width_px)
    return body


def _crack(rng: Rng, body: Body, width_px: float) -> None:
    start = body.middle + width_px * rng.uniform((-0.55, -0.2), (-0.1, 0.2))
    path = wander(rng, start, rng.normal(0, 0.45), width_px * rng.uniform(0.5, 1.1), 0.45)
    branch = wander(rng, path[4], rng.uniform(0, 7), width_px * rng.uniform(0, 0.35), 0.45)
    crack = stroked(body.cover.shape, [path, branch], width_px * rng.uniform(0.018, 0.04))
    tint(body.colour, 8, 1.2 * blur(crack, width_px / 25))
    tint(body.colour, _INNER_HULL + (_KERNEL - _INNER_HULL) * rng.random(), crack * rng.uniform(0.45, 0.95))
    body.height_px -= crack * (width_px / 80)


def _pinhole(rng: Rng, body: Body, width_px: float) -> None:
    centre = body.middle + width_px * rng.uniform((-0.45, -0.2), (0.3, 0.2))
    edge = outline(rng, *width_px * rng.uniform(0.11, 0.2, 2), lumps=0.08)
    tint(body.colour, _INNER_HULL, filled(body.cover.shape, [centre + 1.5 * edge]) * rng.uniform(0.5, 0.95))
    tint(body.colour, 6, filled(body.cover.shape, [centre + 0.85 * edge]))


def _break(rng: Rng, body: Body, width_px: float) -> None:
    """Take a jagged piece of the hull away, and from some seeds an end as well."""
    shape = body.cover.shape
    centre = body.middle + width_px * rng.uniform((-0.45, -0.25), (0.35, 0.25))
    if rng.random() < 0.4:
        end = rng.choice([-1, 1])
        centre = body.middle + end * width_px * rng.uniform((0.3, 0), (0.45, 0))
        x = np.arange(shape[1], dtype=np.float32) - centre[0] + rng.normal(0, 0.3) * width_px / 2 * axes(body.cover)[1]
        body.cover *= (0.2 * width_px - end * x + width_px / 25 * noise(rng, shape, width_px / 6)).clip(0, 1)
    edge = outline(rng, *width_px * rng.uniform((0.45, 0.4), (1.0, 0.85)), lumps=0.1)[::3]
    wound = filled(shape, [centre + edge * rng.uniform(0.8, 1.15, (len(edge), 1))])
    rim = blur(wound, width_px / 22)
    glands = (noise(rng, shape, width_px / 22) - 1.4).clip(0, 0.6)  # Gossypol glands dot the kernel.
    kernel = _KERNEL * (rng.uniform(0.82, 1.03) + 0.04 * noise(rng, shape, width_px / 8, 2) - glands)[..., None]
    tint(body.colour, _INNER_HULL, 1.2 * rim)
    tint(body.colour, kernel * (0.35 + 0.65 * rim**2)[..., None], wound)
    body.height_px -= wound * (width_px / 22)
