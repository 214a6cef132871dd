"""The errors that users see as a message, without a traceback."""

import sys
from importlib.util import find_spec
from os import PathLike
from subprocess import list2cmdline


class CottoneyeError(Exception):
    """A job failed for a reason that the message explains."""


class InputError(CottoneyeError, ValueError):
    """A file or value from the user cannot be used. Reads as ``path:line: problem``."""

    def __init__(self, problem: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(problem, path, line)
        self.problem, self.path, self.line = problem, path, line

    def __str__(self) -> str:
        if self.path is None:
            return self.problem
        return f"{self.path}: {self.problem}" if self.line is None else f"{self.path}:{self.line}: {self.problem}"


class UsageError(InputError):
    """Options that are wrong whatever the files hold, such as two that exclude each other. A command exits with 2."""


class MissingExtraError(CottoneyeError, ImportError):
    """A feature needs an optional dependency that is not installed."""


def require_extra(extra: str, module: str) -> None:
    """Name the install command if `module`, which comes with `extra`, is missing."""
    if find_spec(module) is None:
        # Only this very Python's pip is sure to find cottoneye installed, and so to add just the extra's packages.
        raise MissingExtraError(
            f'this needs the {extra!r} extra. Run: {list2cmdline([sys.executable])} -m pip install "cottoneye[{extra}]"'
        )
