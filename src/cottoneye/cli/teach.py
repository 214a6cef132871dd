from pathlib import Path

from cottoneye.cli import common
from cottoneye.cli.common import FinderFile, Json, Overwrite, Region

_SUSPECTS_SHOWN = 15


def run(
    folder: Path,
    /,
    *,
    sound: str | None = None,
    out: Path | None = None,
    backbone: Path | None = None,
    lot: list[Path] | None = None,
    empty: list[Path] | None = None,
    finder: FinderFile = None,
    region: Region = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Learn grades from sorted seeds, check them on photos held out in turn, and write one model file.

    Parameters
    ----------
    folder
        Holds a subfolder for each grade, with two photos or more of single seeds or whole trays.
    sound
        The grade that counts as undamaged.
    out
        The model file to write. Default: model.onnx in a new folder under runs/.
    backbone
        A copy of model.safetensors of facebook/dinov2-small, or its folder, in place of the download.
    lot
        A lot.json whose reviews are learned from too, also what is not a seed. May be given several times.
    empty
        A photo of the empty tray, or a folder of them. What lies there is not counted. May be given several times.
    """
    from cottoneye.jobs.teach import teach

    with common.progress_bar() as progress:
        result = teach(
            folder,
            sound=sound,
            out=out,
            backbone=backbone,
            lots=lot or (),
            empty=empty or (),
            finder=finder,
            region=region,
            overwrite=overwrite,
            progress=progress,
        )
    if json:
        common.print_json(result)
        return
    print(f"Learned from {result.card.trained_on}.")
    if result.confusion and result.not_found:
        print(f"\nOn photos held out in turn, balanced accuracy is {result.card.scores['balanced_accuracy']:.1%}:")
        lines = zip(result.grades, result.confusion, result.not_found, strict=True)
        rows = ([grade, *row, lost] for grade, row, lost in lines)
        common.print_table(["Sorted as \\ called", *result.grades, "(not found)"], rows)
    if result.suspects:
        print("\nSeeds that look mis-sorted (numbered as 'cottoneye count' shows them):")
        for one in result.suspects[:_SUSPECTS_SHOWN]:
            print(f"  {one.path}, seed {one.number}: looks {one.looks_like} ({one.confidence:.0%})")
        if more := len(result.suspects[_SUSPECTS_SHOWN:]):
            print(f"  and {more:,} more, which --json lists")
    print(f"\nModel: {result.path}")
