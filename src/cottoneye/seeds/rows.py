"""From one photo to its rows in a lot record."""

import numpy as np

from cottoneye.core import outlines
from cottoneye.core.detections import Detections
from cottoneye.counting.numbering import by_kind, reading_order
from cottoneye.runtime.detector import Detector
from cottoneye.runtime.finder.finder import Finder
from cottoneye.runtime.finder.kinds import OTHER, PIECE, SEED, UNSPLIT, seed_sized
from cottoneye.runtime.grader import call
from cottoneye.seeds.record import ROW, UNLIKE

_HEAP_LAYERS = 3  # Unsplit matter is taken to be this many seeds deep.


def rows_of(image: np.ndarray, detector: Detector, finder: Finder | None, sound: int) -> np.ndarray:
    """The photo's seeds in reading order. With the `finder` of a taught model, all else that it saw follows them."""
    if finder is None:
        found = detector(image)
        return _rows(found[reading_order(found)])

    seen = finder.outline(image)
    calls = detector.grader(image, seen, in_lot=True)
    found, logits = calls.found, calls.logits
    kinds, no_seed = found.class_id, len(detector.classes)
    seeds, patches = kinds == SEED, found.confidence == 0
    logits[kinds == PIECE, sound] = -np.inf
    confidence, called = call(logits)
    called[(kinds == OTHER) | patches] = no_seed
    rows = _rows(Detections(found.xyxy, np.where(seeds, confidence, found.confidence), called))
    rows["kind"], rows["grade"][~seeds] = kinds, no_seed
    rows["unlike"][seeds & calls.unusual] = UNLIKE.index("unusual")

    areas = outlines.areas(found.edges)
    seed_area = np.median(areas[seeds]) if seeds.any() else detector.card.object_px[1] ** 2
    # A badly damaged seed can look foreign. What the model has been taught is litter is not in doubt.
    rows["may_hide"] = np.isin(kinds, (PIECE, UNSPLIT)) | ((seen.class_id == OTHER) & seed_sized(found, seed_area))
    rows["may_hide"][patches] = np.ceil(_HEAP_LAYERS * areas[patches] / seed_area).clip(2)
    order = by_kind(found)
    return rows[order[(~seeds | (confidence >= detector.confidence))[order]]]


def _rows(graded: Detections) -> np.ndarray:
    rows = np.zeros(len(graded), ROW)
    rows["xyxy"], rows["confidence"] = graded.xyxy.round(1), graded.confidence.astype(float).round(4)
    rows["called"] = rows["grade"] = graded.class_id
    return rows
