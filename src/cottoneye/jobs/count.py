"""`count`: how many seeds each photo shows, and how long and wide each is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cottoneye.core import boxes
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
from cottoneye.media.images import list_images, write_image
from cottoneye.runtime.finder import find_seeds
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.measure import measure, trace
from cottoneye.seeds.numbering import draw_numbers, in_reading_order

_COUNTS, _SEEDS, _NUMBERED = "counts.csv", "seeds.csv", "numbered"
_MM_PER_INCH = 25.4


@dataclass(frozen=True, eq=False)
class CountedPhoto:
    """The seeds of one photo, in the order of their numbers on `overlay`."""

    path: Path
    overlay: Path
    seeds: Detections
    sides: np.ndarray
    """Each seed's length and width, in the job's unit."""
    at_edge: np.ndarray
    """Marks the seeds that reach the edge of the photo, and so may be larger than measured."""

    @property
    def count(self) -> int:
        return len(self.seeds)

    @property
    def median_sides(self) -> list[float | None]:
        """The median length and width, of the seeds wholly in view if there are any."""
        sides = self.sides if self.at_edge.all() else self.sides[~self.at_edge]
        return np.median(sides, axis=0).round(3).tolist() if self.count else [None, None]

    def rows(self) -> Iterator[tuple[int, float, float, bool, float, list[float]]]:
        length, width = self.sides.round(3).T.tolist()
        confidence, xyxy = self.seeds.confidence.astype(float).round(3), self.seeds.xyxy.astype(float).round(1)
        numbers = range(1, self.count + 1)
        return zip(numbers, length, width, self.at_edge.tolist(), confidence.tolist(), xyxy.tolist(), strict=True)


@dataclass
class Counted:
    folder: Path
    unit: str
    """Of lengths and widths: "mm", or "px" if the photos' scale was not given."""
    photos: list[CountedPhoto] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)

    @property
    def total(self) -> int:
        return sum(photo.count for photo in self.photos)

    def to_json(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "total": self.total,
            "photos": [
                dict(zip(self._photo_columns, (str(photo.path), photo.count, *photo.median_sides), strict=True))
                | {"overlay": str(photo.overlay)}
                | {"seeds": [dict(zip([*self._seed_columns, "xyxy"], row, strict=True)) for row in photo.rows()]}
                for photo in self.photos
            ],
            "errors": [{"path": str(error.path), "problem": error.problem} for error in self.errors],
        }

    def write_tables(self) -> None:
        counts = ([str(photo.path), photo.count, *photo.median_sides] for photo in self.photos)
        write_csv(self.folder / _COUNTS, self._photo_columns, counts)
        seeds = ([str(photo.path), *row, *box] for photo in self.photos for *row, box in photo.rows())
        write_csv(self.folder / _SEEDS, ["path", *self._seed_columns, "left", "top", "right", "bottom"], seeds)

    @property
    def _photo_columns(self) -> list[str]:
        return ["path", "count", f"median_length_{self.unit}", f"median_width_{self.unit}"]

    @property
    def _seed_columns(self) -> list[str]:
        return ["number", f"length_{self.unit}", f"width_{self.unit}", "at_edge", "confidence"]


def count(
    photos: StrPath | Iterable[StrPath],
    *,
    out: StrPath | None = None,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Counted:
    """Count and measure the seeds in photos and folders of photos, and write tables and numbered pictures to `out`.

    Sizes are in millimetres given `dpi` or `mm_per_pixel`, and otherwise in pixels. A photo that cannot be read goes
    into `errors`, and the rest are kept, as they are when the job is cancelled.
    """
    mm_per_pixel = _mm_per_pixel(dpi, mm_per_pixel)
    paths = list_images(photos)
    folder = output_folder(out, "count", [_COUNTS, _SEEDS, _NUMBERED], overwrite)
    refuse_own_output(paths, [folder / _NUMBERED])
    clear_pictures(folder / _NUMBERED)
    mark_as_results(folder / _NUMBERED)
    result = Counted(folder, "mm" if mm_per_pixel else "px")
    stems = unique_stems(paths)

    def count_one(number: int, image: np.ndarray) -> CountedPhoto:
        return _count_photo(paths[number], image, folder / _NUMBERED / f"{stems[number]}.jpg", mm_per_pixel or 1)

    try:
        for _, photo in each_photo(paths, count_one, "Counting", progress, result.errors):
            result.photos.append(photo)
    finally:
        if result.photos:
            result.write_tables()
    return result


def _count_photo(path: Path, image: np.ndarray, overlay: Path, unit_per_pixel: float) -> CountedPhoto:
    seeds = in_reading_order(find_seeds(image))
    outlines = trace(image, seeds.xyxy)
    write_image(overlay, draw_numbers(image, outlines))
    room_px = np.minimum(outlines, image.shape[1::-1] - outlines).min((1, 2))
    at_edge = room_px < 0.02 * boxes.sizes(seeds.xyxy)
    return CountedPhoto(path, overlay, seeds, measure(outlines) * unit_per_pixel, at_edge)


def _mm_per_pixel(dpi: float | None, mm_per_pixel: float | None) -> float | None:
    if dpi is not None and mm_per_pixel is not None:
        raise UsageError("give --dpi or --mm-per-pixel, not both")
    for option, value in (("--dpi", dpi), ("--mm-per-pixel", mm_per_pixel)):
        if value is not None and not 1e-6 < value < 1e6:
            raise InputError(f"{option} must be a number above 0, not {value:g}")
    return _MM_PER_INCH / dpi if dpi else mm_per_pixel
