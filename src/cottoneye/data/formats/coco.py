"""COCO: one JSON file of images, categories and annotations for each part."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from cottoneye.core import boxes
from cottoneye.core.files import write_json
from cottoneye.data.dataset import Dataset, Split
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats.documents import number, read_json, records, shown
from cottoneye.data.formats.folder import split_named
from cottoneye.data.formats.reading import Box, Corners, Reading, bounds, class_name

_FILE_NAME = "_annotations.coco.json"


def read(reading: Reading, labels: list[Path]) -> None:
    def split_of(path: Path) -> Split | None:
        words = re.split(r"[\W_]+", path.stem)
        return reading.folder.split_of(path) or next(filter(None, map(split_named, words)), None)

    # Captions and keypoints lie beside the instances, and the whole set often lies beside its parts.
    chosen = [path for path in labels if path.name.lower().startswith("instances")] or labels
    if homes := {path.parent for path in chosen if split_of(path) == "train"}:
        chosen = [path for path in chosen if split_of(path) or path.parent not in homes]
    for path in labels:
        if path in chosen:
            with reading.noting():
                _read_file(reading, path, split_of(path))
        else:
            reading.report(Severity.NOTE, "unused_file", "unread_file", path)


def write(dataset: Dataset) -> None:
    """Write the labels of a set whose photos are in place: a file in each folder of photos."""
    categories = [{"id": index, "name": name} for index, name in enumerate(dataset.classes, 1)]
    documents: dict[Path, dict[str, Any]] = defaultdict(
        lambda: {"info": {}, "licenses": [], "categories": categories, "images": [], "annotations": []}
    )
    for image_id, sample in enumerate(dataset.samples, 1):
        images, annotations = (documents[sample.path.parent][key] for key in ("images", "annotations"))
        images.append({"id": image_id, "file_name": sample.path.name, "width": sample.width, "height": sample.height})
        for crowd, objects in enumerate((sample.labels, sample.crowds)):
            for corners, class_id in zip(objects.xyxy.astype(float), objects.class_id.tolist(), strict=True):
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": image_id,
                        "category_id": class_id + 1,
                        "bbox": [round(float(value), 2) for value in (*corners[:2], *boxes.sides(corners))],
                        "area": round(float(boxes.areas(corners)), 2),
                        "segmentation": [],
                        "iscrowd": crowd,
                    }
                )
    for place, document in documents.items():
        write_json(place / _FILE_NAME, document)


def _read_file(reading: Reading, path: Path, split: Split | None) -> None:
    top = read_json(path)
    if not isinstance(top, dict):
        raise Fault("bad_structure", "not_coco", path)
    images = _by_id(top, "images", path)
    categories = _by_id(top, "categories", path)
    annotations = records(top.get("annotations", [] if split == "test" else None), "annotations", path)
    names = {key: class_name(category.get("name"), path) for key, category in categories.items()}
    # Roboflow adds the project's name as a category that only heads the others.
    used = {_key(annotation.get("category_id")) for annotation in annotations}
    heads = {str(category.get("supercategory")) for category in categories.values()}
    reading.declare(
        names[key]
        for key in sorted(names, key=lambda key: (len(key), key))
        if key in used or not (categories[key].get("supercategory") == "none" and names[key] in heads)
    )
    found = defaultdict(list)
    for position, annotation in enumerate(annotations, 1):
        with reading.noting():
            which = f"annotation {shown(annotation.get('id', position))}"
            image, category = _key(annotation.get("image_id")), _key(annotation.get("category_id"))
            if category not in names:
                raise Fault("class_out_of_range", "unknown_category", path, which=which, category=category)
            if image not in images:
                raise Fault(
                    "label_without_image", "unknown_image_id", path, None, Severity.FAULT, which=which, image=image
                )
            crowd = annotation.get("iscrowd") in (1, "1")
            found[image].append(Box(names[category], _corners(annotation, which, path), None, crowd))
    for key, record in images.items():
        with reading.noting():
            photo = reading.folder.photo_named(str(record.get("file_name") or f"image {key}"), path, split)
            width, height = (
                number(record.get(side) or 0, f"{side} of image {key}", path) for side in ("width", "height")
            )
            reading.add(photo, found[key], path, split or reading.folder.split_of(photo), (width, height))


def _key(value: Any) -> str:
    """Exports give the same id as 7, 7.0 or "7"."""
    return str(value).removesuffix(".0") if isinstance(value, str | int | float) else shown(value)


def _by_id(top: dict[str, Any], what: str, path: Path) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for record in records(top.get(what), what, path):
        if found.setdefault(_key(record.get("id")), record) != record:
            raise Fault("bad_structure", "repeated_id", path, what=what, value=shown(record.get("id")))
    return found


def _corners(annotation: dict[str, Any], which: str, path: Path) -> Corners:
    box, outlines, what = annotation.get("bbox"), annotation.get("segmentation"), f"a coordinate of {which}"
    if isinstance(box, list) and len(box) == 4:
        x, y, width, height = (number(value, what, path) for value in box)
        return bounds((x, x + width), (y, y + height))
    if not box and isinstance(outlines, list) and all(isinstance(each, list) and len(each) > 5 for each in outlines):
        xs, ys = ([number(value, what, path) for each in outlines for value in each[axis::2]] for axis in (0, 1))
        if xs:
            return bounds(xs, ys)
    raise Fault("bad_structure", "bad_bbox", path, which=which)
