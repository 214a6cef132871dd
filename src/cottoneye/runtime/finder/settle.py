"""Settling outlines on the photo's own edges. The network places them to a few percent, and sizes need better."""

import cv2
import numpy as np

from cottoneye.core import outlines
from cottoneye.media.images import resize
from cottoneye.runtime.finder.cells import WAVES

_REACH, _STEPS = 0.16, 17  # An edge is sought this share of the radius to either side of the outline.
_SPREAD = 0.2  # In radii. Of two edges, the further must be the stronger by a bell curve of this width.
_STIFFNESS = 0.002  # Against waves in the correction, so that a speck or a shadow bends it little.
_NOISE = 3.0  # Steps in level below this move nothing.
_LEAST_CONTRAST = 8  # In levels.
_BATCH, _MAX_SIDE_PX = 1000, 32_000  # OpenCV's remap takes sides under 32,767, of the maps and of the image.


def settle(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The outlines, each point moved along its ray towards the edge that is near it."""
    small = resize(image, min(1, _MAX_SIDE_PX / max(image.shape)))
    stretch = np.divide(small.shape[1::-1], image.shape[1::-1], dtype=np.float32)
    batches = (_settled(small, edges[start : start + _BATCH] * stretch) for start in range(0, len(edges), _BATCH))
    return (np.concatenate([edges[:0], *batches]) / stretch).clip(0, np.array(image.shape[1::-1], np.float32))


def _settled(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    middles = edges.mean(1, keepdims=True)
    rays, shares = edges - middles, np.linspace(-_REACH, _REACH, _STEPS, dtype=np.float32)
    places = (edges - 0.5)[:, :, None] + rays[:, :, None] * shares[:, None]
    levels = cv2.remap(image, places.reshape(-1, _STEPS, 2), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    steps = cv2.absdiff(levels[:, 2:], levels[:, :-2]).astype(np.float32)
    steps = cv2.transform(steps * steps, np.ones((1, 3))).reshape(len(edges), outlines.POINTS, -1) ** 0.5

    shares = shares[1:-1]
    steps *= np.exp(-((shares / _SPREAD) ** 2) / 2)
    strongest = steps.max(2, keepdims=True) + 1e-6
    crest = (steps / strongest) ** 4
    moves = crest @ shares / (crest.sum(2) + 1e-6)
    # Where seeds touch there is hardly an edge, so the clear rays carry the others.
    clarity = strongest[..., 0] / (strongest[..., 0] + _NOISE + strongest.mean(1))
    weighted = WAVES * clarity[:, None]
    harmonics = np.concatenate([[0], np.tile(np.arange(1, len(WAVES) // 2 + 1), 2)])
    weights = np.linalg.solve(
        weighted @ WAVES.T + np.diag(0.3 + _STIFFNESS * harmonics**4), weighted @ moves[..., None]
    )
    return (edges + rays * (weights.mT @ WAVES).mT).astype(np.float32)


def stand_out(image: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Mark the outlines whose inside differs from the ground around them, and by more than that ground varies."""
    middles = edges.mean(1, keepdims=True)
    points = middles + (edges - middles) * np.array([0.5, 1.6])[:, None, None, None]
    x, y = np.moveaxis(points.astype(int).clip(0, np.subtract(image.shape[1::-1], 1)), -1, 0)
    levels = image[y, x].astype(np.float32)
    steps = np.abs(levels - np.median(levels[1], 1, keepdims=True)).max(3)
    inside, around = np.sort(steps, 2)[..., outlines.POINTS // 2]
    return inside > np.maximum(_LEAST_CONTRAST, 2 * around)
