"""A taught model's classifier at work: each object that the finder outlined is cut out and graded."""

import cv2
import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.media.images import resize
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.finder.kinds import OTHER

CROP_PX = 128
PADDING_LEVEL = 116
TURNS = 4
# A first look that is less sure than this is joined by the other quarter turns. Sure calls seldom change.
SECOND_LOOK_BELOW = 0.8
# A box's shorter side is stretched up to this much: a plump seed gains pixels, and a long one still looks long.
_STRETCH = 1.35
_BATCH = 16


class Grader:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def __call__(self, image: np.ndarray, found: Detections) -> tuple[Detections, np.ndarray]:
        """The objects, with those that the model knows as litter now `OTHER`, and their grades' logits."""
        card, kinds = self.engine.card, found.class_id.copy()
        logits = np.zeros((len(found), len(card.classes)), np.float32)
        if len(graded := np.flatnonzero((kinds != OTHER) & (found.confidence > 0))):
            # A model of format 1 learned from whole boxes, ground and all.
            crops = cut(image, found[graded] if card.finder_sha256 else Detections(found.xyxy[graded]))
            scores = self._scores(crops)
            logits[graded] = scores[:, : len(card.classes)]
            if card.knows_litter:
                kinds[graded[scores[:, -1] > 0]] = OTHER
        return Detections(found.xyxy, found.confidence, kinds, outlines=found.outlines), logits

    def _scores(self, crops: np.ndarray) -> np.ndarray:
        scores = run_in_batches(self.engine, crops)
        again = needs_second_look(scores[:, : len(self.engine.card.classes)])
        if again.any():
            others = [run_in_batches(self.engine, np.rot90(crops[again], turn, (1, 2))) for turn in range(1, TURNS)]
            scores[again] = np.mean([scores[again], *others], axis=0)
        return scores


def cut(image: np.ndarray, seeds: Detections) -> np.ndarray:
    """Each seed alone in the middle of a plain square, so that it looks the same on any ground and in any crowd."""
    crops = np.full((len(seeds), CROP_PX, CROP_PX, 3), PADDING_LEVEL, np.uint8)
    corners = boxes.clip(seeds.xyxy, image.shape[1] - 1, image.shape[0] - 1).astype(int)
    for number, (crop, (left, top, right, bottom)) in enumerate(zip(crops, corners, strict=True)):
        seed = image[top : bottom + 1, left : right + 1]
        scale = CROP_PX / max(seed.shape[:2])
        width, height = (int(np.clip(side * scale * _STRETCH, 1, CROP_PX)) for side in seed.shape[1::-1])
        mask = np.full((height, width), seeds.outlines is None, np.uint8)
        if seeds.outlines is not None:
            outline = (seeds.outlines[number] - (left, top)) * np.divide((width, height), seed.shape[1::-1])
            outlines.fill(mask, outline, 1)
        seed = cv2.resize(resize(seed, min(scale * _STRETCH, 1)), (width, height))
        y, x = (CROP_PX - height) // 2, (CROP_PX - width) // 2
        cv2.copyTo(seed, mask, crop[y : y + height, x : x + width])
    return crops


def run_in_batches(engine: Engine, crops: np.ndarray) -> np.ndarray:
    """The engine's outputs side by side, a row for each crop. Small batches stay in the processor's cache."""
    batches = (np.ascontiguousarray(crops[start : start + _BATCH]) for start in range(0, len(crops), _BATCH))
    return np.concatenate([np.hstack(engine.run(batch)) for batch in batches])


def probabilities(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def call(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Confidence and class of each seed."""
    return probabilities(logits).max(-1), logits.argmax(-1)


def needs_second_look(logits: np.ndarray) -> np.ndarray:
    return call(logits)[0] < SECOND_LOOK_BELOW
