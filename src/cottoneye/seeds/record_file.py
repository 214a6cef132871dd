"""A lot record on disk. See docs/lot-method.md for the format."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Meta, Raw, Struct, to_builtins
from msgspec.json import encode

from cottoneye.core.card import confusion_fits
from cottoneye.core.errors import InputError
from cottoneye.core.files import write_bytes
from cottoneye.core.stored import damaged, read_versioned
from cottoneye.data.formats.documents import read_json
from cottoneye.messages import Message
from cottoneye.runtime.finder.kinds import KINDS, SEED
from cottoneye.seeds.details import Details
from cottoneye.seeds.record import ROW, UNLIKE, Count, Edit, Lot, ModelFacts, Photo, grade_number

FORMAT_VERSION = 2
_Number = Annotated[float, Meta(ge=-1e9, le=1e9)]


class _Seed(Struct):
    photo: Count
    box: tuple[_Number, _Number, _Number, _Number]
    called: str | None
    confidence: _Number
    unlike: Literal[UNLIKE]  # type: ignore[valid-type]
    grade: str | None
    reviewed: bool
    kind: Literal[KINDS] = KINDS[SEED]  # type: ignore[valid-type]
    may_hide: Count = 0


class _Photo(Struct):
    path: str
    sha256: str
    width: Count
    height: Count
    copy_of: Count | None
    taught_from: bool
    from_record: str | None


class _Record(Struct):
    format_version: int
    name: str
    created: str
    grades: list[str]
    sound: str
    limit_percent: float | None
    model: ModelFacts
    photos: list[_Photo]
    seeds: list[_Seed]
    edits: list[Edit]
    details: Details = Details()


# A review saves after every key, so each lot's rows are kept as they were last written, with their grades' names.
_written: WeakKeyDictionary[Lot, tuple[list[str], np.ndarray, list[bytes]]] = WeakKeyDictionary()


def write(lot: Lot, path: Path) -> None:
    photos = [_stored_photo(photo, path.parent) for photo in lot.photos]
    # msgspec writes only what it read, so these are made afresh with the fields that an earlier format lacked.
    model, edits = replace(lot.model), [replace(edit) for edit in lot.edits]
    facts = lot.name, lot.created, lot.grades, lot.sound, lot.limit_percent, model
    record = _Record(FORMAT_VERSION, *facts, photos, [], edits, replace(lot.details))
    del (document := to_builtins(record, enc_hook=np.generic.item))["seeds"]
    write_bytes(path, b'%b, "seeds": [\n%b\n]}\n' % (_encoded(document)[:-1], b",\n".join(_seed_lines(lot))))


def _encoded(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, allow_nan=False).encode(errors="backslashreplace")


def _seed_lines(lot: Lot) -> list[bytes]:
    grades, before, lines = _written.get(lot, ([], lot.seeds[:0], []))
    kept = min(len(before), len(lot.seeds)) if grades == lot.grades else 0
    changed = np.append(np.flatnonzero(before[:kept] != lot.seeds[:kept]), np.arange(kept, len(lot.seeds)))
    lines = lines[:kept] + [b""] * (len(lot.seeds) - kept)
    names: list[Any] = [Raw(_encoded(name)) for name in (*lot.grades, None)]  # msgspec refuses some folders' names.
    rows = lot.seeds[changed]
    for at, box, row in zip(changed.tolist(), rows["xyxy"].astype(float).round(1).tolist(), rows.tolist(), strict=True):
        photo, _, called, confidence, unlike, grade, reviewed, kind, may_hide = row
        call = names[called], confidence, UNLIKE[unlike], names[grade], reviewed
        lines[at] = encode(_Seed(photo, box, *call, KINDS[kind], may_hide))
    _written[lot] = lot.grades.copy(), lot.seeds.copy(), lines
    return lines


def read(path: Path) -> Lot:
    record = read_versioned(read_json(path), _Record, FORMAT_VERSION, "lot_record", path)
    try:
        photos, seeds = [_photo(entry, path.parent) for entry in record.photos], _rows(record)
        facts = record.name, record.grades, record.sound, record.limit_percent, record.model
        lot = Lot(*facts, photos, seeds, record.created, record.edits, details=record.details)
    except InputError as error:
        raise damaged("lot_record", path, error) from error
    copied = [photo.copy_of for photo in photos if photo.copy_of is not None]
    edited = [seed for edit in lot.edits for seed in edit.seeds]
    added = [photo for edit in lot.edits for photo in edit.photos]
    if (
        max([*seeds["photo"], *copied], default=-1) >= len(photos)
        or max(edited, default=-1) >= len(seeds)
        or added != list(range(len(photos) - len(added), len(photos)))
    ):
        raise damaged("lot_record", path, Message("dangling_reference"))
    if not confusion_fits(lot.model.confusion, lot.model.band_edges, lot.grades):
        raise damaged("lot_record", path, Message("confusion_misfit"))
    return lot


def _stored_photo(photo: Photo, folder: Path) -> _Photo:
    relative = None
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        relative = Path(os.path.relpath(photo.path, folder)).as_posix()
    facts = photo.sha256, photo.width, photo.height, photo.copy_of, photo.taught_from
    return _Photo(str(photo.path.absolute()), *facts, relative)


def _photo(entry: _Photo, folder: Path) -> Photo:
    path = Path(entry.path)
    if entry.from_record and (moved := Path(os.path.normpath(folder / entry.from_record))).is_file():
        path = moved
    return Photo(path, entry.sha256, entry.width, entry.height, entry.copy_of, entry.taught_from)


def _rows(record: _Record) -> np.ndarray:
    no_seed = len(record.grades)

    def row(seed: _Seed) -> tuple:
        called, grade = (
            no_seed if one is None else grade_number(record.grades, one) for one in (seed.called, seed.grade)
        )
        unlike, kind = UNLIKE.index(seed.unlike), KINDS.index(seed.kind)
        return seed.photo, seed.box, called, seed.confidence, unlike, grade, seed.reviewed, kind, seed.may_hide

    seeds = np.array([row(seed) for seed in record.seeds], ROW)
    # Only a review can have put a seed there or changed its grade.
    changed = (seeds["grade"] != seeds["called"]) | (seeds["called"] == no_seed)
    seeds["reviewed"] |= np.where(seeds["kind"] == SEED, changed, seeds["grade"] != no_seed)
    return seeds
