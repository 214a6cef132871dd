"""`teach`: a grader from photos sorted by grade, with no boxes and no PyTorch."""

import logging
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, output_folder, refuse_overwrite, write_bytes
from cottoneye.core.progress import Progress, silent
from cottoneye.data.trained_on import pack
from cottoneye.media.images import list_images
from cottoneye.messages import Message
from cottoneye.metrics.matching import Matches
from cottoneye.runtime import appearance, grader
from cottoneye.runtime.crops import CROP_PX
from cottoneye.runtime.finder.finder import Finder, as_finder
from cottoneye.runtime.finder.region import Region
from cottoneye.seeds.record import Lot, grade_number
from cottoneye.teaching import classifier
from cottoneye.teaching.efficientnet import EfficientNet
from cottoneye.teaching.examples import Examples, gather, sorted_photos
from cottoneye.teaching.folds import NOT_HELD_OUT, folds_by_photo, mistake_dispersion
from cottoneye.teaching.weights import load_second_look

log = logging.getLogger(__name__)

# Finer than a detector's bands at the top, where most of a classifier's calls lie.
BAND_EDGES = [0.6, 0.8, 0.95]
_SUSPECT_CONFIDENCE = 0.8
_ENOUGH_SEEDS = 30


@dataclass(frozen=True)
class Suspect:
    """A teaching seed that a classifier which had not seen its photo took for another grade."""

    path: Path
    number: int
    """Within its photo, as `count` numbers it."""
    xyxy: list[float]
    sorted_as: str
    looks_like: str
    confidence: float


@dataclass(frozen=True)
class Taught:
    path: Path
    card: Card
    suspects: list[Suspect]
    """Seeds that look mis-sorted, the surest first."""

    @property
    def grades(self) -> list[str]:
        return self.card.classes

    @property
    def confusion(self) -> list[list[int]] | None:
        """Held-out counts by true grade (rows) and given grade, or None if there is no honest score."""
        return None if self.card.confusion is None else np.sum(self.card.confusion, 0)[:-1, :-1].tolist()

    @property
    def not_found(self) -> list[int] | None:
        """For each grade, the seeds that the finder missed or that were taken for litter. They count as wrong."""
        return None if self.card.confusion is None else np.sum(self.card.confusion, 0)[:-1, -1].tolist()

    def to_json(self) -> dict[str, Any]:
        return {
            "model": str(self.path),
            "grades": self.grades,
            "sound": self.card.sound,
            **{key: self.card.training[key] for key in ("seeds", "photos")},
            "single_photo_grades": self.card.single_photo_grades,
            "balanced_accuracy": self.card.scores.get("balanced_accuracy"),
            "confusion": self.confusion,
            "not_found": self.not_found,
            "suspects": [vars(suspect) | {"path": str(suspect.path)} for suspect in self.suspects],
        }


