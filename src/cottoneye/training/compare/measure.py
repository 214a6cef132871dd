"""Scoring and timing the finished runs of a comparison."""

import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from cottoneye.core.detections import Detections
from cottoneye.core.progress import Progress
from cottoneye.data.classes import plain_name
from cottoneye.data.dataset import Sample
from cottoneye.jobs.evaluate import predict
from cottoneye.media.images import read_image
from cottoneye.metrics.coco import SCORING_CONFIDENCE
from cottoneye.metrics.scores import score
from cottoneye.networks.network import Network, NetworkSpec
from cottoneye.networks.specs import ARCHS
from cottoneye.runtime.detector import Detector
from cottoneye.training.compare.noise import draw_photos, resampled_map
from cottoneye.training.export import FLOAT_FILE, MODEL_FILE
from cottoneye.training.state import State

FLOPS_PX = 640
_SHOWN_PHOTOS = 4
_WARM_UP_CALLS, _TIMED_CALLS = 4, 9


@dataclass(frozen=True, eq=False)
class Run:
    """One seed of one row, or a user's model file."""

    figures: dict[str, float]
    """By CSV column. What is unknown is absent."""
    precision: np.ndarray
    """At IoU 0.5, by recall and class."""
    resampled: np.ndarray
    shown: list[Detections]
    curves: list[dict[str, float]]


def gflops(spec: NetworkSpec, classes: int) -> float:
    """Of the convolutions and matrix products for one square picture of `FLOPS_PX`, with a multiply-add as two."""
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        Network(spec, classes).eval()(torch.empty(1, 3, FLOPS_PX, FLOPS_PX))
    return counter.get_total_flops() / 1e9


class Bench:
    """The photos, resamples and stopwatch that all rows share."""

    def __init__(self, samples: Sequence[Sample], classes: list[str], progress: Progress) -> None:
        self.samples, self.classes, self._progress = samples, classes, progress
        self.draws = draw_photos(samples)
        labelled = [index for index, sample in enumerate(samples) if len(sample.labels)]
        self.shown = np.random.default_rng(0).permutation(labelled)[:_SHOWN_PHOTOS].tolist()
        """Drawn at random, so that the pictures favour no row."""
        self.timed = sorted(samples, key=lambda sample: sample.width * sample.height)[len(samples) // 2]

    def trained(self, folder: Path) -> Run:
        """Scored in float, since INT8 costs some networks more than others."""
        state, _ = State.load(folder)
        detector, shipped = Detector(folder / FLOAT_FILE), Detector(folder / MODEL_FILE)
        costs = self._file_costs(detector) | {"gflops": gflops(state.recipe.network, len(self.classes))}
        if shipped.card.training["precision"] == "int8":
            costs |= self._file_costs(shipped)
        return self._run(detector, costs, state.curves)

    def given(self, detector: Detector) -> Run:
        costs, made = self._file_costs(detector), detector.card.training
        # A user's own spec may have borrowed a name.
        spec = ARCHS.get(made.get("arch", ""))
        if spec and Network(spec, len(detector.classes)).parameter_count() == made["parameters"]:
            costs["gflops"] = gflops(spec, len(detector.classes))
        return self._run(detector, costs, [])

    def _file_costs(self, detector: Detector) -> dict[str, float]:
        image, precision = read_image(self.timed.path), detector.card.training.get("precision", "float")
        times_s = timeit.repeat(lambda: detector(image), number=1, repeat=_WARM_UP_CALLS + _TIMED_CALLS)
        return {
            f"{precision}_mb": detector.path.stat().st_size / 1e6,
            f"{precision}_ms": 1000 * float(np.median(times_s[_WARM_UP_CALLS:])),
        }

    def _run(self, detector: Detector, costs: dict[str, float], curves: list[dict[str, float]]) -> Run:
        threshold, detector.confidence = detector.confidence, min(detector.confidence, SCORING_CONFIDENCE)
        numbers = class_numbers(detector.classes, self.classes)
        found = [
            Detections(seen.xyxy, seen.confidence, numbers[seen.class_id])[numbers[seen.class_id] >= 0]
            for seen in predict(detector, self.samples, self._progress)
        ]
        scores, made = score(self.samples, found, self.classes, threshold), detector.card.training
        figures = scores.overall | {name: made[name] for name in ("parameters", "steps") if name in made} | costs
        figures |= {f"ap50 {name}": row["ap50"] for name, row in scores.per_class.items() if row["labels"]}
        resampled = resampled_map(self.samples, found, len(self.classes), self.draws)
        shown = [found[index][found[index].confidence >= threshold] for index in self.shown]
        return Run(figures, scores.curves.precision[0], resampled, shown, curves)


def class_numbers(model_classes: Sequence[str], classes: list[str]) -> np.ndarray:
    """The set's number for each of a model's classes, or -1."""
    by_plain = {plain_name(name): index for index, name in enumerate(classes)}
    return np.array([classes.index(n) if n in classes else by_plain.get(plain_name(n), -1) for n in model_classes])
