"""From a lot record to its counts, damaged share and verdict. See docs/lot-method.md."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cottoneye.messages import Message
from cottoneye.runtime.finder.kinds import KINDS
from cottoneye.seeds import doubts
from cottoneye.seeds.interval import Interval, percent
from cottoneye.seeds.record import Lot
from cottoneye.seeds.remedies import remedies
from cottoneye.seeds.replicates import Replicate, disagreement, for_growth, replicate_photos
from cottoneye.seeds.spot_check import SpotCheck
from cottoneye.seeds.unchecked import ErrorRates, unchecked_interval

Verdict = Literal["pass", "fail", "undecided", "withheld"]


@dataclass(frozen=True)
class Assessment:
    """What a lot comes to. Counts are the whole numbers seen, after review."""

    verdict: Verdict | None
    """None if the lot has no limit."""
    limit_percent: float | None
    counts: dict[str, int]
    photo_counts: list[dict[str, int]]
    replicates: list[Replicate]
    checked: bool
    """Whether the interval rests on the reviewed seeds alone. If not, it is the machine's."""
    reviewed: int
    removed: int
    """Objects that were marked as no seed."""
    analysts: list[str]
    """An analyst who gave no name is an empty text."""
    matter: dict[str, int]
    """What else the finder saw and nobody has looked at: how many of each kind but the seeds."""
    damaged: Interval | None
    """None if there are `reasons` not to give a share."""
    reasons: list[Message]
    warnings: list[Message]
    spot_check: SpotCheck = field(repr=False, compare=False)
    empty_photos: int
    heaps: int
    first_seeds: int
    """Those that the lot had before any trays were added."""

    @property
    def seeds(self) -> int:
        return sum(self.counts.values())

    @property
    def seen_share(self) -> float:
        """The damaged share of the counts."""
        return sum(replicate.damaged for replicate in self.replicates) / max(self.seeds, 1)

    @property
    def estimated(self) -> bool:
        """Whether `damaged.share` is scaled up from a spot check's sample, and may differ from `seen_share`."""
        return self.checked and len(self.spot_check.left) > 0

    @property
    def to_check(self) -> list[int]:
        """The seeds that a spot check needs next, in order, and as many as will probably settle the verdict."""
        return self.spot_check.to_check.tolist()

    @cached_property
    def remedies(self) -> list[Message]:
        """What would settle a lot that neither passes nor fails."""
        if self.limit_percent is None or self.verdict in ("pass", "fail") or not self.seeds:
            return []
        limit = self.limit_percent / 100
        return remedies(self.spot_check, self.first_seeds, self.seeds, limit, self.empty_photos, self.heaps)

    @property
    def headline(self) -> Message:
        """The verdict's grounds, in one sentence."""
        if self.damaged is None:
            return Message("no_share")
        values: dict[str, Any] = {
            "what": Message("share_estimated" if self.estimated else "share_counted"),
            "share": percent(self.damaged.share),
            "low": percent(self.damaged.low, np.floor),
            "high": percent(self.damaged.high, np.ceil),
            "limit": self.limit_percent,
        }
        return Message(f"grounds_{self.verdict or 'no_limit'}", **values)

    @property
    def basis(self) -> Message:
        """Whose result this is, in one sentence."""
        key = "by_check" if self.checked else "by_machine_reviewed" if self.reviewed + self.removed else "by_machine"
        analysts = [name or Message("unnamed") for name in self.analysts or [""]]
        return Message(key, analysts=analysts, reviewed=self.reviewed, seeds=self.seeds, removed=self.removed)


