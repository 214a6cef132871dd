"""All that a report says, in the reader's language, and its pictures. The page and the PDF only lay it out."""

import re
from dataclasses import dataclass, field
from typing import Any

import cv2
import jinja2
import numpy as np

from cottoneye import __version__
from cottoneye.core import boxes
from cottoneye.core.progress import Progress, silent
from cottoneye.counting.numbering import LETTERS
from cottoneye.messages import Language, Message
from cottoneye.runtime.finder.kinds import KINDS
from cottoneye.runtime.photos import each_photo
from cottoneye.seeds.interval import percent
from cottoneye.seeds.pictures import crop, inks, is_unchanged, overlay
from cottoneye.seeds.record import Lot
from cottoneye.seeds.replicates import Replicate
from cottoneye.seeds.verdict import Assessment

# A report is for reading and printing. The record and the tables hold everything.
MAX_CROPS_PER_GRADE = 84
MAX_CROPS_PER_KIND = 36
MAX_OVERLAYS = 24
MAX_CHART_ROWS = 12
_CROP_PX = 96
_OVERLAY_PX = {False: 1400, True: 320}
"""By whether the photo is of a few seeds."""
_TAUGHT_ON = re.compile(r"(?P<seeds>[\d,]+) seeds in (?P<photos>[\d,]+) photos(?: of (?P<folder>.+))?", re.DOTALL)

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cottoneye.seeds", "report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Report:
    parts: dict[str, Any]
    """Nothing but texts, flags, lists and dicts. A part that does not apply is None."""
    pictures: dict[str, bytes] = field(repr=False)
    """JPEG files, by the names that the `parts` give."""


def compose(lot: Lot, result: Assessment, language: Language = "en", progress: Progress = silent) -> Report:
    writer = _Writer(lot, result, language)
    pictures, gone = _draw(lot, writer.overlaid, np.concatenate(writer.shown), progress)
    parts = {
        "language": language,
        "title": writer.say("title"),
        "name": lot.name,
        "created": lot.created[:16].replace("T", " "),
        "number": lot.details.report_number,
        "details": [[writer.say(f"detail_{key}"), text] for key, text in lot.details.given().items()],
        "verdict": writer.verdict(),
        "warnings": writer.texts(result.warnings),
        "chart": writer.chart() if result.seeds else None,
        "counts": writer.counts(),
        "signing": [writer.say(key) for key in ("analyst", "signature", "date")],
        "method": writer.method(),
        "photos": writer.photos(pictures, gone) if result.seeds else None,
        "crops": writer.crops(pictures) if any(name.startswith("seed") for name in pictures) else None,
    }
    return Report(parts, pictures)


def replicate_name(lot: Lot, replicate: Replicate, language: Language) -> str:
    if replicate.pooled:
        return Message("pooled", count=len(replicate.photos)).text(language)
    return lot.photos[replicate.photos[0]].path.name


