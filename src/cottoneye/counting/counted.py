"""What was counted in each photo, with an analyst's corrections, and its tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import (
    StrPath,
    clear_pictures,
    mark_as_results,
    output_folder,
    refuse_own_output,
    unique_stems,
    write_csv,
)
from cottoneye.core.stored import as_json
from cottoneye.counting.measure import MEASURES, in_mm
from cottoneye.counting.numbering import by_kind, draw_numbers
from cottoneye.counting.weight import ThousandSeedWeight, thousand_seed_weight
from cottoneye.media.images import read_image, write_image
from cottoneye.runtime.finder.kinds import KINDS, OTHER, PIECE, SEED, UNSPLIT

_COUNTS, _SEEDS, _MATTER, _WEIGHT, _NUMBERED = "counts.csv", "seeds.csv", "matter.csv", "weight.csv", "numbered"
HISTOGRAM = f"{_NUMBERED}/sizes.png"  # Beside the tables, a later search would take it for a photo.
_LISTS = {"seeds": SEED, "pieces": PIECE, "other": OTHER, "unsplit": UNSPLIT}
_SIDES = ("left", "top", "right", "bottom")
_OUTSIZE = 2.5  # A click on a thing of so many seeds' size is meant for a seed that lies on it.
_ADDED_PX = 30  # The size of an added seed's mark in a photo that has no other seed.


@dataclass(frozen=True, eq=False)
class CountedPhoto:
    """All that one photo shows: kind by kind, and each kind in the order of its numbers on `overlay`."""

    path: Path
    """For an image that was given in memory, a name such as `image-1`."""
    overlay: Path | None
    objects: Detections
    """Their `class_id` is a position in `Finder.classes`."""
    measures: np.ndarray
    """For each object: `length`, `width`, `area` and `perimeter` in the job's unit, `roundness` and `colour`.

    The sizes of a seed that was added by a click are NaN.
    """
    cut_off: np.ndarray
    """Marks the objects that reach the edge of the photo or its region, and so may be larger than measured."""
    image: np.ndarray | None = field(default=None, repr=False)
    """Kept only if it has no file."""

    def draw(self) -> np.ndarray:
        """The photo with each object's outline and number."""
        return draw_numbers(read_image(self.path) if self.image is None else self.image, self.objects)

    def toggled(self, x: float, y: float) -> "CountedPhoto":
        """After a click at that pixel: a seed there becomes other matter, and anything else a seed.

        On bare ground, a card or a heap a seed is added, and a second click takes it away.
        """
        found, measures, cut_off, point = self.objects, self.measures, self.cut_off, np.array([x, y])
        near = np.flatnonzero(((found.xyxy[:, :2] <= point) & (found.xyxy[:, 2:] >= point)).all(1))
        sizes = boxes.sizes(found.xyxy)
        most_px = _OUTSIZE * np.median(sizes[: self.count]) if self.count else np.inf
        could_be_one = (found.class_id == SEED) | ((found.confidence > 0) & (sizes < most_px))
        hits = [at for at in near if could_be_one[at] and outlines.holds(found.edges[at], point)]
        kept, kinds = np.ones(len(found), bool), found.class_id.copy()
        if hits:
            at = min(hits, key=lambda at: sizes[at])
            kinds[at], kept[at] = OTHER if kinds[at] == SEED else SEED, not np.isnan(measures["area"][at])
        found, measures, cut_off = (
            Detections.outlined(found.edges, found.confidence, kinds)[kept],
            measures[kept],
            cut_off[kept],
        )
        if not hits:
            side_px = np.median(boxes.sides(self.seeds.xyxy).min(1)) if self.count else _ADDED_PX
            mark = outlines.in_boxes(boxes.from_centres(point[None], np.full((1, 2), side_px)))
            found, cut_off = Detections.join([found, Detections.outlined(mark)]), np.append(cut_off, False)
            measures = np.append(measures, np.array([(*[np.nan] * 5, 0)], MEASURES))
        order = by_kind(found)
        return replace(self, overlay=None, objects=found[order], measures=measures[order], cut_off=cut_off[order])

    @property
    def seeds(self) -> Detections:
        return self._of_kind(SEED)

    @property
    def pieces(self) -> Detections:
        return self._of_kind(PIECE)

    @property
    def other(self) -> Detections:
        return self._of_kind(OTHER)

    @property
    def unsplit(self) -> Detections:
        return self._of_kind(UNSPLIT)

    @property
    def count(self) -> int:
        return int((self.objects.class_id == SEED).sum())

    @property
    def lower_bound(self) -> bool:
        """Whether matter that could not be split may hold more seeds than `count`."""
        return UNSPLIT in self.objects.class_id

    @property
    def sides(self) -> np.ndarray:
        """Each seed's length and width."""
        return np.column_stack([self.measures["length"], self.measures["width"]])[: self.count]

    @property
    def at_edge(self) -> np.ndarray:
        """`cut_off`, for the seeds alone."""
        return self.cut_off[: self.count]

    @property
    def measured_sides(self) -> np.ndarray:
        """`sides` of the seeds that have an outline, and of those, the ones wholly in view if there are any."""
        outlined = ~np.isnan(self.sides[:, 0])
        whole = outlined & ~self.at_edge
        return self.sides[whole if whole.any() else outlined]

    @property
    def median_sides(self) -> list[float | None]:
        return np.median(sides, axis=0).round(3).tolist() if len(sides := self.measured_sides) else [None, None]

    def rows(self, kind: int) -> Iterator[tuple[Any, ...]]:
        """For each object of a kind, the values of `Counted.columns`."""
        own = self.objects.class_id == kind
        measures, found = self.measures[own], self.objects[own]
        length, width, *shape = (
            _figures(measures[name]) for name in ("length", "width", "area", "perimeter", "roundness")
        )
        confidence, xyxy = found.confidence.astype(float).round(3), found.xyxy.astype(float).round(1)
        colours = [
            f"#{bytes(rgb).hex()}" if size else None
            for rgb, size in zip(measures["colour"].tolist(), length, strict=True)
        ]
        columns = length, width, self.cut_off[own].tolist(), confidence.tolist(), *xyxy.T.tolist(), *shape, colours
        return zip(range(1, len(found) + 1), *columns, strict=True)

    def _of_kind(self, kind: int) -> Detections:
        return self.objects[self.objects.class_id == kind]


