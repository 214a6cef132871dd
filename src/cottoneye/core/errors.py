"""The errors that users see as a message, without a traceback."""

import sys
from importlib.util import find_spec
from os import PathLike
from subprocess import list2cmdline
from typing import Any

from cottoneye.messages import Message


class CottoneyeError(Exception):
    """A job failed for a reason that the message explains. `code` names that reason for programs."""

    def __init__(self, problem: str | Message, /, **values: Any) -> None:
        self.reason = problem if isinstance(problem, Message) else Message(problem, **values)
        super().__init__(self.reason)

    @property
    def code(self) -> str:
        return self.reason.code

    @property
    def message(self) -> Message:
        return self.reason

    def __str__(self) -> str:
        return self.message.text()


class InputError(CottoneyeError, ValueError):
    """A file or value from the user cannot be used. Reads as ``path:line: problem``."""

    def __init__(
        self, problem: str | Message, /, path: str | PathLike[str] | None = None, line: int | None = None, **values: Any
    ) -> None:
        super().__init__(problem, **values)
        self.path, self.line = path, line

    @property
    def problem(self) -> str:
        return self.reason.text()

    @property
    def message(self) -> Message:
        if self.path is None:
            return self.reason
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return Message("at_place", place=place, problem=self.reason)


class UsageError(InputError):
    """Options that are wrong whatever the files hold, such as two that exclude each other. A command exits with 2."""


class MissingExtraError(CottoneyeError, ImportError):
    """A feature needs an optional dependency that is not installed."""


def require_extra(extra: str, module: str) -> None:
    """Name the install command if `module`, which comes with `extra`, is missing."""
    if find_spec(module) is None:
        # Only this very Python's pip is sure to find cottoneye installed, and so to add just the extra's packages.
        raise MissingExtraError("missing_extra", extra=extra, python=list2cmdline([sys.executable]))
