"""The lot record: every seed of a graded lot, with an analyst's reviews."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from cottoneye.core import boxes
from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.runtime.finder.kinds import KINDS, OTHER, PIECE, SEED
from cottoneye.seeds.details import Details

Count = Annotated[int, Meta(ge=0, lt=2**31)]
UNLIKE = (None, "colour", "lighting", "shape", "ground", "small", "large", "exposure", "blur", "unusual")
"""Why a seed is unlike those that the model learned from, by its code in `Lot.seeds`."""
ONE_SEED_UNLIKE = (UNLIKE.index("colour"), UNLIKE.index("unusual"))
"""The codes that single a seed out. The others mark a whole replicate."""
MAX_HIDDEN = 100_000

ROW = np.dtype(
    [
        ("photo", np.int64),
        ("xyxy", np.float32, 4),
        ("called", np.int64),
        ("confidence", np.float64),
        ("unlike", np.int64),
        ("grade", np.int64),
        ("reviewed", bool),
        ("kind", np.int64),
        ("may_hide", np.int64),
    ]
)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass(frozen=True)
class Photo:
    path: Path
    sha256: str
    width: int
    height: int
    copy_of: int | None = None
    """The earlier photo that this one repeats. A copy has no seeds of its own."""
    taught_from: bool = False


@dataclass(frozen=True)
class ModelFacts:
    """What the statistics and the report need of the model, so that a record opens without the model's file."""

    name: str
    sha256: str
    kind: str
    trained_on: str
    drawn: bool
    band_edges: list[float]
    confusion: list[list[list[Count]]] | None
    single_photo_grades: list[str] = field(default_factory=list)
    design_effect: Annotated[float, Meta(ge=1)] = 1.0
    """What the confusion's counts are divided by, as seeds of one photo are not independent."""
    finder_sha256: str | None = None
    """Of the finder that outlined a taught model's seeds."""
    other_finder: bool = False
    """Whether the confusion was counted with another finder than that."""
    region: list[float] | None = None
    cottoneye: str | None = None
    """The version that graded the lot."""


@dataclass(frozen=True)
class Edit:
    """One step of an analyst's work, with what it replaced."""

    time: str
    action: str
    seeds: list[Count]
    grades_before: list[Count]
    reviewed_before: list[bool]
    analyst: str = ""
    photos: list[Count] = field(default_factory=list)
    """Those that it added."""


