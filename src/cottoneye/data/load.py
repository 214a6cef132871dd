"""Opening a labelled set in whatever format it has."""

import logging
import os
import re
from collections import defaultdict
from pathlib import Path

from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath
from cottoneye.data.dataset import Dataset, SourceFormat
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats import coco, cvat, labelme, voc, yolo
from cottoneye.data.formats.documents import XmlFile, read_json
from cottoneye.data.formats.folder import Folder
from cottoneye.data.formats.reading import Reading
from cottoneye.messages import Message

log = logging.getLogger(__name__)

_READERS = {"yolo": yolo.read, "voc": voc.read, "coco": coco.read, "labelme": labelme.read, "cvat": cvat.read}
# What gives a format away near the start of a file. The first match counts.
_SIGNS: dict[str, dict[SourceFormat, bytes]] = {
    ".yaml": {"yolo": rb"(?im)^\W{0,8}(names|nc)\W{0,4}(:|\xef\xbc\x9a)"},
    ".xml": {"voc": rb"(?i)<annotation[\s>/]", "cvat": rb"<annotations[\s>]"},
    ".json": {
        "labelme": rb"\W(shapes|imagePath|imageData)\W{1,4}:",
        "coco": rb"\W(file_name|categories|licenses|annotations)\W{1,4}:",
    },
}
_SIGNS[".yml"] = _SIGNS[".yaml"]


def load_dataset(path: StrPath) -> Dataset:
    """Open a YOLO, Pascal VOC, COCO, LabelMe or CVAT set, by its folder or its entry file.

    Raises `InputError` if the labels cannot be read without guessing. Logs what it leaves out.
    """
    dataset, faults = read_dataset(path)
    if fatal := [fault for fault in faults if fault.severity == Severity.FATAL]:
        first = fatal[0]
        several = Message("first_of_faults", first=first.reason, more=len(fatal) - 1)
        raise InputError(several if fatal[1:] else first.reason, first.path, first.line)
    by_cause = defaultdict(list)
    for fault in faults:
        by_cause[fault.cause].append(fault)
    for cause, (first, *rest) in by_cause.items():
        if first.severity == Severity.FAULT or cause in (
            "no_label_file",
            "unlabelled_photo",
            "not_a_box",
            "unused_file",
        ):
            log.warning(Message("more_like_it", first=first, more=len(rest)) if rest else first.message)
    return dataset


def read_dataset(path: StrPath) -> tuple[Dataset, list[Fault]]:
    """What can be read of a set, and every fault met on the way."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (resolving links would part photos from their labels)
    if not path.exists():
        raise InputError("not_found", path)
    folder, format, files = _recognise_folder(path) if path.is_dir() else _recognise_file(path)
    is_config = format == "yolo" and files
    if not is_config and not folder.photos and len(folder.root.parts) > 2:
        folder = Folder(folder.root.parent)  # The labels have a folder to themselves.
    reading = Reading(folder, format)
    with reading.noting():
        _READERS[format](reading, files)
    if format != "yolo" and not any(fault.severity == Severity.FATAL for fault in reading.faults):
        reading.note_unlabelled(folder.photos)
    return reading.finish(), reading.faults


def _recognise_file(path: Path) -> tuple[Folder, SourceFormat, list[Path]]:
    folder, suffix = Folder(path.parent), path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return folder, "yolo", [path]
    if suffix in (".txt", ".names", ".labels"):
        return folder, "yolo", []
    if suffix not in _SIGNS:
        raise InputError("packed_set" if suffix in (".zip", ".gz", ".tar", ".rar", ".7z") else "not_a_set", path)
    format = _format_of(path) or ("coco" if suffix == ".json" else "voc")
    return folder, format, [path] if format in ("coco", "cvat") else _label_files(folder, suffix).get(format, [path])


def _recognise_folder(root: Path) -> tuple[Folder, SourceFormat, list[Path]]:
    if (root / "data.yaml").is_file():
        return Folder(root), "yolo", [root / "data.yaml"]
    folder = Folder(root)
    configs = [path for path in folder.files(".yaml", ".yml") if path.name == "data.yaml" or _format_of(path)]
    if configs:
        depth = min(len(path.parts) for path in configs)
        first, *others = (path for path in configs if len(path.parts) == depth)
        if others:
            raise Fault("ambiguous_set", "two_sets", root, first=first, others=others[0])
        return Folder(first.parent), "yolo", [first]
    found = _label_files(folder, ".xml") | _label_files(folder, ".json")
    examples = {format: files[0] for format, files in found.items()}
    texts = (path for path in folder.files(".txt") if folder.has_photo_for(path) or yolo.is_label(path))
    if text := next(texts, None):
        found["yolo"], examples["yolo"] = [], text
    if len(found) > 1:
        listed = " and ".join(f"{format} ({path.relative_to(root)})" for format, path in examples.items())
        raise Fault("ambiguous_set", "two_formats", root, listed=listed)
    if not found:
        for path in folder.files(".json", ".xml")[:1]:  # It may be too damaged to recognise, and then this says how.
            (read_json if path.suffix.lower() == ".json" else XmlFile)(path)
        raise InputError("no_labels", root)
    return folder, *found.popitem()


def _label_files(folder: Folder, suffix: str) -> dict[SourceFormat, list[Path]]:
    """The label files with this suffix, by format. One that is named after a photo counts even if it is damaged."""
    one_photo: SourceFormat = "voc" if suffix == ".xml" else "labelme"
    found: dict[SourceFormat, list[Path]] = {}
    unknown = []
    for path in folder.files(suffix):
        format = one_photo if one_photo in found and folder.has_photo_for(path) else _format_of(path)
        if format:
            found.setdefault(format, []).append(path)
        elif folder.has_photo_for(path):
            unknown.append(path)
    if one_photo in found:
        found[one_photo] += unknown
    return found


def _format_of(path: Path) -> SourceFormat | None:
    try:
        with path.open("rb") as file:
            # Without its zero bytes a UTF-16 file is recognised too, so that its reader can say what is wrong.
            start = file.read(16384).replace(b"\0", b"")
    except OSError as error:
        raise InputError("unreadable", path, reason=Message(error.strerror or "")) from error
    return next((format for format, sign in _SIGNS[path.suffix.lower()].items() if re.search(sign, start)), None)
