"""`evaluate`: score a model on labelled photos that it has not learned from."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, output_folder, write_json
from cottoneye.core.progress import Progress, silent
from cottoneye.data.classes import renumbered
from cottoneye.data.dataset import Dataset, Sample, Split
from cottoneye.data.load import load_dataset
from cottoneye.data.trained_on import trained_on
from cottoneye.messages import Message
from cottoneye.metrics.coco import SCORING_CONFIDENCE
from cottoneye.metrics.mistakes import worst_mistakes, write_sheet
from cottoneye.metrics.plots import plot_confusion, plot_precision_recall
from cottoneye.metrics.scores import Scores, score
from cottoneye.runtime.detector import Detector, as_detector
from cottoneye.runtime.photos import each_photo

log = logging.getLogger(__name__)

_SCORES, _CURVES, _CONFUSION, _MISTAKES = _RESULTS = ("scores.json", "pr-curves.png", "confusion.png", "mistakes.jpg")


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    photos: int
    left_out: int
    """Photos that the model was trained on."""
    scores: Scores

    def to_json(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "photos": self.photos,
            "left_out": self.left_out,
            "threshold": self.scores.threshold,
            **self.scores.overall,
            "classes": self.scores.per_class,
            "confusion": self.scores.confusion.tolist(),
        }


def predict(detector: Detector, samples: Sequence[Sample], progress: Progress = silent) -> list[Detections]:
    """What `detector` finds in each sample. A photo that cannot be read stops the job, as it would change the score."""
    paths = [sample.path for sample in samples]
    return [found for _, found in each_photo(paths, lambda _, image: detector(image), "Scoring", progress)]


def evaluate(
    data: StrPath | Dataset,
    model: StrPath | Detector,
    *,
    split: Split | None = None,
    confidence: float | None = None,
    scale: float | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score `model` on one part of a set (by default val, or else every photo), and write the scores and plots.

    `confidence` replaces the card's threshold for precision, recall and the confusion. mAP does not depend on it.
    """
    folder = output_folder(out, "eval", _RESULTS, overwrite)
    detector = copy.copy(as_detector(model, confidence, scale))
    threshold, detector.confidence = detector.confidence, min(detector.confidence, SCORING_CONFIDENCE)
    dataset = renumbered(data if isinstance(data, Dataset) else load_dataset(data), detector.classes)
    samples = dataset.part(split) if split else dataset.part("val") or dataset.samples
    if not samples:
        raise InputError("no_such_part", dataset.root, split=split)

    learned = trained_on(detector.card.fingerprints, samples, progress=progress)
    fresh = [sample for sample, known in zip(samples, learned, strict=True) if not known]
    if not fresh:
        raise InputError("all_trained_on", dataset.root)
    if left_out := len(samples) - len(fresh):
        log.warning(Message("trained_on_left_out", left_out=left_out, count=len(samples)))
    if not any(len(sample.labels) for sample in fresh):
        raise InputError("nothing_to_score", dataset.root)

    found = predict(detector, fresh, progress)
    result = Evaluation(folder, len(fresh), left_out, score(fresh, found, dataset.classes, threshold))
    write_json(folder / _SCORES, result.to_json())
    plot_precision_recall(folder / _CURVES, result.scores)
    plot_confusion(folder / _CONFUSION, result.scores)
    write_sheet(folder / _MISTAKES, worst_mistakes(fresh, found, dataset.classes, threshold))
    return result
