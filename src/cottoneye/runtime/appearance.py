"""Whether seeds look like those that a model learned from, judged by their colour, shape, ground and detail.

Colours are held as logarithms, so that a change of lighting shifts seed and ground by the same amount.
"""

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.card import Appearance

SEED, GROUND, SHAPE, DETAIL = slice(0, 3), slice(3, 6), slice(6, 7), slice(7, 9)
MAX_EXAMPLES = 400
FEWEST_SEEDS = 10
"""The median of fewer says too little of a photo."""

# One step of lightness, red against green and blue against green: about what differs between two ordinary photos.
_STEP = np.array([0.2, 0.09, 0.11], np.float32)
_FROM_RGB = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]], np.float32) / _STEP
# Added before the logarithm, as the hue of a nearly black pixel is noise.
_DARK_LEVEL = 12

_EXPOSURE_STEPS, _GROUND_STEPS = 0.75, 0.5
_NOISE_LEVELS = 4  # JPEG bleeds this much of a seed's colour into the ground, which on a dark one is a large step.
_PATCH_PX, _BLURRED_SHARE = 80, 0.75  # A tray with less than this share of the fine detail is blurred.

_GRID = np.stack(np.meshgrid(*[np.linspace(-0.49, 0.49, 15)] * 2), -1).reshape(-1, 2)
_MIDDLE = _GRID[np.hypot(*_GRID.T) < 0.3]
_CORNERS = _GRID[np.hypot(*_GRID.T) > 0.62]


def in_steps(pixels: np.ndarray) -> np.ndarray:
    return np.log(pixels + np.float32(_DARK_LEVEL)) @ _FROM_RGB


