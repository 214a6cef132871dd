"""Listing users' folders."""

import os
import re
from collections.abc import Container
from pathlib import Path

from cottoneye.core.errors import InputError
from cottoneye.core.files import RESULTS_MARK
from cottoneye.messages import Message

MAX_DEPTH = 32

_LITTER = frozenset(("__MACOSX", "@eaDir", "$RECYCLE.BIN", "$Recycle.Bin", "System Volume Information"))
_NUMBER = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts ``tray 2`` before ``Tray 10``."""
    return [int(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(name.casefold()))], name


def list_files(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Files at any depth that have one of these lower-case suffixes, in natural order, without litter or results."""
    found: list[Path] = []

    def visit(folder: Path, above: tuple[str, ...]) -> None:
        real = os.path.realpath(folder)
        if real in above:  # A link back up the tree.
            return
        if len(above) > MAX_DEPTH:
            raise InputError("folders_too_deep", folder, max_depth=MAX_DEPTH)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: natural_key(entry.name))
        except OSError as error:
            raise InputError("unreadable", folder, reason=Message(error.strerror or "")) from error
        if above and any(entry.name == RESULTS_MARK for entry in entries):
            return
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _LITTER:
                continue
            if entry.is_dir():
                visit(folder / entry.name, (*above, real))
            elif entry.name[entry.name.rfind(".") :].lower() in suffixes:
                found.append(folder / entry.name)

    visit(folder, ())
    return found


def matching(pattern: Path) -> list[Path]:
    """The files that a name such as ``*.jpg`` stands for. Windows shells leave this to the program."""
    found = pattern.parent.glob(pattern.name) if "*" in pattern.name and "**" not in pattern.name else ()
    return sorted((path for path in found if not path.name.startswith(".")), key=lambda path: natural_key(path.name))