def assess(lot: Lot) -> Assessment:
    """A lot's counts, interval and verdict as it stands. It takes a few milliseconds, so it can follow every edit."""
    size, rows = lot.no_seed + 1, lot.seeds
    by_photo = np.bincount(rows["photo"] * size + rows["grade"], minlength=len(lot.photos) * size)
    by_photo = by_photo.reshape(-1, size)[:, :-1]
    replicates = [
        Replicate(photos, pooled, counts.tolist(), int(counts.sum() - counts[lot.sound_number]))
        for photos, pooled in replicate_photos(by_photo.sum(1))
        for counts in [by_photo[photos].sum(0)]
    ]
    spread = disagreement(*(np.array([getattr(one, name) for one in replicates]) for name in ("damaged", "seeds")))
    first_seeds = int(by_photo[: lot.first_photos].sum())
    effect = spread * for_growth(first_seeds, by_photo.sum())
    rates = ErrorRates.of(lot)
    check = SpotCheck(lot, effect, rates.false_alarms.share if rates else 0)
    # Once a check has begun, the model cannot end it early.
    checked = lot.checking or (bool(rows["reviewed"].any()) and (check.settles(0) or not len(check.left)))

    empty_photos, damaged, reasons = len(lot.empty_photos()), None, [Message("no_seeds")]
    if by_photo.any():
        damaged, reasons = (check.interval, []) if checked else _by_machine(lot, rates, effect)
        if empty_photos > doubts.tolerated(by_photo.sum()):
            damaged, reasons = None, [*reasons, Message("often_empty", count=empty_photos)]
    verdict: Verdict | None = None
    if lot.limit_percent is not None:
        verdict = "withheld" if damaged is None else damaged.against(lot.limit_percent / 100)

    lists = by_photo.tolist()
    unseen = np.bincount(rows["kind"][~rows["reviewed"]], minlength=len(KINDS)).tolist()
    matter = dict(zip(KINDS[1:], unseen[1:], strict=True))
    unlike = 0 if reasons or checked else int(np.count_nonzero(rows["unlike"][~rows["reviewed"]]))
    return Assessment(
        verdict=verdict,
        limit_percent=lot.limit_percent,
        counts=dict(zip(lot.grades, by_photo.sum(0).tolist(), strict=True)),
        photo_counts=[
            dict(zip(lot.grades, lists[number if photo.copy_of is None else photo.copy_of], strict=True))
            for number, photo in enumerate(lot.photos)
        ],
        replicates=replicates,
        checked=checked,
        reviewed=int((rows["reviewed"] & lot.counted()).sum()),
        removed=int((~lot.in_view()).sum()),
        analysts=list(dict.fromkeys(edit.analyst for edit in lot.edits if not edit.photos)),
        matter=matter,
        damaged=damaged,
        reasons=reasons,
        warnings=_warnings(lot, replicates if spread > 1 else [], {"unlike": unlike} | matter),
        spot_check=check,
        empty_photos=empty_photos,
        first_seeds=first_seeds,
        heaps=int((lot.patches() & lot.loose()).sum()),
    )


def _by_machine(lot: Lot, rates: ErrorRates | None, design_effect: float) -> tuple[Interval | None, list[Message]]:
    reasons = doubts.doubts_of_the_model(lot, rates) + doubts.doubts_of_the_photos(lot)
    if rates is None or (reasons := reasons or doubts.doubts_of_the_confidences(lot)):
        return None, reasons
    interval = unchecked_interval(lot, rates, design_effect)
    # More damage than the model lets through is no reason to doubt a failure.
    fails = lot.limit_percent is not None and interval.against(lot.limit_percent / 100) == "fail"
    reasons = [] if fails else doubts.doubts_from_review(lot, rates)
    return None if reasons else interval, reasons


def _warnings(lot: Lot, disagreeing: list[Replicate], unseen: dict[str, int]) -> list[Message]:
    notes = [Message("drawn")] if lot.model.drawn else []
    if shares := [one.damaged / one.seeds for one in disagreeing]:
        notes.append(Message("disagree", low=percent(min(shares)), high=percent(max(shares))))
    if added := len(lot.photos) - lot.first_photos:
        notes.append(Message("grown", count=added))
    named = {
        "copies": [f"{p.path.name} = {lot.photos[p.copy_of].path.name}" for p in lot.photos if p.copy_of is not None],
        "empty": [photo.path.name for photo in lot.empty_photos()],
        "taught_from": [photo.path.name for photo in lot.photos if photo.taught_from and photo.copy_of is None],
    }
    notes += [Message(key, photos=photos) for key, photos in named.items() if photos]
    return notes + [Message(f"some_{what}", count=count) for what, count in unseen.items() if count]
