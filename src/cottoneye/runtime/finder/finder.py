"""`Finder`: the models that find seeds, and the region that they look in."""

import copy
import hashlib
from functools import cache

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.core.files import StrPath
from cottoneye.media.images import ImageLike, as_image
from cottoneye.models import FINDER_MODEL
from cottoneye.runtime.detector import Detector
from cottoneye.runtime.engines import Engine, engine_name
from cottoneye.runtime.finder import pyramid
from cottoneye.runtime.finder import region as regions
from cottoneye.runtime.finder.kinds import KINDS, OTHER, SEED
from cottoneye.runtime.finder.region import Region
from cottoneye.runtime.grader import Grader

_NETWORK_KEY, _DETECTOR_KEY = "cottoneye.finder", "cottoneye.detector"
_SAME_OBJECT = 0.5  # The IoU of a detector's box and the box round an outline.


class Finder:
    """Outlines every object in a photo of seeds, and says what each is. Safe to call from several threads.

    The `class_id` of what it gives is a position in `classes`. `path` replaces the bundled model: by another finder,
    by a trained detector, which then decides what is a seed, or by a taught model, which brings the finder that it
    holds and what it has learned of its rig. `region` is the left, top, right and bottom of the part to look at, as
    shares of the photo. `engine` is "openvino", "onnxruntime" or "cuda".
    """

    classes = KINDS

    def __init__(
        self, path: StrPath | Engine | None = None, *, engine: str | None = None, region: Region | None = None
    ) -> None:
        model = (
            path
            if isinstance(path, Engine)
            else _bundled(engine_name(engine))
            if path is None
            else Engine(path, engine)
        )
        self.path, self.region = model.path, regions.checked(region) or model.card.region
        self._grader = Grader(model) if model.card.knows_litter else None
        network, detector = (_held(model, key) for key in (_NETWORK_KEY, _DETECTOR_KEY))
        self.engine = model if model.card.kind == "finder" else network or _bundled(model.name)
        detector = model if model.card.kind == "trained" else detector
        self._detector = Detector(detector) if detector else None

    def __call__(self, image: ImageLike) -> Detections:
        """The objects in an RGB uint8 array, an image file or a PIL image."""
        pixels = as_image(image)
        found = self.outline(pixels)
        return self._grader(pixels, found).found if self._grader else found

    def outline(self, image: np.ndarray) -> Detections:
        """The objects, before a taught model has set aside what it knows to be no seed."""
        left, top, right, bottom = regions.in_pixels(self.region, image.shape[1], image.shape[0])
        part = image[top:bottom, left:right]
        found = pyramid.find(self.engine, part)
        if self._detector:
            found = _decided_by(self._detector(part), found)
        return Detections.outlined(found.edges + np.array([left, top], np.float32), found.confidence, found.class_id)

    def within(self, region: Region | None) -> "Finder":
        """The same finder, looking at another region."""
        other = copy.copy(self)
        other.region = regions.checked(region)
        return other

    @property
    def sha256(self) -> str:
        """Of the model's file, followed by the detector's if there is one."""
        return hashlib.sha256(b"".join(self.parts().values())).hexdigest()

    def parts(self) -> dict[str, bytes]:
        """What a taught model's file holds of this finder."""
        return {_NETWORK_KEY: self.engine.content} | (
            {_DETECTOR_KEY: self._detector.engine.content} if self._detector else {}
        )


def as_finder(finder: StrPath | Finder | None, region: Region | None) -> Finder:
    """For jobs, which take a model file or a finder that is open already."""
    opened = finder if isinstance(finder, Finder) else Finder(finder)
    return opened if region is None else opened.within(region)


@cache
def _bundled(engine: str) -> Engine:
    return Engine(FINDER_MODEL, engine)


def _held(model: Engine, key: str) -> Engine | None:
    if (content := model.held(key)) is None:
        return None
    bundled = _bundled(model.name)
    return bundled if content == bundled.content else Engine(model.path, model.name, content)


def outline_boxes(xyxy: np.ndarray, found: Detections) -> tuple[np.ndarray, np.ndarray]:
    """For each box the outline among those `found` that fits it, or else an ellipse; and which were taken."""
    edges, taken = outlines.in_boxes(xyxy), np.zeros(len(found), bool)
    for rows, columns in boxes.bands(xyxy, found.xyxy):
        if len(columns):
            overlaps = boxes.ious(xyxy[rows], found.xyxy[columns])
            fits = overlaps.max(1) > _SAME_OBJECT
            partners = columns[overlaps.argmax(1)][fits]
            edges[rows[fits]], taken[partners] = found.edges[partners], True
    return edges, taken


def _decided_by(seeds: Detections, found: Detections) -> Detections:
    """A detector's `seeds`, outlined, and then all else that was `found`."""
    edges, taken = outline_boxes(seeds.xyxy, found)
    rest = found[~taken]
    rest.class_id[rest.class_id == SEED] = OTHER
    return Detections.join([Detections.outlined(edges, seeds.confidence), rest])