@dataclass(eq=False)
class Lot:
    """A graded lot. A seed is known by its position in `seeds`, which edits never change.

    `seeds` is a structured array. `called` is the model's grade and `grade` the one that counts, as positions in
    `grades`. Both can be `no_seed`: `called` for a seed that the analyst added, and `grade` for a removed box.

    It also holds all else that the finder saw, by its `kind` in `Finder.classes`. Those rows have no grade until an
    analyst gives them one. A piece is `called` its likeliest kind of damage, and what is in doubt `may_hide` seeds.
    """

    name: str
    grades: list[str]
    sound: str
    limit_percent: float | None
    model: ModelFacts
    photos: list[Photo]
    seeds: np.ndarray
    created: str = field(default_factory=now)
    edits: list[Edit] = field(default_factory=list)
    analyst: str = ""
    """Who makes the edits from now on. It is stored with each of them."""
    details: Details = field(default_factory=Details)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "limit_percent":
            check_limit(value)
        elif name == "sound":
            grade_number(self.grades, value)
        super().__setattr__(name, value)

    @property
    def no_seed(self) -> int:
        return len(self.grades)

    @property
    def sound_number(self) -> int:
        return self.grades.index(self.sound)

    @property
    def checking(self) -> bool:
        """Whether a spot check has been started."""
        return any(edit.action == "check" for edit in self.edits)

    @property
    def first_photos(self) -> int:
        """How many it had before any trays were added."""
        return next((edit.photos[0] for edit in self.edits if edit.photos), len(self.photos))

    def copy(self) -> "Lot":
        return replace(self, seeds=self.seeds.copy(), photos=self.photos.copy(), edits=self.edits.copy())

    def is_damage(self, grades: np.ndarray) -> np.ndarray:
        return (grades != self.sound_number) & (grades != self.no_seed)

    def counted(self) -> np.ndarray:
        """Mark the rows that count as seeds."""
        return self.seeds["grade"] != self.no_seed

    def called_seeds(self) -> np.ndarray:
        """Mark what the model took for seeds, whatever an analyst made of them."""
        return (self.seeds["kind"] == SEED) & (self.seeds["called"] != self.no_seed)

    def hidden(self) -> int:
        """The most seeds that there could be in loose matter, and in the photos where nothing was found."""
        return int(self.seeds["may_hide"][self.loose()].clip(max=MAX_HIDDEN).sum()) + len(self.empty_photos())

    def numbers_in_photo(self) -> np.ndarray:
        """Each row's number within its photo and kind, from 1: as `count` gives them, and then the added ones."""
        groups = self.seeds["photo"] * len(KINDS) + self.seeds["kind"]
        order = np.argsort(groups, kind="stable")
        return (np.arange(len(order)) - groups[order].searchsorted(groups[order]) + 1)[order.argsort()]

    def loose(self) -> np.ndarray:
        """Mark what may hide seeds and nobody has looked at, which counts against a pass."""
        return (self.seeds["may_hide"] > 0) & ~self.seeds["reviewed"]

    def patches(self) -> np.ndarray:
        """Mark the heaps and the like, which can have no one grade: add their seeds, and then remove them."""
        return self.seeds["may_hide"] > 1

    def empty_photos(self) -> list[Photo]:
        """Those with no box but other matter, copies aside. One whose boxes an analyst removed holds no seed."""
        seen = (self.seeds["kind"] != OTHER) | self.seeds["reviewed"]
        boxed = np.bincount(self.seeds["photo"][seen], minlength=len(self.photos))
        return [photo for photo, count in zip(self.photos, boxed, strict=True) if not count and photo.copy_of is None]

    def in_view(self) -> np.ndarray:
        """Mark all that an analyst has not removed."""
        return (self.seeds["grade"] != self.no_seed) | ~self.seeds["reviewed"]

    def doubtful_first(self) -> np.ndarray:
        """The order of review. Loose matter comes first, reviewed seeds last, and what is no seed not at all."""
        loose = self.loose()
        order = np.lexsort((self.seeds["confidence"], self.seeds["unlike"] == 0, self.seeds["reviewed"], ~loose))
        return order[((self.seeds["grade"] != self.no_seed) | loose)[order]]

    def start_check(self, analyst: str) -> None:
        """Begin a spot check, or go on with it. From now on the verdict rests on the reviewed seeds alone."""
        self.analyst = analyst
        if not self.checking:
            self.edits.append(Edit(now(), "check", [], [], [], analyst))

    def regrade(self, seeds: ArrayLike, grade: str) -> None:
        """Give one or more seeds their true grade. `patches` are passed over."""
        self._review("regrade", self._without_patches(seeds), grade_number(self.grades, grade))

    def confirm(self, seeds: ArrayLike) -> None:
        """Record that an analyst looked at one or more seeds and agrees. `patches` are passed over.

        Loose matter then counts as what it was called: a piece as a damaged seed.
        """
        chosen = self._without_patches(seeds)
        loose = chosen[self.loose()[chosen]]
        self._review("confirm", chosen, None)
        called = self.seeds["called"][loose]
        # The sound grade may have been changed since a piece was called.
        called[(self.seeds["kind"][loose] == PIECE) & (called == self.sound_number)] = (
            1 if self.sound_number == 0 else 0
        )
        self.seeds["grade"][loose] = called

    def remove(self, seeds: ArrayLike) -> None:
        """Record that one or more boxes hold no seed."""
        self._review("remove", seeds, self.no_seed)

    def remove_chaff(self, pieces: bool = False) -> int:
        """Mark as no seed all other matter that nobody has looked at, and the `pieces` too. Gives their number.

        Photos in which no seed was found are left as they are: what lies there may be the seed.
        """
        rows = self.seeds
        chaff = np.isin(rows["kind"], (OTHER, PIECE) if pieces else OTHER) & ~rows["reviewed"]
        self.remove(chaff := np.flatnonzero(chaff & np.isin(rows["photo"], rows["photo"][self.counted()])))
        return len(chaff)

    def add(self, photo: int, xyxy: ArrayLike, grade: str) -> int:
        """Add a seed that the model missed, and give its position."""
        if not 0 <= photo < len(self.photos) or self.photos[photo].copy_of is not None:
            raise InputError("photo_does_not_count", photo=photo)
        box = boxes.clip(np.asarray(xyxy, np.float32), self.photos[photo].width, self.photos[photo].height)
        if not boxes.areas(box) > 0:
            raise InputError("box_outside_photo")
        seed = np.array([(photo, box, self.no_seed, 1, 0, grade_number(self.grades, grade), True, SEED, 0)], ROW)
        self.seeds = np.append(self.seeds, seed)
        self.edits.append(Edit(now(), "add", [len(self.seeds) - 1], [], [], self.analyst))
        return len(self.seeds) - 1

    def extend(self, photos: list[Photo], seeds: np.ndarray) -> None:
        """Take in graded trays, as one step. Their rows and copies number the photos on from the lot's own."""
        rows, numbers = (
            list(range(len(own), len(own) + len(more))) for own, more in ((self.seeds, seeds), (self.photos, photos))
        )
        self.seeds, self.photos = np.append(self.seeds, seeds), self.photos + photos
        self.edits.append(Edit(now(), "trays", rows, [], [], self.analyst, numbers))

    def box_at(self, photo: int, x: float, y: float) -> np.ndarray:
        """A box of the photo's usual seed size around a point, for adding a seed with one click."""
        own = self.seeds["xyxy"][(self.seeds["photo"] == photo) & (self.seeds["kind"] == SEED)]
        shorter_px = min(self.photos[photo].width, self.photos[photo].height)
        side = np.median(boxes.sides(own).max(1)) if len(own) else shorter_px / 2
        return boxes.from_centres(np.array([x, y]), np.full(2, side))

    def seed_at(self, photo: int, x: float, y: float) -> int | None:
        """The seed under a point: of those whose boxes hold it, the one with the nearest centre."""
        xyxy = self.seeds["xyxy"]
        offsets = np.abs(boxes.centres(xyxy) - (x, y))
        present = (self.seeds["photo"] == photo) & self.in_view()
        hits = np.flatnonzero(present & (offsets <= boxes.sides(xyxy) / 2).all(1))
        return int(hits[np.hypot(*offsets[hits].T).argmin()]) if len(hits) else None

    def undo(self) -> Edit | None:
        """Take back the latest edit, even one made before the record was saved and opened again."""
        if not self.edits:
            return None
        edit = self.edits.pop()
        if edit.action in ("add", "trays"):
            self.seeds = np.delete(self.seeds, edit.seeds)
            self.photos = self.photos[: len(self.photos) - len(edit.photos)]
        else:
            self.seeds["grade"][edit.seeds] = edit.grades_before
            self.seeds["reviewed"][edit.seeds] = edit.reviewed_before
        return edit

    def _positions(self, seeds: ArrayLike) -> np.ndarray:
        return np.arange(len(self.seeds))[np.atleast_1d(seeds)] if np.size(seeds) else np.zeros(0, int)

    def _without_patches(self, seeds: ArrayLike) -> np.ndarray:
        chosen = self._positions(seeds)
        return chosen[~self.patches()[chosen]]

    def _review(self, action: str, seeds: ArrayLike, grade: int | None) -> None:
        if not len(chosen := self._positions(seeds)):
            return
        before = self.seeds[chosen]
        grades, reviewed = before["grade"].tolist(), before["reviewed"].tolist()
        self.edits.append(Edit(now(), action, chosen.tolist(), grades, reviewed, self.analyst))
        self.seeds["reviewed"][chosen] = True
        if grade is not None:
            self.seeds["grade"][chosen] = grade

    def save(self, path: StrPath) -> None:
        """Write the record. An interrupted save leaves the earlier one whole."""
        from cottoneye.seeds import record_file

        record_file.write(self, Path(path))

    @staticmethod
    def open(path: StrPath) -> "Lot":
        """Read a record. Its photos may have moved along with it."""
        from cottoneye.seeds import record_file

        return record_file.read(Path(path))


def check_limit(limit_percent: float | None) -> None:
    if limit_percent is not None and not 0 <= limit_percent < 100:
        raise UsageError("bad_limit", limit_percent=limit_percent)


def grade_number(grades: Sequence[str], grade: str) -> int:
    if grade not in grades:
        raise InputError("unknown_grade", grade=grade, grades=", ".join(grades))
    return grades.index(grade)
