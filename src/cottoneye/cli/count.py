from pathlib import Path

from cottoneye.cli import common
from cottoneye.cli.common import FinderFile, Json, Language, Out, Overwrite, Region


def run(
    photos: list[Path],
    /,
    *,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    weight_g: list[float] | None = None,
    histogram: bool = False,
    language: Language = "en",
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
    weight_g
        For the thousand-seed weight: the weight of all the seeds in grams, or once for each photo, in their order.
    histogram
        Also draw the histogram of the lengths and widths.
    """
    from cottoneye.counting.weight import weight_notes
    from cottoneye.jobs.count import count
    from cottoneye.messages import Message

    def say(key: str, **values: object) -> str:
        return Message(key, **values).text(language)

    def seeds(number: int, lower_bound: bool) -> str:
        return say("at_least", count=number) if lower_bound else f"{number:,}"

    with common.progress_bar() as progress:
        result = count(
            photos,
            out=out,
            dpi=dpi,
            mm_per_pixel=mm_per_pixel,
            weight_g=weight_g or (),
            histogram=histogram,
            language=language,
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
                seeds(photo.count, photo.lower_bound),
                f"{len(photo.pieces):,}",
                f"{len(photo.other):,}",
                *(f"{side:.{digits}f}" if side else "" for side in photo.median_sides),
            ]
            for photo in result.photos
        ]
        header = [say(key) for key in ("column_photo", "seeds", "pieces", "other_short")]
        header += [say(key, unit=result.unit) for key in ("median_length", "median_width")]
        total = [say("all_photos"), seeds(result.total, result.lower_bound)]
        common.print_table(header, [*rows, total] if rows[1:] else rows)
        if result.lower_bound:
            print(say("count_is_lower_bound"))
        if result.weight or weight_g:
            print(*(note.text(language) for note in weight_notes(result.weight)), sep="\n")
        print(say("results_in", folder=result.folder))
    return 1 if result.errors else 0
