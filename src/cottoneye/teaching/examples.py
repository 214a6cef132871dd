"""The seeds to teach from: found in photos that were sorted by grade, or reviewed in a lot."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, as_paths
from cottoneye.core.progress import Progress
from cottoneye.counting.numbering import by_kind
from cottoneye.data.copies import survey
from cottoneye.data.fingerprints import Fingerprint
from cottoneye.media.folders import list_files
from cottoneye.media.images import IMAGE_SUFFIXES, list_images
from cottoneye.messages import Message
from cottoneye.runtime.appearance import describe
from cottoneye.runtime.crops import CROP_PX, cut
from cottoneye.runtime.finder.finder import Finder, outline_boxes
from cottoneye.runtime.finder.kinds import OTHER, SEED, seed_sized
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.pictures import read_photo
from cottoneye.seeds.record import Lot, grade_number

log = logging.getLogger(__name__)

MAX_SEEDS = 20_000
MAX_GRADES = 50
_MAX_LITTER = 1000


@dataclass(frozen=True, eq=False)
class Examples:
    """Arrays by seed hold the sorted photos' seeds first, and then the reviewed ones, which have no `photo`."""

    crops: np.ndarray
    descriptions: np.ndarray
    xyxy: np.ndarray
    outlines: np.ndarray
    grade: np.ndarray
    photo: np.ndarray
    paths: list[Path]
    photo_grade: np.ndarray
    missed: np.ndarray
    """For each grade, the photos in which no seed was found. Each stands for one missed seed."""
    prints: list[Fingerprint]
    litter: np.ndarray
    """Crops of what is no seed: all that lies on the empty trays, and what analysts removed."""


def sorted_photos(source: StrPath | Mapping[str, StrPath | Iterable[StrPath]]) -> dict[str, list[Path]]:
    """The photos of each grade."""
    photos: dict[str, list[Path]] = {}
    for name, sources in (source if isinstance(source, Mapping) else _by_subfolder(Path(source))).items():
        grade = unicodedata.normalize("NFC", name)
        if not grade.strip() or grade in photos:
            raise InputError("grade_needs_name", name=name)
        if not (paths := as_paths(sources)):
            raise InputError("grade_without_photos", grade=grade)
        photos[grade] = list_images(paths)
    where = None if isinstance(source, Mapping) else source
    if len(photos) < 2:
        raise InputError("too_few_grades", where)
    if len(photos) > MAX_GRADES:
        raise InputError("too_many_grades", where, count=len(photos), max_grades=MAX_GRADES)
    if sum(map(len, photos.values())) > MAX_SEEDS:
        raise InputError("too_many_photos", where, max_seeds=MAX_SEEDS)
    return photos


def gather(
    photos: dict[str, list[Path]], lots: Sequence[Lot], empty_trays: Sequence[Path], finder: Finder, progress: Progress
) -> Examples:
    grades = list(photos)
    grade_of = [number for number, paths in enumerate(photos.values()) for _ in paths]
    every_path = [path for paths in photos.values() for path in paths]
    prints, originals = survey(every_path, progress)
    usable = _without_copies(prints, originals, grade_of)

    parts: list[tuple[np.ndarray, ...]] = []
    with_seeds: list[int] = []
    empty: list[int] = []
    untidy: list[str] = []
    total = 0

    def keep(image: np.ndarray, seeds: Detections) -> None:
        nonlocal total
        if (total := total + len(seeds)) > MAX_SEEDS:
            raise InputError("too_many_seeds", max_seeds=MAX_SEEDS)
        parts.append((cut(image, seeds), describe(image, seeds.xyxy), seeds.xyxy, seeds.edges, seeds.class_id))

    def find(_: int, image: np.ndarray) -> tuple[np.ndarray, Detections]:
        found = finder.outline(image)
        return image, found[by_kind(found)]

    for at, (image, found) in each_photo([every_path[number] for number in usable], find, "Finding seeds", progress):
        number, seeds = usable[at], found[found.class_id == SEED]
        if len(seeds):
            keep(image, Detections.outlined(seeds.edges, class_id=np.full(len(seeds), grade_of[number])))
        (with_seeds if len(seeds) else empty).append(number)
        if len(seeds) and _may_be_seed(found, seeds).any():
            untidy.append(str(every_path[number]))
    if untidy:
        log.warning(Message("untidy_photos", untidy=untidy))
    if empty:
        log.warning(Message("photos_without_seeds", photos=[str(every_path[number]) for number in empty]))
    photo_grade = np.array(grade_of)[with_seeds]
    if lacking := [grade for number, grade in enumerate(grades) if number not in photo_grade]:
        raise InputError("grades_without_seeds", lacking=lacking)
    photo = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])

    learned = [prints[number] for number in with_seeds]
    litter = [np.zeros((0, CROP_PX, CROP_PX, 3), np.uint8)]
    for path, image, reviewed in _reviewed(lots, grades, {each.digest.hex() for each in prints}):
        reviewed.outlines = outline_boxes(reviewed.xyxy, finder.outline(image))[0]
        removed = reviewed.class_id == len(grades)
        litter.append(cut(image, reviewed[removed][:_MAX_LITTER]))
        if not removed.all():
            keep(image, reviewed[~removed])
            learned += survey([path], progress)[0]
    for _, (image, found) in each_photo(empty_trays, find, "Finding seeds", progress):
        litter.append(cut(image, found[found.confidence > 0][:_MAX_LITTER]))
    crops, descriptions, xyxy, edges, grade = map(np.concatenate, zip(*parts, strict=True))
    missed = np.bincount(np.array(grade_of)[empty], minlength=len(grades))
    paths = [every_path[number] for number in with_seeds]
    some_litter = np.random.default_rng(0).permutation(np.concatenate(litter))[:_MAX_LITTER]
    return Examples(crops, descriptions, xyxy, edges, grade, photo, paths, photo_grade, missed, learned, some_litter)


