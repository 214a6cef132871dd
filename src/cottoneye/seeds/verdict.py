"""From a lot record to its counts, damaged share and verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from cottoneye.runtime.finder.kinds import KINDS, SEED
from cottoneye.seeds.interval import Interval, Tally, damaged_share
from cottoneye.seeds.record import UNLIKE, Lot
from cottoneye.seeds.remedies import remedies
from cottoneye.seeds.wording import Note, percent

Verdict = Literal["pass", "fail", "undecided", "withheld"]

TRAY_SEEDS = 20
"""A photo with this many seeds is a replicate. Those with fewer are pooled into one."""
MAX_UNLIKE_SHARE = 0.1
DISAGREEMENT_LEVEL = 0.025
MAX_HIDDEN = 100_000


@dataclass(frozen=True)
class Replicate:
    photos: list[int]
    pooled: bool
    counts: list[int]
    damaged: int

    @property
    def seeds(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class Assessment:
    """What a lot comes to. Counts are the whole numbers seen, after review but without statistical correction."""

    verdict: Verdict | None
    """None if the lot has no limit."""
    limit_percent: float | None
    counts: dict[str, int]
    photo_counts: list[dict[str, int]]
    replicates: list[Replicate]
    reviewed: int
    matter: dict[str, int]
    """What else the finder saw and nobody has looked at: how many of each kind but the seeds."""
    damaged: Interval | None
    """The corrected share, or None if there are `reasons` not to give one."""
    reasons: list[Note]
    warnings: list[Note]
    tally: Tally = field(repr=False)

    @property
    def seeds(self) -> int:
        return sum(self.counts.values())

    @property
    def seen_share(self) -> float:
        """The damaged share before correction."""
        return sum(replicate.damaged for replicate in self.replicates) / max(self.seeds, 1)

    @cached_property
    def remedies(self) -> list[Note]:
        """What would settle an undecided lot. Worked out on first use, as it takes a dozen more intervals."""
        if self.verdict != "undecided" or self.limit_percent is None:
            return []
        return remedies(self.tally, self.limit_percent / 100)

    @property
    def headline(self) -> Note:
        """The verdict's grounds, in one sentence."""
        if self.damaged is None:
            return Note("no_share")
        values: dict[str, Any] = {
            "share": percent(self.damaged.share),
            "low": percent(self.damaged.low, np.floor),
            "high": percent(self.damaged.high, np.ceil),
            "limit": self.limit_percent,
        }
        return Note(f"grounds_{self.verdict or 'no_limit'}", values)


def assess(lot: Lot) -> Assessment:
    """Takes a few milliseconds, so it can follow every edit."""
    size = lot.no_seed + 1
    by_photo = np.bincount(lot.seeds["photo"] * size + lot.seeds["grade"], minlength=len(lot.photos) * size)
    by_photo = by_photo.reshape(-1, size)[:, :-1]
    tally = _tally(lot)
    replicates = [
        Replicate(photos, pooled, counts.tolist(), int(counts[tally.damaged[:-1]].sum()))
        for photos, pooled in replicate_photos(by_photo.sum(1))
        for counts in [by_photo[photos].sum(0)]
    ]
    reasons = _reasons_to_withhold(lot, tally, int(by_photo.sum())) if by_photo.any() else [Note("no_seeds")]
    damaged = None if reasons else damaged_share(tally)
    verdict: Verdict | None = None
    if lot.limit_percent is not None:
        verdict = "withheld" if damaged is None else damaged.against(lot.limit_percent / 100)
    rows = by_photo.tolist()
    unseen = np.bincount(lot.seeds["kind"][~lot.seeds["reviewed"]], minlength=len(KINDS)).tolist()
    matter = dict(zip(KINDS[1:], unseen[1:], strict=True))
    return Assessment(
        verdict=verdict,
        limit_percent=lot.limit_percent,
        counts=dict(zip(lot.grades, by_photo.sum(0).tolist(), strict=True)),
        photo_counts=[
            dict(zip(lot.grades, rows[number if photo.copy_of is None else photo.copy_of], strict=True))
            for number, photo in enumerate(lot.photos)
        ],
        replicates=replicates,
        reviewed=int(tally.reviewed[:, :-1].sum()),
        matter=matter,
        damaged=damaged,
        reasons=reasons,
        warnings=_warnings(lot, tally, replicates, withheld=bool(reasons))
        + [Note(f"some_{kind}", {"count": count}) for kind, count in matter.items() if count],
        tally=tally,
    )


def replicate_photos(seeds_by_photo: np.ndarray) -> list[tuple[list[int], bool]]:
    """The photos of each replicate, and whether it is the pool of those with few seeds."""
    trays = [([int(photo)], False) for photo in np.flatnonzero(seeds_by_photo >= TRAY_SEEDS)]
    few = np.flatnonzero((seeds_by_photo > 0) & (seeds_by_photo < TRAY_SEEDS)).tolist()
    return [*trays, (few, True)] if few else trays


def disagree(damaged: np.ndarray, seeds: np.ndarray) -> bool:
    """Whether replicates differ more than shuffling their seeds would explain: Pearson's test, exact for few seeds."""
    if len(seeds) < 2:
        return False
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(seeds, damaged.sum(), 1000)
    spread = ((np.vstack([damaged, shuffled]) - seeds * damaged.sum() / seeds.sum()) ** 2 / seeds).sum(1)
    return bool(np.mean(spread >= spread[0] - 1e-9) < DISAGREEMENT_LEVEL)


