"""`Detector`: any cottoneye model file behind one call."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath
from cottoneye.media.images import as_image
from cottoneye.runtime.engines import Engine
from cottoneye.runtime.finder.kinds import SEED
from cottoneye.runtime.grader import Grader, call
from cottoneye.runtime.scale import same_view, search
from cottoneye.runtime.tiling import scan

if TYPE_CHECKING:
    from PIL.Image import Image

    from cottoneye.runtime.finder.finder import Finder

_SETTLING_EVIDENCE = 3.0


class Detector:
    """Finds and names the objects in an image. Safe to call from several threads.

    `confidence` replaces the threshold in the model's card. `scale` is the factor that makes a photo's objects as
    large as in the training photos (0.5 if they have twice the pixels across); by default it is found for each photo.
    `engine` is "openvino", "onnxruntime" or "cuda".
    """

    def __init__(
        self,
        path: StrPath | Engine,
        confidence: float | None = None,
        scale: float | None = None,
        engine: str | None = None,
    ) -> None:
        if confidence is not None and not 0 <= confidence <= 1:
            raise InputError("bad_confidence", confidence=confidence)
        if scale is not None and not 0 < scale < math.inf:
            raise InputError("bad_scale", scale=scale)
        self.engine = path if isinstance(path, Engine) else Engine(path, engine)
        self.path, self.card, self.classes = self.engine.path, self.engine.card, self.engine.card.classes
        self.confidence = self.card.threshold if confidence is None else confidence
        self.scale = scale
        self.finder: Finder | None = None
        """What finds the seeds for a taught model."""
        self.grader = Grader(self.engine)
        if self.card.kind == "finder":
            raise InputError("finder_is_no_model", self.path)
        if self.card.kind == "taught":
            from cottoneye.runtime.finder import finder

            if scale is not None:
                raise InputError("taught_takes_no_scale", self.path)
            self.finder = finder.Finder(self.engine)

    def __call__(self, image: "np.ndarray | StrPath | Image") -> Detections:
        """The objects in an RGB uint8 array, an image file or a PIL image."""
        pixels = as_image(image)
        if self.finder:
            calls = self.grader(pixels, self.finder.outline(pixels))
            graded = Detections.outlined(calls.found.edges, *call(calls.logits))
            return graded[(calls.found.class_id == SEED) & (graded.confidence >= self.confidence)]
        if scale := self._known_scale(pixels):
            return scan(self.engine, pixels, scale, self.confidence)
        return search(self.engine, pixels, self.confidence).found

    def for_video(self) -> Callable[[np.ndarray], Detections]:
        """A detector for one video. It searches for the scale until objects have shown it, and then keeps it."""
        evidence: defaultdict[float, float] = defaultdict(float)
        settled: float | None = None

        def detect(frame: np.ndarray) -> Detections:
            nonlocal settled
            if settled:
                return scan(self.engine, frame, settled, self.confidence)
            if self.finder or self._known_scale(frame):
                return self(frame)
            best = search(self.engine, frame, self.confidence)
            evidence[best.scale] += best.evidence
            if evidence[best.scale] >= _SETTLING_EVIDENCE:
                settled = best.scale
            return best.found

        return detect

    def _known_scale(self, image: np.ndarray) -> float | None:
        if self.scale is not None:
            return self.scale * self.card.scale
        return self.card.scale if same_view(self.card.photo_px[1], image.shape[1], image.shape[0]) == 1 else None


def as_detector(model: StrPath | Detector, confidence: float | None = None, scale: float | None = None) -> Detector:
    """For jobs, which take a model file or a detector that is open already."""
    if not isinstance(model, Detector):
        return Detector(model, confidence, scale)
    if confidence is not None or scale is not None:
        raise InputError("detector_is_open")
    return model
