"""`grade`: from the photos of a lot to its record, table and report."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cottoneye import __version__
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, atomic, file_hash, output_folder
from cottoneye.core.progress import Progress, silent
from cottoneye.data.copies import Copies, survey
from cottoneye.data.trained_on import recognised
from cottoneye.media.images import list_images
from cottoneye.messages import LANGUAGES, Language
from cottoneye.runtime import appearance
from cottoneye.runtime.detector import Detector, as_detector
from cottoneye.runtime.finder.finder import Finder, as_finder
from cottoneye.runtime.finder.kinds import SEED
from cottoneye.runtime.finder.region import Region
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.fit import unlike
from cottoneye.seeds.record import Lot, ModelFacts, Photo, check_limit, grade_number
from cottoneye.seeds.report import write_report, write_table
from cottoneye.seeds.rows import rows_of
from cottoneye.seeds.verdict import Assessment, Verdict, assess

RESULTS = RECORD, TABLE, REPORT = "lot.json", "seeds.csv", "report.html"
MAX_SEEDS = 200_000


@dataclass(frozen=True)
class Graded:
    folder: Path
    lot: Lot
    assessment: Assessment

    @property
    def verdict(self) -> Verdict | None:
        return self.assessment.verdict

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def to_json(self, language: Language = "en") -> dict[str, Any]:
        lot, result = self.lot, self.assessment
        return {
            "name": lot.name,
            "verdict": result.verdict,
            "limit_percent": lot.limit_percent,
            "sound": lot.sound,
            "seeds": result.seeds,
            "basis": "checked" if result.checked else "machine",
            "analysts": result.analysts,
            "reviewed": result.reviewed,
            "removed": result.removed,
            "to_check": len(result.to_check),
            "counts": result.counts,
            "pieces": result.matter["piece"],
            "other": result.matter["other"],
            "unsplit": result.matter["unsplit"],
            "shares": {grade: count / max(result.seeds, 1) for grade, count in result.counts.items()},
            "damaged_seen": result.seen_share,
            "damaged": result.damaged and asdict(result.damaged) | {"estimated": result.estimated},
            **{
                kind: [{"code": note.code, "text": note.text(language)} for note in getattr(result, kind)]
                for kind in ("reasons", "remedies", "warnings")
            },
            "photos": [
                {
                    "path": str(photo.path),
                    "counts": counts,
                    "copy_of": None if photo.copy_of is None else str(lot.photos[photo.copy_of].path),
                }
                for photo, counts in zip(lot.photos, result.photo_counts, strict=True)
            ],
            "record": str(self.folder / RECORD),
            "table": str(self.folder / TABLE),
            "report": str(self.report),
        }


def grade(
    photos: StrPath | Iterable[StrPath],
    model: StrPath | Detector,
    *,
    limit_percent: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    language: Language = "en",
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Graded:
    """Grade the photos of one lot, and write its record, table and report to `out`.

    There is a verdict only if `limit_percent`, the highest damaged share that may pass, is given. `sound` names the
    undamaged grade in place of the card's, and `finder` and `region` replace those that a taught model holds.
    """
    _check_language(language)
    folder = output_folder(out, "grade", RESULTS, overwrite)
    lot = grade_photos(
        photos,
        model,
        limit_percent=limit_percent,
        sound=sound,
        name=name,
        finder=finder,
        region=region,
        progress=progress,
    )
    return write_lot(lot, language=language, out=folder, overwrite=overwrite, progress=progress)


def grade_photos(
    photos: StrPath | Iterable[StrPath],
    model: StrPath | Detector,
    *,
    limit_percent: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    progress: Progress = silent,
) -> Lot:
    """The record of a lot, with nothing written yet."""
    check_limit(limit_percent)
    # Sources are listed one by one, so that a photo which two of them name is flagged like any other copy.
    sources = [photos] if isinstance(photos, str | os.PathLike) else list(photos)
    if not (paths := [path for source in sources for path in list_images(source)]):
        raise InputError("no_photos")
    detector = as_detector(model)
    card = detector.card
    sound = _sound_grade(detector, sound)
    used = _finder(detector, finder, region)
    prints, look_alikes = survey(paths, progress)
    copies = Copies(prints, look_alikes)

    parts, descriptions, total = [], [], 0

    def look(_: int, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = rows_of(image, detector, used, card.classes.index(sound))
        return rows, appearance.describe(image, rows["xyxy"][rows["kind"] == SEED])

    for at, (rows, described) in each_photo([paths[number] for number in copies.files], look, "Grading", progress):
        rows["photo"] = number = copies.files[at]
        if not copies.counts(number, set(rows["called"][rows["kind"] == SEED].tolist())):
            continue
        if (total := total + len(rows)) > MAX_SEEDS:
            raise InputError("lot_too_large", max_seeds=MAX_SEEDS)
        parts.append(rows)
        descriptions.append(described)
    seeds = np.concatenate(parts)
    whole = seeds["kind"] == SEED
    seeds["unlike"][whole] = unlike(card, card.classes.index(sound), seeds[whole], np.concatenate(descriptions))

    taught_from = recognised(card.fingerprints, prints)
    entries = [
        Photo(path, each.digest.hex(), each.sample.width, each.sample.height, copies.original_of(number), taught)
        for number, (path, each, taught) in enumerate(zip(paths, prints, taught_from, strict=True))
    ]
    facts = ModelFacts(
        name=detector.path.name,
        sha256=file_hash(detector.path),
        kind=card.kind,
        trained_on=card.trained_on,
        drawn=card.drawn,
        band_edges=card.band_edges,
        # The card's mistakes were counted at its own threshold, and do not hold at another.
        confusion=card.confusion if detector.confidence == card.threshold else None,
        single_photo_grades=card.single_photo_grades,
        design_effect=card.design_effect,
        finder_sha256=used.sha256,
        other_finder=card.kind == "taught" and used.sha256 != card.finder_sha256,
        region=used.region,
        cottoneye=__version__,
    )
    return Lot(name or _default_name(sources, paths), card.classes, sound, limit_percent, facts, entries, seeds)


def write_lot(
    lot: Lot,
    *,
    language: Language = "en",
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Graded:
    """Write the record, table and report of a lot as it stands, reviews included."""
    _check_language(language)
    folder = output_folder(out, "grade", RESULTS, overwrite)
    assessment = assess(lot)
    # The table may be open in a spreadsheet. If it cannot be replaced, neither are the others.
    with atomic(folder / REPORT) as report:
        write_report(lot, assessment, report, language, progress)
        write_table(lot, folder / TABLE)
        lot.save(folder / RECORD)
    return Graded(folder, lot, assessment)


def rebuild(
    record: StrPath,
    *,
    limit_percent: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    language: Language = "en",
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Graded:
    """Write the results of a saved lot afresh. A limit, sound grade or name that is given replaces the record's."""
    lot = Lot.open(record)
    changes = {"limit_percent": limit_percent, "sound": sound, "name": name}
    lot = replace(lot, **{key: value for key, value in changes.items() if value is not None})  # type: ignore[arg-type]
    return write_lot(lot, language=language, out=out, overwrite=overwrite, progress=progress)


def _check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise InputError("unknown_language", language=language, languages=", ".join(LANGUAGES))


def _default_name(sources: list[StrPath], paths: list[Path]) -> str:
    """That of the one folder or photo that was named, or else of the first photo's folder."""
    if len(sources) == 1 and Path(sources[0]).is_dir():
        return Path(sources[0]).resolve().name
    return paths[0].stem if len(paths) == 1 else paths[0].parent.resolve().name


def _sound_grade(detector: Detector, sound: str | None) -> str:
    if len(detector.classes) < 2:
        raise InputError("single_class", detector.path)
    if (sound := sound or detector.card.sound) is None:
        raise InputError("no_sound_grade", detector.path, classes=", ".join(detector.classes))
    return detector.classes[grade_number(detector.classes, sound)]


def _finder(detector: Detector, finder: StrPath | Finder | None, region: Region | None) -> Finder:
    if not detector.finder:
        if finder is not None or region is not None:
            raise InputError("trained_takes_no_finder", detector.path)
        return Finder(engine=detector.engine.name)
    used = detector.finder if finder is None else as_finder(finder, None)
    return used.within(region or used.region or detector.card.region)
