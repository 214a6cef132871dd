"""Training photos at the working scale, held in a bounded amount of memory."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.data.fingerprints import worker_count
from cottoneye.media.images import read_preview, resize
from cottoneye.runtime.tiling import BLANK
from cottoneye.training.plan import Plan, run_px
from cottoneye.training.recipe import Recipe

CACHE_BYTES = 2 * 1024**3
_HURRY = 8


@dataclass(frozen=True, eq=False)
class CachedPhoto:
    image: np.ndarray
    labels: Detections
    enlargement: float = 1.0
    """What it must still be zoomed by. That is left to each window, as enlarged photos would fill the memory."""


def load_photo(sample: Sample, scale: float) -> CachedPhoto:
    """Read and resize a photo, and blank out its crowds, whose unboxed objects would be learned as background."""
    reduced = read_preview(sample.path, math.ceil(scale * min(sample.width, sample.height)))
    whole = resize(reduced, scale * sample.width / reduced.shape[1])
    stretch = np.array([whole.shape[1] / sample.width, whole.shape[0] / sample.height] * 2)
    labels = sample.labels.with_boxes(sample.labels.xyxy * stretch)
    if not len(sample.crowds):
        return CachedPhoto(whole, labels)
    image = whole.copy()
    for left, top, right, bottom in (sample.crowds.xyxy * stretch).round().astype(int):
        image[top:bottom, left:right] = BLANK
    for left, top, right, bottom in labels.xyxy.round().astype(int):
        image[top:bottom, left:right] = whole[top:bottom, left:right]
    return CachedPhoto(image, labels)


class PhotoCache:
    """All photos if they fit. Otherwise a window that slides round the set, at least once in a run.

    Against the clock, it may fall short of that rather than spend most of the time on decoding.

    What it holds depends on the step alone, so a resumed run sees what an unbroken one would.
    """

    def __init__(self, samples: Sequence[Sample], plan: Plan, recipe: Recipe, limit_bytes: int = CACHE_BYTES) -> None:
        self._samples = [samples[index] for index in np.random.default_rng(recipe.seed).permutation(len(samples))]
        self._scales = [plan.scale_of(sample) for sample in self._samples]
        pixels = np.array([sample.width * sample.height for sample in self._samples])
        self._bytes = 3 * pixels * np.minimum(self._scales, 1) ** 2
        self._limit_bytes = limit_bytes
        # Decoding a pixel takes about a tenth of the time of learning from one, so this pace costs a twentieth.
        easy = plan.batch * plan.crop_px**2 / pixels.mean() / 2
        steps = run_px(recipe, plan.epoch_crops, plan.crop_px) / (plan.batch * plan.crop_px**2)
        self._photos_per_step = float(np.clip(len(samples) / steps, easy, np.inf if recipe.epochs else _HURRY * easy))
        self.seen: set[int] = set()
        """The positions of the photos that have been held."""
        self._held: dict[int, CachedPhoto] = {}
        self._first: int | None = None
        self._photos: list[CachedPhoto] = []

    def at(self, step: int) -> list[CachedPhoto]:
        """The photos to learn from at a step: the same list for as long as they stay the same."""
        fits = self._bytes.sum() <= self._limit_bytes
        # The window moves a twentieth of its length at a time.
        hop = max(int(self._limit_bytes / self._bytes.mean() / 20), 1)
        first = 0 if fits else int(step * self._photos_per_step) // hop * hop % len(self._samples)
        if first != self._first:
            order = np.roll(np.arange(len(self._samples)), -first)
            wanted = order[: max(np.searchsorted(self._bytes[order].cumsum(), self._limit_bytes, "right"), 1)].tolist()
            self._photos.clear()
            self._held = {index: self._held[index] for index in wanted if index in self._held}
            missing = [index for index in wanted if index not in self._held]
            with ThreadPoolExecutor(worker_count(self._samples)) as pool:
                self._held.update(zip(missing, pool.map(self._load, missing), strict=True))
            self.seen.update(missing)
            self._first, self._photos = first, [self._held[index] for index in wanted]
        return self._photos

    def _load(self, index: int) -> CachedPhoto:
        scale = self._scales[index]
        return replace(load_photo(self._samples[index], min(scale, 1)), enlargement=max(scale, 1))
