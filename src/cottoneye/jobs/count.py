"""`count`: how many seeds each photo shows, what else lies there, and the size of each."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.core.progress import Progress, silent
from cottoneye.counting.counted import HISTOGRAM, Counted, CountedPhoto, overlays, results_folder
from cottoneye.counting.histogram import draw_histogram
from cottoneye.counting.measure import in_mm, measure
from cottoneye.counting.numbering import by_kind, draw_numbers
from cottoneye.media.images import ImageLike, as_image, list_images, write_image
from cottoneye.messages import Language
from cottoneye.runtime.finder import region as regions
from cottoneye.runtime.finder.finder import Finder, as_finder
from cottoneye.runtime.finder.kinds import at_edge
from cottoneye.runtime.finder.region import Region
from cottoneye.runtime.photos import each_photo

MM_PER_INCH = 25.4


def count(
    photos: ImageLike | Iterable[ImageLike],
    *,
    out: StrPath | None = None,
    write: bool = True,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    weight_g: float | Sequence[float] = (),
    histogram: bool = False,
    language: Language = "en",
    finder: StrPath | Finder | None = None,
    region: Region | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Counted:
    """Count and measure the seeds in photos, folders and images, and write tables and numbered pictures to `out`.

    Sizes are in millimetres given `dpi` or `mm_per_pixel`, and otherwise in pixels. `finder` and `region` are as for
    `Finder`. A photo that cannot be read goes into `errors`, and the rest are kept, as when the job is cancelled.
    With `write=False` nothing is written. `weight_g`, of all the seeds or of each photo's, gives the thousand-seed
    weight. `histogram` also draws the sizes, in that `language`.
    """
    mm_per_pixel = _mm_per_pixel(dpi, mm_per_pixel)
    if out is not None and not write:
        raise UsageError("one_of_two_options", first="out", second="write")
    paths, images = _sources(photos)
    weights_g = np.atleast_1d(weight_g).tolist()
    if len(weights_g) not in (0, 1, len(paths)):
        raise InputError("weights_misfit", weights=len(weights_g), photos=len(paths))
    for value in weights_g:
        _check_positive("weight_g", value)
    opened = as_finder(finder, region)
    if len(paths) == 1:  # With more, the others are read meanwhile.
        opened.engine.prepare()
    folder = results_folder(out, paths, overwrite) if write else None
    result = Counted(folder, "mm" if mm_per_pixel else "px")
    pictures = overlays(folder, paths) if folder else [None] * len(paths)

    def count_one(number: int, image: np.ndarray) -> CountedPhoto:
        found = opened(image)
        found = found[by_kind(found)]
        if overlay := pictures[number]:
            write_image(overlay, draw_numbers(image, found))
        cut_off = at_edge(found.edges, regions.in_pixels(opened.region, image.shape[1], image.shape[0]))
        measures = in_mm(measure(image, found.edges), mm_per_pixel or 1)
        return CountedPhoto(paths[number], overlay, found, measures, cut_off, images.get(number))

    try:
        for _, photo in each_photo(paths, count_one, "Counting", progress, result.errors, images):
            result.photos.append(photo)
        result.weights_g = weights_g  # They are of all the photos, so a count that is cut short has none.
    finally:
        if folder and result.photos:
            result.write_tables(folder)
    if folder and result.photos and histogram:
        draw_histogram(result, folder / HISTOGRAM, language)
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
        if value is not None:
            _check_positive(option, value)
    return MM_PER_INCH / dpi if dpi else mm_per_pixel


def _check_positive(option: str, value: float) -> None:
    if not 1e-6 < value < 1e6:
        raise InputError("not_above_zero", option=option, value=value)
