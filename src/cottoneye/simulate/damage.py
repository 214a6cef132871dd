"""Damage to a seed of any kind, its fragments, and the chaff that comes with it."""

from dataclasses import replace

import numpy as np

from cottoneye.simulate.bodies import Body, axes, dome, outline, silhouette
from cottoneye.simulate.kinds import natural_colour
from cottoneye.simulate.paint import Rng, blur, directions, filled, hsv, log_uniform, noise, stroked, tint, wander

_KERNEL = np.array([228, 205, 150], np.float32)


def blemish(rng: Rng, body: Body) -> None:
    """Paint a crack, a stain, mould, a hole or a patch of bare kernel on a body."""
    shape, width_px = body.cover.shape, min(body.cover.shape)
    place = body.middle * rng.uniform(0.3, 1.7, 2)
    ink = (_KERNEL, np.full(3, 12.0), hsv(rng.random(), rng.random(), rng.uniform(0.1, 0.6)))[rng.integers(3)]
    chance = rng.random()
    if chance < 0.35:
        angle = 7 * rng.random()
        path = wander(rng, place - directions(angle) * width_px / 2, angle, width_px * rng.uniform(0.6, 1.6), 0.3)
        marks = stroked(shape, [path], width_px * log_uniform(rng, 0.015, 0.09))
    elif chance < 0.8:
        marks = filled(shape, [place + outline(rng, *width_px * rng.uniform(0.15, 0.75, 2), lumps=0.15)])
        marks = blur(marks, width_px * log_uniform(rng, 0.005, 0.12))
    else:
        marks = 3 * (noise(rng, shape, width_px * log_uniform(rng, 0.05, 0.4)) - rng.uniform(0.3, 1.2))
    tint(body.colour, ink, marks * rng.uniform(0.6, 1))


def fragment(rng: Rng, body: Body) -> Body:
    """A half, an end, a wedge or an angular chip of a body."""
    shape, width_px = body.cover.shape, min(body.cover.shape)
    along, across = axes(body.cover)
    jagged = rng.choice([0, 0.02, 0.06]) * noise(rng, shape, width_px / 6)
    if rng.random() < 0.45:
        corners = np.sort(np.linspace(0, 2 * np.pi, count := rng.integers(4, 8), False) + rng.normal(0, 0.3, count))
        chip = directions(corners) * rng.uniform(0.6, 1.2, (count, 1)) * rng.uniform(0.25, 0.65, 2) * body.middle
        kept = filled(shape, [body.middle * rng.uniform(0.7, 1.3, 2) + chip])
    else:
        kept, angle = np.ones(shape, np.float32), 7 * rng.random()
        for offset in (0, rng.uniform(1, 2.3))[: rng.integers(1, 3)]:
            x, y = directions(angle + offset)
            kept *= ((x * along + y * across + jagged - rng.uniform(-0.15, 0.25)) * width_px / 2).clip(0, 1)
    if (body.cover * kept > 0.5).sum() < 4:
        return fragment(rng, body)
    colour = body.colour.copy()
    if rng.random() < 0.4:  # The broken face shows.
        tint(colour, _KERNEL * rng.uniform(0.6, 1.1), rng.uniform(2, 5) * (1 - blur(kept, width_px / 12)))
    # Cut to size, as a body lies about the middle of its arrays.
    rows, columns = np.nonzero(body.cover * kept > 0.1)
    window = np.s_[max(rows.min() - 1, 0) : rows.max() + 2, max(columns.min() - 1, 0) : columns.max() + 2]
    return replace(body, colour=colour[window], cover=(body.cover * kept)[window], height_px=body.height_px[window])


def chaff(rng: Rng, size_px: float) -> Body:
    """A length of straw, or a flat and ragged flake of husk or leaf, beside seeds of `size_px`."""
    if rng.random() < 0.55:
        length_px = size_px * log_uniform(rng, 0.6, 4)
        width_px = max(1.5, min(size_px * 0.35, length_px / rng.uniform(4, 14)))
        points = outline(rng, length_px, width_px, squareness=rng.uniform(4, 12), bend=rng.normal(0, 0.7), lumps=0.03)
    else:
        points = outline(rng, *(3 + size_px * log_uniform(rng, 0.15, 0.9) * rng.uniform((1, 0.4), (1.8, 1))), lumps=0.2)
        points *= rng.uniform(0.75, 1.2, (len(points), 1))
    cover = silhouette(points)
    fibres = 1 + 0.12 * noise(rng, cover.shape, max(1, size_px / 25), 10)
    colour = natural_colour(rng, ((200, 170, 110), (215, 200, 160), (120, 90, 55), (95, 105, 55)))
    return Body((colour * fibres[..., None]).astype(np.float32), cover, dome(cover, 0.15))
