"""YOLO: a text file for each photo, a row for each box, in fractions of the photo's sides."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import yaml

from cottoneye.core import boxes
from cottoneye.core.files import write_text
from cottoneye.data.dataset import Dataset, Split
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats.documents import number, read_lines, shown
from cottoneye.data.formats.folder import CLASS_FILES, Folder, fold, split_named
from cottoneye.data.formats.reading import Box, Reading, bounds, read_class_file, write_class_file
from cottoneye.data.formats.yolo_config import read_config
from cottoneye.media.images import IMAGE_SUFFIXES

_PHOTO_FOLDERS = ("images", "jpegimages")


def read(reading: Reading, configs: list[Path]) -> None:
    """Read the set that a data.yaml describes or, given none, the labels that lie in the folder."""
    folder, config = reading.folder, None
    if configs:
        config = read_config(configs[0], reading)
        reading.declare(config.names.values())
    elif not folder.class_files:
        raise Fault("no_class_names", "no_class_names", folder.root)
    listed: list[tuple[Path, Split | None]]
    if config and config.parts:
        listed = [(photo, split) for split, photos in config.parts.items() for photo in dict.fromkeys(photos)]
        labels = _label_files([photo for photo, _ in listed], reading)
    else:
        labels = _label_files(folder.photos, reading)
        used = {photo.parent for photo in labels}
        listed = [(photo, folder.split_of(photo)) for photo in folder.photos if photo.parent in used]
        reading.note_unlabelled(photo for photo in folder.photos if photo.parent not in used)

    @cache
    def names_in(place: Path) -> dict[int, str]:
        # labelImg keeps a classes.txt in each folder, and their orders can differ.
        above = [path for path in folder.class_files if place.is_relative_to(path.parent)]
        names = read_class_file(above[-1] if above else folder.class_files[0])
        reading.declare(names.values())
        return names

    for photo, split in listed:
        label = labels.get(photo)
        if label is None:
            reading.report(Severity.NOTE, "no_label_file", "no_label_file", photo)
            reading.add(photo, [], photo, split)
            continue
        names, found = config.names if config else names_in(label.parent), []
        with reading.noting():
            for line, text in read_lines(label):
                with reading.noting():
                    if values := _values(text, label, line):
                        found.append(
                            _box(values[:5] if config and config.has_keypoints else values, names, label, line)
                        )
        reading.add(photo, found, label, split, in_fractions=True)
    if config:
        for place in {label.parent for label in labels.values()}:
            with reading.noting():
                _compare_names(place / "classes.txt", config.names)
    for part in ("train", "val"):
        photos = [photo for photo, split in listed if split == part]
        # One photo may well be empty, but a whole part of them means that the labels are somewhere else.
        if photos and (photos[1:] or not labels) and not any(photo in labels for photo in photos):
            reading.report(Severity.FATAL, "no_labels", "part_without_labels", photos[0].parent, part=part)


def write(dataset: Dataset) -> None:
    """Write the labels of a set whose photos are in place."""
    root, folders = dataset.root, set()
    for sample in dataset.samples:
        xyxy, size = sample.labels.xyxy.astype(float), (sample.width, sample.height)
        rows = zip(sample.labels.class_id, boxes.centres(xyxy) / size, boxes.sides(xyxy) / size, strict=True)
        label = root.joinpath("labels", *sample.path.relative_to(root).parts[1:]).with_suffix(".txt")
        write_text(label, "".join(f"{n} {x:.7f} {y:.7f} {w:.7f} {h:.7f}\n" for n, (x, y), (w, h) in rows))
        folders.add(label.parent)
    for place in folders:  # labelImg looks for the names beside the labels.
        write_class_file(place, dataset.classes)
    splits: tuple[Split, ...] = ("train", "val", "test")
    settings: dict[str, object] = {split: f"images/{split}" for split in splits if dataset.part(split)}
    settings["names"] = dict(enumerate(dataset.classes))
    write_text(root / "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False, width=1000))


def _compare_names(path: Path, names: dict[int, str]) -> None:
    """labelImg numbers the classes its own way when it saves, and records that only in classes.txt."""
    numbers = {name: index for index, name in names.items()}
    for index, name in read_class_file(path).items() if path.is_file() else ():
        if numbers.get(name, index) != index:
            raise Fault(
                "bad_class_name", "class_numbers_differ", path, index + 1, name=name, index=index, numbers=numbers[name]
            )


def _values(text: str, path: Path, line: int) -> list[float]:
    text = text.partition("#")[0]
    if "," in text or ";" in text:
        if "." not in text and re.search(r"[\s;]-?\d+,\d", text):
            raise Fault("decimal_comma", "decimal_commas", path, line)
        text = re.sub("[,;]", " ", text)
    return [number(word, "each value", path, line) for word in text.split()]


def _box(values: list[float], names: dict[int, str], path: Path, line: int) -> Box:
    index, *place = values
    if len(place) == 5 and 0 <= place[4] <= 1:  # Saved predictions end with their confidence.
        place.pop()
    if len(place) < 4 or len(place) % 2:
        raise Fault("wrong_column_count", "wrong_column_count", path, line, count=len(values))
    if index not in names:
        known = f"the class numbers run from {min(names)} to {max(names)}" if names else "no class is named"
        raise Fault("class_out_of_range", "class_out_of_range", path, line, index=index, known=known)
    if max(place) > 1.5:
        raise Fault("pixel_coordinates", "pixel_coordinates", path, line, place=shown(max(place)))
    if len(place) > 4:
        return Box(names[int(index)], bounds(place[::2], place[1::2]), line)
    x, y, width, height = place
    return Box(names[int(index)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2), line)


def _label_files(photos: list[Path], reading: Reading) -> dict[Path, Path]:
    """Each photo's label file: in the ``labels`` twin of its folder, or beside it, or failing all that by name."""

    @cache
    def labels_for(place: Path) -> dict[str, Path]:
        stems = {fold(path.stem) for path in _files_in(place, IMAGE_SUFFIXES)}
        beside = [path for path in _files_in(place, (".txt",)) if fold(path.stem) in stems or is_label(path)]
        found = {fold(path.stem): path for path in (*beside, *_files_in(_twin(place), (".txt",)))}
        for stem, label in found.items():
            if stem not in stems and label.name.lower() not in CLASS_FILES and not split_named(stem):
                reading.report(Severity.FAULT, "label_without_image", "label_file_without_photo", label, place=place)
        return found

    labels = {photo: label for photo in photos if (label := labels_for(photo.parent).get(fold(photo.stem)))}
    return labels or dict(_by_name(reading.folder, reading))


def _by_name(folder: Folder, reading: Reading) -> Iterator[tuple[Path, Path]]:
    for label in folder.files(".txt"):
        if folder.has_photo_for(label) or is_label(label):
            with reading.noting():
                yield folder.photo_beside(label), label


def _twin(place: Path) -> Path | None:
    for step in (place, *place.parents):
        if step.name.lower() in _PHOTO_FOLDERS:
            twins = (step.with_name(name) / place.relative_to(step) for name in ("labels", "Labels", "LABELS"))
            return next((twin for twin in twins if twin.is_dir()), None)
    return None


def _files_in(place: Path | None, suffixes: Iterable[str]) -> list[Path]:
    if place is None:
        return []
    names, endings = sorted(os.listdir(place)), tuple(suffixes)  # noqa: PTH208 (most names are passed over)
    return [place / name for name in names if name.lower().endswith(endings) and name[0] != "."]


def is_label(path: Path) -> bool:
    """Tells a label file that has lost its photo from a README or a list of photos."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb"\W*\d[\d.]*(\s+[-\d.,e]+){4}", file.read(200)))
