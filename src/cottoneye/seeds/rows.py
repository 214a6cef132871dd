"""From one photo to its rows in a lot record."""

import numpy as np

from cottoneye.core import outlines
from cottoneye.runtime.detector import Detector
from cottoneye.runtime.finder.finder import Finder
from cottoneye.runtime.finder.kinds import PIECE, SEED, UNSPLIT
from cottoneye.runtime.grader import Grader, call
from cottoneye.seeds.numbering import by_kind, reading_order
from cottoneye.seeds.record import ROW

_HEAP_LAYERS = 3  # Unsplit matter is taken to be this many seeds deep.


def rows_of(image: np.ndarray, detector: Detector, finder: Finder | None, sound: int) -> np.ndarray:
    """The photo's seeds in reading order. With the `finder` of a taught model, all else that it saw follows them."""
    if finder is None:
        found = detector(image)
        found = found[reading_order(found)]
        rows = np.zeros(len(found), ROW)
        rows["called"] = rows["grade"] = found.class_id
        confidence = found.confidence
    else:
        found, logits = Grader(detector.engine)(image, finder.outline(image))
        order, no_seed = by_kind(found), len(detector.classes)
        found, logits = found[order], logits[order]
        seeds, pieces = found.class_id == SEED, found.class_id == PIECE
        logits[pieces, sound] = -np.inf
        confidence, called = call(logits)
        confidence = np.where(seeds, confidence, found.confidence)
        rows = np.zeros(len(found), ROW)
        rows["kind"] = found.class_id
        rows["called"], rows["grade"] = np.where(seeds | pieces, called, no_seed), np.where(seeds, called, no_seed)
        areas = outlines.areas(found.edges)
        seed_area = np.median(areas[seeds]) if seeds.any() else detector.card.object_px[1] ** 2
        rows["may_hide"] = np.where(found.class_id == UNSPLIT, np.ceil(_HEAP_LAYERS * areas / seed_area), 0)
        rows = rows[kept := ~seeds | (confidence >= detector.confidence)]
        found, confidence = found[kept], confidence[kept]
    rows["xyxy"], rows["confidence"] = found.xyxy.round(1), confidence.astype(float).round(4)
    return rows