def _tally(lot: Lot) -> Tally:
    shape = (len(lot.model.band_edges) + 1, lot.no_seed + 1, lot.no_seed + 1)
    bands = np.searchsorted(lot.model.band_edges, lot.seeds["confidence"], "right")

    def counted(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(cells[chosen], minlength=np.prod(shape)).reshape(shape)

    unreviewed = ~lot.seeds["reviewed"] & (lot.seeds["kind"] == SEED)
    # What was never called a seed says nothing of the model's calls. Given a grade, it is a seed that was missed.
    called = np.where(lot.seeds["kind"] == SEED, lot.seeds["called"], lot.no_seed)
    reviewed = lot.seeds["reviewed"] & ((called != lot.no_seed) | (lot.seeds["grade"] != lot.no_seed))
    cells = np.ravel_multi_index((bands, lot.seeds["grade"], called), shape)
    return Tally(
        sound=lot.grades.index(lot.sound),
        held_out=np.zeros(shape, int)
        if lot.model.confusion is None
        else np.array(lot.model.confusion) / lot.model.design_effect,
        reviewed=counted(reviewed),
        unreviewed=counted(unreviewed).sum(1)[:, :-1],
        unlike=counted(unreviewed & (lot.seeds["unlike"] > 0)).sum(1)[:, :-1],
        empty_photos=len(lot.empty_photos()),
        loose=int(lot.seeds["may_hide"][lot.loose()].clip(max=MAX_HIDDEN).sum()),
    )


def _reasons_to_withhold(lot: Lot, tally: Tally, seeds: int) -> list[Note]:
    # Two odd seeds in a handful are chance, unless they are most of it.
    tolerated = max(MAX_UNLIKE_SHARE * seeds, min(2, seeds / 2))
    # Nothing about the model's calls matters once an analyst has looked at every seed.
    reasons = _doubts_of_the_calls(lot, tally, seeds, tolerated) if tally.unreviewed.any() else []
    if tally.empty_photos > tolerated:
        reasons.append(Note("often_empty", {"count": tally.empty_photos}))
    return reasons


def _doubts_of_the_calls(lot: Lot, tally: Tally, seeds: int, tolerated: float) -> list[Note]:
    reasons = []
    calls = tally.held_out[..., :-1].sum(0)
    bad, good = calls[tally.damaged].sum(0), calls[tally.sound]
    if lot.model.other_finder:
        reasons.append(Note("other_finder"))
    elif lot.model.single_photo_grades:
        reasons.append(Note("single_photo", {"grades": lot.model.single_photo_grades}))
    elif not calls[:-1].any(1).all():
        reasons.append(Note("unscored"))
    elif not _beats_chance(*((row[tally.damaged[:-1]].sum(), row.sum()) for row in (bad, good))):
        reasons.append(Note("useless"))
    unlike = np.bincount(lot.seeds["unlike"][~lot.seeds["reviewed"]], minlength=len(UNLIKE))[1:]
    if unlike.sum() > tolerated:
        for why, count in zip(UNLIKE[1:], unlike.tolist(), strict=True):
            if count >= unlike.sum() / 5:
                reasons.append(Note(f"unlike_{why}", {"count": count, "seeds": seeds}))
    # The model makes fewer mistakes on what it learned from, so correcting for its usual ones would hide damage.
    learned = np.array([photo.taught_from for photo in lot.photos])[lot.seeds["photo"]] & ~lot.seeds["reviewed"]
    learned &= lot.seeds["kind"] == SEED
    if learned.sum() > tolerated:
        reasons.append(Note("learned", {"count": int(learned.sum()), "seeds": seeds}))
    return reasons


def _beats_chance(*flagged_of: tuple[int, int]) -> bool:
    """Whether damaged seeds are called damaged more often than sound ones, by Agresti and Caffo's interval."""
    flagged, seeds = np.array(flagged_of).T + np.array([[1], [2]])
    rates = flagged / seeds
    return bool(rates[0] - rates[1] > 1.96 * np.sqrt((rates * (1 - rates) / seeds).sum()))


def _warnings(lot: Lot, tally: Tally, replicates: list[Replicate], withheld: bool) -> list[Note]:
    notes = [Note("drawn")] if lot.model.drawn else []
    damaged, seeds = (np.array([getattr(one, name) for one in replicates], int) for name in ("damaged", "seeds"))
    if disagree(damaged, seeds):
        notes.append(
            Note("disagree", {"low": percent((damaged / seeds).min()), "high": percent((damaged / seeds).max())})
        )
    named = {
        "copies": [f"{p.path.name} = {lot.photos[p.copy_of].path.name}" for p in lot.photos if p.copy_of is not None],
        "empty": [photo.path.name for photo in lot.empty_photos()],
        "taught_from": [photo.path.name for photo in lot.photos if photo.taught_from and photo.copy_of is None],
    }
    notes += [Note(key, {"photos": photos}) for key, photos in named.items() if photos]
    if tally.unlike.any() and not withheld:
        notes.append(Note("some_unlike", {"count": int(tally.unlike.sum())}))
    return notes
