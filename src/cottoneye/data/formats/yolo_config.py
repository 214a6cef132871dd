"""A YOLO set's data.yaml: its class names, and the photos of each part."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import yaml

from cottoneye.data.dataset import Split
from cottoneye.data.faults import Fault, Severity
from cottoneye.data.formats.documents import number, read_lines, read_yaml, shown
from cottoneye.data.formats.folder import fold, path_parts, split_named
from cottoneye.data.formats.reading import Reading, class_name
from cottoneye.media.folders import list_files
from cottoneye.media.images import IMAGE_SUFFIXES


@dataclass(frozen=True)
class Config:
    names: dict[int, str]
    parts: dict[Split, list[Path]]
    has_keypoints: bool


def read_config(path: Path, reading: Reading) -> Config:
    settings = _settings(path)
    names = _names(settings, path)
    homes = [path.parent]
    if home := _text(settings.get("path"), path):
        # A set that was copied still names its old place in full, so its own folder comes first.
        homes.insert(1 if _is_absolute(home) else 0, _joined(path.parent, home))
    parts: dict[Split, list[Path]] = {}
    for key, node in settings.items():
        if not (split := split_named(key)):
            continue
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        for written in dict.fromkeys(_text(item, path) for item in items):
            if place := written and _Places(homes).locate(written):
                parts.setdefault(split, []).extend(_photos(place, homes, reading))
            elif written and split == "test":  # Roboflow names a test part whether or not there is one.
                reading.report(Severity.NOTE, "missing_part", "no_test_part", path, _line(node), written=written)
            elif written:
                reading.report(
                    Severity.FATAL,
                    "missing_part",
                    "part_not_found",
                    path,
                    _line(node),
                    key=key,
                    written=written,
                    parent=path.parent,
                )
    return Config(names, parts, "kpt_shape" in settings)


def _settings(path: Path) -> dict[str, yaml.Node]:
    top = read_yaml(path)
    if not isinstance(top, yaml.MappingNode):
        raise Fault("bad_structure", "not_yaml_settings", path)
    settings = {}
    for key_node, node in top.value:
        key = _text(key_node, path).lower()
        if key in settings:
            raise Fault("bad_structure", "repeated_key", path, _line(key_node), key=shown(key))
        settings[key] = node
    return settings


def _names(settings: dict[str, yaml.Node], path: Path) -> dict[int, str]:
    node = settings.get("names")
    if isinstance(node, yaml.SequenceNode):
        numbered = list(enumerate(node.value))
    elif isinstance(node, yaml.MappingNode):
        numbered = [(int(number(_text(k, path), "a class number", path, _line(k))), v) for k, v in node.value]
    else:
        raise Fault("bad_structure", "bad_names", path, _line(node) if node else None)
    names: dict[int, str] = {}
    seen = set()
    for index, item in sorted(numbered, key=lambda pair: pair[0]):
        name = class_name(_text(item, path), path, _line(item))
        if not item.style and re.search("^[“‘]|，", name):
            raise Fault("bad_class_name", "curly_quotes", path, _line(item), name=shown(name))
        if index in names or name in seen:
            raise Fault("bad_class_name", "repeated_class", path, _line(item), index=index, name=name)
        names[index] = name
        seen.add(name)
    if (
        (count := settings.get("nc"))
        and count.value
        and number(_text(count, path), "nc", path, _line(count)) != len(names)
    ):
        raise Fault("bad_structure", "class_count_differs", path, _line(count), value=count.value, count=len(names))
    return names


def _text(node: yaml.Node | None, path: Path) -> str:
    if node is None:
        return ""
    if not isinstance(node, yaml.ScalarNode):
        raise Fault("bad_structure", "not_a_plain_value", path, _line(node))
    return "" if not node.style and node.value in ("~", "null") else node.value.strip()


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _is_absolute(written: str) -> bool:
    return bool(re.match(r"[/\\~]|[A-Za-z]:", written))


def _joined(home: Path, written: str) -> Path:
    return home / os.path.expanduser(written.replace("\\", "/").replace("\0", ""))  # noqa: PTH111 (it never raises)


class _Places:
    """Finds the file or folder that a path means, also if it was written on another computer or in another folder."""

    def __init__(self, homes: list[Path]) -> None:
        self.homes = homes
        self._listings: dict[Path, dict[str, str]] = {}

    def locate(self, written: str) -> Path | None:
        parts = [part for part in path_parts(written) if part != ".."]
        # Roboflow writes ../train/images for a folder that is beside data.yaml.
        inside = [] if _is_absolute(written) else [home.joinpath(*parts) for home in self.homes if parts]
        for place in chain(inside, (_joined(home, written) for home in self.homes)):
            if os.path.exists(place):  # noqa: PTH110 (it takes a name that is too long as missing)
                return Path(os.path.normpath(place))
        # An ending that has lost the part's name, such as "images" of "valid/images", is some other folder.
        last = max((index for index, part in enumerate(parts) if split_named(part)), default=len(parts) - 1)
        endings = (parts[start:] for start in range(max(0, last - 8), last + 1))
        return next(filter(None, (self._any_case(home, ending) for ending in endings for home in self.homes)), None)

    def _any_case(self, place: Path, parts: list[str]) -> Path | None:
        for part in parts:
            if place not in self._listings:
                self._listings[place] = {}
                with suppress(OSError, ValueError):
                    self._listings[place] = {fold(path.name): path.name for path in place.iterdir()}
            if fold(part) not in self._listings[place]:
                return None
            place /= self._listings[place][fold(part)]
        return Path(os.path.normpath(place))


def _photos(place: Path, homes: list[Path], reading: Reading) -> list[Path]:
    """The photos in a folder, or those that a text file lists."""
    if place.is_dir():
        return list_files(place, IMAGE_SUFFIXES)
    if place.suffix.lower() in IMAGE_SUFFIXES:
        return [place]
    photos, places = [], _Places(list(dict.fromkeys([place.parent, *homes])))
    for line, written in read_lines(place):
        if photo := places.locate(written.strip('"')):
            photos.append(photo)
        elif not written.startswith("#"):
            reading.report(Severity.FAULT, "missing_photo", "listed_photo_missing", place, line, written=written[-200:])
    return photos
