"""Each object's size, shape and colour, from its outline."""

import numpy as np

from cottoneye.core import outlines

MEASURES = np.dtype(
    [
        ("length", float),
        ("width", float),
        ("area", float),
        ("perimeter", float),
        ("roundness", float),
        ("colour", np.uint8, 3),
    ]
)
# Rings of equal area that stay clear of the edge, where the ground mixes in.
_RINGS = 0.85 * np.sqrt((np.arange(4) + 0.5) / 4)


def measure(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A row of `MEASURES` for each outline. Roundness is 4π · area / perimeter², and colour the median RGB."""
    measures = np.zeros(len(edges), MEASURES)
    measures["length"], measures["width"] = outlines.sides(edges).T
    measures["area"] = outlines.areas(edges)
    measures["perimeter"] = outlines.perimeters(edges)
    measures["roundness"] = 4 * np.pi * measures["area"] / (measures["perimeter"] ** 2).clip(1e-30)
    middles = edges.mean(1, keepdims=True)
    points = np.hstack([middles + ring * (edges - middles) for ring in _RINGS])
    x, y = np.moveaxis(points.astype(int).clip(0, np.subtract(image.shape[1::-1], 1)), -1, 0)
    measures["colour"] = np.sort(image[y, x], axis=1)[:, points.shape[1] // 2]
    return measures


def in_mm(measures: np.ndarray, mm_per_pixel: float) -> np.ndarray:
    scaled = measures.copy()
    for name, power in (("length", 1), ("width", 1), ("perimeter", 1), ("area", 2)):
        scaled[name] *= mm_per_pixel**power
    return scaled
