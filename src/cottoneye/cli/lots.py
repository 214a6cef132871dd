from pathlib import Path

from cottoneye.cli import common
from cottoneye.cli.common import Json, Language

_MAX_SHOWN = 50


def run(
    folders: list[Path] | None = None,
    /,
    *,
    search: str = "",
    export: Path | None = None,
    chart: Path | None = None,
    language: Language = "en",
    overwrite: bool = False,
    json: Json = False,
) -> int:
    """List the lots that have been graded, newest first, with their date, variety and result.

    Parameters
    ----------
    folders
        Where their lot.json files lie, up to six folders deep. Default: the window's folder of lots, and runs/.
    search
        Only the lots that hold each of these words in their name, date, details or verdict.
    export
        Write them all to this .xlsx or .csv file.
    chart
        Draw their damaged shares against their dates, in this .png, .svg or .pdf file.
    overwrite
        Replace an earlier export or chart.
    """
    from cottoneye.jobs.lots import COLUMNS, cells, lots
    from cottoneye.messages import Message

    with common.progress_bar() as progress:
        found = lots(folders or (), search=search, progress=progress)
    if export:
        found.export(export, language=language, overwrite=overwrite)
    if chart:
        found.chart(chart, language=language, overwrite=overwrite)
    if json:
        common.print_json(found)
    else:
        if shown := found.entries[:_MAX_SHOWN]:
            rows = [[Message(key).text(language) for key in COLUMNS], *(cells(entry, language) for entry in shown)]
            for row in rows:  # A terminal has 80 columns.
                del row[COLUMNS.index("detail_client")]
            common.print_table(rows[0], rows[1:])
        print(Message("lots_shown", shown=len(shown), count=len(found.entries)).text(language))
    return 1 if found.errors else 0
