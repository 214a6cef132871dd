"""All the scores of one model on one set of photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import AveragePrecision, average_precision
from cottoneye.metrics.matching import Matches, rates


@dataclass(frozen=True, eq=False)
class Scores:
    """Scores run from 0 to 1. Precision, recall, F1, accuracy and the confusion hold at `threshold` and IoU 0.5."""

    classes: Sequence[str]
    threshold: float
    curves: AveragePrecision
    matches: Matches

    @property
    def confusion(self) -> np.ndarray:
        """True class by given class. The last row counts boxes on nothing, and the last column missed objects."""
        return self.matches.confusion(self.threshold)[0]

    @property
    def overall(self) -> dict[str, float]:
        confusion = self.confusion
        at_threshold = rates(confusion[:-1, :-1].trace(), confusion[:, :-1].sum(), confusion[:-1].sum())
        return {"map50": self.curves.map50, "map50_95": self.curves.map50_95, **at_threshold}

    @property
    def per_class(self) -> dict[str, dict[str, Any]]:
        """AP is None for a class with no labels."""
        confusion, ap50, ap50_95 = self.confusion, self.curves.ap50, self.curves.ap50_95
        return {
            name: {
                "labels": (labels := int(confusion[index].sum())),
                "ap50": float(ap50[index]) if labels else None,
                "ap50_95": float(ap50_95[index]) if labels else None,
                **rates(confusion[index, index], confusion[:, index].sum(), labels),
            }
            for index, name in enumerate(self.classes)
        }


def score(
    samples: Sequence[Sample], found: Sequence[Detections], classes: Sequence[str], threshold: float | None = None
) -> Scores:
    """Score `found[i]` against `samples[i]`, at the best threshold for these photos if none is given."""
    matches = Matches.of(samples, found, len(classes))
    curves = average_precision(samples, found, len(classes))
    return Scores(classes, matches.best_threshold() if threshold is None else threshold, curves, matches)
