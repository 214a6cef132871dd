"""The catalogue of all that cottoneye says: `en.toml` and `zh.toml`, by code.

A text that is not in `en.toml`, such as a label of the window, is its own code. `CODE@window` replaces `CODE` there. In
a text, `{--out}` and `{name:option}` stand for an option, and `{>teach}` for a command, as the reader would type them.
"""

import string
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
Interface = Literal["python", "cli", "window"]

_MAX_LISTED = 6
_ARGUMENTS = {"overwrite": "overwrite=True", "resume": "resume=True", "from": "start_from"}


class Message:
    """A code and its values. These may be lists of names, other messages, or errors."""

    def __init__(self, code: str, /, **values: Any) -> None:
        self.code, self.values = code, values

    def text(self, language: Language = "en", interface: Interface = "python") -> str:
        names = f"{self.code}@{interface}", self.code
        template = next((texts[n] for texts in map(catalogue, (language, "en")) for n in names if n in texts), None)
        if template is None and not self.values:
            return self.code
        return _Wording(language, interface).vformat(template or self.code, (), self.values)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Message({self.code!r}, **{self.values!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)


def worded(value: Any, language: Language = "en", interface: Interface = "python") -> str:
    """A message, an error or a logged notice, for one reader."""
    if isinstance(value, OSError) and value.strerror:  # Its own text doubles each backslash of a path.
        problem = Message(value.strerror)
        value = Message("at_place", place=value.filename, problem=problem) if value.filename else problem
    value = getattr(value, "message", value)
    return value.text(language, interface) if isinstance(value, Message) else str(value)


@cache
def catalogue(language: Language) -> dict[str, str]:
    import tomllib

    return tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text(encoding="utf-8"))


class _Wording(string.Formatter):
    def __init__(self, language: Language, interface: Interface) -> None:
        self._reader = language, interface

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if field_name.startswith("--"):
            return self.format_field(field_name[2:], "option"), None
        if field_name.startswith(">"):
            name = field_name[1:]
            return f"cottoneye.{name}()" if self._reader[1] == "python" else f"'cottoneye {name}'", None
        return kwargs[field_name], None

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "option":
            if self._reader[1] == "python":
                return f"`{_ARGUMENTS.get(value, value.replace('-', '_'))}`"
            return f"--{value.replace('_', '-')}"
        if format_spec == "names":
            shown = Message("comma").text(*self._reader).join(worded(one, *self._reader) for one in value[:_MAX_LISTED])
            more = len(value) - _MAX_LISTED
            return Message("and_more", shown=shown, more=more).text(*self._reader) if more > 0 else shown
        return format(value, format_spec) if format_spec else worded(value, *self._reader)
