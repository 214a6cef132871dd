"""Where seeds come to lie: alone, touching and in clumps."""

import numpy as np
from scipy.spatial import KDTree

from cottoneye.simulate.paint import Rng, directions, noise, rotation


def scatter(
    rng: Rng, sides_px: np.ndarray, area: np.ndarray, *, clumping: float, gap: float = 0, alignment: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and angles for seeds of the given lengths and widths, within the box `area`.

    `clumping` runs from 0 (strewn evenly) to 1 (solid patches), and `alignment` from 0 (any direction) to 1 (side by
    side). Neighbours keep `gap` seed widths apart; below 0 they overlap a little.
    """
    count = len(sides_px)
    if not count:
        return np.zeros((0, 2)), np.zeros(0)
    corner, extent = area[:2], area[2:] - area[:2]
    padded = sides_px + gap * sides_px[:, 1:]
    pitch = min(0.9 * np.sqrt(padded.prod(1).mean()), np.sqrt(extent.prod() / count))
    columns, rows = np.ceil(extent / pitch).astype(int)

    patches = noise(rng, (rows, columns), rng.uniform(2, 7))
    appeal = clumping * patches + (1 - clumping) * rng.normal(size=patches.shape)
    row, column = np.unravel_index(rng.permutation(np.argsort(appeal, axis=None)[-count:]), appeal.shape)
    cells = np.stack([column + 0.25 + row % 2 / 2, row + 0.5], 1) + rng.uniform(-0.3, 0.3, (count, 2))
    centres = corner + cells / (columns, rows) * extent
    drift = rng.uniform(0, np.pi) + 0.7 * noise(rng, (rows, columns), 5)[row, column]
    angles = drift + (1 - alignment) * rng.uniform(-np.pi / 2, np.pi / 2, count) + np.pi * rng.integers(2, size=count)
    _jostle(centres, angles, padded / 2, area)
    return centres, angles


def in_rows(rng: Rng, sides_px: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and angles for as many of the seeds as fit, set out in rows as an analyst would."""
    corner, extent = area[:2], area[2:] - area[:2]
    pitch = np.quantile(sides_px, 0.8, axis=0)
    pitch = pitch * max(1, np.sqrt(extent.prod() / len(sides_px) / pitch.prod()))
    cells = np.maximum(extent // pitch, 1).astype(int)
    places = np.indices(cells).reshape(2, -1).T[: len(sides_px)]
    stagger = rng.choice([0, 0.5]) * (places[:, 1:] % 2 - 0.5) * (1, 0)
    centres = corner + (places + stagger + rng.normal(0.5, rng.choice([0, 0.03]), places.shape)) / cells * extent
    askew = 2 if pitch.min() > 0.85 * sides_px.max(1).mean() else 0.12  # With room enough, they lie any way round.
    return centres, rng.normal(0, askew, len(places)) + np.pi * rng.integers(2, size=len(places))


def in_ranks(rng: Rng, sides_px: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and angles for as many of the seeds as fit side by side, in ranks that run in any direction."""
    corner, extent, angle = area[:2], area[2:] - area[:2], rng.uniform(0, np.pi)
    pitch = np.quantile(sides_px, 0.8, axis=0) * (rng.uniform(1, 2), 1 + 0.6 * rng.random() ** 2)
    reach = np.ceil(np.hypot(*extent) / 2 / pitch).astype(int)
    places = np.indices(2 * reach + 1).reshape(2, -1).T - reach
    centres = extent / 2 + (places[np.abs(places[:, 0]).argsort(kind="stable")] * pitch) @ rotation(angle).T
    centres = corner + centres[((centres > 0) & (centres < extent)).all(1)][: len(sides_px)]
    return centres, angle + rng.normal(0, rng.choice([0, 0.05]), len(centres))


def _jostle(centres: np.ndarray, angles: np.ndarray, half_sides: np.ndarray, area: np.ndarray) -> None:
    """Push and turn seeds, each taken as a row of discs, until they hardly overlap."""
    count = len(centres)
    half_length, half_width = half_sides.max(1, keepdims=True), half_sides.min(1, keepdims=True).clip(0.1)
    places = np.linspace(-1, 1, int(np.median(half_length / half_width) * 1.3) + 1)
    radii = half_width * (1 - 0.3 * (1 - half_width / half_length) * places**2)
    arms = places * (half_length - radii)
    owner, radii, arms = np.repeat(np.arange(count), len(places)), radii.ravel(), arms.ravel()
    inertia = half_length[:, 0] ** 2 / 2
    rate, velocity = 0.7 / np.sqrt(len(places)), np.zeros_like(centres)

    for step in range(40 if count > 1 else 4):
        along = directions(angles)[owner]
        discs = centres[owner] + arms[:, None] * along
        if step % 4 == 0:
            pairs = KDTree(discs).query_pairs(2.6 * radii.max(), output_type="ndarray")
            first, second = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]].T
        apart = discs[first] - discs[second]
        distance = np.hypot(*apart.T) + 1e-6
        push = apart * ((radii[first] + radii[second] - distance).clip(0) / distance / 2)[:, None]
        force = discs.clip(area[:2] + radii[:, None], area[2:] - radii[:, None]) - discs
        for axis in (0, 1):
            force[:, axis] += np.bincount(first, push[:, axis], len(discs))
            force[:, axis] -= np.bincount(second, push[:, axis], len(discs))
        torque = arms * (along[:, 0] * force[:, 1] - along[:, 1] * force[:, 0])
        velocity = 0.5 * velocity + rate * force.reshape(count, -1, 2).sum(1)
        centres += velocity
        angles += (rate * torque.reshape(count, -1).sum(1) / inertia).clip(-0.3, 0.3)
