"""`grade`: from the photos of a lot to its record, table and report."""

import logging
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, atomic, output_folder, refuse_overwrite, unique_stems
from cottoneye.core.progress import Progress, silent
from cottoneye.jobs.lot_photos import add_trays, grade_photos, lots_in
from cottoneye.messages import LANGUAGES, Language, Message
from cottoneye.runtime.detector import Detector, as_detector
from cottoneye.runtime.finder.finder import Finder
from cottoneye.runtime.finder.region import Region
from cottoneye.seeds import photo_files
from cottoneye.seeds.details import Details
from cottoneye.seeds.record import Lot
from cottoneye.seeds.register import RECORD
from cottoneye.seeds.report.content import compose
from cottoneye.seeds.report.pages import as_html, as_pdf
from cottoneye.seeds.report.tables import write_figures, write_table
from cottoneye.seeds.verdict import Assessment, Verdict, assess

RESULTS = _, TABLE, REPORT, PDF, WORKBOOK = RECORD, "seeds.csv", "report.html", "report.pdf", "lot.xlsx"
_PHOTOS = "photos"

log = logging.getLogger(__name__)


class Options(TypedDict, total=False):
    """What `grade_each` passes on for each lot."""

    limit_percent: float | None
    sound: str | None
    barcode: bool
    details: Details | None
    finder: StrPath | Finder | None
    region: Region | None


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

    @property
    def pdf(self) -> Path:
        return self.folder / PDF

    def to_json(self, language: Language = "en") -> dict[str, Any]:
        lot, result = self.lot, self.assessment
        return {
            "name": lot.name,
            "details": lot.details.given(),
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
            "pdf": str(self.pdf),
            "workbook": str(self.folder / WORKBOOK),
        }


def grade(
    photos: StrPath | Lot | Iterable[StrPath | Lot],
    model: StrPath | Detector | None = None,
    *,
    limit_percent: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    barcode: bool = False,
    details: Details | None = None,
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    photos_in: StrPath | None = None,
    language: Language = "en",
    archive: bool = False,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Graded:
    """Grade the photos of one lot, and write its record, tables and reports to `out`.

    There is a verdict only if `limit_percent`, the highest damaged share that may pass, is given. `sound` names the
    undamaged grade in place of the card's, and `finder` and `region` replace those that a taught model holds.
    `barcode` takes the name from the first photo if it can, and `archive` copies the photos to `out`. A folder whose
    photos lie in several subfolders may hold several lots, so it needs a `name`, or else `grade_each`.

    In place of the photos, or beside them, may stand a `Lot` or its lot.json, which is left as it is. Its results are
    written afresh, with its reviews, the photos added as trays, and any limit, grade, name or detail that is given.
    If its own photos have moved, they are sought in the folder `photos_in`.
    """
    _check_language(language)
    record, sources = _record_and_photos(photos)
    if record is None:
        if model is None or photos_in:
            raise UsageError("photos_or_record" if model is None else "only_for_a_record")
        if not name and len(subfolders := lots_in(sources)) > 1:
            raise InputError("several_lots", sources[0], folders=list(subfolders))
        folder = output_folder(out, "grade", RESULTS, overwrite)
        lot = grade_photos(
            sources,
            model,
            limit_percent=limit_percent,
            sound=sound,
            name=name,
            barcode=barcode,
            details=details,
            finder=finder,
            region=region,
            progress=progress,
        )
    else:
        if bool(sources) != (model is not None):
            raise UsageError("trays_need_model")
        if region or barcode or (finder and not sources):
            raise UsageError("not_for_a_record", option="region" if region else "barcode" if barcode else "finder")
        lot = _changed(record, details, limit_percent=limit_percent, sound=sound, name=name)
        folder = output_folder(out, "grade", RESULTS, overwrite)
        if photos_in and (lost := photo_files.locate(lot, photos_in, progress)):
            log.warning(Message("not_located", photos=[photo.path.name for photo in lost]))
        if model is not None:
            add_trays(lot, sources, model, finder=finder, progress=progress)
    return write_lot(lot, language=language, archive=archive, out=folder, overwrite=overwrite, progress=progress)


def grade_each(
    folder: StrPath,
    model: StrPath | Detector,
    *,
    language: Language = "en",
    archive: bool = False,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> list[Graded]:
    """Grade each subfolder as a lot of its own, into a subfolder of `out`. The `options` are as for `grade`."""
    _check_language(language)
    if not (lots := lots_in([folder])):
        raise InputError("each_takes_a_folder", folder)
    stems = unique_stems(Path(f"{name}.lot") for name in lots)
    parent, detector = output_folder(out, "grade", ()), as_detector(model)
    refuse_overwrite((parent / stem / name for stem in stems for name in RESULTS), overwrite)
    # Nothing is written until all are graded, so that one bad photo leaves no half of the job.
    graded = [grade_photos(paths, detector, name=name, progress=progress, **options) for name, paths in lots.items()]
    return [
        write_lot(lot, language=language, archive=archive, out=parent / stem, overwrite=overwrite, progress=progress)
        for lot, stem in zip(graded, stems, strict=True)
    ]


def write_lot(
    lot: Lot,
    *,
    language: Language = "en",
    archive: bool = False,
    out: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Graded:
    """Write the record, tables and reports of a lot as it stands, reviews included."""
    _check_language(language)
    folder = output_folder(out, "grade", RESULTS, overwrite)
    if archive:
        lot = photo_files.archived(lot, folder / _PHOTOS, progress)
    assessment = assess(lot)
    report = compose(lot, assessment, language, progress)
    # Any of these may be open in another program. The record is replaced last, and only if they all were.
    with (
        atomic(folder / RECORD) as record,
        atomic(folder / REPORT) as page,
        atomic(folder / PDF) as pdf,
        atomic(folder / WORKBOOK) as workbook,
    ):
        page.write_bytes(as_html(report))
        pdf.write_bytes(as_pdf(report))
        write_figures(lot, assessment, report, workbook)
        lot.save(record)
        write_table(lot, folder / TABLE)
    return Graded(folder, lot, assessment)


def _record_and_photos(
    given: StrPath | Lot | Iterable[StrPath | Lot],
) -> tuple[StrPath | Lot | None, list[StrPath]]:
    sources = [given] if isinstance(given, str | os.PathLike | Lot) else list(given)
    records = [one for one in sources if isinstance(one, Lot) or Path(one).suffix.lower() == ".json"]
    if records[1:]:
        raise UsageError("one_record_only")
    return next(iter(records), None), [one for one in sources if not isinstance(one, Lot) and one not in records]


def _changed(record: StrPath | Lot, details: Details | None, **changes: Any) -> Lot:
    lot = record.copy() if isinstance(record, Lot) else Lot.open(record)
    changes |= {"details": lot.details.updated(details), "analyst": (details and details.analyst) or None}
    return replace(lot, **{key: value for key, value in changes.items() if value is not None})


def _check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise InputError("unknown_language", language=language, languages=", ".join(LANGUAGES))
