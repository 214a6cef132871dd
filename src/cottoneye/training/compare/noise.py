"""How much of a difference between two rows could be chance: by the choice of photos, and by the seed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from hotcoco import metrics
from scipy import sparse, stats

from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.data.sources import evident_sources
from cottoneye.metrics.coco import evaluated
from cottoneye.metrics.plots import RECALLS

RESAMPLES = 500
_TAILS = (0.025, 0.975)
_LEAST_GAP = 0.0005  # Less is printed as 0.0.

Interval = tuple[float, float]


def draw_photos(samples: Sequence[Sample], resamples: int = RESAMPLES) -> np.ndarray:
    """How often each resample (rows) holds each photo. Tiles or frames of one source are drawn together."""
    source = np.arange(len(samples))
    for group in evident_sources(samples):
        source[group] = group[0]
    sources, source = np.unique(source, return_inverse=True)
    count = len(sources)
    return np.random.default_rng(0).multinomial(count, [1 / count] * count, resamples)[:, source]


def resampled_map(
    samples: Sequence[Sample], found: Sequence[Detections], classes: int, draws: np.ndarray
) -> np.ndarray:
    """mAP50 and mAP50-95 (columns) of each resample. Boxes are matched once, as a match depends on its photo alone."""
    entries = [entry for entry in evaluated(samples, found, classes).eval_imgs if entry]
    labels = np.array([np.bincount(sample.labels.class_id, minlength=classes) for sample in samples])
    labelled = draws @ labels
    totals = np.zeros((len(draws), 2))
    for class_id in np.flatnonzero(labels.any(0)):
        own = [entry for entry in entries if entry["category_id"] == class_id and entry["dtScores"]]
        if not own:
            continue
        photo = np.concatenate([[entry["image_id"]] * len(entry["dtScores"]) for entry in own])
        confidence, right, ignored = (
            np.concatenate([entry[field] for entry in own], -1) for field in ("dtScores", "dtMatched", "dtIgnore")
        )
        order = np.argsort(-confidence, kind="stable")
        by_iou = [
            _resampled_ap(hits[counted], photo[order][counted], draws, labelled[:, class_id])
            for hits, counted in zip(right[:, order], ~ignored[:, order], strict=True)
        ]
        totals += np.column_stack([by_iou[0], np.mean(by_iou, 0)])
    return totals / np.maximum((labelled > 0).sum(1, keepdims=True), 1)


def _resampled_ap(right: np.ndarray, photo: np.ndarray, draws: np.ndarray, labelled: np.ndarray) -> list[float]:
    """Of one class's detections, the surest first."""
    # Only right ones are points of the curve, so the many wrong ones between two are counted once, photo by photo.
    hits = np.flatnonzero(right)
    wrong = np.flatnonzero(~right[: hits.max(initial=0)])
    between = sparse.csr_array(
        (np.ones(len(wrong)), (hits.searchsorted(wrong), photo[wrong])), (len(hits), draws.shape[1])
    )
    totals = zip(draws[:, photo[hits]].cumsum(1), (between @ draws.T).T.cumsum(1), labelled.tolist(), strict=True)
    curves = (metrics.precision_recall_curve(*each)[1] if each[0].any() else [] for each in totals)
    return [sum(precision for _, precision, _ in points) / len(RECALLS) for points in curves]


def over_photos(resampled: np.ndarray, others: np.ndarray) -> Interval:
    """The 95% interval of the difference of two rows' means. Each is runs × resamples, from the same draws."""
    low, high = np.quantile(resampled.mean(0) - others.mean(0), _TAILS)
    return float(low), float(high)


def over_seeds(scores: Sequence[float], others: Sequence[float]) -> Interval | None:
    """Welch's 95% interval of the difference of two rows' means, or None if either has a single run."""
    if min(len(scores), len(others)) < 2:
        return None
    counts = np.array([len(scores), len(others)])
    variances = np.array([np.var(scores, ddof=1), np.var(others, ddof=1)]) / counts
    gap, reach = float(np.mean(scores) - np.mean(others)), 0.0
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
        reach = float(stats.t.ppf(_TAILS[1], freedom)) * math.sqrt(variances.sum())
    return gap - reach, gap + reach


@dataclass(frozen=True)
class Difference:
    """`row` less `against`, in one score."""

    row: str
    against: str
    score: str
    gap: float
    over_photos: Interval | None
    """None if the photos all come from one source."""
    over_seeds: Interval | None

    @property
    def verdict(self) -> str:
        holds_zero = any(span and span[0] <= 0 <= span[1] for span in (self.over_photos, self.over_seeds))
        if holds_zero or abs(self.gap) < _LEAST_GAP:
            return "within the noise"
        if not self.over_photos:
            return "too few photos to tell"
        direction = "better" if self.gap > 0 else "worse"
        return direction if self.over_seeds else f"{direction} in this run"
