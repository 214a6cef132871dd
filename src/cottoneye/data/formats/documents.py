"""Parsing label files within limits, with errors that name the line."""

import json
import math
import re
import reprlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import yaml

from cottoneye.core.files import read_text
from cottoneye.data.faults import Fault, Line
from cottoneye.messages import Message

MAX_YAML_MB = 0.2
MAX_TEXT_MB = 50
MAX_XML_MB = 500
MAX_JSON_MB = 1000
MAX_LINES = 1_000_000
MAX_NESTING = 64

_HARMLESS_XML_LENGTH = 100_000


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    # Files that were joined end to end have a byte order mark at each seam.
    text = read_text(path, MAX_TEXT_MB).replace("\ufeff", "")
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise Fault("too_large", "too_many_lines", path, max_lines=MAX_LINES)
    return [(line, stripped) for line, row in enumerate(text.splitlines(), 1) if (stripped := row.strip())]


def read_json(path: Path) -> Any:
    text = read_text(path, MAX_JSON_MB)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Fault(
            "bad_syntax",
            "bad_json",
            path,
            error.lineno,
            msg=error.msg,
            colno=error.colno,
            text=_typing_hint(text, error.lineno),
        ) from error
    except RecursionError as error:
        raise Fault("too_deep", "json_too_deep", path) from error
    except ValueError as error:
        raise Fault("bad_number", "endless_number", path) from error


class XmlFile:
    """An XML file whose tags are in lower case. Entity declarations are refused, as they can expand without end."""

    def __init__(self, path: Path) -> None:
        whole = read_text(path, MAX_XML_MB)
        self.path, self._text = path, whole.lstrip()
        self._skipped = whole.count("\n", 0, len(whole) - len(self._text))
        if len(whole) > _HARMLESS_XML_LENGTH or "<!DOCTYPE" in whole:
            self._scan()
        try:
            self.top = ElementTree.fromstring(self._text)
        except ElementTree.ParseError as error:
            line, offset = error.position
            raise Fault(
                "bad_syntax",
                "bad_xml",
                path,
                line + self._skipped,
                word=expat.ErrorString(error.code),
                offset=offset + 1,
                text=_typing_hint(self._text, line),
            ) from error
        for element in self.top.iter():
            if not element.tag.islower():
                element.tag = element.tag.lower()

    def line(self, element: ElementTree.Element) -> Line:
        """Finding lines takes four times as long as parsing, so it is put off until a fault needs one."""
        return lambda: self._lines[element]

    @cached_property
    def _lines(self) -> dict[ElementTree.Element, int]:
        return dict(zip(self.top.iter(), self._scan(), strict=True))

    def _scan(self) -> list[int]:
        """The line of each element. Stops at anything that could blow up."""
        parser, lines, depth = expat.ParserCreate(), [], 0

        def start(*_: object) -> None:
            nonlocal depth
            depth += 1
            lines.append(parser.CurrentLineNumber + self._skipped)
            if depth > MAX_NESTING:
                raise Fault("too_deep", "too_deep", self.path, lines[-1], levels=MAX_NESTING)

        def end(_: str) -> None:
            nonlocal depth
            depth -= 1

        def refuse(*_: object) -> None:
            raise Fault("xml_entity", "xml_entity", self.path, parser.CurrentLineNumber + self._skipped)

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
        with suppress(expat.ExpatError):  # The parse that follows stops at the same place, and reports it.
            parser.Parse(self._text, True)
        return lines


def read_yaml(path: Path) -> yaml.Node | None:
    """The tree of nodes. They keep their lines, an alias is never expanded, and a class named ``no`` stays text."""
    text = read_text(path, MAX_YAML_MB).expandtabs(2).replace("\xa0", " ")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise Fault("too_deep", "too_deep", path, levels=MAX_NESTING)
        return yaml.compose(text, yaml.BaseLoader)
    except Fault:
        raise
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = Message("hint_windows_path") if "escape" in str(error.problem) else _typing_hint(text, line)
        raise Fault("bad_syntax", "bad_yaml", path, line, problem=error.problem, hint=hint) from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise Fault("bad_syntax", "yaml_control_character", path) from error


def number(value: Any, what: str, path: Path, line: Line = None) -> float:
    """`value` as a finite number, whether it was written as one or as text."""
    try:
        if math.isfinite(result := float(value)):
            return result
    except (TypeError, ValueError, OverflowError):
        pass
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d+,\d+\s*", value):
        raise Fault("decimal_comma", "decimal_comma", path, line, what=what, value=shown(value))
    raise Fault(
        "bad_number", "no_number" if value is None else "not_a_number", path, line, what=what, value=shown(value)
    )


def records(value: Any, what: str, path: Path) -> list[dict[str, Any]]:
    """`value` as a JSON list of objects."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise Fault("bad_structure", "not_a_list", path, what=what)
    return value


def shown(value: Any) -> str:
    """A value from a file, short enough for a message."""
    return reprlib.repr(value)


def _typing_hint(text: str, line: int) -> Message | str:
    """Name a common slip of the hand, a word processor or a Chinese keyboard on this line."""
    if not text or text.isspace():
        return Message("hint_empty")
    before, row = ["", "", *text.split("\n", line)[:line]][-2:]
    if row.lstrip().startswith(("//", "/*", "```")):
        return Message("hint_comment")
    if re.search(r",\s*[]}]", before[-80:] + row):
        return Message("hint_comma")
    odd = re.search("[“”‘’，：\xa0\u3000]", row)
    return Message("hint_character", character=odd[0]) if odd else ""
