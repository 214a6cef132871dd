from pathlib import Path

from cottoneye.cli import common
from cottoneye.cli.common import FinderFile, Json, Out, Overwrite, Region


def run(
    photos: list[Path],
    /,
    *,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    finder: FinderFile = None,
    region: Region = None,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> int:
    """Count the seeds, pieces and other matter in photos, and write numbered pictures and tables of their sizes.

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
        result = count(
            photos,
            out=out,
            dpi=dpi,
            mm_per_pixel=mm_per_pixel,
            finder=finder,
            region=region,
            overwrite=overwrite,
            progress=progress,
        )
    if json:
        common.print_json(result)
    elif result.photos:
        digits = 2 if result.unit == "mm" else 1
        rows = [
            [
                photo.path,
                _seeds(photo.count, photo.lower_bound),
                f"{len(photo.pieces):,}",
                f"{len(photo.other):,}",
                *(f"{side:.{digits}f}" if side else "" for side in photo.median_sides),
            ]
            for photo in result.photos
        ]
        header = ["Photo", "Seeds", "Pieces", "Other", f"Median length, {result.unit}", f"Median width, {result.unit}"]
        common.print_table(header, [*rows, ["All", _seeds(result.total, result.lower_bound)]] if rows[1:] else rows)
        if result.lower_bound:
            print("Some matter, outlined in red, could not be split into seeds, so the count is a lower bound.")
            print("Spread the seeds in one layer, or move closer.")
        print(f"Results: {result.folder}")
    return 1 if result.errors else 0


def _seeds(count: int, lower_bound: bool) -> str:
    return f"at least {count:,}" if lower_bound else f"{count:,}"
