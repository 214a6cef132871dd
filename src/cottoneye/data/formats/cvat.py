"""CVAT for images 1.1: one XML file for the whole set."""

from pathlib import Path
from xml.etree.ElementTree import Element

from cottoneye.data.faults import Fault, Line, Severity
from cottoneye.data.formats.documents import XmlFile, number
from cottoneye.data.formats.folder import split_named
from cottoneye.data.formats.reading import Box, Reading, bounds, class_name, rotated_bounds


def read(reading: Reading, labels: list[Path]) -> None:
    for path in labels:
        with reading.noting():
            file = XmlFile(path)
            top = file.top
            if top.find("track") is not None:
                raise Fault("bad_structure", "cvat_video", path)
            listed = top.findall("meta//labels/label")
            reading.declare(
                class_name(item.findtext("name"), path, file.line(item))
                for item in listed
                if item.findtext("type") != "tag"
            )
            for image in top.findall("image"):
                with reading.noting():
                    _read_image(reading, image, file)


def _read_image(reading: Reading, image: Element, file: XmlFile) -> None:
    path = file.path
    split = split_named(image.get("subset", "")) or reading.folder.split_of(path)
    photo = reading.folder.photo_named(
        f"{image.get('subset', '')}/{image.get('name', '')}", path, split, file.line(image)
    )
    found = []
    for shape in image:
        if shape.tag != "tag":
            with reading.noting():
                found.append(_box(shape, path, file.line(shape)))
    width, height = (number(image.get(side) or 0, side, path, file.line(image)) for side in ("width", "height"))
    reading.add(photo, found, path, split or reading.folder.split_of(photo), (width, height))


def _box(shape: Element, path: Path, line: Line) -> Box:
    def numbers(*keys: str) -> list[float]:
        return [number(shape.get(key), key, path, line) for key in keys]

    degrees = number(shape.get("rotation", 0), "rotation", path, line)
    if shape.tag == "box":
        left, top, right, bottom = numbers("xtl", "ytl", "xbr", "ybr")
        corners = rotated_bounds((left, top, right, bottom), degrees)
    elif shape.tag == "ellipse":
        x, y, a, b = numbers("cx", "cy", "rx", "ry")
        corners = rotated_bounds((x - a, y - b, x + a, y + b), degrees, round_=True)
    elif shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        corners = left, top, left + width, top + height
    elif shape.tag == "polygon":
        points = [point.partition(",")[::2] for point in shape.get("points", "").split(";")]
        xs, ys = ([number(point[axis], "a point", path, line) for point in points] for axis in (0, 1))
        corners = bounds(xs, ys)
    else:
        raise Fault("not_a_box", "cvat_not_a_box", path, line, Severity.NOTE, tag=shape.tag)
    return Box(class_name(shape.get("label"), path, line), corners, line)
