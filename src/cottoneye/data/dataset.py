"""A labelled photo set in memory, whatever format it came in."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cottoneye.core.detections import Detections

Split = Literal["train", "val", "test"]


@dataclass(frozen=True, eq=False)
class Sample:
    """One photo. Its size and boxes are in pixels of the upright image."""

    path: Path
    width: int
    height: int
    labels: Detections
    split: Split | None = None
    crowds: Detections = field(default_factory=Detections)
    """Regions of objects that were not boxed one by one: left out of training and ignored in scoring."""


@dataclass(frozen=True, eq=False)
class Dataset:
    root: Path
    classes: list[str]
    samples: list[Sample]

    def part(self, split: Split | None) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == split]
