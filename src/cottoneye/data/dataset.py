"""A labelled photo set in memory, whatever format it came in."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from cottoneye.core.detections import Detections

Split = Literal["train", "val", "test"]
SourceFormat = Literal["yolo", "voc", "coco", "labelme", "cvat"]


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
    format: SourceFormat = "yolo"
    """What it was read from."""

    def part(self, split: Split | None) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == split]

    def counts(self) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
        """Photos by part, and boxes by class and part. Photos of no part count as "unsplit"."""
        parts = {split or "unsplit": part for split in (*get_args(Split), None) if (part := self.part(split))}
        found = {
            name: Counter(i for each in part for i in each.labels.class_id.tolist()) for name, part in parts.items()
        }
        boxes = {name: {part: found[part][i] for part in parts} for i, name in enumerate(self.classes)}
        return {name: len(part) for name, part in parts.items()}, boxes
