"""Pairing detections with labels, and what follows at a threshold: confusion, precision and recall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample

MATCH_IOU = 0.5
_CHUNK = 512


def match(labels: Detections, found: Detections) -> np.ndarray:
    """For each detection, the index of the label that it found, whatever the class, or -1.

    The surest detection chooses first, so the pairs above any threshold do not depend on those below it.
    """
    partner = np.full(len(found), -1)
    free = np.ones(len(labels), bool)
    order = np.argsort(-found.confidence, kind="stable")
    for start in range(0, len(order) if len(labels) else 0, _CHUNK):
        chunk = order[start : start + _CHUNK]
        overlaps = boxes.ious(found.xyxy[chunk], labels.xyxy)
        for row in np.flatnonzero(overlaps.max(1) >= MATCH_IOU):
            best = (overlaps[row] * free).argmax()
            if free[best] and overlaps[row, best] >= MATCH_IOU:
                partner[chunk[row]], free[best] = best, False
    return partner


def in_crowd(sample: Sample, found: Detections) -> np.ndarray:
    """Which detections lie mostly in a region whose objects were not boxed."""
    shared = boxes.shared_areas(found.xyxy, sample.crowds.xyxy).max(1, initial=0)
    return shared > MATCH_IOU * boxes.areas(found.xyxy)


@dataclass(frozen=True, eq=False)
class Matches:
    """Every detection of a set beside the class that was really there, which is `len(labelled)` for nothing."""

    confidence: np.ndarray
    given: np.ndarray
    true: np.ndarray
    labelled: np.ndarray
    """The number of labels of each class."""

    @classmethod
    def of(cls, samples: Sequence[Sample], found: Sequence[Detections], classes: int) -> Self:
        counted, true = [], []
        for sample, detections in zip(samples, found, strict=True):
            partner = match(sample.labels, detections)
            keep = (partner >= 0) | ~in_crowd(sample, detections)
            counted.append(detections[keep])
            true.append(np.append(sample.labels.class_id, classes)[partner[keep]])
        joined = Detections.join(counted)
        labelled = np.bincount(np.concatenate([sample.labels.class_id for sample in samples]), minlength=classes)
        return cls(joined.confidence, joined.class_id, np.concatenate(true), labelled)

    def confusion(self, threshold: float, band_edges: Sequence[float] = ()) -> np.ndarray:
        """Counts by confidence band, true class and given class, laid out as in the model card."""
        size = len(self.labelled) + 1
        kept = self.confidence >= threshold
        counts = np.zeros((len(band_edges) + 1, size, size), np.int64)
        bands = np.searchsorted(band_edges, self.confidence[kept], "right")
        np.add.at(counts, (bands, self.true[kept], self.given[kept]), 1)
        counts[0, :-1, -1] = self.labelled - counts[:, :-1].sum((0, 2))
        return counts

    def best_threshold(self) -> float:
        """The middle of the thresholds that best trade missed objects against false ones (by F1).

        Class is left aside, or an object of doubtful class would be dropped rather than reported.
        """
        candidates = np.arange(5, 91) / 100
        kept = self.confidence >= candidates[:, None]
        hits = (kept & (self.true < len(self.labelled))).sum(1)
        f1 = 2 * hits / np.maximum(kept.sum(1) + self.labelled.sum(), 1)
        best = candidates[f1 >= f1.max() * 0.998]
        return float(best[len(best) // 2])


def rates(right: float, given: float, labelled: float) -> dict[str, float]:
    """Precision, recall, F1 and accuracy. Detection has no true negatives, so accuracy is TP / (TP + FP + FN)."""
    return {
        "precision": float(right / max(given, 1)),
        "recall": float(right / max(labelled, 1)),
        "f1": float(2 * right / max(given + labelled, 1)),
        "accuracy": float(right / max(given + labelled - right, 1)),
    }
