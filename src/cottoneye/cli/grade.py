from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from cottoneye.cli import common
from cottoneye.cli.common import FinderFile, Json, Out, Overwrite, Region
from cottoneye.core.errors import UsageError

if TYPE_CHECKING:
    from cottoneye.jobs.grade import Graded

Language = Annotated[Literal["en", "zh"], Parameter(help="The report's language: English or Simplified Chinese.")]


def run(
    photos: list[Path],
    /,
    *,
    model: Path | None = None,
    limit: float | None = None,
    sound: str | None = None,
    name: str | None = None,
    finder: FinderFile = None,
    region: Region = None,
    language: Language = "en",
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Grade the photos of one seed lot, and write report.html, seeds.csv and the record lot.json.

    Parameters
    ----------
    photos
        Photos of the lot, or folders of them. Or a lot.json, to write its report afresh, with its reviews.
    model
        A model file from 'teach' or 'train'. Required for photos.
    limit
        The highest damaged share that may pass, in percent. Without it there is no verdict.
    sound
        The grade that counts as undamaged. Default: the one that the model names.
    name
        The lot's name. Default: that of the photos' folder.
    """
    from cottoneye.jobs.grade import grade, rebuild

    from_record = len(photos) == 1 and photos[0].suffix.lower() == ".json"
    if from_record == (model is not None):
        raise UsageError("photos_or_record")
    if from_record and (finder or region):
        raise UsageError("record_takes_no_finder")
    options: dict[str, Any] = {"limit_percent": limit, "sound": sound, "name": name, "language": language}
    with common.progress_bar() as progress:
        options |= {"out": out, "overwrite": overwrite, "progress": progress}
        result = (
            grade(photos, model, finder=finder, region=region, **options) if model else rebuild(photos[0], **options)
        )
    if json:
        common.print_json(result, language=language)
    else:
        print_lot(result, language)


def print_lot(graded: "Graded", language: Language, more_rows: tuple[list[Any], ...] = ()) -> None:
    from cottoneye.messages import Message
    from cottoneye.seeds.interval import percent

    def say(key: str, **values: Any) -> str:
        return Message(key, **values).text(language)

    lot, result = graded.lot, graded.assessment
    rows = [
        [
            say("pooled", count=len(one.photos)) if one.pooled else lot.photos[one.photos[0]].path.name,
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
