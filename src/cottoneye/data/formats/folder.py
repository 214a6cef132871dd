"""The files of a labelled set, and which photo a label means after the set has moved."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from cottoneye.data.dataset import Split
from cottoneye.data.faults import Fault, Line, Severity
from cottoneye.media.folders import list_files
from cottoneye.media.images import IMAGE_SUFFIXES

CLASS_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")

_SUFFIXES = IMAGE_SUFFIXES | {".txt", ".xml", ".json", ".yaml", ".yml", ".names", ".labels"}
_SPLIT = re.compile(r"(?:obj_)?(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:[ _-]?(?:set|data)|20\d\d)?")


def fold(name: str) -> str:
    """A name as Windows and macOS compare it: whatever its case, and however its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def path_parts(written: str) -> list[str]:
    """The steps of a path written on any system."""
    return [part for part in written.strip().replace("\\", "/").split("/") if part not in ("", ".")]


def photo_stem(written: str) -> str:
    """The folded name of a photo, without any folder or suffix."""
    name = fold("".join(path_parts(written)[-1:]))
    stem, _, suffix = name.rpartition(".")
    return stem if f".{suffix}" in IMAGE_SUFFIXES else name


def split_named(word: str) -> Split | None:
    """The part that a word such as ``valid`` or ``train2017`` stands for."""
    match = _SPLIT.fullmatch(word.lower())
    return None if not match else "train" if match[1] else "val" if match[2] else "test"


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._depth = len(root.parts)

    @cached_property
    def _files(self) -> list[tuple[str, Path]]:
        return [(path.suffix.lower(), path) for path in list_files(self.root, _SUFFIXES)]

    def files(self, *suffixes: str) -> list[Path]:
        return [path for suffix, path in self._files if suffix in suffixes]

    @cached_property
    def photos(self) -> list[Path]:
        return self.files(*IMAGE_SUFFIXES)

    @cached_property
    def class_files(self) -> list[Path]:
        """Lists of class names, the one nearest the root first."""
        found = [path for path in self.files(".txt", ".names", ".labels") if path.name.lower() in CLASS_FILES]
        return sorted(found, key=lambda path: len(path.parts))

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for photo in self.photos:
            index[fold(photo.stem)].append(photo)
        return dict(index)

    def has_photo_for(self, label: Path) -> bool:
        return fold(label.stem) in self._by_stem

    def split_of(self, path: Path) -> Split | None:
        """The part that the folders between the root and this file name."""
        return next(filter(None, map(split_named, reversed(path.parts[self._depth : -1]))), None)

    def photo_beside(self, label: Path, written: str = "") -> Path:
        """The photo of a one-photo label file. The name written inside goes stale on renaming, so it comes second."""
        if self.has_photo_for(label):
            return self._choose(self._by_stem[fold(label.stem)], written, label, self.split_of(label))
        return self.photo_named(written or label.stem, label, self.split_of(label))

    def photo_named(self, written: str, label: Path, split: Split | None, line: Line = None) -> Path:
        """The photo that a label file names, by a path that may be from another computer."""
        return self._choose(self._by_stem.get(photo_stem(written), []), written, label, split, line)

    def _choose(
        self, candidates: list[Path], written: str, label: Path, split: Split | None, line: Line = None
    ) -> Path:
        if split:
            candidates = [photo for photo in candidates if self.split_of(photo) in (split, None)]
        if not candidates:
            name = "/".join(path_parts(written)) or label.stem
            raise Fault("label_without_image", "labels_without_photo", label, line, Severity.FAULT, name=name[-200:])
        if len(candidates) == 1:
            return candidates[0]
        backwards, around = [fold(part) for part in reversed(path_parts(written))], set(label.parts[:-1])

        def fit(photo: Path) -> tuple[int, bool, int, int]:
            """The written path counts first, then the part, then how near the label the photo lies."""
            same_end = sum(takewhile(bool, map(eq, backwards, map(fold, reversed(photo.parts)))))
            folders = set(photo.parts[:-1])
            shared = len(around & folders)
            return max(same_end, 1), self.split_of(photo) == split, shared, shared - len(folders) + bool(same_end)

        second, best = sorted(candidates, key=fit)[-2:]
        if fit(second) == fit(best):
            raise Fault("ambiguous_photo", "ambiguous_photo", label, line, second=second, best=best)
        return best
