"""Finding the scale at which a photo's objects have the size that a model was trained on."""

import math
from collections.abc import Sequence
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
_BETWEEN_ODDS = 0.4  # How much less likely a scale between "same view" and "same pixels" is than either.
_UNCONFIRMED = 0.1
_CLEAR_EVIDENCE = 1.0  # More than one object can give, as that may be a coin or a clump.
_MAX_ENLARGED_MP = 16


@dataclass(frozen=True)
class ScaleSearch:
    """`evidence` is roughly the number of sure objects that have the trained size at `scale`."""

    scale: float
    found: Detections
    evidence: float


class _Look:
    """What one scale shows."""

    def __init__(self, engine: Engine, image: np.ndarray, scale: float, confidence: float) -> None:
        card = engine.card
        self.scale, self.found = scale, scan(engine, image, scale, min(confidence, card.threshold))
        self.sure = self.found[self.found.confidence >= card.threshold]
        self._weights = self.sure.confidence**3
        self._offsets = np.log(boxes.sizes(self.sure.xyxy) * scale / (card.object_px[1] * card.scale))
        self._fits = np.exp(-0.5 * (self._offsets / max(_spread(card), 0.3)) ** 2)

    def evidence(self, neighbours: Sequence["_Look"]) -> float:
        """A real object also shows at the next scale. What blur or texture makes up at one scale seldom does."""
        others = Detections.join([neighbour.sure for neighbour in neighbours]).xyxy
        confirmed = np.zeros(len(self.sure), bool)
        for rows, near in boxes.bands(self.sure.xyxy, others):
            confirmed[rows] = (boxes.ious(self.sure.xyxy[rows], others[near]) > 0.5).any(1)
        return float(self._weights * self._fits @ np.where(confirmed, 1, _UNCONFIRMED))

    def misfit(self, card: Card) -> float:
        """The logarithm of the objects' size over the trained size, or 0 unless it is beyond the trained range."""
        if not len(self.sure):
            return 0.0
        offset, chance = float(np.median(self._offsets)), _spread(card) / 2 / math.sqrt(self._weights.sum())
        smallest, _, largest = np.log(np.divide(card.object_px, card.object_px[1]))
        return 0.0 if min(smallest, -0.25) - chance < offset < max(largest, 0.25) + chance else offset


def same_view(photo_px: float, width: int, height: int) -> float:
    """The factor that gives a photo the resolution of `photo_px` squared: exactly 1 if it has nearly that."""
    factor = photo_px / math.sqrt(width * height)
    return 1.0 if 1 / SAME_RESOLUTION < factor < SAME_RESOLUTION else factor


def _spread(card: Card) -> float:
    """How far the trained sizes reach from their middle, as a logarithm."""
    return math.log(card.object_px[2] / card.object_px[0]) / 2


def search(engine: Engine, image: np.ndarray, confidence: float) -> ScaleSearch:
    """Try the scales from "the same view with other pixels" to "another view with the same pixels".

    The best is then corrected if its objects' sizes lie, beyond chance, outside the trained range.
    """
    card = engine.card
    height, width = image.shape[:2]
    view = same_view(card.photo_px[1], width, height)
    rungs = np.sort(np.geomspace(view, 1, math.ceil(abs(math.log(view, _LADDER_STEP))) + 1)) * card.scale
    # A picture larger than a training photo offers more cells in which to be wrong, so it needs more evidence.
    priors = 1 / np.maximum(rungs / (view * card.scale), 1)
    priors[1:-1] *= _BETWEEN_ODDS
    looks = [_Look(engine, image, scale, confidence) for scale in rungs[:2].tolist()]
    # The smallest two cost little. If the first shows objects, and the second no more, the others are not needed.
    if looks[0].evidence(looks[1:]) < max(_CLEAR_EVIDENCE, looks[-1].evidence(looks[-1:])):
        looks += [_Look(engine, image, scale, confidence) for scale in rungs[2:].tolist()]
    evidences = [look.evidence([*looks[:at][-1:], *looks[at + 1 : at + 2]]) for at, look in enumerate(looks)]
    odds = evidences * priors[: len(looks)]
    best, evidence = looks[odds.argmax()], evidences[odds.argmax()]

    if offset := best.misfit(card):
        # Quarter octaves, so that the frames of a video agree on a scale.
        scale = best.scale * 2 ** (round(-4 * offset / math.log(2)) / 4)
        if scale <= card.scale or width * height * scale**2 < _MAX_ENLARGED_MP * 1e6:
            corrected = _Look(engine, image, scale, confidence)
            if (more := corrected.evidence([best])) > evidence:
                best, evidence = corrected, more
    return ScaleSearch(best.scale, best.found[best.found.confidence >= confidence], evidence)
