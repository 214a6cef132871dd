"""Where a target is, from how it crossed the picture.

A sighting gives the tangents of the target's angles from straight down, ahead and to the right. For a target that is
`depth` below the lens, ``ahead = (along - travelled) / depth``: a line over the distance travelled, whose slope gives
the depth and whose zero gives the place along the row.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cottoneye.machine.rig import Rig

MIN_SIGHTINGS = 3
_LEAST_NOISE = 0.1
"""The spread of a sighting is taken to be no less than this share of the target's size."""
_INDEPENDENT_SIGHTINGS = 8
"""Shake and covering leaves last for several frames, so more sightings than this add no certainty."""


@dataclass(frozen=True)
class Fix:
    along_mm: float
    """The odometer's reading when the target is below the lens."""
    across_mm: float
    height_mm: float
    height_error_mm: float
    """The speed's tolerance and twice the standard error of the fit, combined. 0 where the height is given."""
    size_mm: float
    doubt_mm: float
    """How far `along_mm` may be off."""
    sure: bool


def locate(sightings: Sequence[tuple[float, float, float, float]], rig: Rig) -> Fix | None:
    """From rows of distance travelled, the tangents ahead and to the right, and size on the tangents' scale."""
    if len(sightings) < MIN_SIGHTINGS:
        return None
    rows = np.array(sightings)
    travelled_mm, ahead, _, sizes = rows[np.argsort(rows[:, 0])].T
    lens_mm, tolerance, size = rig.camera.height_mm, rig.speed.tolerance_percent / 100, float(np.median(sizes))

    # A line through the medians, to leave out the sightings that lie far from it: another bud, or a repeated frame.
    half = len(rows) // 2
    steps_mm = np.maximum(travelled_mm[-half:] - travelled_mm[:half], 1e-6)
    offsets = rows[:, 1] + rows[:, 0] * np.median((ahead[:half] - ahead[-half:]) / steps_mm)
    misses = abs(offsets - np.median(offsets))
    rows = rows[misses <= max(4 * float(np.median(misses)), 2 * _LEAST_NOISE * size)]
    middle_mm, middle_ahead, right, _ = rows.mean(0).tolist()
    travelled_mm, ahead = rows[:, 0] - middle_mm, rows[:, 1] - middle_ahead
    spread_mm = max(float(travelled_mm.std()), 1e-6)

    if rig.targets.height_mm is None:
        nearness = -float(np.mean(travelled_mm * ahead)) / spread_mm**2
        depth_mm = 1 / max(nearness, 1 / (2 * lens_mm))
    else:
        depth_mm = lens_mm - rig.targets.height_mm
    scatter_mm = float(np.std(ahead * depth_mm + travelled_mm))
    size_mm = size * depth_mm

    if rig.targets.height_mm is None:
        noise_mm = max(scatter_mm, _LEAST_NOISE * size_mm) / math.sqrt(min(len(rows), _INDEPENDENT_SIGHTINGS))
        error_mm = depth_mm * math.hypot(tolerance, 2 * noise_mm / spread_mm)
        sure = error_mm <= rig.targets.height_tolerance_mm
    else:  # A target that does not keep pace with the belt has rolled, or the speed is wrong.
        error_mm, sure = 0.0, scatter_mm <= size_mm / 2
    doubt_mm = abs(middle_ahead) * max(error_mm, tolerance * depth_mm)
    along_mm = middle_mm + middle_ahead * depth_mm
    return Fix(along_mm, right * depth_mm, lens_mm - depth_mm, error_mm, size_mm, doubt_mm, sure)
