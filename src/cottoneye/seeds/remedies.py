"""What would settle an undecided lot, found by trying each remedy on the outcome that it would most likely have."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from cottoneye.seeds.interval import Tally, damaged_share, likely_truth
from cottoneye.seeds.wording import Note

# More than this is no advice that a lab could follow.
MAX_SEEDS = 10_000
_FACTORS = (2, 4, 8, 16, 32, 128, 512)


def remedies(tally: Tally, limit: float) -> list[Note]:
    """The least of each remedy that would do by itself. Failing those, two together, or else that none will."""
    if tally.empty_photos or tally.loose:  # No other remedy takes away the doubt that these leave.
        rest = replace(tally, empty_photos=0, loose=0)
        further = remedies(rest, limit) if damaged_share(rest).against(limit) == "undecided" else []
        first = {"add_missed": tally.empty_photos, "review_loose": tally.loose}
        return [*(Note(key, {"count": count}) for key, count in first.items() if count), *further]
    seeds, checked = int(tally.unreviewed.sum() + tally.reviewed.sum()), int(tally.held_out.sum())
    more_seeds = [factor for factor in _FACTORS if factor * seeds <= max(MAX_SEEDS, 2 * seeds)]
    more_teaching = [factor for factor in _FACTORS if factor * checked <= MAX_SEEDS and tally.unreviewed.any()]

    def least(key: str, trials: Iterable[tuple[Tally, dict[str, int]]]) -> list[Note]:
        settling = (Note(key, values) for trial, values in trials if damaged_share(trial).against(limit) != "undecided")
        return [note] if (note := next(settling, None)) else []

    found = (
        least("review", _reviews(tally))
        + least("more_seeds", ((_grown(tally, f, 1), {"seeds": (f - 1) * seeds}) for f in more_seeds))
        + least("more_teaching", ((_grown(tally, 1, f), {"taught": (f - 1) * checked}) for f in more_teaching))
    )
    both = (
        (_grown(tally, f, g), {"seeds": (f - 1) * seeds, "taught": (g - 1) * checked})
        for g in more_teaching[-1:]
        for f in more_seeds
    )
    reviewed = (
        (_grown(all_seen, f, 1), {"seeds": (f - 1) * seeds})
        for all_seen, _ in [*_reviews(tally)][-1:]
        for f in more_seeds
    )
    return found or least("seeds_and_review", reviewed) + least("seeds_and_teaching", both) or [Note("too_close")]


def _grown(tally: Tally, lot_factor: int, teaching_factor: int) -> Tally:
    return replace(
        tally,
        held_out=tally.held_out * teaching_factor,
        **{part: getattr(tally, part) * lot_factor for part in ("unreviewed", "reviewed", "unlike")},
    )


def _reviews(tally: Tally) -> Iterator[tuple[Tally, dict[str, int]]]:
    """The lot after review of the seeds unlike the teaching set, and then of each further band from the least sure."""
    if not tally.unreviewed.any():
        return
    chances = likely_truth(tally, damaged_share(tally).share)[1] / tally.unreviewed.clip(1)[:, None]
    done = 0
    for bands in range(len(tally.unreviewed) + 1):
        chosen = np.vstack([tally.unreviewed[:bands], tally.unlike[bands:]])
        if chosen.sum() > done:
            done = int(chosen.sum())
            reviewed = tally.reviewed.copy()
            # Rounding the running total keeps each cell's seeds whole, and their number.
            reviewed[..., :-1] += np.diff((chances * chosen[:, None]).cumsum(1).round(), axis=1, prepend=0).astype(int)
            rest = tally.unreviewed - chosen
            yield replace(tally, reviewed=reviewed, unreviewed=rest, unlike=0 * rest), {"seeds": done}
