"""Auditing a labelled set."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.core.files import StrPath, output_folder
from cottoneye.core.progress import Progress, silent
from cottoneye.data.classes import plain_name
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.duplicates import find_copies, linked_groups
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.fingerprints import Fingerprint, take_fingerprints
from cottoneye.data.load import read_dataset
from cottoneye.data.sheet import contact_sheet
from cottoneye.data.sources import evident_sources
from cottoneye.media.images import write_image
from cottoneye.messages import Message

log = logging.getLogger(__name__)

_SHEET = "labels.jpg"
_TINY_PX = 4
_RARE_RATIO = 20


@dataclass(frozen=True)
class Finding:
    file: Path
    line: int | None
    cause: str
    problem: str


@dataclass(frozen=True)
class Duplicates:
    photos: list[Path]
    exact: bool
    """Whether all the files have the same bytes."""
    crosses_splits: bool


@dataclass(frozen=True)
class Audit:
    format: str
    photos: dict[str, int]
    """By part."""
    boxes: dict[str, dict[str, int]]
    """By class, then by part."""
    sizes_px: dict[str, list[float]]
    """5th, 50th and 95th percentile of each class's object size."""
    duplicates: list[Duplicates]
    faults: list[Finding]
    notes: list[Finding]
    """Worth a look, but not wrong."""
    sheet: Path | None


def check(data: StrPath, *, out: StrPath | None = None, overwrite: bool = False, progress: Progress = silent) -> Audit:
    """Find every fault in a set, count what it holds, and draw a contact sheet of its labels in `out`."""
    folder = output_folder(out, "check", [_SHEET], overwrite)
    dataset, faults = read_dataset(data)
    prints, errors = take_fingerprints(dataset.samples, progress)
    faults += [Fault("unreadable_photo", error.reason, Path(error.path or "")) for error in errors]
    duplicates = []
    for copies in _copies(prints, progress):
        samples = [each.sample for each in copies]
        exact = len({each.digest for each in copies}) == 1
        duplicates.append(Duplicates([each.path for each in samples], exact, len(_by_split(samples)) > 1))
        faults += _overlaps(samples)
    faults += _advice(dataset)

    sheet = None
    if prints:
        picture = contact_sheet([each.sample for each in prints], dataset.classes)
        try:
            write_image(folder / _SHEET, picture)
            sheet = folder / _SHEET
        except OSError as error:
            log.warning(Message("sheet_not_saved", folder=folder, reason=Message(error.strerror or "")))
    findings: tuple[list[Finding], list[Finding]] = [], []
    for fault in faults:
        findings[fault.severity == Severity.NOTE].append(
            Finding(Path(fault.path or ""), fault.line, fault.cause, fault.problem)
        )
    return Audit(dataset.format, *dataset.counts(), _sizes_px(dataset), duplicates, *findings, sheet)


def _copies(prints: list[Fingerprint], progress: Progress) -> list[list[Fingerprint]]:
    groups = linked_groups(len(prints), (pair[:2] for pair in find_copies(prints, progress)))
    return [[prints[at] for at in group] for group in groups if len(group) > 1]


def _by_split(samples: list[Sample]) -> dict[str, Sample]:
    """The first photo of each part, train first."""
    firsts = {each.split: each for each in reversed(samples)}
    return {split: firsts[split] for split in ("train", "val", "test") if split in firsts}


def _overlaps(copies: list[Sample]) -> Iterator[Fault]:
    original = next(iter(_by_split(copies).values()), copies[0])
    for copy in copies:
        if copy.split and copy.split != original.split:
            yield Fault(
                f"{original.split}_{copy.split}_overlap",
                "leaking_photo",
                copy.path,
                None,
                Severity.FAULT,
                split=copy.split,
                file=original.path,
                other=original.split,
            )
        elif copy is not original:
            yield Fault("duplicate_photo", "duplicate_photo", copy.path, None, Severity.NOTE, file=original.path)


def _advice(dataset: Dataset) -> Iterator[Fault]:
    def note(cause: str, path: Path = dataset.root, **values: object) -> Fault:
        return Fault(cause, cause, path, None, Severity.NOTE, **values)

    counts = dataset.counts()[1] if dataset.samples else {}
    most = max((sum(parts.values()) for parts in counts.values()), default=0)
    spellings: dict[str, str] = {}
    for name, parts in counts.items():
        if (other := spellings.setdefault(plain_name(name), name)) != name:
            yield note("similar_classes", other=other, name=name)
        if not (total := sum(parts.values())):
            yield note("unused_class", name=name)
        elif lacking := [part for part in ("train", "val") if parts.get(part) == 0]:
            yield note("class_not_in_part", name=name, parts=" or ".join(lacking))
        elif total * _RARE_RATIO < most:
            yield note("rare_class", name=name, total=total, most=most)
    for sample in dataset.samples:
        if tiny := int((boxes.sizes(sample.labels.xyxy) < _TINY_PX).sum()):
            yield note("tiny_box", sample.path, px=_TINY_PX, count=tiny)
    for group in evident_sources(dataset.samples):
        if len(firsts := _by_split([dataset.samples[at] for at in group])) > 1:
            first, second, *_ = firsts.values()
            yield note("shared_source", second.path, split=second.split, file=first.path, other=first.split)


def _sizes_px(dataset: Dataset) -> dict[str, list[float]]:
    labels = Detections.join([sample.labels for sample in dataset.samples])
    sizes = boxes.sizes(labels.xyxy).astype(float)
    return {
        dataset.classes[index]: np.percentile(sizes[labels.class_id == index], [5, 50, 95]).round(1).tolist()
        for index in np.unique(labels.class_id)
    }
