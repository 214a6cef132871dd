"""The one way in which a stored document is read, and in which a result becomes JSON."""

import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.messages import Message

Stored = TypeVar("Stored")


def read_versioned(
    document: Any, kind: type[Stored], newest: int, name: str, path: Path, key: str = "format_version"
) -> Stored:
    """A parsed document as `kind`, checked against its annotations. `name` is the format's code in the catalogue.

    Fields that a later version added have defaults, so every earlier version opens too.
    """
    what = Message(name)
    version = document.get(key) if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError("no_version", path, what=what, key=key, newest=newest)
    if version > newest:
        raise InputError("newer_version", path, what=what, version=version, newest=newest)
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise damaged(name, path, error) from error


def damaged(name: str, path: Path, cause: object) -> InputError:
    return InputError("damaged_file", path, what=Message(name), cause=cause)


def as_json(result: Any, **options: Any) -> Any:
    """Plain lists and dicts: a result's own `to_json`, which takes the `options`, or else its fields."""
    return msgspec.to_builtins(result.to_json(**options) if hasattr(result, "to_json") else result, enc_hook=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, InputError):
        return {"path": str(value.path), "code": value.code, "problem": value.problem}
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else os.fspath(value)
