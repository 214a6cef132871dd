"""Writing a labelled set as a new folder, in any format."""

import logging
import secrets
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, holds_results, output_folder, unique_stems, write_text
from cottoneye.core.progress import Progress, silent
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.formats import LabelFormat, coco, labelme, voc, yolo
from cottoneye.data.load import load_dataset
from cottoneye.messages import Message

log = logging.getLogger(__name__)

_WRITERS = {"yolo": yolo.write, "voc": voc.write, "coco": coco.write, "labelme": labelme.write}
_ENTRIES = ("images", "labels", "data.yaml", "classes.txt")
_MARK = ".cottoneye-set"


@dataclass(frozen=True)
class Conversion:
    folder: Path
    format: str
    classes: list[str]
    photos: int
    boxes: int


def convert(
    data: StrPath | Dataset,
    to: LabelFormat = "yolo",
    *,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Conversion:
    """Copy a set, with its parts as they are, to a new folder in the format `to`."""
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    folder = folder_for_copy(dataset, out, "convert", overwrite)
    write_dataset(dataset, folder, to, progress)
    return Conversion(folder, to, dataset.classes, len(dataset.samples), sum(len(s.labels) for s in dataset.samples))


def folder_for_copy(dataset: Dataset, out: StrPath | None, job: str, overwrite: bool) -> Path:
    folder = output_folder(out, job, _ENTRIES, overwrite)
    place, root = folder.resolve(), dataset.root.resolve()
    between = (step for step in (place, *place.parents) if root in step.parents)
    if place.is_relative_to(root) and not any(map(holds_results, between)):
        raise InputError("out_inside_set", folder)
    return folder


def write_dataset(dataset: Dataset, folder: Path, format: LabelFormat, progress: Progress = silent) -> None:
    """Write the labels and a copy of each photo. A set that was written to `folder` before is replaced."""
    if format not in _WRITERS:
        raise InputError("unknown_label_format", writers=", ".join(_WRITERS), format=format)
    earlier = [folder / name for name in _ENTRIES if (folder / name).exists()]
    if earlier and not (folder / _MARK).exists():
        raise InputError("not_our_set", earlier[0])
    if earlier and any(each.path.resolve().is_relative_to(folder.resolve()) for each in dataset.samples):
        raise InputError("out_holds_photos", folder)
    if format != "coco" and (crowds := sum(len(each.crowds) for each in dataset.samples)):
        log.warning(Message("crowds_left_out", crowds=crowds))
    if 0 < len(loose := dataset.part(None)) < len(dataset.samples):
        log.warning(Message("unlisted_photos", count=len(loose)))

    # Not from tempfile: on Windows, what is made in its folders stays closed to other users after the move.
    draft = folder / f".{secrets.token_hex(6)}"
    draft.mkdir(parents=True)
    try:
        samples, names = [], _new_names(dataset)
        rest = "unlisted" if len(loose) < len(dataset.samples) else ""
        for done, sample in enumerate(dataset.samples):
            progress("Copying photos", done, len(dataset.samples))
            copy = draft / "images" / (sample.split or rest) / names[sample]
            copy.parent.mkdir(parents=True, exist_ok=True)
            samples.append(replace(sample, path=shutil.copyfile(sample.path, copy)))
        _WRITERS[format](Dataset(draft, dataset.classes, samples))
        write_text(folder / _MARK, "cottoneye wrote this set, and replaces it if told to with --overwrite.\n")
        for entry in earlier:
            entry.rename(draft / f"earlier {entry.name}")
        for name in _ENTRIES:
            if (draft / name).exists():
                (draft / name).rename(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _new_names(dataset: Dataset) -> dict[Sample, str]:
    """Names for one flat folder a part. Label files go by the stem, so no two may share one, nor take classes.txt."""
    names: dict[Sample, str] = {}
    for part in map(dataset.part, {each.split for each in dataset.samples}):
        stems = unique_stems([Path("classes.txt"), *(each.path for each in part)])[1:]
        names |= {each: stem + each.path.suffix for each, stem in zip(part, stems, strict=True)}
    return names
