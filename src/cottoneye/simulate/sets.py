"""Drawn pictures as a labelled set to train on."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Dataset, Sample, Split
from cottoneye.media.images import write_image

Picture = tuple[np.ndarray, Detections]


def write_dataset(folder: Path, classes: Sequence[str], parts: Mapping[Split, Iterable[Picture]]) -> Dataset:
    """Save each part's pictures under `folder`. Their boxes are held only by the set that is returned."""
    samples = []
    for split, pictures in parts.items():
        for index, (image, labels) in enumerate(pictures):
            path = folder / split / f"{index:05}.jpg"
            write_image(path, image)
            samples.append(Sample(path, image.shape[1], image.shape[0], labels, split))
    return Dataset(folder, list(classes), samples)
