"""A cotton row from above, with top buds at differing heights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.simulate.paint import Rng, directions, noise, to_uint8
from cottoneye.simulate.plants import draw_bud, draw_leaf, posed_leaf
from cottoneye.simulate.scene import PinholeCamera, Scene, Sprite, Thing

CLASSES = ["single", "multiple", "sheltered"]
SINGLE, MULTIPLE, SHELTERED = range(3)

OPEN_SLOPE = np.tan(np.radians(12))
"""But for its own sheltering leaf, a bud shows from this far before and behind. Further off, others may hide it."""


@dataclass(frozen=True)
class Row:
    """Ranges are drawn from evenly."""

    height_mm: tuple[float, float] = (600, 900)
    spacing_mm: tuple[float, float] = (120, 250)
    stray_mm: float = 60
    """How far a plant may stand from the row's middle."""
    sheltered: float = 0.2
    """The share of buds that lie partly under a leaf."""
    multiple: float = 0.12
    """The share of plants with a second bud, 45 to 65 mm from the first."""


def draw_row(plants: int, seed: int = 0, camera: PinholeCamera | None = None, row: Row | None = None) -> Scene:
    """A row whose first plant stands just beyond the camera's view."""
    camera, row, rng = camera or PinholeCamera(), row or Row(), np.random.default_rng(seed)
    grower = _Grower(rng)
    start_mm = camera.size_px[0] / 2 * (camera.height_mm - row.height_mm[0]) / camera.focal_px
    buds, leaves, shelters = [], [], []
    for along_mm in start_mm + np.cumsum(rng.uniform(*row.spacing_mm, plants)):
        top = np.array([along_mm, rng.uniform(-1, 1) * row.stray_mm, rng.uniform(*row.height_mm)])
        tips = [top]
        if rng.random() < row.multiple:
            second = top + np.append(directions(rng.uniform(0, 7)) * rng.uniform(45, 65), rng.uniform(-40, 0))
            tips.append(np.maximum(second, (-np.inf, -np.inf, row.height_mm[0])))
        leaves += grower.foliage(top)
        for tip in tips:
            sheltered = rng.random() < row.sheltered
            buds.append(grower.bud(tip, SHELTERED if sheltered else MULTIPLE if len(tips) > 1 else SINGLE))
            if sheltered:
                shelters.append((len(buds) - 1, grower.shelter(buds[-1])))

    places = np.array([[bud.along_mm, bud.across_mm, bud.height_mm, bud.radius_mm] for bud in buds]).T
    kept = [leaf for leaf in leaves if not _hidden_by(leaf, places, camera).any()]
    for index, leaf in shelters:
        if np.delete(_hidden_by(leaf, places, camera), index).any():  # It would cover a neighbour whole.
            leaf = _rotated_about(leaf, buds[index], places, camera)
        kept.append(leaf)
    return Scene(camera, CLASSES, _soil(rng, camera), [*buds, *kept], rng)


