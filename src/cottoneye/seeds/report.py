"""A lot's table of seeds, and its printable report in one HTML file."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from cottoneye import __version__
from cottoneye.core import boxes
from cottoneye.core.files import write_csv, write_text
from cottoneye.core.progress import Progress, silent
from cottoneye.counting.numbering import LETTERS
from cottoneye.messages import Language, Message
from cottoneye.runtime.finder.kinds import KINDS, SEED
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.interval import percent
from cottoneye.seeds.pictures import crop, inks, is_unchanged, overlay
from cottoneye.seeds.record import UNLIKE, Lot
from cottoneye.seeds.verdict import Assessment

# A report is for reading and printing. The record and the table hold everything.
MAX_CROPS_PER_GRADE = 84
MAX_CROPS_PER_KIND = 36
MAX_OVERLAYS = 24
MAX_CHART_ROWS = 12
_CROP_PX = 96
_OVERLAY_PX = {False: 1400, True: 320}
"""By whether the photo is of a few seeds."""


@dataclass(frozen=True)
class _Pictures:
    overlays: dict[int, str]
    crops: dict[int, str]
    gone: list[str]


def write_table(lot: Lot, path: Path) -> None:
    """One row for each seed. `grade` is empty for a box that the analyst removed, and `called` for an added seed.

    Other kinds have a row once an analyst has given them a grade.
    """
    names = [*lot.grades, ""]
    rows = (
        [
            lot.name,
            str(lot.photos[photo].path),
            number,
            names[grade],
            names[called],
            "" if called == lot.no_seed else confidence,
            reviewed,
            UNLIKE[unlike],
            *(round(float(side), 1) for side in xyxy),
            KINDS[kind],
        ]
        for number, (photo, xyxy, called, confidence, unlike, grade, reviewed, kind, _) in zip(
            lot.numbers_in_photo().tolist(), lot.seeds.tolist(), strict=True
        )
        if kind == SEED or grade != lot.no_seed
    )
    header = "lot photo number grade called confidence reviewed unlike left top right bottom kind"
    write_csv(path, header.split(), rows)


def write_report(
    lot: Lot, assessment: Assessment, path: Path, language: Language = "en", progress: Progress = silent
) -> None:
    order = lot.doubtful_first()
    shown = [order[lot.seeds["grade"][order] == grade][:MAX_CROPS_PER_GRADE] for grade in range(lot.no_seed)]
    # The largest things are the likeliest to be seeds after all.
    unseen = np.flatnonzero(~lot.seeds["reviewed"])
    unseen = unseen[np.argsort(-boxes.areas(lot.seeds["xyxy"][unseen]), kind="stable")]
    matter = {kind: unseen[lot.seeds["kind"][unseen] == KINDS.index(kind)][:MAX_CROPS_PER_KIND] for kind in KINDS[1:]}
    pooled = {photo: replicate.pooled for replicate in assessment.replicates for photo in replicate.photos}
    pictures = _draw(
        lot, dict(list(pooled.items())[:MAX_OVERLAYS]), np.concatenate([*shown, *matter.values()]), progress
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cottoneye.seeds", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "count": "{:,}".format}
    page = environment.get_template("report.html").render(
        lot=lot,
        result=assessment,
        language=language,
        say=lambda key, **values: Message(key, **values).text(language),
        colours=["#{:02x}{:02x}{:02x}".format(*ink) for ink in inks(lot)],
        chart=_chart(assessment),
        pictures=pictures,
        pooled=pooled,
        shown=shown,
        matter=matter,
        letters=LETTERS,
        numbers=lot.numbers_in_photo(),
        held_out=_held_out(lot),
        version=__version__,
    )
    write_text(path, page)


def _draw(lot: Lot, overlaid: dict[int, bool], seeds: np.ndarray, progress: Progress) -> _Pictures:
    """Read each photo once, for its overlay and its crops."""
    needed = list(dict.fromkeys([*overlaid, *lot.seeds["photo"][seeds].tolist()]))
    present = [number for number in needed if is_unchanged(lot.photos[number])]
    pictures = _Pictures({}, {}, [lot.photos[number].path.name for number in sorted({*needed} - {*present})])

    def draw(at: int, image: np.ndarray) -> tuple[dict[int, str], dict[int, str]]:
        number, whole = present[at], {}
        if number in overlaid:
            whole[number] = _embedded(overlay(lot, number, image, _OVERLAY_PX[overlaid[number]]))
        own = seeds[lot.seeds["photo"][seeds] == number].tolist()
        return whole, {seed: _embedded(crop(image, lot.seeds["xyxy"][seed], _CROP_PX)) for seed in own}

    paths = [lot.photos[number].path for number in present]
    for _, (overlays, crops) in each_photo(paths, draw, "Writing the report", progress):
        pictures.overlays.update(overlays)
        pictures.crops.update(crops)
    return pictures


def _embedded(image: np.ndarray) -> str:
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()


def _chart(result: Assessment) -> dict[str, Any]:
    """The axis of the damaged share, and the replicates' points, which share rows if they are many."""
    shares = [replicate.damaged / replicate.seeds for replicate in result.replicates]
    highest = 100 * max(
        [*shares, result.damaged.high if result.damaged else 0, (result.limit_percent or 0) / 100, 0.01]
    )
    step = next(step for step in (0.5, 1, 2, 5, 10, 20) if highest <= 6 * step)
    top = min(100, step * (highest // step + 1))
    return {
        "ticks": np.arange(0, top + step / 2, step).tolist(),
        "top": top,
        "shares": shares,
        "apart": len(shares) <= MAX_CHART_ROWS,
    }


def _held_out(lot: Lot) -> dict[str, int] | None:
    """Sound against damaged on the seeds that the model was checked on. A missed seed is not caught."""
    if lot.model.confusion is None:
        return None
    counts, damaged = np.sum(lot.model.confusion, 0), lot.is_damage(np.arange(lot.no_seed + 1))
    bad, good = counts[damaged].sum(0), counts[lot.sound_number]
    return {"caught": bad[damaged].sum(), "damaged": bad.sum(), "alarms": good[damaged].sum(), "sound": good.sum()}
