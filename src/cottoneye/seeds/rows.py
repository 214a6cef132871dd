"""From one photo to its rows in a lot record."""

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.counting.numbering import by_kind, reading_order
from cottoneye.runtime.detector import Detector
from cottoneye.runtime.finder.finder import Finder
from cottoneye.runtime.finder.kinds import OTHER, PIECE, SEED, UNSPLIT, seed_sized
from cottoneye.runtime.grader import call
from cottoneye.seeds.record import ROW, UNLIKE

_HEAP_LAYERS = 3  # Unsplit matter is taken to be this many seeds deep.
_BOXED = 0.5  # A thing with more of its own box within one of a detector's is accounted for.


def rows_of(image: np.ndarray, detector: Detector, finder: Finder, sound: int) -> np.ndarray:
    """The photo's seeds in reading order, and then all else that the `finder` saw."""
    seen = finder.outline(image)
    seed_areas = outlines.areas(seen.edges[seen.class_id == SEED])
    seed_area = np.median(seed_areas) if len(seed_areas) else detector.card.object_px[1] ** 2
    if detector.card.kind == "trained":
        graded = detector(image)
        rest = _unboxed(seen, graded.xyxy)
        # A detector has no word for these, so they are offered as the first kind of damage.
        others = _matter_rows(rest, np.full(len(rest), int(sound == 0)), len(detector.classes))
        others["may_hide"] = _may_hide(rest, rest.class_id, seed_area)
        others = others[by_kind(rest)]
        return np.concatenate([_rows(graded[reading_order(graded)]), others[others["may_hide"] > 0]])

    calls = detector.grader(image, seen, in_lot=True)
    found, logits, seeds = calls.found, calls.logits, calls.found.class_id == SEED
    logits[found.class_id == PIECE, sound] = -np.inf
    confidence, called = call(logits)
    rows = _matter_rows(found, called, len(detector.classes))
    rows[seeds] = _rows(Detections(found.xyxy, confidence, called)[seeds])
    rows["unlike"][seeds & calls.unusual] = UNLIKE.index("unusual")
    rows["may_hide"] = _may_hide(found, seen.class_id, seed_area)
    order = by_kind(found)
    return rows[order[(~seeds | (confidence >= detector.confidence))[order]]]


def _unboxed(seen: Detections, xyxy: np.ndarray) -> Detections:
    """What a detector's boxes leave out. A seed that it missed is neither counted nor taken for chaff."""
    shared = np.zeros(len(seen))
    for rows, columns in boxes.bands(seen.xyxy, xyxy):
        shared[rows] = boxes.shared_areas(seen.xyxy[rows], xyxy[columns]).max(1, initial=0)
    rest = seen[shared < _BOXED * boxes.areas(seen.xyxy)]
    rest.class_id[rest.class_id == SEED] = UNSPLIT
    return rest


def _matter_rows(found: Detections, called: np.ndarray, no_seed: int) -> np.ndarray:
    """Rows with no grade yet."""
    nameless = (found.class_id == OTHER) | (found.confidence == 0)
    rows = _rows(Detections(found.xyxy, found.confidence, np.where(nameless, no_seed, called)))
    rows["kind"], rows["grade"] = found.class_id, no_seed
    return rows


def _may_hide(found: Detections, first_kinds: np.ndarray, seed_area: float) -> np.ndarray:
    """A badly damaged seed can look foreign. What was only later set aside, as known litter, is not in doubt."""
    one = np.isin(found.class_id, (PIECE, UNSPLIT)) | ((first_kinds == OTHER) & seed_sized(found, seed_area))
    return np.where(found.confidence == 0, np.ceil(_HEAP_LAYERS * outlines.areas(found.edges) / seed_area).clip(2), one)


def _rows(graded: Detections) -> np.ndarray:
    rows = np.zeros(len(graded), ROW)
    rows["xyxy"], rows["confidence"] = graded.xyxy.round(1), graded.confidence.astype(float).round(4)
    rows["called"] = rows["grade"] = graded.class_id
    return rows
