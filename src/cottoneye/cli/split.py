from cottoneye.cli.common import Data, Json, Out, Overwrite, print_json, print_table, progress_bar
from cottoneye.data.formats import LabelFormat


def run(
    data: Data,
    /,
    *,
    out: Out = None,
    val: float = 0.2,
    test: float | None = None,
    group: str | None = None,
    seed: int = 0,
    to: LabelFormat | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Copy a labelled set into train, val and test parts that do not leak.

    Each class is shared out evenly. Duplicates, augmented copies, and tiles or frames of one source stay together.

    Parameters
    ----------
    val
        Share of the photos to validate on.
    test
        Share of the photos to test on. Default: the set's own test part, if it has one.
    group
        Regular expression. Photos stay together if it matches the same text in their names, or else in their paths.
        Default: a numbered start that names share, as plot3_1 and plot3_2 do.
    seed
        The same seed gives the same split.
    to
        Format of the copy. Default: that of the set.
    """
    from cottoneye.data.split import split

    with progress_bar() as progress:
        result = split(
            data, out=out, val=val, test=test, group=group, seed=seed, to=to, overwrite=overwrite, progress=progress
        )
    if json:
        print_json(result)
        return
    rows = [["photos", *result.photos.values()], *([name, *parts.values()] for name, parts in result.boxes.items())]
    print_table(["", *result.photos], rows)
    print(f"Split {result.groups:,} independent groups of photos into {result.folder}")
