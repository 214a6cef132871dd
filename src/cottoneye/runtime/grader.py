"""A taught model at work: the package's finder cuts out each seed, and the model's classifier grades the crop."""

import cv2
import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.finder import find_seeds

CROP_PX = 128
PADDING_LEVEL = 116
TURNS = 4
# A first look that is less sure than this is joined by the other quarter turns. Sure calls seldom change.
SECOND_LOOK_BELOW = 0.8
# A box's shorter side is stretched up to this much: a plump seed gains pixels, and a long one still looks long.
_STRETCH = 1.35
_BATCH = 16


class Grader:
    """Finds the seeds in an image and gives each a grade. Its confidence is that of the grade."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def __call__(self, image: np.ndarray) -> Detections:
        xyxy = find_seeds(image).xyxy
        return Detections(xyxy, *call(self.logits(cut(image, xyxy)))) if len(xyxy) else Detections()

    def logits(self, crops: np.ndarray) -> np.ndarray:
        logits = run_in_batches(self.engine, crops)
        again = needs_second_look(logits)
        if again.any():
            others = [run_in_batches(self.engine, np.rot90(crops[again], turn, (1, 2))) for turn in range(1, TURNS)]
            logits[again] = np.mean([logits[again], *others], axis=0)
        return logits


def cut(image: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    """Each box in the middle of a plain square, so that a seed looks the same alone as on a crowded tray."""
    crops = np.full((len(xyxy), CROP_PX, CROP_PX, 3), PADDING_LEVEL, np.uint8)
    corners = boxes.clip(xyxy, image.shape[1] - 1, image.shape[0] - 1).astype(int)
    for crop, (left, top, right, bottom) in zip(crops, corners, strict=True):
        seed = image[top : bottom + 1, left : right + 1]
        scale = CROP_PX / max(seed.shape[:2])
        width, height = (int(np.clip(side * scale * _STRETCH, 1, CROP_PX)) for side in seed.shape[1::-1])
        seed = cv2.resize(resize(seed, min(scale * _STRETCH, 1)), (width, height))
        y, x = (CROP_PX - seed.shape[0]) // 2, (CROP_PX - seed.shape[1]) // 2
        crop[y : y + seed.shape[0], x : x + seed.shape[1]] = seed
    return crops


def run_in_batches(engine: Engine, crops: np.ndarray) -> np.ndarray:
    """The engine's one output for each crop. Small batches stay in the processor's cache."""
    batches = (np.ascontiguousarray(crops[start : start + _BATCH]) for start in range(0, len(crops), _BATCH))
    return np.concatenate([np.array(engine.run(batch)[0]) for batch in batches])


def probabilities(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def call(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Confidence and class of each seed."""
    return probabilities(logits).max(-1), logits.argmax(-1)


def needs_second_look(logits: np.ndarray) -> np.ndarray:
    return call(logits)[0] < SECOND_LOOK_BELOW
