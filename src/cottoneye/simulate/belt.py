"""Cotton seed on a sorter's belt. In the belt's own frame, it is the camera that moves."""

from collections.abc import Sequence

import cv2
import numpy as np

from cottoneye.simulate.bodies import Light
from cottoneye.simulate.cotton import GRADES, cotton_seed
from cottoneye.simulate.paint import Rng, noise, rotation, to_uint8
from cottoneye.simulate.scene import PinholeCamera, Scene, Sprite, Thing

SEED_LENGTH_MM = 9.0
SEED_HEIGHT_MM = 3.0
_GRADE_SHARES = (0.7, 0.15, 0.15)
_SPACING_MM = (15, 60)
_LIGHT = Light(azimuth=3.9, slant=0.5, ambient=0.55, shadow=0, softness=0)


def draw_belt(seeds: int, lanes_mm: Sequence[float], camera: PinholeCamera, seed: int = 0) -> Scene:
    """Seeds that a feeder has dropped in single file, near the middles `lanes_mm` of the lanes, just out of view."""
    rng = np.random.default_rng(seed)
    start_mm = camera.size_px[0] / 2 * camera.height_mm / camera.focal_px
    files_mm = start_mm + np.cumsum(rng.uniform(*_SPACING_MM, (-(-seeds // len(lanes_mm)), len(lanes_mm))), 0)
    things = [
        _seed(rng, along_mm, lanes_mm[index % len(lanes_mm)] + rng.uniform(-2, 2))
        for index, along_mm in enumerate(files_mm.ravel()[:seeds])
    ]
    wear = 4 * noise(rng, camera.size_px[::-1], 6, 30) + 1.5 * noise(rng, camera.size_px[::-1], 2)
    return Scene(camera, GRADES, to_uint8(np.add.outer(wear, np.array([196, 204, 210], np.float32))), things, rng)


def _seed(rng: Rng, along_mm: float, across_mm: float) -> Thing:
    grade, seed, matrix = (
        int(rng.choice(len(GRADES), p=_GRADE_SHARES)),
        rng.integers(2**63),
        rotation(rng.uniform(0, 7)),
    )

    def paint(scale: float) -> Sprite:
        side_px = round(1.2 * SEED_LENGTH_MM * scale) + 4
        body = cotton_seed(np.random.default_rng(seed), grade, "none", SEED_LENGTH_MM * scale)
        shift = (side_px - 1) / 2 - matrix @ body.middle
        lit = cv2.warpAffine(body.lit(_LIGHT, matrix, 1), np.column_stack([matrix, shift]), (side_px,) * 2)
        return Sprite.of(to_uint8(lit * (1, 1, 1, 255)), 0.6 * scale)

    return Thing(along_mm, across_mm, SEED_HEIGHT_MM, 0.7 * SEED_LENGTH_MM, paint, grade)
