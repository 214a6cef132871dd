"""From the photos of a lot to its record, and from more trays to more of it."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cottoneye import __version__
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, as_paths, file_hash
from cottoneye.core.progress import Progress, silent
from cottoneye.data.copies import Copies, survey
from cottoneye.data.trained_on import recognised
from cottoneye.media.barcodes import read_barcodes
from cottoneye.media.images import list_images, read_image
from cottoneye.messages import Message
from cottoneye.runtime import appearance
from cottoneye.runtime.detector import Detector, as_detector
from cottoneye.runtime.finder.finder import Finder, as_finder
from cottoneye.runtime.finder.kinds import SEED
from cottoneye.runtime.finder.region import Region
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.details import Details
from cottoneye.seeds.fit import unlike
from cottoneye.seeds.photo_files import require_photos
from cottoneye.seeds.record import ROW, Lot, ModelFacts, Photo, check_limit, grade_number
from cottoneye.seeds.rows import rows_of

MAX_SEEDS = 200_000

log = logging.getLogger(__name__)


def grade_photos(
    photos: StrPath | Iterable[StrPath],
    model: StrPath | Detector,
    *,
    limit_percent: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    barcode: bool = False,
    details: Details | None = None,
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    progress: Progress = silent,
) -> Lot:
    """The record of a lot, with nothing written yet."""
    check_limit(limit_percent)
    paths = _listed(sources := as_paths(photos))
    detector = as_detector(model)
    card, sound, used = detector.card, _sound_grade(detector, sound), _finder(detector, finder, region)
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
    name = name or _default_name(sources, paths)
    name = _barcode_name(paths[0], name) if barcode else name
    lot = Lot(name, card.classes, sound, limit_percent, facts, [], np.zeros(0, ROW), details=details or Details())
    lot.photos, lot.seeds = _graded(lot, paths, detector, used, progress)
    return lot


def add_trays(
    lot: Lot,
    photos: StrPath | Iterable[StrPath],
    model: StrPath | Detector,
    *,
    finder: StrPath | Finder | None = None,
    progress: Progress = silent,
) -> None:
    """Grade more photos into a `lot`, with the model and region that it was graded with. Its reviews are kept."""
    paths, detector = _listed(as_paths(photos)), as_detector(model)
    if file_hash(detector.path) != lot.model.sha256:
        raise InputError("other_model", detector.path, name=lot.model.name)
    used = _finder(detector, finder, None).within(lot.model.region)
    if detector.card.kind == "taught" and lot.model.finder_sha256 not in (None, used.sha256):
        raise InputError("not_the_lots_finder")
    lot.extend(*_graded(lot, paths, detector, used, progress))
    if detector.card.kind == "taught" and lot.model.finder_sha256 is None:  # Its first trays met an earlier finder.
        lot.model = replace(lot.model, other_finder=True)
    if detector.confidence != detector.card.threshold:
        lot.model = replace(lot.model, confusion=None)


def lots_in(sources: list[StrPath]) -> dict[str, list[Path]]:
    """If the one source is a folder, the photos of each subfolder by its name, and the loose ones by the folder's."""
    found: dict[str, list[Path]] = {}
    if len(sources) == 1 and (folder := Path(sources[0])).is_dir():
        own = folder.resolve().name
        own = f"{own} (1)" if (folder / own).is_dir() else own
        for path in list_images(folder):
            first, *below = path.relative_to(folder).parts
            found.setdefault(first if below else own, []).append(path)
    return found


def _listed(sources: list[Path]) -> list[Path]:
    """Sources are listed one by one, so that a photo which two of them name is flagged like any other copy."""
    if not (paths := [path for source in sources for path in list_images(source)]):
        raise InputError("no_photos")
    return paths


def _graded(
    lot: Lot, paths: list[Path], detector: Detector, finder: Finder, progress: Progress
) -> tuple[list[Photo], np.ndarray]:
    """The photos and rows that `paths` add to the `lot`. A copy of any photo, old or new, adds no rows."""
    require_photos(lot)
    earlier = [number for number, photo in enumerate(lot.photos) if photo.copy_of is None]
    prints, look_alikes = survey([*(lot.photos[number].path for number in earlier), *paths], progress)
    copies, numbers = Copies(prints, look_alikes), [*earlier, *range(len(lot.photos), len(lot.photos) + len(paths))]
    for at, number in enumerate(earlier):
        copies.counts(at, _grades(lot.seeds[lot.seeds["photo"] == number]))

    def look(_: int, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = rows_of(image, detector, finder, lot.sound_number)
        return rows, appearance.describe(image, rows["xyxy"][rows["kind"] == SEED])

    new = [at for at in copies.files if at >= len(earlier)]
    parts, descriptions, total = [lot.seeds[:0]], [], len(lot.seeds)
    for step, (rows, described) in each_photo([prints[at].sample.path for at in new], look, "Grading", progress):
        rows["photo"] = numbers[new[step]]
        if copies.counts(new[step], _grades(rows)):
            if (total := total + len(rows)) > MAX_SEEDS:
                raise InputError("lot_too_large", max_seeds=MAX_SEEDS)
            parts.append(rows)
            descriptions.append(described)
    seeds = np.concatenate(parts)
    if (whole := seeds["kind"] == SEED).any():
        seeds["unlike"][whole] = unlike(detector.card, lot.sound_number, seeds[whole], np.concatenate(descriptions))

    photos, taught_from = [], recognised(detector.card.fingerprints, prints)
    for at, path in enumerate(paths, len(earlier)):
        digest, sample, original = prints[at].digest.hex(), prints[at].sample, copies.original_of(at)
        copy_of = None if original is None else numbers[original]
        photos.append(Photo(path, digest, sample.width, sample.height, copy_of, taught_from[at]))
    return photos, seeds


def _grades(rows: np.ndarray) -> set[int]:
    return set(rows["called"][rows["kind"] == SEED].tolist())


def _barcode_name(path: Path, otherwise: str) -> str:
    if len(texts := read_barcodes(read_image(path))) == 1:
        return texts[0]
    log.warning(Message("several_barcodes" if texts else "no_barcode", file=path.name, name=otherwise))
    return otherwise


def _default_name(sources: list[Path], paths: list[Path]) -> str:
    """That of the one folder or photo that was named, or else of the first photo's folder."""
    if len(sources) == 1 and sources[0].is_dir():
        return sources[0].resolve().name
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