class _Writer:
    def __init__(self, lot: Lot, result: Assessment, language: Language) -> None:
        self.lot, self.result, self.language = lot, result, language
        order, rows = lot.doubtful_first(), lot.seeds
        # The largest things are the likeliest to be seeds after all.
        unseen = np.flatnonzero(~rows["reviewed"])
        unseen = unseen[np.argsort(-boxes.areas(rows["xyxy"][unseen]), kind="stable")]
        self.shown = [order[rows["grade"][order] == grade][:MAX_CROPS_PER_GRADE] for grade in range(lot.no_seed)]
        self.shown += [unseen[rows["kind"][unseen] == kind][:MAX_CROPS_PER_KIND] for kind in range(1, len(KINDS))]
        self.totals = [*result.counts.values(), *result.matter.values()]
        names, colours = [*lot.grades, *map(self.say, result.matter)], inks(lot)
        del colours[lot.no_seed]  # That of a removed seed.
        self.keys = [{"text": name, "colour": f"#{bytes(ink).hex()}"} for name, ink in zip(names, colours, strict=True)]
        self.pooled = {photo: replicate.pooled for replicate in result.replicates for photo in replicate.photos}
        self.overlaid = dict(list(self.pooled.items())[:MAX_OVERLAYS])

    def say(self, key: str, **values: Any) -> str:
        return Message(key, **values).text(self.language)

    def texts(self, notes: list[Message]) -> list[str]:
        return [note.text(self.language) for note in notes]

    def verdict(self) -> dict[str, Any]:
        result = self.result
        return {
            "code": result.verdict or "none",
            "word": self.say(result.verdict or "no_limit"),
            "headline": result.headline.text(self.language),
            "basis": result.basis.text(self.language),
            "reasons": self.texts(result.reasons),
            "would_settle": self.say("would_settle"),
            "remedies": self.texts(result.remedies),
        }

    def chart(self) -> dict[str, Any]:
        """The interval against the limit, and the replicates' points, which share a row if they are many."""
        result = self.result
        shares = [replicate.damaged / replicate.seeds for replicate in result.replicates]
        highest = max([*shares, result.damaged.high if result.damaged else 0, (result.limit_percent or 0) / 100, 0.01])
        step = next(step for step in (0.5, 1, 2, 5, 10, 20) if 100 * highest <= 6 * step)
        top = min(100, step * (100 * highest // step + 1))
        svg = TEMPLATES.get_template("chart.svg").render(
            result=result,
            say=self.say,
            ticks=np.arange(0, top + step / 2, step).tolist(),
            top=top,
            shares=shares,
            apart=len(shares) <= MAX_CHART_ROWS,
        )
        return {"title": self.say("damaged_share"), "svg": svg, "note": self.say("as_seen")}

    def counts(self) -> dict[str, Any]:
        lot, result = self.lot, self.result

        def row(name: str, counts: list[int], share: float) -> list[str]:
            return [name, *(f"{count:,}" for count in (sum(counts), *counts)), percent(share) if sum(counts) else "–"]

        shares = [percent(count / max(result.seeds, 1)) for count in result.counts.values()]
        return {
            "title": self.say("counts"),
            "header": [
                *({"text": self.say(key), "colour": None} for key in ("replicate", "seeds")),
                *self.keys[: lot.no_seed],
                {"text": self.say("damaged_seen"), "colour": None},
            ],
            "rows": [
                row(f"{number} · {replicate_name(lot, one, self.language)}", one.counts, one.damaged / one.seeds)
                for number, one in enumerate(result.replicates, 1)
            ],
            "total": row(self.say("total"), list(result.counts.values()), result.seen_share),
            "shares": [self.say("share"), "", *shares, ""] if result.seeds else [],
            "note": self.say("counts_note", sound=lot.sound),
            "caution": self.say("one_side"),
        }

    def method(self) -> dict[str, Any]:
        model, taught = self.lot.model, _TAUGHT_ON.fullmatch(self.lot.model.trained_on)
        learned = model.trained_on
        if taught:
            learned = self.say("taught_on_folder" if taught["folder"] else "taught_on", **taught.groupdict())
        facts = {
            "model": f"{model.name} · SHA-256 {model.sha256[:16]}… · cottoneye {model.cottoneye or __version__}",
            "finder": model.finder_sha256 and f"SHA-256 {model.finder_sha256[:16]}…",
            "learned_from": self.say("drawings") if model.drawn else learned,
            "held_out": self._held_out(),
        }
        interval = self.say("method_checked" if self.result.checked else "method_machine")
        return {
            "title": self.say("method"),
            "text": f"{interval} {self.say('method_rule')}",
            "facts": [[self.say(key), text] for key, text in facts.items() if text],
        }

    def photos(self, pictures: dict[str, bytes], gone: list[str]) -> dict[str, Any]:
        figures = [
            {"picture": name, "caption": f"#{number + 1} {self.lot.photos[number].path.name}", "few": few}
            for number, few in self.overlaid.items()
            if (name := f"photo-{number}.jpg") in pictures
        ]
        note = self.say("photos_gone", photos=gone) if gone else ""
        if not gone and len(figures) < len(self.pooled):
            note = self.say("first_photos", shown=len(figures), count=len(self.pooled))
        legend = [key for at, key in enumerate(self.keys) if at < self.lot.no_seed or self.totals[at]]
        return {"title": self.say("photos"), "legend": legend, "note": note, "figures": figures}

    def crops(self, pictures: dict[str, bytes]) -> dict[str, Any]:
        lot, numbers = self.lot, self.lot.numbers_in_photo()

        def figure(at: int) -> dict[str, str]:
            row = lot.seeds[at]
            mark = "✓" if row["reviewed"] else "?" if row["unlike"] else f"{row['confidence']:.2f}"
            caption = f"#{row['photo'] + 1}-{LETTERS[row['kind']]}{numbers[at]}"
            return {"picture": f"seed-{at}.jpg", "caption": caption, "mark": mark if row["grade"] < lot.no_seed else ""}

        groups = []
        for number, (key, rows, total) in enumerate(zip(self.keys, self.shown, self.totals, strict=True)):
            some = self.say("most_doubtful" if number < lot.no_seed else "largest", shown=len(rows), count=total)
            if total:
                figures = [figure(at) for at in rows.tolist() if f"seed-{at}.jpg" in pictures]
                groups.append(key | {"note": some if len(rows) < total else f"{total:,}", "figures": figures})
        return {"title": self.say("by_grade"), "note": self.say("crop_note"), "groups": groups}

    def _held_out(self) -> str:
        """Sound against damaged on the seeds that the model was checked on. A missed seed is not caught."""
        if (lot := self.lot).model.confusion is None:
            return self.say("no_score")
        counts, damaged = np.sum(lot.model.confusion, 0), lot.is_damage(np.arange(lot.no_seed + 1))
        bad, good = counts[damaged].sum(0), counts[lot.sound_number]
        return self.say(
            "held_out_rates", caught=bad[damaged].sum(), damaged=bad.sum(), alarms=good[damaged].sum(), sound=good.sum()
        )


def _draw(
    lot: Lot, overlaid: dict[int, bool], seeds: np.ndarray, progress: Progress
) -> tuple[dict[str, bytes], list[str]]:
    """The overlays and crops, for which each photo is read once, and the names of the photos that are gone."""
    needed = list(dict.fromkeys([*overlaid, *lot.seeds["photo"][seeds].tolist()]))
    present = [number for number in needed if is_unchanged(lot.photos[number])]

    def draw(at: int, image: np.ndarray) -> dict[str, bytes]:
        own = seeds[lot.seeds["photo"][seeds] == (number := present[at])].tolist()
        drawn = {f"seed-{seed}.jpg": _jpeg(crop(image, lot.seeds["xyxy"][seed], _CROP_PX)) for seed in own}
        if number in overlaid:
            drawn[f"photo-{number}.jpg"] = _jpeg(overlay(lot, number, image, _OVERLAY_PX[overlaid[number]]))
        return drawn

    pictures: dict[str, bytes] = {}
    for _, drawn in each_photo([lot.photos[number].path for number in present], draw, "Writing the report", progress):
        pictures |= drawn
    return pictures, [lot.photos[number].path.name for number in sorted({*needed} - {*present})]


def _jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
