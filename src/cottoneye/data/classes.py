"""Matching a set's classes to a model's."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.data.dataset import Dataset
from cottoneye.data.formats.folder import fold
from cottoneye.messages import Message

log = logging.getLogger(__name__)


def plain_name(name: str) -> str:
    """What is left of a class name without its case, and with any run of spaces, hyphens and underscores alike."""
    return re.sub(r"[\s_-]+", " ", fold(name)).strip()


def renumbered(dataset: Dataset, model_classes: Sequence[str]) -> Dataset:
    """The set with the model's class numbers, matched by name. Classes that only the set has come after those."""
    classes = list(model_classes)
    spellings = Counter(map(plain_name, classes))
    by_plain = {plain_name(name): index for index, name in enumerate(classes) if spellings[plain_name(name)] == 1}
    used = {index for sample in dataset.samples for part in (sample.labels, sample.crowds) for index in part.class_id}
    numbers = np.full(len(dataset.classes), -1)
    for index, name in enumerate(dataset.classes):
        numbers[index] = classes.index(name) if name in classes else by_plain.get(plain_name(name), -1)
    if dataset.classes and (numbers < 0).all():
        ours, theirs = (", ".join(names) for names in (dataset.classes, model_classes))
        raise InputError("no_shared_class", dataset.root, ours=ours, theirs=theirs)
    for index in sorted(used):
        if numbers[index] < 0:
            log.warning(Message("class_not_in_model", name=dataset.classes[index]))
            numbers[index] = len(classes)
            classes.append(dataset.classes[index])

    def moved(objects: Detections) -> Detections:
        return Detections(objects.xyxy, objects.confidence, numbers[objects.class_id])

    samples = [replace(each, labels=moved(each.labels), crowds=moved(each.crowds)) for each in dataset.samples]
    return replace(dataset, classes=classes, samples=samples)