def draw_row_photos(count: int, seed: int = 0) -> Iterator[tuple[np.ndarray, Detections]]:
    """Labelled photos to train on, a few from each row. A bud is sheltered in those in which a leaf covers part."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        if index % 4 == 0:
            scene = draw_row(16, int(rng.integers(2**32, 2**63)), row=Row(stray_mm=110, sheltered=0.3, multiple=0.2))
        place_mm = (600 + 650 * (index % 4), 0, 0)
        labels, visible = scene.labels(place_mm)
        labels.class_id[visible < 0.85] = SHELTERED
        yield scene.picture(place_mm, rng.uniform(0, 2500)), labels[visible > 0.25]


class _Grower:
    """Makes the parts of one row's plants, which share a green and a few leaf shapes."""

    def __init__(self, rng: Rng) -> None:
        self._rng = rng
        self._green = np.array([74, 122, 62]) * rng.uniform(0.8, 1.15) * rng.normal(1, 0.06, 3)
        self._shapes = [draw_leaf(rng, self._green) for _ in range(8)]

    def bud(self, place_mm: np.ndarray, class_id: int) -> Thing:
        radius_mm, seed = self._rng.uniform(11, 15), self._rng.integers(2**63)

        def paint(scale: float) -> Sprite:
            return Sprite.of(draw_bud(np.random.default_rng(seed), radius_mm * scale, self._green), 2 * scale)

        return Thing(place_mm[0], place_mm[1], place_mm[2], radius_mm, paint, class_id)

    def foliage(self, top_mm: np.ndarray) -> list[Thing]:
        """A cone of leaves that are larger, darker and further out the lower they grow, and a weed at its foot."""
        rng = self._rng
        angle, leaves = rng.uniform(0, 7), []
        for depth_mm in np.array([8, 16, 28, 45, 70, 100, 140, 190, 240, 300, 360, 420]) * rng.uniform(0.8, 1.2):
            angle += 2.4 + rng.normal(0, 0.3)
            radius_mm = min(19 + 0.42 * depth_mm, 80) * rng.uniform(0.85, 1.15)
            offset_mm = directions(angle) * (0.75 * radius_mm + 0.3 * depth_mm) * rng.uniform(0.8, 1.2)
            youth = np.exp(-depth_mm / 40)
            gains = (1 - depth_mm / 1200) * (1 + youth * np.array([0.6, 0.35, 0.1]))
            if depth_mm < top_mm[2]:
                leaves.append(self._leaf(top_mm + np.append(offset_mm, -depth_mm), radius_mm, angle, gains))
        weed_mm = np.array([top_mm[0], rng.uniform(-500, 500), 0])
        return [*leaves, self._leaf(weed_mm, rng.uniform(15, 35), angle, np.array([1.5, 1.3, 1]))]

    def shelter(self, bud: Thing) -> Thing:
        """A leaf a little above a bud, whose edge lies over it."""
        rng = self._rng
        radius_mm, angle = rng.uniform(26, 40), rng.uniform(0, 7)
        offset_mm = directions(angle) * (0.6 * radius_mm + rng.uniform(0, 0.3) * bud.radius_mm)
        place_mm = np.array([bud.along_mm, bud.across_mm, bud.height_mm]) + np.append(offset_mm, rng.uniform(10, 35))
        return self._leaf(place_mm, radius_mm, angle + np.pi + rng.choice([-0.7, 0.7]), np.array([1.2, 1.12, 1]))

    def _leaf(self, place_mm: np.ndarray, radius_mm: float, angle: float, gains: np.ndarray) -> Thing:
        rng = self._rng
        shape, tilt = self._shapes[rng.integers(len(self._shapes))], rng.uniform(0, 0.6)
        gains = gains * rng.uniform(0.88, 1.12) * rng.normal(1, 0.03, 3)

        def paint(scale: float) -> Sprite:
            return Sprite.of(posed_leaf(shape, radius_mm * scale, angle, tilt, gains), radius_mm * scale / 14)

        return Thing(place_mm[0], place_mm[1], place_mm[2], radius_mm, paint)


def _hidden_by(leaf: Thing, buds: np.ndarray, camera: PinholeCamera) -> np.ndarray:
    """Which `buds` (rows of along, across, height and radius) the leaf reaches over, seen within `OPEN_SLOPE`."""
    along_mm, across_mm, height_mm, radius_mm = buds
    rise_mm = leaf.height_mm - height_mm
    along_gap = (abs(leaf.along_mm - along_mm) - OPEN_SLOPE * rise_mm).clip(0)
    across_gap = leaf.across_mm - across_mm * (1 - rise_mm / (camera.height_mm - height_mm))
    return (rise_mm > 0) & (np.hypot(along_gap, across_gap) < 0.85 * leaf.radius_mm + 0.5 * radius_mm)


def _rotated_about(leaf: Thing, bud: Thing, buds: np.ndarray, camera: PinholeCamera) -> Thing:
    """The leaf on whichever side of its bud it reaches over the fewest buds."""
    reach_mm = np.hypot(leaf.along_mm - bud.along_mm, leaf.across_mm - bud.across_mm)
    sides = (bud.along_mm, bud.across_mm) + reach_mm * directions(np.arange(8) * np.pi / 4)
    options = [replace(leaf, along_mm=along_mm, across_mm=across_mm) for along_mm, across_mm in sides]
    return min(options, key=lambda option: _hidden_by(option, buds, camera).sum())


def _soil(rng: Rng, camera: PinholeCamera) -> np.ndarray:
    shape = camera.size_px[::-1]
    scale = camera.focal_px / camera.height_mm
    clods = sum(share * noise(rng, shape, cell_mm * scale) for share, cell_mm in ((0.08, 150), (0.07, 22), (0.06, 5)))
    earth = np.array([128, 104, 80]) * rng.uniform(0.55, 1.2) * rng.normal(1, 0.03, 3)
    return to_uint8(np.multiply.outer(1 + clods, earth.astype(np.float32)))
