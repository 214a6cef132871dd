from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from cottoneye.cli import common
from cottoneye.cli.common import FinderFile, Json, Language, Out, Overwrite, Region
from cottoneye.core.errors import UsageError
from cottoneye.seeds.details import Details

if TYPE_CHECKING:
    from cottoneye.jobs.grade import Graded


def run(
    photos: list[Path],
    /,
    *,
    model: Path | None = None,
    limit: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    barcode: bool = False,
    each: bool = False,
    finder: FinderFile = None,
    region: Region = None,
    photos_in: Path | None = None,
    archive: bool = False,
    details: Annotated[Details | None, Parameter(name="*", group="For the report")] = None,
    language: Language = "en",
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Grade the photos of one seed lot, and write its report as HTML and PDF, its tables, and the record lot.json.

    Parameters
    ----------
    photos
        Photos of the lot, or folders of them. Or a lot.json, to write its report afresh with its reviews, and then any
        photos to add to it.
    model
        A model file from 'teach' or 'train'. Required for photos.
    limit
        The highest damaged share that may pass, in percent. Without it there is no verdict.
    sound
        The grade that counts as undamaged. Default: the one that the model names.
    name
        The lot's name. Default: that of the photos' folder.
    barcode
        Take the lot's name from the barcode or QR code in its first photo.
    each
        Make one lot of each subfolder.
    photos_in
        The folder to which a lot.json's photos have moved.
    archive
        Copy the photos to --out too, so that the folder holds the whole lot.
    """
    from cottoneye.jobs.grade import grade, grade_each

    options: dict[str, Any] = {"limit_percent": limit, "sound": sound, "details": details, "finder": finder}
    options |= {
        "barcode": barcode,
        "region": region,
        "language": language,
        "archive": archive,
        "out": out,
        "overwrite": overwrite,
    }
    with common.progress_bar() as options["progress"]:
        if not each:
            results = [grade(photos, model, name=name, photos_in=photos_in, **options)]
        elif model is None or name or photos_in or photos[1:]:
            raise UsageError("each_takes_a_folder")
        else:
            results = grade_each(photos[0], model, **options)
    if json:
        documents = [result.to_json(language) for result in results]
        common.print_json({"lots": documents} if each else documents[0])
    for result in () if json else results:
        if each or barcode:
            print(f"\n{result.lot.name}")
        print_lot(result, language)


def print_lot(graded: "Graded", language: Language, more_rows: tuple[list[Any], ...] = ()) -> None:
    from cottoneye.messages import Message
    from cottoneye.seeds.interval import percent
    from cottoneye.seeds.report.content import replicate_name

    def say(key: str, **values: Any) -> str:
        return Message(key, **values).text(language)

    lot, result = graded.lot, graded.assessment
    rows = [
        [
            replicate_name(lot, one, language),
            one.seeds,
            *one.counts,
            percent(one.damaged / one.seeds),
        ]
        for one in result.replicates
    ]
    if result.seeds:
        rows.append([say("total"), result.seeds, *result.counts.values(), percent(result.seen_share)])
        rows.append([say("share"), "", *(percent(count / result.seeds) for count in result.counts.values())])
        common.print_table([say("replicate"), say("seeds"), *lot.grades, say("damaged_seen")], [*rows, *more_rows])
    print(f"\n{say(result.verdict or 'no_limit').upper()}: {result.headline.text(language)}")
    print(result.basis.text(language))
    for note in result.reasons:
        print(f"  - {note.text(language)}")
    if result.remedies:
        print(say("would_settle"), *(note.text(language) for note in result.remedies), sep="\n  - ")
    for note in result.warnings:
        print(f"! {note.text(language)}")
    print(f"\n{say('title')}: {graded.report}")
