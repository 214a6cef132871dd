"""The rig file: where a machine's camera and tool are, and what to act on."""

import difflib
import itertools
import re
import tomllib
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, read_text, refuse_overwrite, write_bytes

FORMAT_VERSION = 1
EXAMPLES = Path(__file__).parent / "rigs"
MAX_MM_PER_S = 20_000

FORWARD = {"left": (1, 0), "right": (-1, 0), "up": (0, 1), "down": (0, -1)}
"""The direction of travel in the picture, by the way in which objects move."""


class _Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _number(low: float, high: float) -> _Rule:
    return _Rule(f"a number from {low:g} to {high:g}", lambda v: type(v) in (int, float) and low <= v <= high)


def _list(wanted: str, item: Callable[[Any], bool], counts: range, rising: bool = False) -> _Rule:
    def holds(value: Any) -> bool:
        listed = isinstance(value, list) and len(value) in counts and all(map(item, value))
        return listed and not (rising and any(a >= b for a, b in itertools.pairwise(value)))

    return _Rule(wanted, holds)


_PLACE, _SPEED = _number(-20_000, 20_000), _number(1, MAX_MM_PER_S)
_FRAME = _list("a width and a height, such as [1280, 720]", lambda v: type(v) is int and 32 <= v <= 16384, range(2, 3))
_EDGES = _list("rising numbers, such as [-40, 0, 40]", _PLACE.holds, range(2, 1002), rising=True)
_REACH = _list("a low and a high number, such as [550, 950]", _PLACE.holds, range(2, 3), rising=True)
_NAMES = _list('a list of names, such as ["single"]', lambda v: isinstance(v, str), range(1, 1001))


@dataclass(frozen=True, kw_only=True)
class Camera:
    height_mm: Annotated[float, _number(20, 20_000)]
    focal_px: Annotated[float, _number(100, 100_000)]
    frame_px: Annotated[list[int], _FRAME]
    frames_per_s: Annotated[float, _number(1, 2000)] = 30
    objects_move: Annotated[str, _Rule('"left", "right", "up" or "down"', lambda v: v in list(FORWARD))]
    latency_s: Annotated[float, _number(0, 2)]


@dataclass(frozen=True, kw_only=True)
class Tool:
    distance_mm: Annotated[float, _number(10, 20_000)]
    latency_s: Annotated[float, _number(0, 2)]
    recovery_s: Annotated[float, _number(0, 5)]
    lane_edges_mm: Annotated[list[float], _EDGES]
    reach_mm: Annotated[list[float] | None, _REACH] = None


@dataclass(frozen=True, kw_only=True)
class Targets:
    classes: Annotated[list[str], _NAMES]
    height_mm: Annotated[float | None, _number(0, 20_000)] = None
    height_tolerance_mm: Annotated[float, _number(0.1, 1000)] = 20


@dataclass(frozen=True, kw_only=True)
class Speed:
    mm_per_s: Annotated[
        float | Literal["live"], _Rule(f'"live" or {_SPEED.wanted}', lambda v: v == "live" or _SPEED.holds(v))
    ]
    tolerance_percent: Annotated[float, _number(0.05, 50)]


@dataclass(frozen=True, kw_only=True)
class Controller:
    # At a lower rate the heartbeats alone would fill much of the line.
    baud: Annotated[int, _number(19_200, 12_000_000)] = 115_200
    acknowledges: Annotated[bool, _Rule("true or false", lambda v: isinstance(v, bool))] = True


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
        if not _SPEED.holds(mm_per_s):
            raise UsageError(f"the speed in mm/s must be {_SPEED.wanted}, not {mm_per_s:g}")
        return replace(self, speed=replace(self.speed, mm_per_s=mm_per_s))

    def class_ids(self, classes: Sequence[str]) -> set[int]:
        """The positions in a model's `classes` of those to act on."""
        if unknown := [name for name in self.targets.classes if name not in classes]:
            raise InputError(f"the rig acts on {unknown[0]!r}, but the model's classes are {', '.join(classes)}")
        return {classes.index(name) for name in self.targets.classes}


def write_example_rig(kind: Literal["topper", "belt"], path: StrPath, overwrite: bool = False) -> None:
    refuse_overwrite([Path(path)], overwrite)
    write_bytes(Path(path), (EXAMPLES / f"{kind}.toml").read_bytes())


def load_rig(path: StrPath) -> Rig:
    """Read and check a rig file."""
    file = _RigFile(Path(path))
    version = file.document.pop("version", None)
    if type(version) is not int or version < 1:
        raise file.error(f"the file must start with: version = {FORMAT_VERSION}", "", "version")
    if version > FORMAT_VERSION:
        problem = f"version {version} is newer than this cottoneye reads ({FORMAT_VERSION}). Upgrade cottoneye"
        raise file.error(problem, "", "version")
    file.refuse_unknown("", file.document, Rig)
    rig = Rig(**{part.name: file.table(part.name, part.type) for part in fields(Rig)})

    measured = rig.targets.height_mm is None
    if measured == (rig.tool.reach_mm is None):
        problem = "give either reach_mm in [tool], to have each height measured, or one height_mm in [targets]"
        raise file.error(problem, "targets", "height_mm")
    if rig.heights_mm[1] >= rig.camera.height_mm:
        problem = f"the camera must be above the targets, which may be {rig.heights_mm[1]:g} mm high"
        raise file.error(problem, "camera", "height_mm")
    least_error_mm = (rig.camera.height_mm - rig.heights_mm[1]) * rig.speed.tolerance_percent / 100
    if measured and least_error_mm >= rig.targets.height_tolerance_mm:
        problem = f"this leaves every height unsure by {least_error_mm:.0f} mm or more, beyond height_tolerance_mm"
        raise file.error(problem, "speed", "tolerance_percent")
    return rig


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
            raise InputError(f"this is not valid TOML: {error}. {advice}", path, line) from error

    def table(self, name: str, kind: Any) -> Any:
        table = self.document.get(name, {})
        if not isinstance(table, dict):
            raise self.error(f"{name} must be one table, headed [{name}]", "", name)
        self.refuse_unknown(name, table, kind)
        for key in fields(kind):
            rule: _Rule = key.type.__metadata__[0]  # type: ignore[union-attr]
            if key.name not in table and key.default is MISSING:
                raise self.error(f"[{name}] needs {key.name}: {rule.wanted}", "", name)
            if key.name in table and not rule.holds(table[key.name]):
                raise self.error(f"{key.name} must be {rule.wanted}, not {table[key.name]!r}", name, key.name)
        return kind(**table)

    def refuse_unknown(self, name: str, table: dict[str, Any], kind: Any) -> None:
        known = [key.name for key in fields(kind)]
        for key in table:
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                advice = f"Did you mean {close[0]}?" if close else f"Known here: {', '.join(known)}"
                raise self.error(f"{key} is unknown{f' in [{name}]' if name else ''}. {advice}", name, key)

    def error(self, problem: str, table: str, key: str) -> InputError:
        """An error at the line of `key`, which may itself name a table, if that line can be found."""
        heading = rf"^[ \t]*\[\s*{table}\s*\].*?" if table else ""
        found = re.search(rf"{heading}^[ \t\[]*{re.escape(key)}\s*[=\]]", self._text, re.MULTILINE | re.DOTALL)
        return InputError(problem, self._path, self._text.count("\n", 0, found.end()) + 1 if found else None)
