from cottoneye.cli.common import Data, Json, Out, Overwrite, print_json, progress_bar
from cottoneye.data.formats import LabelFormat


def run(
    data: Data, /, *, to: LabelFormat = "yolo", out: Out = None, overwrite: Overwrite = False, json: Json = False
) -> None:
    """Copy a labelled set, photos included, to a new folder in another format.

    Parameters
    ----------
    to
        Format of the copy.
    """
    from cottoneye.data.convert import convert

    with progress_bar() as progress:
        result = convert(data, to, out=out, overwrite=overwrite, progress=progress)
    if json:
        print_json(result)
    else:
        print(f"Wrote {result.photos:,} photos with {result.boxes:,} boxes as {result.format} to {result.folder}")
