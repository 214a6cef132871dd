"""Collects what a format's reader finds, and applies the rules that hold for every format."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import write_text
from cottoneye.data.dataset import Dataset, Sample, SourceFormat, Split
from cottoneye.data.faults import Fault, Line, Severity
from cottoneye.data.formats.documents import read_lines, shown
from cottoneye.data.formats.folder import Folder
from cottoneye.media.images import image_size
from cottoneye.messages import Message

MAX_CLASSES = 10_000
MAX_NAME_LENGTH = 200

Corners = tuple[float, float, float, float]
_Size = tuple[int, int]

# A photo that is listed in two parts stays in the one that comes first here, so that no score rests on it unfairly.
_PRECEDENCE = ("val", "test", "train", None)
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Box(NamedTuple):
    name: str
    corners: Corners
    line: Line = None
    crowd: bool = False


def bounds(xs: Sequence[float], ys: Sequence[float]) -> Corners:
    return min(xs), min(ys), max(xs), max(ys)


def rotated_bounds(corners: Corners, degrees: float, round_: bool = False) -> Corners:
    """The upright box around a rectangle, or the ellipse in it, that is turned about its centre."""
    left, top, right, bottom = corners
    x, y, a, b = (left + right) / 2, (top + bottom) / 2, abs(right - left) / 2, abs(bottom - top) / 2
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    if round_:
        a, b = math.hypot(a * cos, b * sin), math.hypot(a * sin, b * cos)
    else:
        a, b = a * cos + b * sin, a * sin + b * cos
    return x - a, y - b, x + a, y + b


def class_name(value: Any, path: Path, line: Line = None) -> str:
    """A name as typed, with stray spaces gone and accents in one encoding."""
    name = unicodedata.normalize("NFC", " ".join(str(value).split())) if isinstance(value, str | int) else ""
    if not name:
        raise Fault("bad_class_name", "no_class_name", path, line)
    if len(name) > MAX_NAME_LENGTH or _UNPRINTABLE.search(name):
        raise Fault("bad_class_name", "bad_class_name", path, line, max_name_length=MAX_NAME_LENGTH, name=shown(name))
    return name


def read_class_file(path: Path) -> dict[int, str]:
    """Class names by number. labelImg numbers them by line, so a blank line between two names is ambiguous."""
    lines = read_lines(path)
    for (line, _), (following, _) in pairwise(lines):
        if following != line + 1:
            raise Fault("bad_class_name", "blank_class_line", path, line + 1)
    return {index: class_name(text, path, line) for index, (line, text) in enumerate(lines)}


def write_class_file(folder: Path, classes: Iterable[str]) -> None:
    write_text(folder / "classes.txt", "".join(f"{name}\n" for name in classes))


class Reading:
    def __init__(self, folder: Folder, format: SourceFormat) -> None:
        self.folder, self.format = folder, format
        self.faults: list[Fault] = []
        self._class_ids: dict[str, int] = {}
        self._samples: dict[Path, tuple[Sample, Path]] = {}
        self._also_train: list[Fault] = []

    def report(
        self, severity: Severity, cause: str, problem: str, path: Path, line: Line = None, /, **values: Any
    ) -> None:
        self.faults.append(Fault(cause, problem, path, line, severity, **values))

    def noting(self, cause: str = "unreadable_file") -> "_Noting":
        """Note an error in the block and carry on after it, so that one pass finds every fault."""
        return _Noting(self.faults, cause, self.folder.root)

    def declare(self, names: Iterable[str]) -> None:
        """Give these classes the next numbers, unless they have one."""
        for name in names:
            self._class_ids.setdefault(name, len(self._class_ids))
            if len(self._class_ids) > MAX_CLASSES:
                raise InputError("too_many_classes", self.folder.root, max_classes=MAX_CLASSES)

    def declare_listed(self) -> None:
        """For formats that hold no class list: take the order from a classes.txt, if there is one."""
        for path in self.folder.class_files[:1]:
            with self.noting():
                self.declare(class_name(text, path, line) for line, text in read_lines(path))

    def add(
        self,
        photo: Path,
        boxes: Sequence[Box],
        source: Path,
        split: Split | None,
        stated_size: tuple[float, float] = (0, 0),
        in_fractions: bool = False,
    ) -> None:
        """Add a photo with the boxes that the file `source` gives it, in pixels or in fractions of its sides."""
        with self.noting("unreadable_photo"):
            width, height = size = image_size(photo)
            if all(stated_size) and stated_size != size:
                raise Fault("size_mismatch", _size_problem(photo, size, stated_size), source)
            self.declare(box.name for box in boxes)
            labels, crowds = self._tidy(boxes, source, size, size if in_fractions else (1, 1))
            self._keep(Sample(photo, width, height, labels, split, crowds), source)

    def note_unlabelled(self, photos: Iterable[Path]) -> None:
        """Say which of these photos were not added."""
        for photo in photos:
            if photo not in self._samples:
                self.report(Severity.NOTE, "unlabelled_photo", "unlabelled_photo", photo)

    def finish(self) -> Dataset:
        samples = [sample for sample, _ in self._samples.values()]
        if self._also_train and not any(sample.split == "train" for sample in samples):
            self.report(Severity.FAULT, "train_val_overlap", "train_is_val", self.folder.root)
            both = {fault.path for fault in self._also_train}
            samples = [replace(sample, split="train") if sample.path in both else sample for sample in samples]
        else:
            self.faults += self._also_train
        if not samples and not any(fault.severity == Severity.FATAL for fault in self.faults):
            self.report(Severity.FATAL, "no_photos", "no_labelled_photo", self.folder.root)
        return Dataset(self.folder.root, list(self._class_ids), samples, self.format)

    def _tidy(self, boxes: Sequence[Box], source: Path, size: _Size, scale: _Size) -> list[Detections]:
        """The usable boxes in pixels: those of objects, and those of crowds."""
        width, height = size
        kept: tuple[dict[tuple[Corners, int], None], ...] = {}, {}
        for name, (x0, y0, x1, y1), line, crowd in boxes:
            x0, y0, x1, y1 = x0 * scale[0], y0 * scale[1], x1 * scale[0], y1 * scale[1]
            inside = x0 >= 0 and y0 >= 0 and x1 <= width and y1 <= height
            corners = (x0, y0, x1, y1) if inside else (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height))
            key = corners, self._class_ids[name]
            if not (corners[2] - corners[0] > 0.01 and corners[3] - corners[1] > 0.01):
                why = "lies outside the photo" if min(x1 - x0, y1 - y0) > 0.01 else "has no area"
                self.report(Severity.FAULT, "empty_box", "empty_box", source, line, name=name, x0=x0, y0=y0, why=why)
            elif key in kept[crowd]:
                self.report(Severity.NOTE, "repeated_box", "repeated_box", source, line)
            else:
                if not inside and max(-x0, -y0, x1 - width, y1 - height) > 1:
                    self.report(Severity.NOTE, "box_past_edge", "box_past_edge", source, line)
                kept[crowd][key] = None
        return [Detections([key[0] for key in each], None, [key[1] for key in each]) for each in kept]

    def _keep(self, sample: Sample, source: Path) -> None:
        earlier, earlier_source = self._samples.setdefault(sample.path, (sample, source))
        if earlier is sample:
            return
        if earlier.split == sample.split or None in (earlier.split, sample.split):
            where = "twice in this file" if source == earlier_source else f"here and in {earlier_source}"
            raise Fault("labelled_twice", "labelled_twice", source, name=sample.path.name, where=where)
        first, second = sorted((earlier, sample), key=lambda each: _PRECEDENCE.index(each.split))
        self._samples[sample.path] = first, source
        if second.split == "train":
            self._also_train.append(
                Fault(
                    f"train_{first.split}_overlap",
                    "listed_twice",
                    sample.path,
                    None,
                    Severity.FAULT,
                    split=second.split,
                    other=first.split,
                )
            )
        else:
            self.report(
                Severity.NOTE, "val_test_overlap", "listed_twice", sample.path, split=second.split, other=first.split
            )


@dataclass(slots=True)
class _Noting:
    """A class and not a generator, as it is entered once for every box."""

    faults: list[Fault]
    cause: str
    root: Path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, InputError):
            return False
        # A new fault has no traceback, which would keep the file's content in memory.
        cause, severity = (error.cause, error.severity) if isinstance(error, Fault) else (self.cause, Severity.FATAL)
        self.faults.append(Fault(cause, error.reason, Path(error.path or self.root), error.line, severity))
        return True


def _size_problem(photo: Path, size: _Size, stated: tuple[float, float]) -> Message:
    why = Message("photo_rotated" if stated == size[::-1] else "photo_resized")
    return Message(
        "size_mismatch",
        stated=f"{stated[0]:g} × {stated[1]:g}",
        name=photo.name,
        size=f"{size[0]} × {size[1]}",
        why=why,
    )
