"""Finding the scale at which a photo's objects have the size that a model was trained on."""

import math
from dataclasses import dataclass

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.core.detections import Detections
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.tiling import scan

SAME_RESOLUTION = 1.15
"""Photos whose sides differ by less than this factor count as coming from the same camera."""

_LADDER_STEP = 1.6  # Training zooms by up to 1.3 either way, so one rung is always near enough.
_BETWEEN_ODDS = 0.7  # How much less likely a scale between "same view" and "same pixels" is than either.
_MAX_ENLARGED_MP = 16


@dataclass(frozen=True, eq=False)
class Look:
    """What one scale showed. `evidence` is roughly the number of sure objects that have the trained size."""

    scale: float
    found: Detections
    evidence: float


def same_view(photo_px: float, width: int, height: int) -> float:
    """The factor that gives a photo the resolution of `photo_px` squared: exactly 1 if it has nearly that."""
    factor = photo_px / math.sqrt(width * height)
    return 1.0 if 1 / SAME_RESOLUTION < factor < SAME_RESOLUTION else factor


def _sure_objects(card: Card, found: Detections, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The weight of each sure object, and the logarithm of its size over the trained size."""
    sure = found[found.confidence >= card.threshold]
    return sure.confidence**3, np.log(boxes.sizes(sure.xyxy) * scale / (card.object_px[1] * card.scale))


def _spread(card: Card) -> float:
    """How far the trained sizes reach from their middle, as a logarithm."""
    return math.log(card.object_px[2] / card.object_px[0]) / 2


def look(engine: Engine, image: np.ndarray, scale: float, confidence: float) -> Look:
    card = engine.card
    found = scan(engine, image, scale, min(confidence, card.threshold))
    weights, offsets = _sure_objects(card, found, scale)
    evidence = weights @ np.exp(-0.5 * (offsets / max(_spread(card), 0.3)) ** 2)
    return Look(scale, found[found.confidence >= confidence], float(evidence))


def search(engine: Engine, image: np.ndarray, confidence: float) -> Look:
    """Try the scales from "the same view with other pixels" to "another view with the same pixels".

    The best is then corrected if its objects' sizes say, beyond chance, that it is off.
    """
    card = engine.card
    height, width = image.shape[:2]
    view = same_view(card.photo_px[1], width, height)
    rungs = np.geomspace(view, 1, math.ceil(abs(math.log(view, _LADDER_STEP))) + 1) * card.scale
    looks = [look(engine, image, float(scale), min(confidence, card.threshold)) for scale in rungs]
    best = max(looks, key=lambda seen: seen.evidence * (1 if seen in (looks[0], looks[-1]) else _BETWEEN_ODDS))

    weights, offsets = _sure_objects(card, best.found, best.scale)
    if len(offsets) and abs(offset := np.median(offsets)) > 0.2 + _spread(card) / math.sqrt(weights.sum()):
        # Quarter octaves, so that the frames of a video agree on a scale.
        scale = best.scale * 2 ** (round(-4 * offset / math.log(2)) / 4)
        if scale <= card.scale or width * height * scale**2 < _MAX_ENLARGED_MP * 1e6:
            best = max(best, look(engine, image, scale, confidence), key=lambda seen: seen.evidence)
    return Look(best.scale, best.found[best.found.confidence >= confidence], best.evidence)
