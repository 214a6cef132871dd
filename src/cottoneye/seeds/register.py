"""The register: every lot record under a folder. An index there makes it quick, and may be deleted."""

import json
import os
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cottoneye import __version__
from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress, silent
from cottoneye.messages import LANGUAGES, catalogue

RECORD, INDEX = "lot.json", ".register.sqlite"
_MAX_DEPTH = 6
# Another release may assess a lot otherwise. The number is raised with any change of `Entry` or of the method.
_MADE_BY = f"1 {__version__}"


@dataclass(frozen=True)
class Entry:
    """A lot as its record stands. Shares are from 0 to 1, and None where the verdict is withheld."""

    record: str
    name: str
    created: str
    details: dict[str, str]
    verdict: str | None
    checked: bool
    drawn: bool
    """Whether the model has seen only drawings."""
    limit_percent: float | None
    seeds: int
    share: float | None
    estimated: bool
    low: float | None
    high: float | None
    identity: str
    """The same in every copy of one lot's record."""
    changed_ns: int

    @cached_property
    def words(self) -> str:
        verdicts = (catalogue(language)[self.verdict or "no_limit"] for language in LANGUAGES)
        return _folded("\n".join([self.name, self.created[:10], *self.details.values(), *verdicts]))


def search(entries: Iterable[Entry], text: str) -> list[Entry]:
    """Those that hold every word of `text` in their name, date, details or verdict, in any letter case."""
    if not (words := _folded(text).split()):
        return list(entries)
    # In Chinese, the word for a pass lies within that for a fail.
    verdicts = {_folded(catalogue(language)["pass"]) for language in LANGUAGES}.intersection(words)
    return [
        one for one in entries if all(word in one.words for word in words) and (not verdicts or one.verdict == "pass")
    ]


def latest(entries: Iterable[Entry]) -> list[Entry]:
    """Newest first. Of the copies of one lot's record, the one that was changed last stands for it."""
    each = {entry.identity: entry for entry in sorted(entries, key=lambda entry: entry.changed_ns)}
    return sorted(each.values(), key=lambda entry: (entry.created, entry.changed_ns), reverse=True)


def read_folder(folder: Path, errors: list[InputError], progress: Progress = silent) -> list[Entry]:
    """Only the records that the index lacks, or that have changed, are opened. Bad ones go into `errors`."""
    known, found, root = _indexed(folder / INDEX), dict(_records(str(folder))), os.path.join(folder, "")  # noqa: PTH118
    rows = {path: known[key] for path, stamp in found.items() if known.get(key := _key(path, root), "")[:1] == (stamp,)}
    gone = known.keys() - {_key(path, root) for path in rows}
    stale, fresh = [path for path in found if path not in rows], {}
    try:
        for number, path in enumerate(stale):
            progress("Reading lots", number, len(stale))
            try:
                rows[path] = fresh[_key(path, root)] = found[path], json.dumps(_summary(Path(path)))
            except InputError as error:
                errors.append(error)
    finally:
        if fresh or gone:
            _remember(folder / INDEX, fresh, gone, anew=not known)
    summaries = json.loads(f"[{','.join(summary for _, summary in rows.values())}]")
    return [Entry(path, *summary) for path, summary in zip(rows, summaries, strict=True)]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _key(path: str, root: str) -> bytes:
    return os.fsencode(path.removeprefix(root))


def _records(folder: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each record's path, and a stamp that changes with it. Paths stay texts, as `Path` would double the time."""
    with suppress(OSError):
        status = os.stat(path := os.path.join(folder, RECORD))  # noqa: PTH116, PTH118
        yield path, f"{_MADE_BY} {status.st_mtime_ns} {status.st_size}"
        if depth:  # Below a lot lie only its photos.
            return
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries if depth < _MAX_DEPTH else ():
            if not entry.name.startswith(".") and entry.is_dir():
                yield from _records(entry.path, depth + 1)


def _summary(path: Path) -> list[object]:
    """The fields of `Entry` after the first."""
    from cottoneye.seeds.record import Lot
    from cottoneye.seeds.verdict import assess

    result = assess(lot := Lot.open(path))
    share, low, high = vars(result.damaged).values() if result.damaged else (None,) * 3
    facts = lot.name, lot.created, lot.details.given(), result.verdict, bool(result.checked), lot.model.drawn
    identity = " ".join([lot.created, lot.model.sha256, *(photo.sha256 for photo in lot.photos[:1])])
    return [
        *facts,
        lot.limit_percent,
        result.seeds,
        share,
        bool(result.estimated),
        low,
        high,
        identity,
        path.stat().st_mtime_ns,
    ]


def _indexed(index: Path) -> dict[bytes, tuple[str, str]]:
    """Nothing, if the index is missing or damaged."""
    if index.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(index)) as database:
            return {path: (stamp, summary) for path, stamp, summary in database.execute("SELECT * FROM lots")}
    return {}


def _remember(index: Path, rows: dict[bytes, tuple[str, str]], gone: Iterable[bytes], anew: bool) -> None:
    """Where the folder cannot be written, the register is only slower."""
    with suppress(OSError, sqlite3.Error):
        if anew:
            index.unlink(missing_ok=True)
        with closing(sqlite3.connect(index)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS lots (path BLOB PRIMARY KEY, stamp TEXT, summary TEXT)")
            database.executemany("DELETE FROM lots WHERE path = ?", ([path] for path in gone))
            database.executemany("REPLACE INTO lots VALUES (?, ?, ?)", ((path, *row) for path, row in rows.items()))
