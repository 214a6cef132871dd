"""Whether seeds look like those that a model learned from, judged by their colour, shape and ground.

Colours are held as logarithms, so that a change of lighting shifts seed and ground by the same amount.
"""

from typing import Any

import numpy as np

from cottoneye.core import boxes

SEED, GROUND, SHAPE = slice(0, 3), slice(3, 6), slice(6, 7)
MAX_EXAMPLES = 400

# One step of lightness, red against green and blue against green: about what differs between two ordinary photos.
_STEP = np.array([0.2, 0.09, 0.11], np.float32)
_FROM_RGB = np.array([[1 / 3, 1, 0], [1 / 3, -1, -1], [1 / 3, 0, 1]], np.float32) / _STEP
# Added before the logarithm, as the hue of a nearly black pixel is noise.
_DARK_LEVEL = 12

_GRID = np.stack(np.meshgrid(*[np.linspace(-0.49, 0.49, 15)] * 2), -1).reshape(-1, 2)
_MIDDLE = _GRID[np.hypot(*_GRID.T) < 0.3]
_CORNERS = _GRID[np.hypot(*_GRID.T) > 0.62]


def describe(image: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    """For each box, the colour in steps of its middle (the seed) and its corners (the ground), and how oblong it is."""
    last = np.array(image.shape[1::-1]) - 1
    colours = []
    for offsets in (_MIDDLE, _CORNERS):
        points = boxes.centres(xyxy)[:, None] + boxes.sides(xyxy)[:, None] * offsets
        x, y = np.moveaxis(points.astype(np.intp).clip(0, last), -1, 0)
        colours.append(np.log(np.median(image[y, x], axis=1) + _DARK_LEVEL) @ _FROM_RGB)
    oblong = np.abs(np.diff(np.log(boxes.sides(xyxy).clip(1))))
    return np.hstack([*colours, oblong]).astype(np.float32)


def summarise(descriptions: np.ndarray, class_id: np.ndarray) -> dict[str, Any]:
    """What a card keeps of its training objects: an even spread of examples from every class."""
    classes = np.unique(class_id)
    chosen = []
    for members in (np.flatnonzero(class_id == one) for one in classes):
        count = min(len(members), -(-MAX_EXAMPLES // len(classes)))
        chosen += members[np.linspace(0, len(members) - 1, count).astype(int)].tolist()
    return {"examples": descriptions[chosen].astype(float).round(2).tolist(), "class_id": class_id[chosen].tolist()}


def strangers(summary: dict[str, Any], descriptions: np.ndarray) -> np.ndarray:
    """Mark the seeds whose colour is that of no training example, whatever its class."""
    examples = np.array(summary["examples"])[:, SEED]
    # Sparse examples must reach further: the reach grows with the gaps between them.
    gaps = np.sort(_distances(examples, examples), axis=1)[:, min(1, len(examples) - 1)]
    return _distances(descriptions[:, SEED], examples).min(axis=1) > max(1.0, 1.5 * np.quantile(gaps, 0.95))


def other_shape(summary: dict[str, Any], descriptions: np.ndarray) -> bool:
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


def other_ground(summary: dict[str, Any], descriptions: np.ndarray, steps: float = 2) -> bool:
    """Whether the ground of a tray is more than `steps` from all but the odd one of the training examples."""
    examples = np.array(summary["examples"])[:, GROUND]
    distances = np.linalg.norm(examples - np.median(descriptions[:, GROUND], axis=0), axis=1)
    return bool(np.quantile(distances, 0.05) > steps)


def other_lighting(summary: dict[str, Any], descriptions: np.ndarray, class_id: np.ndarray) -> bool:
    """Whether the ground has changed and the seeds have changed with it.

    This catches what `strangers` cannot: pale seeds in dim light have the very colour of dark ones.
    """
    if not other_ground(summary, descriptions, 0.9):
        return False
    examples, classes = np.array(summary["examples"]), np.array(summary["class_id"])
    usual = np.tile(np.median(examples, axis=0), (len(descriptions), 1))
    for one in np.unique(classes):
        usual[class_id == one] = np.median(examples[classes == one], axis=0)
    seed_shift, ground_shift = (np.median(descriptions[:, part] - usual[:, part], axis=0) for part in (SEED, GROUND))
    ground_steps = np.linalg.norm(ground_shift)
    return bool(seed_shift @ ground_shift > ground_steps * max(0.5, 0.3 * ground_steps))


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(((a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T).clip(0))