def _may_be_seed(found: Detections, seeds: Detections) -> np.ndarray:
    sized = seed_sized(found, np.median(outlines.areas(seeds.edges)))
    return np.where(found.class_id == OTHER, sized, found.class_id != SEED)


def _by_subfolder(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError("no_sorted_folder", folder)
    photos: dict[str, list[Path]] = {}
    loose = []
    for path in list_files(folder, IMAGE_SUFFIXES):
        if path.parent == folder:
            loose.append(path.name)
        else:
            photos.setdefault(path.relative_to(folder).parts[0], []).append(path)
    if loose and photos:
        log.warning(Message("photos_in_no_grade", loose=loose))
    subfolders = (path.name for path in sorted(folder.iterdir()) if path.is_dir() and not path.name.startswith("."))
    if bare := [name for name in subfolders if name not in photos]:
        log.warning(Message("folders_without_photos", bare=bare))
    return photos


def _without_copies(prints: list[Fingerprint], originals: dict[int, int], grade_of: list[int]) -> list[int]:
    """The photos to use. A copy would be scored as if it were new, and one file in two grades has no known grade."""
    repeated = {copy: original for copy, original in originals.items() if grade_of[copy] == grade_of[original]}
    torn = {c: o for c, o in originals.items() if c not in repeated and prints[c].digest == prints[o].digest}
    for pairs, code in ((repeated, "given_twice"), (torn, "in_two_grades")):
        if pairs:
            log.warning(
                Message(code, photos=[f"{prints[c].sample.path} = {prints[o].sample.path}" for c, o in pairs.items()])
            )
    return sorted(set(range(len(prints))) - {*repeated, *torn, *torn.values()})


def _reviewed(lots: Sequence[Lot], grades: list[str], known: set[str]) -> Iterator[tuple[Path, np.ndarray, Detections]]:
    """Each new photo that has reviews, with their boxes and grades. The last lot to have a photo counts.

    What is no seed has the number after the last grade's.
    """
    for lot in reversed(lots):
        seeds = lot.seeds[lot.seeds["reviewed"] & ~lot.patches()]
        if not len(seeds):
            log.warning(Message("lot_without_reviews", name=lot.name))
        for number in np.unique(seeds["photo"]):
            photo, own = lot.photos[number], seeds[seeds["photo"] == number]
            # A removed box that lies on a seed showed that seed a second time, and no litter.
            graded = lot.seeds["xyxy"][(lot.seeds["photo"] == number) & (lot.seeds["grade"] != lot.no_seed)]
            smaller = np.minimum(boxes.areas(own["xyxy"])[:, None], boxes.areas(graded))
            own = own[(own["grade"] != lot.no_seed) | (boxes.shared_areas(own["xyxy"], graded) <= smaller / 2).all(1)]
            if photo.sha256 not in known:
                known.add(photo.sha256)
                numbers = [
                    len(grades) if grade == lot.no_seed else grade_number(grades, lot.grades[grade])
                    for grade in own["grade"]
                ]
                yield photo.path, read_photo(photo), Detections(own["xyxy"], class_id=numbers)
            else:
                log.warning(Message("learned_already", file=photo.path, name=lot.name))
