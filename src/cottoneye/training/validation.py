"""A quick look at held-out photos while training, for the curves."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from cottoneye.core import boxes
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision
from cottoneye.runtime.decoding import objects
from cottoneye.runtime.tiling import pad, whole_strides
from cottoneye.training.cache import load_photo
from cottoneye.training.crops import Batch, within
from cottoneye.training.learner import Learner
from cottoneye.training.plan import Plan

_MAX_MP, _MAX_DECODED_MP, _MAX_PHOTOS = 16, 200, 128
_WINDOW_PX = 1024


class Validation:
    """A fixed sample of the validation photos, small enough to score in a second."""

    def __init__(self, samples: Sequence[Sample], plan: Plan, classes: int) -> None:
        self._classes = classes
        self._samples: list[Sample] = []
        self._images: list[np.ndarray] = []
        pixels = decoded = 0
        for index in np.random.default_rng(0).permutation(len(samples))[:_MAX_PHOTOS]:
            sample = samples[index]
            photo = load_photo(sample, plan.scale_of(sample))
            extent = np.array(photo.image.shape[1::-1])
            width, height = np.minimum(extent, _WINDOW_PX).tolist()
            centre = boxes.centres(photo.labels.xyxy[0]) if len(photo.labels) else extent / 2
            x, y = (centre - _WINDOW_PX / 2).clip(0, extent - (width, height)).astype(int)
            labels = within(photo.labels.with_boxes(photo.labels.xyxy - (x, y, x, y)), width, height)
            window = photo.image[y : y + height, x : x + width].copy()
            self._images.append(pad(window, whole_strides(height), whole_strides(width)))
            self._samples.append(Sample(sample.path, width, height, labels))
            pixels, decoded = pixels + width * height, decoded + sample.width * sample.height
            if pixels > _MAX_MP * 1e6 or decoded > _MAX_DECODED_MP * 1e6:
                break

    @torch.no_grad()
    def score(self, learner: Learner) -> dict[str, float]:
        found, losses = [], defaultdict(list)
        for sample, image in zip(self._samples, self._images, strict=True):
            raw, terms = learner.losses(learner.averaged, Batch(image[None], [sample.labels]))
            levels = [level.float().cpu().numpy() for level in learner.averaged.cells(raw)]
            found.append(objects(levels, len(image), self._classes, SCORING_CONFIDENCE))
            for name, term in terms.items():
                losses[f"val_{name}"].append(term.item())
        # Each photo's terms are means over its objects.
        weights = [max(len(sample.labels), 1) for sample in self._samples]
        curves = average_precision(self._samples, found, self._classes)
        means = {name: float(np.average(values, weights=weights)) for name, values in losses.items()}
        return means | {"map50": curves.map50, "map50_95": curves.map50_95}
