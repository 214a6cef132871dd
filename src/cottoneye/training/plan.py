"""Choosing the working scale, the crop size and the batch from the boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cottoneye.core import boxes
from cottoneye.data.dataset import Sample
from cottoneye.runtime.scale import same_view
from cottoneye.runtime.tiling import whole_strides
from cottoneye.training.recipe import Recipe

# Smaller objects than this are found less well, and larger ones cost time without showing more.
_MEDIAN_OBJECT_PX = (18, 56)
_SMALL_OBJECT_PX, _LARGE_OBJECT_PX = 10, 224
_CROP_PX = 256
_SURROUNDINGS_PX = 64
_BATCH_PX = 8 * 256**2
_SHORT_RUN_STEPS = 1400
_PX_A_MINUTE = 700 * _BATCH_PX  # A slow guess. Nothing here can follow the clock, or a resumed run would differ.
_OBJECTS_PER_CROP = 16


@dataclass(frozen=True)
class Plan:
    """`photo_px`, `object_px` and `scale` are as in the model card."""

    photo_px: list[float]
    object_px: list[float]
    scale: float
    crop_px: int
    windows: int
    """How many photos lie side by side, each way, in a mosaic."""
    batch: int
    epoch_crops: int

    @classmethod
    def of(cls, samples: Sequence[Sample], recipe: Recipe) -> Self:
        photo_px = _percentiles([math.sqrt(sample.width * sample.height) for sample in samples])
        sizes = [boxes.sizes(sample.labels.xyxy) for sample in samples]
        usual = [size for size, s in zip(sizes, samples, strict=True) if same_view(photo_px[1], s.width, s.height) == 1]
        usual_px = float(np.median(np.concatenate(usual if any(map(len, usual)) else sizes)))
        factors = [_to_usual_photo(sample, photo_px[1], usual_px) for sample in samples]
        object_px = _percentiles(np.concatenate([size * factor for size, factor in zip(sizes, factors, strict=True)]))
        long_side = float(np.median([max(s.width, s.height) * f for s, f in zip(samples, factors, strict=True)]))
        scale = recipe.image_px / long_side if recipe.image_px else _working_scale(*object_px)

        window_px = 1.25 * object_px[2] * scale + _SURROUNDINGS_PX
        # A photo that is one small picture of its object is also run as one, so its crops must not be much larger.
        crop_px = recipe.crop_px or min(max(_CROP_PX, window_px), max(long_side * scale, 96))
        crop_px = whole_strides(max(min(crop_px, recipe.image_px or crop_px), 64))
        windows = 2 if recipe.image_px else max(round(crop_px / window_px), 1)
        epoch_crops = max(len(samples), sum(map(len, sizes)) // _OBJECTS_PER_CROP)
        # A short run needs many steps. A long one has enough, and larger batches spend less time in the optimiser.
        growth = np.clip(math.sqrt(run_px(recipe, epoch_crops, crop_px) / _BATCH_PX / _SHORT_RUN_STEPS), 1, 3)
        batch = recipe.batch or max(2 * round(growth * _BATCH_PX / crop_px**2 / 2), 4)
        return cls(photo_px, object_px, scale, crop_px, windows, batch, epoch_crops)

    def scale_of(self, sample: Sample) -> float:
        """What one labelled photo is resized by."""
        return self.scale * _to_usual_photo(sample, self.photo_px[1], self.object_px[1])


def run_px(recipe: Recipe, epoch_crops: int, crop_px: int) -> float:
    """About how many pixels a run will learn from."""
    return recipe.epochs * epoch_crops * crop_px**2 if recipe.epochs else (recipe.minutes or 1) * _PX_A_MINUTE


def _percentiles(values: Sequence[float] | np.ndarray) -> list[float]:
    return np.percentile(values, [5, 50, 95], method="nearest").tolist()


def _to_usual_photo(sample: Sample, photo_px: float, object_px: float) -> float:
    """For a photo of another resolution, what `runtime.scale` will look for: the factor that gives the usual size."""
    view = same_view(photo_px, sample.width, sample.height)
    if view == 1 or not len(sample.labels):
        return view
    return float(np.clip(object_px / np.median(boxes.sizes(sample.labels.xyxy)), min(view, 1), max(view, 1)))


def _working_scale(small_px: float, median_px: float, large_px: float) -> float:
    scale = min(max(median_px, _MEDIAN_OBJECT_PX[0]), _MEDIAN_OBJECT_PX[1]) / median_px
    # Where sizes vary widely, keep the small objects visible, but above all the large ones within the network's sight.
    scale = min(max(scale, min(_SMALL_OBJECT_PX / small_px, 1)), _LARGE_OBJECT_PX / large_px, 3)
    return 1.0 if 0.85 < scale < 1.15 else scale
