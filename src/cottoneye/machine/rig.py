"""The rig file: where a machine's camera and tool are, and what to act on."""

import difflib
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import msgspec
from msgspec import Meta

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, read_text, refuse_overwrite, write_bytes
from cottoneye.core.stored import read_versioned
from cottoneye.messages import Message

FORMAT_VERSION = 1
EXAMPLES = Path(__file__).parent / "rigs"
MAX_MM_PER_S = 20_000

FORWARD = {"left": (1, 0), "right": (-1, 0), "up": (0, 1), "down": (0, -1)}
"""The direction of travel in the picture, by the way in which objects move."""


def _number(low: float, high: float) -> Meta:
    return Meta(ge=low, le=high, description=f"a number from {low:g} to {high:g}")


def _list(shortest: int, longest: int, wanted: str, rising: bool = False) -> Meta:
    return Meta(min_length=shortest, max_length=longest, description=wanted, extra={"rising": rising})


_SPEED = _number(1, MAX_MM_PER_S)
_Places = list[Annotated[float, _number(-20_000, 20_000)]]
_Sides = list[Annotated[int, _number(32, 16384)]]


@dataclass(frozen=True, kw_only=True)
class Camera:
    height_mm: Annotated[float, _number(20, 20_000)]
    focal_px: Annotated[float, _number(100, 100_000)]
    frame_px: Annotated[_Sides, _list(2, 2, "a width and a height, such as [1280, 720]")]
    frames_per_s: Annotated[float, _number(1, 2000)] = 30
    objects_move: Annotated[Literal["left", "right", "up", "down"], Meta(description='"left", "right", "up" or "down"')]
    latency_s: Annotated[float, _number(0, 2)]


@dataclass(frozen=True, kw_only=True)
class Tool:
    distance_mm: Annotated[float, _number(10, 20_000)]
    latency_s: Annotated[float, _number(0, 2)]
    recovery_s: Annotated[float, _number(0, 5)]
    lane_edges_mm: Annotated[_Places, _list(2, 1001, "rising numbers, such as [-40, 0, 40]", rising=True)]
    reach_mm: Annotated[_Places, _list(2, 2, "a low and a high number, such as [550, 950]", rising=True)] | None = None


@dataclass(frozen=True, kw_only=True)
class Targets:
    classes: Annotated[list[str], _list(1, 1000, 'a list of names, such as ["single"]')]
    height_mm: Annotated[float, _number(0, 20_000)] | None = None
    height_tolerance_mm: Annotated[float, _number(0.1, 1000)] = 20


@dataclass(frozen=True, kw_only=True)
class Speed:
    mm_per_s: Annotated[Annotated[float, _SPEED] | Literal["live"], Meta(description=f'"live" or {_SPEED.description}')]
    tolerance_percent: Annotated[float, _number(0.05, 50)]


@dataclass(frozen=True, kw_only=True)
class Controller:
    # At a lower rate the heartbeats alone would fill much of the line.
    baud: Annotated[int, _number(19_200, 12_000_000)] = 115_200
    acknowledges: Annotated[bool, Meta(description="true or false")] = True


@dataclass(frozen=True, kw_only=True)
class Rig:
    """One part for each table of the file. The files in `EXAMPLES` explain every key."""

    camera: Camera
    tool: Tool
    targets: Targets
    speed: Speed
    controller: Controller

    @property
    def heights_mm(self) -> list[float]:
        """The lowest and the highest that a target can be."""
        return self.tool.reach_mm or [self.targets.height_mm or 0] * 2

    def at_speed(self, mm_per_s: float) -> Self:
        if not 1 <= mm_per_s <= MAX_MM_PER_S:
            raise UsageError("bad_speed", description=_SPEED.description, mm_per_s=mm_per_s)
        return replace(self, speed=replace(self.speed, mm_per_s=mm_per_s))

    def class_ids(self, classes: Sequence[str]) -> set[int]:
        """The positions in a model's `classes` of those to act on."""
        if unknown := [name for name in self.targets.classes if name not in classes]:
            raise InputError("rig_class_unknown", unknown=unknown[0], classes=", ".join(classes))
        return {classes.index(name) for name in self.targets.classes}


