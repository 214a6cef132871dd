"""Reading users' text, and writing results without losing or overwriting anything."""

import atexit
import csv
import hashlib
import itertools
import json
import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cottoneye.core.errors import InputError
from cottoneye.messages import Message

StrPath = str | os.PathLike[str]

RESULTS_MARK = ".cottoneye-results"
_RUNS = Path("runs")


def as_paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """Of an argument that takes one path or several."""
    return [Path(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def read_bytes(path: Path, limit_mb: float) -> bytes:
    """The content of a user's file, refused unread if it is larger than `limit_mb`."""
    try:
        size = path.stat().st_size
        if size > limit_mb * 1e6:
            raise InputError("file_too_large", path, size=size / 1000000.0, limit_mb=limit_mb)
        return path.read_bytes()
    except OSError as error:
        raise InputError("unreadable", path, reason=Message(error.strerror or "")) from error


def read_text(path: Path, limit_mb: float) -> str:
    """The text of a user's UTF-8 file, with or without a byte order mark."""
    content = read_bytes(path, limit_mb)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("not_utf8", path, line) from error


def file_hash(path: Path) -> str:
    """SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a hidden path with the same suffix to write to. It becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        try:
            partial.replace(path)
        except PermissionError as error:  # As on Windows, while Excel shows the earlier table.
            problem = "cannot be replaced. Close it if another program has it open"
            raise PermissionError(error.errno, problem, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, document: Any) -> None:
    write_text(path, json.dumps(document, ensure_ascii=False, allow_nan=False) + "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table that Excel opens in any script, and in which text never runs as a formula."""
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(map(_as_text, row) for row in itertools.chain([header], rows))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def unique_stems(paths: Iterable[Path]) -> list[str]:
    """A name for each file's result: its own, numbered where another has it too, in any letter case."""
    stems: list[str] = []
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for path in paths:
        stem = path.stem
        while stem.casefold() in taken:
            repeats[path.stem] += 1
            stem = f"{path.stem}-{repeats[path.stem] + 1}"
        taken.add(stem.casefold())
        stems.append(stem)
    return stems


def refuse_overwrite(paths: Iterable[Path], overwrite: bool) -> None:
    """Stop, before any work is done, if a job would replace one of `paths` unasked."""
    for path in paths:
        if not overwrite and path.exists():
            raise InputError("earlier_result", path)


def refuse_own_output(files: Sequence[Path], written: Sequence[Path]) -> None:
    """Stop if one of a job's input `files` lies in a folder that it would write into."""
    for folder in (folder.resolve() for folder in written if folder.exists()):
        if inside := next((file for file in files if file.resolve().is_relative_to(folder)), None):
            raise InputError("source_in_output", inside)


def mark_as_results(folder: Path) -> None:
    """Keep the pictures in `folder` from being taken for photos when a folder above it is searched."""
    write_text(folder / RESULTS_MARK, "cottoneye does not look for photos in this folder, as it holds results.\n")


def holds_results(folder: Path) -> bool:
    return (folder / RESULTS_MARK).exists()


def clear_pictures(folder: Path) -> None:
    """Remove what an overwritten run drew in `folder`, which would pass for the new run's."""
    if holds_results(folder):
        for path in [*folder.glob("*.jpg"), *folder.glob("*.mp4")]:
            path.unlink()


def _claim_folder(job: str) -> Path:
    """Creating the folder keeps it from a job that starts at the same time. It goes again if it stays empty."""
    folder = _RUNS / job
    with suppress(OSError):  # A job that has something to write will say why it cannot.
        for number in itertools.count(2):
            try:
                folder.mkdir()
                break
            except FileExistsError:
                folder = _RUNS / f"{job}-{number}"
        atexit.register(_remove_if_empty, folder.absolute())
        if not holds_results(_RUNS):  # It was there before, and may hold the user's photos too.
            mark_as_results(folder)
    return folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if all(path.name == RESULTS_MARK for path in folder.iterdir()):
            shutil.rmtree(folder)


def output_folder(out: StrPath | None, job: str, results: Iterable[str], overwrite: bool = False) -> Path:
    """The folder for a job's `results`: `out`, or else the first unused of ``runs/JOB``, ``runs/JOB-2``, ..."""
    with suppress(OSError):
        if (out is None or Path(out).is_relative_to(_RUNS)) and not _RUNS.exists():
            mark_as_results(_RUNS)
    if out is None:
        return _claim_folder(job)
    folder = Path(out)
    if folder.exists() and not folder.is_dir():
        raise InputError("out_is_a_file", folder)
    refuse_overwrite((folder / name for name in results), overwrite)
    return folder
