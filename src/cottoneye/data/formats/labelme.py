"""LabelMe and X-AnyLabeling: a JSON file of shapes for each photo."""

import math
from pathlib import Path
from typing import Any

from cottoneye.core.files import write_json
from cottoneye.data.dataset import Dataset
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats.documents import number, read_json, records, shown
from cottoneye.data.formats.reading import Box, Reading, bounds, class_name, write_class_file

_OUTLINES = ("rectangle", "polygon", "rotation", "quadrilateral", "oriented_rectangle", "mask", "circle", "cuboid")
_MARKS = ("point", "points", "line", "linestrip")


def read(reading: Reading, labels: list[Path]) -> None:
    reading.declare_listed()
    for label in labels:
        with reading.noting():
            top = read_json(label)
            shapes = records(top.get("shapes") if isinstance(top, dict) else None, "shapes", label)
            photo = reading.folder.photo_beside(label, str(top.get("imagePath") or ""))
            found = []
            for position, shape in enumerate(shapes, 1):
                with reading.noting():
                    found.append(_box(shape, f"shape {position}", label))
            width, height = (number(top.get(key) or 0, key, label) for key in ("imageWidth", "imageHeight"))
            reading.add(photo, found, label, reading.folder.split_of(photo), (width, height))


def write(dataset: Dataset) -> None:
    """Write the labels of a set whose photos are in place."""
    for sample in dataset.samples:
        shapes = [
            {
                "label": dataset.classes[class_id],
                "points": corners.astype(float).round(2).reshape(2, 2).tolist(),
                "group_id": None,
                "shape_type": "rectangle",
                "flags": {},
            }
            for corners, class_id in zip(sample.labels.xyxy, sample.labels.class_id, strict=True)
        ]
        photo = {"imagePath": sample.path.name, "imageHeight": sample.height, "imageWidth": sample.width}
        document = {"version": "5.4.1", "flags": {}, "shapes": shapes, "imageData": None, **photo}
        write_json(sample.path.with_suffix(".json"), document)
    write_class_file(dataset.root, dataset.classes)


def _box(shape: dict[str, Any], which: str, path: Path) -> Box:
    kind, points = str(shape.get("shape_type") or "polygon").strip().lower(), shape.get("points")
    if kind in _MARKS:
        raise Fault("not_a_box", "labelme_not_a_box", path, None, Severity.NOTE, which=which, kind=shown(kind))
    if kind not in _OUTLINES:
        raise Fault("bad_structure", "unknown_shape", path, which=which, kind=shown(kind))
    if not isinstance(points, list) or len(points) < 2 or any(not isinstance(p, list) or len(p) != 2 for p in points):
        raise Fault("bad_structure", "too_few_points", path, which=which)
    xs, ys = ([number(point[axis], f"a point of {which}", path) for point in points] for axis in (0, 1))
    if kind == "circle":
        radius = math.hypot(xs[1] - xs[0], ys[1] - ys[0])
        xs, ys = [xs[0] - radius, xs[0] + radius], [ys[0] - radius, ys[0] + radius]
    return Box(class_name(shape.get("label"), path), bounds(xs, ys))
