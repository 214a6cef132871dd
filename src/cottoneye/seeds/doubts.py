"""Why the machine gives no verdict of its own on a lot."""

import numpy as np

from cottoneye.messages import Message
from cottoneye.seeds.interval import exact, percent
from cottoneye.seeds.record import UNLIKE, Lot
from cottoneye.seeds.unchecked import ErrorRates

MAX_ODD_SHARE = 0.1
_DOUBTFUL_BELOW = 0.8


def tolerated(seeds: int) -> float:
    """How many odd seeds a lot may hold. Two in a handful are chance, unless they are most of it."""
    return max(MAX_ODD_SHARE * seeds, min(2, seeds / 2))


def doubts_of_the_model(lot: Lot, rates: ErrorRates | None) -> list[Message]:
    if lot.model.other_finder:
        return [Message("other_finder")]
    if lot.model.single_photo_grades:
        return [Message("single_photo", grades=lot.model.single_photo_grades)]
    if rates is None:
        return [Message("unscored")]
    caught, alarms = rates.all_caught, rates.false_alarms
    margin = np.hypot(caught.share - caught.low, alarms.high - alarms.share)
    return [] if caught.share - alarms.share > margin else [Message("useless")]


def doubts_of_the_photos(lot: Lot) -> list[Message]:
    seeds, unseen = int(lot.counted().sum()), lot.seeds[lot.called_seeds() & ~lot.seeds["reviewed"]]
    causes = dict(zip(UNLIKE, np.bincount(unseen["unlike"], minlength=len(UNLIKE)).tolist(), strict=True))
    # Some unusual seeds are expected. They widen the interval, and withhold nothing.
    del causes[None], causes["unusual"]
    notes = []
    if (total := sum(causes.values())) > tolerated(seeds):
        notes = [Message(f"unlike_{why}", count=n, seeds=seeds) for why, n in causes.items() if n >= total / 5]
    # The model makes fewer mistakes on what it learned from than its card says.
    if (learned := np.array([photo.taught_from for photo in lot.photos])[unseen["photo"]].sum()) > tolerated(seeds):
        notes.append(Message("learned", count=int(learned), seeds=seeds))
    return notes


def doubts_of_the_confidences(lot: Lot) -> list[Message]:
    """Whether the model is in doubt clearly more often than on held-out seeds of the same grades."""
    own = lot.seeds[lot.called_seeds() & lot.counted()]
    counts = np.array(lot.model.confusion)[:, :-1, :-1].sum(2)
    doubtful = counts[: np.searchsorted(lot.model.band_edges, _DOUBTFUL_BELOW, "right")].sum(0)
    rates = [exact(*one, lot.model.design_effect) for one in zip(doubtful, counts.sum(0), strict=True)]
    mix = np.bincount(own["called"], minlength=lot.no_seed) / max(len(own), 1)
    seen = exact((own["confidence"] < _DOUBTFUL_BELOW).sum(), len(own))
    if seen.low <= mix @ [rate.high for rate in rates]:
        return []
    return [Message("unsure", seen=percent(seen.share), usual=percent(float(mix @ [one.share for one in rates])))]


def doubts_from_review(lot: Lot, rates: ErrorRates) -> list[Message]:
    """Whether review has found more damage among the seeds called sound than the model's rates allow."""
    damaged = lot.called_seeds() & lot.is_damage(lot.seeds["grade"])
    missed = int((lot.seeds["called"][damaged] == lot.sound_number).sum())
    too_many = exact(missed, damaged.sum()).low > 1 - rates.least_caught.low
    return [Message("missed_damage", count=missed)] if too_many else []
