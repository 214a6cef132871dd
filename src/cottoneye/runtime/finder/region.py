"""The part of a photo in which seeds are sought."""

from collections.abc import Sequence

import numpy as np

from cottoneye.core.errors import UsageError

Region = Sequence[float]
"""Left, top, right and bottom as shares of the upright photo, so that it holds at any resolution."""


def checked(region: Region | None) -> list[float] | None:
    if region is None:
        return None
    if len(region) != 4 or not (0 <= region[0] < region[2] <= 1 and 0 <= region[1] < region[3] <= 1):
        raise UsageError("bad_region", given=" ".join(map(str, region)))
    return [float(share) for share in region]


def in_pixels(region: Region | None, width: int, height: int) -> np.ndarray:
    """The region's box, which holds one pixel at the least."""
    shares = np.array(region or (0, 0, 1, 1)) * (width, height, width, height)
    return np.concatenate([np.floor(shares[:2]), np.ceil(shares[2:])]).astype(int)
