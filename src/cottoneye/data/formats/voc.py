"""Pascal VOC: an XML file for each photo, as labelImg writes them, alone or in the devkit's folders."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cottoneye.core.files import write_text
from cottoneye.data.dataset import Dataset, Split
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats.documents import XmlFile, number, read_lines
from cottoneye.data.formats.folder import fold, photo_stem, split_named
from cottoneye.data.formats.reading import Box, Reading, bounds, class_name, write_class_file

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def read(reading: Reading, labels: list[Path]) -> None:
    folder = reading.folder
    reading.declare_listed()
    lists = [path for path in folder.files(".txt") if path.parent.name.lower() in ("main", "imagesets")]

    @cache
    def splits_in(place: Path) -> dict[str, list[Split]]:
        splits: dict[str, list[Split]] = {}
        for path in lists:
            home = path.parent.parent.parent if path.parent.name.lower() == "main" else path.parent.parent
            if (split := split_named(path.stem)) and place.is_relative_to(home):
                for stem in {photo_stem(text) for _, text in read_lines(path)}:
                    splits.setdefault(stem, []).append(split)
        return splits

    for label in labels:
        splits: Sequence[Split | None] = splits_in(label.parent).get(fold(label.stem), [])
        with reading.noting():
            file = XmlFile(label)
            top = file.top
            if top.tag != "annotation":
                raise Fault("bad_structure", "not_voc", label, file.line(top), tag=top.tag)
            photo = folder.photo_beside(label, top.findtext("filename", ""))
            items, found = top.findall("object"), []
            for item in items:
                with reading.noting():
                    found.append(_box(item, file))
            if stray := len(list(top.iter("object"))) - len(items):
                reading.report(Severity.FATAL, "bad_structure", "nested_object", label, stray=stray)
            stated = top.find("size")
            width, height = (
                number(stated.findtext(side, "").strip() or 0, side, label, file.line(stated))
                if stated is not None
                else 0
                for side in ("width", "height")
            )
            for split in splits or [folder.split_of(photo)]:
                reading.add(photo, found, label, split, (width, height))


def write(dataset: Dataset) -> None:
    """Write the labels of a set whose photos are in place. Corners are whole pixels, as many tools require."""
    for sample in dataset.samples:
        top = Element("annotation")
        _fill(top, folder=sample.path.parent.name, filename=sample.path.name)
        _fill(SubElement(top, "size"), width=sample.width, height=sample.height, depth=3)
        for corners, class_id in zip(sample.labels.xyxy.tolist(), sample.labels.class_id, strict=True):
            left, above = min(round(corners[0]), sample.width - 1), min(round(corners[1]), sample.height - 1)
            whole = left, above, max(round(corners[2]), left + 1), max(round(corners[3]), above + 1)
            item = SubElement(top, "object")
            _fill(item, name=dataset.classes[class_id], pose="Unspecified", truncated=0, difficult=0)
            _fill(SubElement(item, "bndbox"), **dict(zip(_SIDES, whole, strict=True)))
        indent(top, "\t")
        write_text(sample.path.with_suffix(".xml"), tostring(top, "unicode") + "\n")
    write_class_file(dataset.root, dataset.classes)


def _box(item: Element, file: XmlFile) -> Box:
    box, line = item.find("bndbox"), file.line(item)
    if box is None:
        raise Fault("bad_structure", "no_bndbox", file.path, line)
    box_line = file.line(box)
    x0, y0, x1, y1 = [number(box.findtext(side), side, file.path, box_line) for side in _SIDES]
    return Box(class_name(item.findtext("name"), file.path, line), bounds((x0, x1), (y0, y1)), line)


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
