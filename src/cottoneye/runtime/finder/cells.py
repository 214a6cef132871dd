"""What the finder's network says of each cell of 4 × 4 pixels, and how an outline is written there.

Every cell of an object describes the whole object: an ellipse, and how far the outline strays from it. Rays from the
cell itself (Schmidt et al., 2018) would miss the tips of thin seeds, and could not be averaged between cells.
"""

import numpy as np

from cottoneye.core import outlines

CELL_PX = 4
SHORTEST_PX, LONGEST_PX = 7, 112
"""The network outlines objects from the first size (the root of length times width) up to the second length."""

CENTRE, MATTER, HEAP = range(3)
"""Logits: of an object's middle, of seed matter whether outlined or not, and of seeds that lie under others."""
NATURE = slice(3, 6)
"""Logits of `WHOLE`, `BROKEN` and `FOREIGN`."""
SHAPE = slice(6, 28)
"""The way to the centre (2), the logarithm of the ellipse's stretch (3), and the weights of the `WAVES`."""
WHOLE, BROKEN, FOREIGN = range(3)

_PHASES = np.arange(1, 9, dtype=np.float32)[:, None] * outlines.ANGLES
WAVES = np.vstack([np.ones(outlines.POINTS, np.float32), np.cos(_PHASES), np.sin(_PHASES)])
_WAVES_INVERSE = np.linalg.pinv(WAVES)
_USUAL_RADIUS_PX = 16
_LOG_LIMIT = 4


def encode(edges: np.ndarray, owners: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The `SHAPE` fields of the cells at `places`, each of which lies on the outline that `owners` names."""
    centres, radii, axes = outlines.ellipses(edges)
    squeeze = outlines.stretches(1 / radii, axes)
    (xx, xy), (_, yy) = outlines.stretches(np.log(radii / _USUAL_RADIUS_PX), axes).transpose(1, 2, 0)
    strays = np.linalg.norm((edges - centres[:, None]) @ squeeze, axis=2) - 1
    own = np.column_stack([(xx + yy) / 2, (xx - yy) / 2, xy, strays @ _WAVES_INVERSE])
    ways = np.einsum("nij,nj->ni", squeeze[owners], centres[owners] - places)
    return np.hstack([ways, own[owners]]).astype(np.float32)


def ellipses(shapes: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre, the stretch and the waves' weights that the `SHAPE` fields of cells at `places` describe."""
    size, a, b = np.moveaxis(shapes[..., 2:5].clip(-_LOG_LIMIT, _LOG_LIMIT), -1, 0)
    # The exponential of the matrix ((a, b), (b, -a)).
    oblong = np.hypot(a, b) + 1e-6
    even, odd = np.cosh(oblong), np.sinh(oblong) / oblong
    stretches = np.stack([even + odd * a, odd * b, odd * b, even - odd * a], -1) * np.exp(size)[..., None]
    stretches = _USUAL_RADIUS_PX * stretches.reshape(*size.shape, 2, 2)
    return places + (stretches * shapes[..., None, :2]).sum(-1), stretches, shapes[..., 5:]


def outlines_of(centres: np.ndarray, stretches: np.ndarray, strays: np.ndarray) -> np.ndarray:
    return centres[:, None] + ((1 + strays @ WAVES).clip(0.05)[..., None] * outlines.CIRCLE) @ stretches


def places_of(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The middle of each cell, in pixels."""
    return (np.stack([columns, rows], -1).astype(np.float32) + 0.5) * CELL_PX