def teach(
    source: StrPath | Mapping[str, StrPath | Iterable[StrPath]],
    *,
    sound: str | None = None,
    out: StrPath | None = None,
    backbone: StrPath | None = None,
    lots: Sequence[Lot | StrPath] = (),
    empty: StrPath | Iterable[StrPath] = (),
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Taught:
    """Learn grades from a folder with one subfolder for each, or from a mapping of grade to photos.

    A photo holds one seed or a whole tray of its grade. The reviewed seeds of `lots` are learned from too, but never
    scored on, as analysts choose the hard ones. `backbone` is a copy of DINOv2's weights, not to download them.

    The model holds its `finder` and `region`, which are as for `Finder`. It learns to set aside what lies in photos of
    the `empty` tray, and what was marked as no seed in the `lots`.
    """
    path = output_folder(None, "teach", ()) / "model.onnx" if out is None else Path(out)
    if path.is_dir():
        raise InputError("out_is_a_folder", path, file=path / "model.onnx")
    refuse_overwrite([path], overwrite)
    photos = sorted_photos(source)
    if sound is not None:
        sound = unicodedata.normalize("NFC", sound)
        grade_number(list(photos), sound)
        photos = {sound: photos[sound]} | photos
    records = [lot if isinstance(lot, Lot) else Lot.open(lot) for lot in lots]
    opened, empty_trays = as_finder(finder, region), list_images(empty) if empty else []
    second_look = load_second_look(backbone)
    examples = gather(photos, records, empty_trays, opened, progress)
    grades, sorted_seeds = list(photos), len(examples.photo)

    photo_counts = np.bincount(examples.photo_grade, minlength=len(grades))
    single = [grade for grade, count in zip(grades, photo_counts, strict=True) if count == 1]
    folds = np.full(len(examples.grade), NOT_HELD_OUT)
    if not single:
        folds[:sorted_seeds] = folds_by_photo(examples.photo_grade)[examples.photo]
    learned = classifier.learn(second_look, examples, folds, None if sound is None else grades.index(sound), progress)

    kept = np.flatnonzero(~learned.set_aside[:sorted_seeds])
    seed_counts = dict(zip(grades, np.bincount(examples.grade[~learned.set_aside]).tolist(), strict=True))
    confidence, called = grader.call(learned.held_out_logits)
    confusion, design_effect = None, 1.0
    if not single:
        truth = examples.grade[kept]
        present = np.bincount(truth) + examples.missed + _lost_as_litter(examples, learned.set_aside)
        confusion = Matches(confidence[kept], called[kept], truth, present).confusion(0, BAND_EDGES)
        design_effect = mistake_dispersion(called[kept] != truth, examples.photo[kept], examples.photo_grade)
    described = examples.descriptions[kept], examples.grade[kept]
    where = "" if isinstance(source, Mapping) else f" of {Path(source).resolve().name}"
    card = Card(
        kind="taught",
        classes=grades,
        input_px=CROP_PX,
        trained_on=f"{sum(seed_counts.values()):,} seeds in {len(examples.prints):,} photos{where}",
        sound=sound,
        sound_odds=1 if sound is None else classifier.SOUND_ODDS,
        photo_px=_percentiles([np.sqrt(each.sample.width * each.sample.height) for each in examples.prints]),
        object_px=_percentiles(boxes.sizes(examples.xyxy[~learned.set_aside])),
        band_edges=BAND_EDGES,
        confusion=None if confusion is None else confusion.tolist(),
        # The held-out scores say nothing of reviewed seeds, so those do not widen what counts as familiar.
        appearance=appearance.summarise(*described)
        | {"tray_spread": appearance.tray_spread(*described, examples.photo[kept])},
        scores={} if confusion is None else _scores(confusion),
        single_photo_grades=single,
        design_effect=design_effect,
        training={
            "backbone": " and ".join(one.REPOSITORY for one in (EfficientNet, second_look) if one),
            "seeds": seed_counts,
            "photos": dict(zip(grades, photo_counts.tolist(), strict=True)),
        },
        fingerprints=pack(examples.prints),
        finder_sha256=opened.sha256,
        region=opened.region,
        knows_litter=len(examples.litter) > 0,
    )
    write_bytes(path, card.model_file(learned.graph, learned.parts | opened.parts()))
    if learned.set_aside.any():
        log.warning(Message("litter_left_out", count=learned.set_aside.sum()))
    if single:
        log.warning(Message("taught_from_single_photo", single=", ".join(single)))
    if few := [grade for grade, count in seed_counts.items() if count < _ENOUGH_SEEDS]:
        log.warning(Message("few_seeds", few=", ".join(few)))
    confidence, called = grader.call(learned.held_out_logits - grader.benefit(card))
    return Taught(path, card, _suspects(examples, grades, confidence * ~learned.set_aside[: len(called)], called))


def _lost_as_litter(examples: Examples, set_aside: np.ndarray) -> np.ndarray:
    """For each grade, the seeds that were set aside. A tray's own litter is in every photo alike, and is no loss."""
    grade = examples.grade[: len(examples.photo)]
    counts, photos = np.bincount(grade, set_aside[: len(grade)]), np.bincount(examples.photo_grade)
    return np.rint(counts - photos * (counts / photos).min()).astype(int)


def _scores(confusion: np.ndarray) -> dict[str, float]:
    counts = confusion.sum(0)[:-1]
    right = counts.diagonal()
    return {"accuracy": float(right.sum() / counts.sum()), "balanced_accuracy": float(np.mean(right / counts.sum(1)))}


def _percentiles(values: Any) -> list[float]:
    return np.percentile(values, [5, 50, 95]).round(1).tolist()


def _suspects(examples: Examples, grades: list[str], confidence: np.ndarray, called: np.ndarray) -> list[Suspect]:
    wrong = np.flatnonzero((called != examples.grade[: len(called)]) & (confidence >= _SUSPECT_CONFIDENCE))
    return [
        Suspect(
            path=examples.paths[examples.photo[seed]],
            number=int(seed - examples.photo.searchsorted(examples.photo[seed]) + 1),
            xyxy=examples.xyxy[seed].astype(float).round(1).tolist(),
            sorted_as=grades[examples.grade[seed]],
            looks_like=grades[called[seed]],
            confidence=round(float(confidence[seed]), 3),
        )
        for seed in wrong[np.argsort(-confidence[wrong])]
    ]
