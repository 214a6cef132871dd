"""`count`: how many seeds each photo shows, what else lies there, and the size of each."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import (
    StrPath,
    clear_pictures,
    mark_as_results,
    output_folder,
    refuse_own_output,
    unique_stems,
    write_csv,
)
from cottoneye.core.progress import Progress, silent
from cottoneye.core.stored import as_json
from cottoneye.counting.measure import measure
from cottoneye.counting.numbering import by_kind, draw_numbers
from cottoneye.media.images import ImageLike, as_image, list_images, read_image, write_image
from cottoneye.runtime.finder import region as regions
from cottoneye.runtime.finder.finder import Finder, as_finder
from cottoneye.runtime.finder.kinds import OTHER, PIECE, SEED, UNSPLIT, at_edge
from cottoneye.runtime.finder.region import Region
from cottoneye.runtime.photos import each_photo

_COUNTS, _SEEDS, _MATTER, _NUMBERED = "counts.csv", "seeds.csv", "matter.csv", "numbered"
_LISTS = {"seeds": SEED, "pieces": PIECE, "other": OTHER, "unsplit": UNSPLIT}
_SIDES = ("left", "top", "right", "bottom")
_MM_PER_INCH = 25.4


@dataclass(frozen=True, eq=False)
class CountedPhoto:
    """All that one photo shows: kind by kind, and each kind in the order of its numbers on `overlay`."""

    path: Path
    """For an image that was given in memory, a name such as `image-1`."""
    overlay: Path | None
    objects: Detections
    """Their `class_id` is a position in `Finder.classes`."""
    measures: np.ndarray
    """For each object: `length`, `width`, `area` and `perimeter` in the job's unit, `roundness` and `colour`."""
    cut_off: np.ndarray
    """Marks the objects that reach the edge of the photo or its region, and so may be larger than measured."""
    image: np.ndarray | None = field(default=None, repr=False)
    """Kept only if it has no file."""

    def draw(self) -> np.ndarray:
        """The photo with each object's outline and number."""
        return draw_numbers(read_image(self.path) if self.image is None else self.image, self.objects)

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
    def median_sides(self) -> list[float | None]:
        """The median length and width, of the seeds wholly in view if there are any."""
        sides = self.sides if self.at_edge.all() else self.sides[~self.at_edge]
        return np.median(sides, axis=0).round(3).tolist() if self.count else [None, None]

    def rows(self, kind: int) -> Iterator[tuple[Any, ...]]:
        """For each object of a kind, the values of `Counted.columns`."""
        own = self.objects.class_id == kind
        measures, found = self.measures[own], self.objects[own]
        length, width, *shape = (
            measures[name].round(3).tolist() for name in ("length", "width", "area", "perimeter", "roundness")
        )
        confidence, xyxy = found.confidence.astype(float).round(3), found.xyxy.astype(float).round(1)
        colours = [f"#{bytes(rgb).hex()}" for rgb in measures["colour"].tolist()]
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
            "photos": [
                self._summary(photo)
                | {"overlay": photo.overlay and str(photo.overlay)}
                | {name: self._entries(photo, kind) for name, kind in _LISTS.items()}
                for photo in self.photos
            ],
            "errors": as_json(self.errors),
        }

    def write_tables(self, folder: Path) -> None:
        counts = [self._summary(photo) for photo in self.photos]
        write_csv(folder / _COUNTS, list(counts[0]), (list(row.values()) for row in counts))
        seeds = ([str(photo.path), *row] for photo in self.photos for row in photo.rows(SEED))
        write_csv(folder / _SEEDS, ["path", *self.columns], seeds)
        matter = (
            [str(photo.path), Finder.classes[kind], *row]
            for photo in self.photos
            for kind in (PIECE, OTHER, UNSPLIT)
            for row in photo.rows(kind)
        )
        write_csv(folder / _MATTER, ["path", "kind", *self.columns], matter)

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


def count(
    photos: ImageLike | Iterable[ImageLike],
    *,
    out: StrPath | None = None,
    write: bool = True,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Counted:
    """Count and measure the seeds in photos, folders and images, and write tables and numbered pictures to `out`.

    Sizes are in millimetres given `dpi` or `mm_per_pixel`, and otherwise in pixels. `finder` and `region` are as for
    `Finder`. A photo that cannot be read goes into `errors`, and the rest are kept, as when the job is cancelled.
    With `write=False` nothing is written.
    """
    mm_per_pixel = _mm_per_pixel(dpi, mm_per_pixel)
    if out is not None and not write:
        raise UsageError("one_of_two_options", first="out", second="write")
    paths, images = _sources(photos)
    opened = as_finder(finder, region)
    if len(paths) == 1:  # With more, the others are read meanwhile.
        opened.engine.prepare()
    folder = output_folder(out, "count", [_COUNTS, _SEEDS, _MATTER, _NUMBERED], overwrite) if write else None
    if folder:
        refuse_own_output(paths, [folder / _NUMBERED])
        clear_pictures(folder / _NUMBERED)
        mark_as_results(folder / _NUMBERED)
    result = Counted(folder, "mm" if mm_per_pixel else "px")
    stems = unique_stems(paths)

    def count_one(number: int, image: np.ndarray) -> CountedPhoto:
        found = opened(image)
        found = found[by_kind(found)]
        if overlay := folder and folder / _NUMBERED / f"{stems[number]}.jpg":
            write_image(overlay, draw_numbers(image, found))
        cut_off = at_edge(found.edges, regions.in_pixels(opened.region, image.shape[1], image.shape[0]))
        measures = measure(image, found.edges, mm_per_pixel or 1)
        return CountedPhoto(paths[number], overlay, found, measures, cut_off, images.get(number))

    try:
        for _, photo in each_photo(paths, count_one, "Counting", progress, result.errors, images):
            result.photos.append(photo)
    finally:
        if folder and result.photos:
            result.write_tables(folder)
    return result


def _sources(photos: ImageLike | Iterable[ImageLike]) -> tuple[list[Path], dict[int, np.ndarray]]:
    """Every photo's path or name, and by their positions the images that were given in memory."""
    sources = [photos] if isinstance(photos, str | os.PathLike | np.ndarray | Image) else list(photos)
    named = [source for source in sources if isinstance(source, str | os.PathLike)]
    if len(named) == len(sources):
        return list_images(named), {}
    paths: list[Path] = []
    images = {}
    for source in sources:
        if isinstance(source, str | os.PathLike):
            paths += list_images(source)
        else:
            images[len(paths)] = as_image(source)
            paths.append(Path(f"image-{len(images)}"))
    return paths, images


def _mm_per_pixel(dpi: float | None, mm_per_pixel: float | None) -> float | None:
    if dpi is not None and mm_per_pixel is not None:
        raise UsageError("one_of_two_options", first="dpi", second="mm_per_pixel")
    for option, value in (("dpi", dpi), ("mm_per_pixel", mm_per_pixel)):
        if value is not None and not 1e-6 < value < 1e6:
            raise InputError("not_above_zero", option=option, value=value)
    return _MM_PER_INCH / dpi if dpi else mm_per_pixel
