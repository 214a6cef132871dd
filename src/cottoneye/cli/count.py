from pathlib import Path

from cottoneye.cli import common
from cottoneye.cli.common import Json, Out, Overwrite


def run(
    photos: list[Path],
    /,
    *,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> int:
    """Count the seeds in photos, and write numbered pictures, counts.csv and each seed's size in seeds.csv.

    Parameters
    ----------
    photos
        Photos, or folders of photos, of seeds in one layer.
    dpi
        The scanner's resolution, to give sizes in millimetres.
    mm_per_pixel
        The size of a pixel where the seeds lie, to give sizes in millimetres.
    """
    from cottoneye.jobs.count import count

    with common.progress_bar() as progress:
        result = count(photos, out=out, dpi=dpi, mm_per_pixel=mm_per_pixel, overwrite=overwrite, progress=progress)
    if json:
        common.print_json(result.to_json())
    elif result.photos:
        digits = 2 if result.unit == "mm" else 1
        rows = [
            [photo.path, f"{photo.count:,}", *(f"{side:.{digits}f}" if side else "" for side in photo.median_sides)]
            for photo in result.photos
        ]
        header = ["Photo", "Seeds", f"Median length, {result.unit}", f"Median width, {result.unit}"]
        common.print_table(header, [*rows, ["All", f"{result.total:,}"]] if rows[1:] else rows)
        print(f"Results: {result.folder}")
    return 1 if result.errors else 0