@dataclass
class Counted:
    folder: Path | None
    unit: str
    """Of lengths and widths: "mm", or "px" if the photos' scale was not given."""
    photos: list[CountedPhoto] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    weights_g: list[float | None] = field(default_factory=list)
    """Of each photo's seeds, or one for all of them."""

    @property
    def weight(self) -> ThousandSeedWeight | None:
        """None without weights, or if a photo could not be read."""
        if self.errors:
            return None
        counts, bounds = ([getattr(photo, name) for photo in self.photos] for name in ("count", "lower_bound"))
        return thousand_seed_weight(counts, bounds, self.weights_g)

    def in_mm(self, mm_per_pixel: float) -> "Counted":
        """Of a count in pixels."""
        photos = [replace(photo, measures=in_mm(photo.measures, mm_per_pixel)) for photo in self.photos]
        return replace(self, unit="mm", photos=photos)

    def save(self, out: StrPath | None = None, *, overwrite: bool = False) -> Path:
        """Write the tables and numbered pictures as they stand, corrections included, and give their folder."""
        folder = results_folder(out, paths := [photo.path for photo in self.photos], overwrite)
        for photo, path in zip(self.photos, overlays(folder, paths), strict=True):
            write_image(path, photo.draw())
        self.write_tables(folder)
        return folder

    @property
    def total(self) -> int:
        return sum(photo.count for photo in self.photos)

    @property
    def lower_bound(self) -> bool:
        return any(photo.lower_bound for photo in self.photos)

    @property
    def columns(self) -> list[str]:
        length, width, area, perimeter = (f"{name}_{self.unit}" for name in ("length", "width", "area", "perimeter"))
        return ["number", length, width, "at_edge", "confidence", *_SIDES, f"{area}2", perimeter, "roundness", "colour"]

    def to_json(self) -> dict[str, Any]:
        return {
            "folder": self.folder and str(self.folder),
            "total": self.total,
            "lower_bound": self.lower_bound,
            "thousand_seed_weight": self.weight,
            "photos": [
                self._summary(photo)
                | {"overlay": photo.overlay and str(photo.overlay)}
                | {name: self._entries(photo, kind) for name, kind in _LISTS.items()}
                for photo in self.photos
            ],
            "errors": as_json(self.errors),
        }

    def write_tables(self, folder: Path) -> None:
        counts, weight = [self._summary(photo) for photo in self.photos], self.weight
        if weight and len(self.weights_g) == len(counts):
            counts = [row | {"weight_g": weight_g} for row, weight_g in zip(counts, self.weights_g, strict=True)]
        write_csv(folder / _COUNTS, list(counts[0]), (list(row.values()) for row in counts))
        seeds = ([str(photo.path), *row] for photo in self.photos for row in photo.rows(SEED))
        write_csv(folder / _SEEDS, ["path", *self.columns], seeds)
        matter = (
            [str(photo.path), KINDS[kind], *row]
            for photo in self.photos
            for kind in (PIECE, OTHER, UNSPLIT)
            for row in photo.rows(kind)
        )
        write_csv(folder / _MATTER, ["path", "kind", *self.columns], matter)
        if weight:
            write_csv(folder / _WEIGHT, list(vars(weight)), [list(vars(weight).values())])
        else:
            (folder / _WEIGHT).unlink(missing_ok=True)

    def _summary(self, photo: CountedPhoto) -> dict[str, Any]:
        length, width = photo.median_sides
        return {
            "path": str(photo.path),
            "count": photo.count,
            f"median_length_{self.unit}": length,
            f"median_width_{self.unit}": width,
            "pieces": len(photo.pieces),
            "other": len(photo.other),
            "unsplit": len(photo.unsplit),
            "lower_bound": photo.lower_bound,
        }

    def _entries(self, photo: CountedPhoto, kind: int) -> list[dict[str, Any]]:
        edges = photo.objects.edges[photo.objects.class_id == kind].astype(float).round(1).tolist()
        entries = [dict(zip(self.columns, row, strict=True)) for row in photo.rows(kind)]
        for entry, outline in zip(entries, edges, strict=True):
            entry |= {"xyxy": [entry.pop(side) for side in _SIDES], "outline": outline}
        return entries


def results_folder(out: StrPath | None, photos: Sequence[Path], overwrite: bool) -> Path:
    """Claim the folder, and clear it of what an earlier count wrote."""
    folder = output_folder(out, "count", [_COUNTS, _SEEDS, _MATTER, _WEIGHT, _NUMBERED], overwrite)
    refuse_own_output(photos, [folder / _NUMBERED])
    clear_pictures(folder / _NUMBERED)
    mark_as_results(folder / _NUMBERED)
    (folder / HISTOGRAM).unlink(missing_ok=True)
    return folder


def overlays(folder: Path, photos: Sequence[Path]) -> list[Path]:
    return [folder / _NUMBERED / f"{stem}.jpg" for stem in unique_stems(photos)]


def _figures(values: np.ndarray) -> list[float | None]:
    return np.where(np.isnan(values), None, values.round(3)).tolist()  # type: ignore[call-overload]