def describe(image: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    """For each box, the colour of its middle (the seed) and corners (the ground), how oblong it is, and its detail."""
    last = np.array(image.shape[1::-1]) - 1
    colours = []
    for offsets in (_MIDDLE, _CORNERS):
        points = boxes.centres(xyxy)[:, None] + boxes.sides(xyxy)[:, None] * offsets
        x, y = np.moveaxis(points.astype(np.intp).clip(0, last), -1, 0)
        colours.append(in_steps(np.median(image[y, x], axis=1)))
    oblong = np.abs(np.diff(np.log(boxes.sides(xyxy).clip(1))))
    return np.hstack([*colours, oblong, np.reshape([_detail(image, box) for box in xyxy], (-1, 2))]).astype(np.float32)


def _detail(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The logarithm of fine against coarse detail: in the whole box, which the seed's edge rules, and in its middle."""
    left, top, right, bottom = boxes.clip(box, image.shape[1] - 1, image.shape[0] - 1).astype(int)
    grey = cv2.cvtColor(image[top : bottom + 1, left : right + 1], cv2.COLOR_RGB2GRAY).astype(np.float32)
    method = cv2.INTER_AREA if min(grey.shape) > _PATCH_PX else cv2.INTER_LINEAR
    patch = cv2.resize(grey, (_PATCH_PX, _PATCH_PX), interpolation=method)
    soft, softer = (cv2.GaussianBlur(patch, (0, 0), sigma_px) for sigma_px in (1, 3))
    middle = np.s_[_PATCH_PX // 5 : -_PATCH_PX // 5, _PATCH_PX // 5 : -_PATCH_PX // 5]
    fine, coarse = ([cv2.norm(band) + 1, cv2.norm(band[middle]) + 1] for band in (patch - soft, soft - softer))
    return np.log(np.divide(fine, coarse))


def summarise(descriptions: np.ndarray, class_id: np.ndarray) -> Appearance:
    """What a card keeps of its training objects: an even spread of examples from every class."""
    classes = np.unique(class_id)
    chosen = []
    for members in (np.flatnonzero(class_id == one) for one in classes):
        count = min(len(members), -(-MAX_EXAMPLES // len(classes)))
        chosen += members[np.linspace(0, len(members) - 1, count).astype(int)].tolist()
    return {"examples": descriptions[chosen].astype(float).round(2).tolist(), "class_id": class_id[chosen].tolist()}


def tray_spread(descriptions: np.ndarray, class_id: np.ndarray, photo: np.ndarray) -> list[float]:
    """How far a whole tray may lie from its class's middle: a quarter further than any that was taught from."""
    offsets = descriptions - _middles(descriptions, class_id, class_id.max() + 1)[class_id]
    trays = [np.median(offsets[photo == one], axis=0) for one in np.flatnonzero(np.bincount(photo) >= FEWEST_SEEDS)]
    return (1.25 * np.abs(np.reshape(trays, (-1, offsets.shape[1]))).max(0, initial=0)).astype(float).round(2).tolist()


def strangers(summary: Appearance, descriptions: np.ndarray) -> np.ndarray:
    """Mark the seeds whose colour is that of no training example, whatever its class."""
    examples = np.array(summary["examples"])[:, SEED]
    # Sparse examples must reach further: the reach grows with the gaps between them.
    gaps = np.sort(_distances(examples, examples), axis=1)[:, min(1, len(examples) - 1)]
    return _distances(descriptions[:, SEED], examples).min(axis=1) > max(1.0, 1.5 * np.quantile(gaps, 0.95))


def other_shape(summary: Appearance, descriptions: np.ndarray) -> bool:
    """Whether a tray's seeds are clearly longer, or clearly rounder, than those of every class.

    A long seed that lies at a slant has a square box, so only the more oblong boxes tell.
    """
    examples, classes = np.array(summary["examples"])[:, SHAPE], np.array(summary["class_id"])
    known = np.array([np.quantile(examples[classes == one], 0.75, axis=0) for one in np.unique(classes)])
    often, seldom = np.quantile(descriptions[:, SHAPE], [0.75, 0.9])
    chance = 0.05 + 0.2 / np.sqrt(len(descriptions))
    # Among nearly round seeds, the boxes' shape is mostly the finder's noise.
    longer = often > 1.15 * known.max(0).clip(0.25) + chance
    return bool((longer | (seldom < 0.9 * known.min(0) - chance)).any())


def other_ground(summary: Appearance, descriptions: np.ndarray, steps: float = 2) -> bool:
    """Whether the ground of a tray is more than `steps` from all but the odd one of the training examples."""
    examples = np.array(summary["examples"])[:, GROUND]
    distances = np.linalg.norm(examples - np.median(descriptions[:, GROUND], axis=0), axis=1)
    return bool(np.quantile(distances, 0.05) > steps)


def other_lighting(summary: Appearance, descriptions: np.ndarray, class_id: np.ndarray) -> bool:
    """Whether the ground has changed and the seeds have changed with it.

    This catches what `strangers` cannot: pale seeds in dim light have the very colour of dark ones.
    """
    level = np.exp(_STEP[0] * np.median(descriptions[:, GROUND.start]))
    if not other_ground(summary, descriptions, max(_GROUND_STEPS, _NOISE_LEVELS / level / _STEP[1])):
        return False
    shift, _ = _shift(summary, descriptions, class_id)
    ground_steps = np.linalg.norm(shift[GROUND])
    along = shift[SEED] @ shift[GROUND] / ground_steps
    return bool(along > max(0.3, 0.3 * ground_steps, 0.7 * np.linalg.norm(shift[SEED])))


def other_exposure(summary: Appearance, descriptions: np.ndarray, class_id: np.ndarray) -> bool:
    """Whether the seeds as a whole have shifted in colour. A black ground shows nothing of the light."""
    shift, usual = _shift(summary, descriptions, class_id)
    return bool((np.abs(shift[SEED]) > usual[SEED].clip(_EXPOSURE_STEPS)).any())


def blurred(summary: Appearance, descriptions: np.ndarray, class_id: np.ndarray) -> bool:
    """A card of format 1 holds no detail, and then no tray is blurred."""
    shift, usual = _shift(summary, descriptions, class_id)
    return bool((-shift[DETAIL] > usual[DETAIL].clip(-np.log(_BLURRED_SHARE))).any())


def _shift(summary: Appearance, descriptions: np.ndarray, class_id: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How the seeds typically differ from the middles of their classes, and how far a tray may."""
    examples, classes = np.array(summary["examples"]), np.array(summary["class_id"])
    middles = _middles(examples, classes, max(classes.max(), class_id.max()) + 1)
    shift = np.median(descriptions[:, : examples.shape[1]] - middles[class_id], axis=0)
    # A detector is trained under many lights, so its trays may lie as far as nine in ten of its single examples.
    return shift, np.array(summary.get("tray_spread") or np.quantile(np.abs(examples - middles[classes]), 0.9, axis=0))


def _middles(descriptions: np.ndarray, class_id: np.ndarray, classes: int) -> np.ndarray:
    middles = np.tile(np.median(descriptions, axis=0), (classes, 1))
    for one in np.unique(class_id):
        middles[one] = np.median(descriptions[class_id == one], axis=0)
    return middles


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).clip(0))