def write_example_rig(kind: Literal["topper", "belt"], path: StrPath, overwrite: bool = False) -> None:
    refuse_overwrite([Path(path)], overwrite)
    write_bytes(Path(path), (EXAMPLES / f"{kind}.toml").read_bytes())


def load_rig(path: StrPath) -> Rig:
    """Read and check a rig file."""
    file = _RigFile(Path(path))
    try:
        read_versioned(file.document, dict, FORMAT_VERSION, "rig_file", Path(path), key="version")
    except InputError as error:
        raise file.error(
            "no_rig_version" if error.code == "no_version" else error.reason, "", "version", newest=FORMAT_VERSION
        ) from error
    del file.document["version"]
    file.refuse_unknown("", file.document, Rig)
    rig = Rig(**{part.name: file.table(part.name, part.type) for part in fields(Rig)})

    measured = rig.targets.height_mm is None
    if measured == (rig.tool.reach_mm is None):
        raise file.error("reach_or_height", "targets", "height_mm")
    if rig.heights_mm[1] >= rig.camera.height_mm:
        raise file.error("camera_too_low", "camera", "height_mm", heights_mm=rig.heights_mm[1])
    least_error_mm = (rig.camera.height_mm - rig.heights_mm[1]) * rig.speed.tolerance_percent / 100
    if measured and least_error_mm >= rig.targets.height_tolerance_mm:
        raise file.error("height_too_unsure", "speed", "tolerance_percent", least_error_mm=least_error_mm)
    return rig


def _fits(value: Any, kind: Any, rule: Meta) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return not (rule.extra or {}).get("rising") or all(a < b for a, b in itertools.pairwise(value))


class _RigFile:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, limit_mb=1)
        try:
            self.document = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else None
            advice = "Write numbers as 0.12, with no unit, and text in plain quotes"
            if line and (odd := re.match(r"[^#]*?([^\0-\x7f])", self._text.split("\n")[line - 1])):
                advice = f"The line holds a {unicodedata.name(odd[1], 'stray character').lower()}. {advice}"
            raise InputError("bad_toml", path, line, reason=error, advice=advice) from error

    def table(self, name: str, kind: Any) -> Any:
        table = self.document.get(name, {})
        if not isinstance(table, dict):
            raise self.error("not_a_table", "", name, name=name)
        self.refuse_unknown(name, table, kind)
        for key in fields(kind):
            rule: Meta = (get_args(key.type)[0] if get_origin(key.type) is Union else key.type).__metadata__[0]  # type: ignore[union-attr]
            if key.name not in table and key.default is MISSING:
                raise self.error("key_missing", "", name, name=name, key=key.name, description=rule.description)
            if key.name in table and not _fits(table[key.name], key.type, rule):
                raise self.error(
                    "bad_key", name, key.name, name=key.name, description=rule.description, value=table[key.name]
                )
        return kind(**table)

    def refuse_unknown(self, name: str, table: dict[str, Any], kind: Any) -> None:
        known = [key.name for key in fields(kind)]
        for key in table:
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                advice = f"Did you mean {close[0]}?" if close else f"Known here: {', '.join(known)}"
                raise self.error(
                    "unknown_key", name, key, key=key, where=f" in [{name}]" if name else "", advice=advice
                )

    def error(self, problem: str | Message, table: str, key: str, /, **values: Any) -> InputError:
        """An error at the line of `key`, which may itself name a table, if that line can be found."""
        heading = rf"^[ \t]*\[\s*{table}\s*\].*?" if table else ""
        found = re.search(rf"{heading}^[ \t\[]*{re.escape(key)}\s*[=\]]", self._text, re.MULTILINE | re.DOTALL)
        return InputError(problem, self._path, self._text.count("\n", 0, found.end()) + 1 if found else None, **values)
