"""A taught model's classifier at work: each object that the finder outlined is cut out and graded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cottoneye.core.card import Card
from cottoneye.core.detections import Detections
from cottoneye.runtime.crops import colours, cut
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.familiar import Familiar
from cottoneye.runtime.finder.kinds import OTHER

SECOND_LOOK, FAMILIAR = "cottoneye.second_look", "cottoneye.familiar"
"""The names under which a model's file holds its second network, and what it knows of usual seeds."""
ROTATIONS = 4
# The confidences under which a seed is seen in its other rotations, and then by the second network, which takes thirty
# times as long as the first. Surer calls seldom change.
_ROTATE_BELOW, _SECOND_LOOK_BELOW = 0.85, 0.75
_BATCH = 16

Look = Callable[[np.ndarray], np.ndarray]
"""From a mask of seeds to their logits."""


@dataclass(frozen=True, eq=False)
class Calls:
    found: Detections
    """The objects. Those that the model knows as litter are now `OTHER`."""
    logits: np.ndarray
    unusual: np.ndarray


class Grader:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        content = engine.held(FAMILIAR)
        self._familiar = Familiar.from_bytes(content) if content else None

    def __call__(self, image: np.ndarray, found: Detections, in_lot: bool = False) -> Calls:
        card, kinds = self.engine.card, found.class_id.copy()
        logits, unusual = np.zeros((len(found), len(card.classes)), np.float32), np.zeros(len(found), bool)
        if len(graded := np.flatnonzero((kinds != OTHER) & (found.confidence > 0))):
            # A model of format 1 learned from whole boxes, ground and all.
            crops = cut(image, found[graded] if card.finder_sha256 else Detections(found.xyxy[graded]))
            first, *more = run_in_batches(self.engine, crops)
            logits[graded] = refined(first, *self._looks(crops), benefit(card) if in_lot else 0)
            if card.knows_litter:
                kinds[graded[more[0][:, 0] > 0]] = OTHER
            if self._familiar:
                called = logits[graded].argmax(1)
                unusual[graded] = self._familiar.unusual(called, features=more[-1], colours=colours(crops))
        return Calls(Detections(found.xyxy, found.confidence, kinds, outlines=found.outlines), logits, unusual)

    def _looks(self, crops: np.ndarray) -> tuple[Look, Look | None]:
        def rotated(chosen: np.ndarray) -> np.ndarray:
            views = (np.rot90(crops[chosen], quarters, (1, 2)) for quarters in range(1, ROTATIONS))
            return np.mean([run_in_batches(self.engine, view)[0] for view in views], 0)

        def second(chosen: np.ndarray) -> np.ndarray:
            return run_in_batches(self._second, crops[chosen])[0]

        return rotated, second if SECOND_LOOK in self.engine.metadata else None

    @cached_property
    def _second(self) -> Engine:
        return Engine(self.engine.path, self.engine.name, self.engine.held(SECOND_LOOK))


def benefit(card: Card) -> np.ndarray:
    """What is added to each grade's logit in a lot, where most seeds are sound."""
    return np.log([card.sound_odds if grade == card.sound else 1 for grade in card.classes])


def refined(first: np.ndarray, rotated: Look, second: Look | None, added: np.ndarray | float = 0) -> np.ndarray:
    """The logits of a `first` look and what is `added` to them, after more looks at the seeds that are in doubt."""
    logits = first.copy()
    if (doubtful := call(logits + added)[0] < _ROTATE_BELOW).any():
        logits[doubtful] += (rotated(doubtful) - logits[doubtful]) * (1 - 1 / ROTATIONS)
    if second and (doubtful := call(logits + added)[0] < _SECOND_LOOK_BELOW).any():
        logits[doubtful] = (logits[doubtful] + second(doubtful)) / 2
    return logits + added


def run_in_batches(engine: Engine, crops: np.ndarray) -> list[np.ndarray]:
    """The engine's outputs, with a row for each crop. Small batches stay in the processor's cache."""
    batches = [engine.run(crops[start : start + _BATCH]) for start in range(0, len(crops), _BATCH)]
    return [np.concatenate(output) for output in zip(*batches, strict=True)]


def call(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Confidence and class of each seed."""
    return 1 / np.exp(logits - logits.max(-1, keepdims=True)).sum(-1), logits.argmax(-1)
