"""A lot's seeds as a CSV table, and all its figures as an Excel workbook."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cottoneye.core.files import write_csv
from cottoneye.core.workbook import Share, write_workbook
from cottoneye.messages import Language, Message
from cottoneye.runtime.finder.kinds import KINDS, SEED
from cottoneye.seeds.record import UNLIKE, Lot
from cottoneye.seeds.report.content import Report, replicate_name
from cottoneye.seeds.verdict import Assessment

_COLUMNS = "lot photo number grade called confidence reviewed unlike left top right bottom kind".split()  # noqa: SIM905


def write_table(lot: Lot, path: Path) -> None:
    write_csv(path, _COLUMNS, _seeds(lot))


def write_figures(lot: Lot, result: Assessment, report: Report, path: Path) -> None:
    parts = report.parts
    language: Language = parts["language"]

    def say(*keys: str) -> list[Any]:
        return [Message(key).text(language) for key in keys]

    verdict, damaged = parts["verdict"], result.damaged
    figures: dict[str, Any] = {
        "limit_column": None if lot.limit_percent is None else lot.limit_percent / 100,
        "share_estimated" if result.estimated else "share_counted": damaged and damaged.share,
        "interval_low": damaged and damaged.low,
        "interval_high": damaged and damaged.high,
    }
    notes = [verdict["headline"], verdict["basis"], *verdict["reasons"], *parts["warnings"], parts["counts"]["caution"]]
    summary = [
        [parts["title"], lot.name],
        [*say("date"), parts["created"]],
        *parts["details"],
        [*say("result"), verdict["word"]],
        *([*say(key), Share(share)] for key, share in figures.items() if share is not None),
        *(["", note] for note in notes),
        *parts["method"]["facts"],
    ]
    counts = [
        [*say("replicate", "seeds"), *lot.grades, *say("damaged_seen")],
        *(
            [replicate_name(lot, one, language), one.seeds, *one.counts, Share(one.damaged / one.seeds)]
            for one in result.replicates
        ),
        [*say("total"), result.seeds, *result.counts.values(), Share(result.seen_share) if result.seeds else None],
    ]
    edits = [say("date", "analyst", "step", "seeds")]
    edits += [[edit.time, edit.analyst, *say(f"step_{edit.action}"), len(edit.seeds)] for edit in lot.edits]
    seeds = [say(*(f"column_{name}" for name in _COLUMNS)), *_seeds(lot)]
    write_workbook(
        path, dict(zip(say("result", "counts", "seed_list", "edits"), (summary, counts, seeds, edits), strict=True))
    )


def _seeds(lot: Lot) -> Iterator[list[Any]]:
    """One row for each seed. `grade` is empty for a box that the analyst removed, and `called` for an added seed.

    Other kinds have a row once an analyst has given them a grade.
    """
    names = [*lot.grades, ""]
    for number, row in zip(lot.numbers_in_photo().tolist(), lot.seeds.tolist(), strict=True):
        photo, xyxy, called, confidence, unlike, grade, reviewed, kind, _ = row
        if kind == SEED or grade != lot.no_seed:
            call = names[grade], names[called], "" if called == lot.no_seed else confidence, reviewed, UNLIKE[unlike]
            box = (round(float(side), 1) for side in xyxy)
            yield [lot.name, str(lot.photos[photo].path), number, *call, *box, KINDS[kind]]
