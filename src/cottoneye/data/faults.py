"""What can be wrong with a labelled set."""

from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any

from cottoneye.core.errors import InputError
from cottoneye.messages import Message

Line = int | Callable[[], int] | None
"""A line number, or a way to find it."""


class Severity(IntEnum):
    NOTE = 0
    """Harmless, or put right on reading."""
    FAULT = 1
    """Fails `check`. The set can still be used, without the faulty part."""
    FATAL = 2
    """Using the set would mean guessing."""


class Fault(InputError):
    """A problem in one place. `cause` is a stable word for programs to match."""

    def __init__(
        self,
        cause: str,
        problem: str | Message,
        path: Path,
        line: Line = None,
        severity: Severity = Severity.FATAL,
        /,
        **values: Any,
    ) -> None:
        line = line() if callable(line) else line
        super().__init__(problem, path, line, **values)
        self.cause, self.severity = cause, severity
        self.args = cause, self.reason, path, line, severity
