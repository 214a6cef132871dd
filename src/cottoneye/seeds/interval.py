"""The damaged share of a lot and its 95% interval, corrected for a model's mistakes. See docs/lot-method.md.

Seeds fall into cells by confidence band and by whether they were called damaged. How many of a cell's unreviewed
seeds are truly damaged is unknown, and has an exact posterior once the model's rates are integrated out. The interval
is Clopper and Pearson's, averaged over that posterior, so it becomes theirs when nothing is left unknown.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

TAIL = 0.025

# Half a seed for each call, as in Jeffreys' prior, is shared among the bands: an unseen mistake stays possible.
_PRIOR_SEEDS = 0.5
# How well "the analyst went for the mistakes" explains a partial review, against "the analyst took seeds at random".
_SEARCH_ODDS = 0.15
_NEGLIGIBLE = 1e-140


@dataclass(frozen=True)
class Interval:
    """Shares from 0 to 1."""

    share: float
    low: float
    high: float

    def against(self, limit: float) -> Literal["pass", "fail", "undecided"]:
        return "pass" if self.high <= limit else "fail" if self.low > limit else "undecided"


@dataclass(frozen=True)
class Tally:
    """All that the statistics know of a lot with K grades and B confidence bands. Index K means "no seed"."""

    sound: int
    held_out: np.ndarray
    """B × (K + 1) × (K + 1): the card's confusion by band, truth and call, in effective seeds."""
    unreviewed: np.ndarray
    """B × K: by band and call."""
    unlike: np.ndarray
    """B × K: those of the unreviewed that are unlike the teaching set, whose calls may mean nothing."""
    reviewed: np.ndarray
    """B × (K + 1) × (K + 1): by band, truth and call. Seeds that the analyst added are in the last column."""
    empty_photos: int = 0
    """Photos in which nothing was found. Each stands for a missed seed, of any grade."""
    loose: int = 0
    """The most seeds that pieces, unsplit matter and other things of a seed's size could be, of any grade."""

    @property
    def damaged(self) -> np.ndarray:
        """Which of the K + 1 truths or calls are damage."""
        return ~np.isin(np.arange(self.held_out.shape[1]), [self.sound, self.held_out.shape[1] - 1])


def damaged_share(tally: Tally) -> Interval:
    """The share of damaged seeds in the lot that the tally's seeds were sampled from."""
    found = _from_seeds(tally)
    if not tally.empty_photos + tally.loose:
        return found

    # The worst seeds are the likeliest to be missed, so each end takes the case that is worst for it.
    def with_missed(grade: int) -> Interval:
        reviewed = tally.reviewed.copy()
        reviewed[-1, grade, -1] += tally.empty_photos + tally.loose
        return _from_seeds(replace(tally, reviewed=reviewed))

    best, worst = with_missed(tally.sound), with_missed(int(tally.damaged.argmax()))
    return Interval(found.share, min(found.low, best.low), max(found.high, worst.high))


def _from_seeds(tally: Tally) -> Interval:
    known = tally.reviewed.sum((0, 2))
    known_damaged, seeds = int(known[tally.damaged].sum()), int(known[:-1].sum() + tally.unreviewed.sum())
    if not tally.unreviewed.any():
        return _averaged(np.array([known_damaged]), np.zeros(1), seeds)
    mix, likely = likely_truth(tally)
    more_damaged, log_likelihood = _unknown_damage(tally, mix)
    seeds = max(seeds - round(likely[:, -1].sum()), 1)
    found = _with_misses(_averaged(known_damaged + more_damaged, log_likelihood, seeds), tally, mix, seeds)
    maybe_sound, maybe_damaged = (
        int(tally.unlike[:, side[:-1]].sum()) / seeds for side in (tally.damaged, ~tally.damaged)
    )
    return Interval(found.share, max(0.0, found.low - maybe_sound), min(1.0, found.high + maybe_damaged))


def likely_truth(tally: Tally, share: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The share of each truth among the model's boxes, and the unreviewed seeds to expect by band, truth and call.

    This is the EM estimate of Saerens, Latinne and Decaestecker (2002), with the model's rates held fixed. If
    `share` is given, the damaged grades are scaled to it.
    """
    found, known = tally.held_out[..., :-1], tally.reviewed[..., :-1].sum((0, 2))
    rates = found + _PRIOR_SEEDS / found[:, 0].size
    rates = (rates / rates.sum((0, 2), keepdims=True)).transpose(1, 0, 2).reshape(len(known), -1)
    unreviewed, false_share = tally.unreviewed.ravel(), found[:, -1].sum() / max(found.sum(), 1)
    # A grade that the model has never been checked on cannot be told from the others, so the estimate leaves it out.
    checked = found.sum((0, 2)) > 0
    mix = checked / max(checked.sum(), 1)
    for _ in range(40):
        mix = (known + mix * (rates @ (unreviewed / (mix @ rates + 1e-12))) + 0.5) * checked
        mix *= (1 - false_share) / max(mix[:-1].sum(), 1e-12)
        mix[-1] = false_share
    if share is not None:
        mix[tally.sound] = mix[tally.damaged].sum() * (1 - share) / (share + 1e-9) + 1e-9
        mix[:-1] *= (1 - false_share) / mix[:-1].sum()
    likely = mix[:, None] * rates * unreviewed / (mix @ rates + 1e-12)
    return mix, likely.reshape(len(mix), *tally.unreviewed.shape).transpose(1, 0, 2)


def _unknown_damage(tally: Tally, mix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each number of damaged seeds that the unreviewed could hold, and its log-likelihood."""
    damaged, called_damaged = tally.damaged, tally.damaged[:-1]

    def cells(counts: np.ndarray) -> np.ndarray:
        return np.concatenate([counts[:, ~called_damaged].sum(1), counts[:, called_damaged].sum(1)])

    prior = _PRIOR_SEEDS / len(tally.unreviewed)
    held_bad, held_good = (
        cells(_pooled(tally.held_out[:, side, :-1], mix[side])) + prior for side in (damaged, ~damaged)
    )
    bad, good = (cells(tally.reviewed[:, side, :-1].sum(1)) for side in (damaged, ~damaged))
    unreviewed = cells(tally.unreviewed)
    unknown = int(unreviewed.sum())

    # The normalising constants of the two Dirichlet distributions, times that of the share's flat prior.
    whole = _log_rising(bad.sum() + 1, unknown) - _log_rising(held_bad.sum() + bad.sum(), unknown)
    whole += (_log_rising(good.sum() + 1, unknown) - _log_rising(held_good.sum() + good.sum(), unknown))[::-1]
    # Moving its slope at the likeliest count into the cells keeps their product within floating-point range.
    likeliest = int(np.clip(mix[damaged].sum() * (unknown + bad.sum() + good.sum()) - bad.sum(), 0, unknown - 1))
    slope = whole[likeliest + 1] - whole[likeliest]

    first, product = 0, np.ones(1)
    for cell in np.flatnonzero(unreviewed):
        count = int(unreviewed[cell])
        weights = _log_rising(held_bad[cell] + bad[cell], count) + slope * np.arange(count + 1)
        weights += _log_rising(held_good[cell] + good[cell], count)[::-1] + _log_choose(count)
        if cell < len(tally.unreviewed):
            weights += _search_allowance(count, mistakes=bad[cell], confirmed=good[cell])
        else:
            weights += _search_allowance(count, mistakes=good[cell], confirmed=bad[cell])[::-1]
        skipped, factor = _trimmed(np.exp((weights - weights.max()).clip(-400)))
        more_skipped, product = _trimmed(np.convolve(product, factor))
        first += skipped + more_skipped

    counts = first + np.arange(len(product))
    log_likelihood = np.log(product + 1e-300) + whole[counts] - slope * counts
    cut_short = [end for end, limit in ((0, 0), (-1, unknown)) if counts[end] != limit]
    if (log_likelihood[cut_short] > log_likelihood.max() - 12).any():
        # Only calls that say next to nothing spread this far.
        return np.arange(unknown + 1), np.zeros(unknown + 1)
    return counts, log_likelihood


def _pooled(counts: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Held-out counts of several truths as those of one, weighed as in this lot, at Kish's effective sample size.

    A lot whose damage is all fine cracks is harder than a teaching set in which half of it is broken seed.
    """
    totals = counts.sum((0, 2))
    if not mix.any():
        return counts.sum(1)
    per_seed = mix / mix.sum() / totals.clip(1e-6)
    return (counts * per_seed[:, None]).sum(1) / (per_seed**2 * totals).sum()


def _search_allowance(unreviewed: int, mistakes: int, confirmed: int) -> np.ndarray:
    """Extra log-likelihood for each number of mistakes left in a cell, as review seldom takes seeds at random.

    An analyst who starts with the doubtful, or marks only what is wrong, leaves fewer mistakes than the reviewed seeds
    suggest. Without this, those that were found would be corrected a second time.
    """
    at_random = _log_rising(mistakes + 1, unreviewed) + _log_rising(confirmed + 1, unreviewed)[::-1]
    at_random += _log_choose(unreviewed)
    peak = at_random.argmax()
    allowance = at_random[peak] + np.log(_SEARCH_ODDS if confirmed else 1) - at_random
    allowance[peak:] = 0
    return allowance.clip(0)


def _averaged(damaged: np.ndarray, log_likelihood: np.ndarray, seeds: int) -> Interval:
    """Clopper and Pearson's limits for `seeds`, averaged over the numbers that may be `damaged`."""
    if not seeds:
        return Interval(0.0, 0.0, 1.0)
    damaged = damaged.clip(max=seeds)
    likelihood = np.exp((log_likelihood - log_likelihood.max()).clip(-60))
    choose, counts = _log_choose(seeds), np.arange(seeds + 1)

    def limit(damaged: np.ndarray) -> float:
        # The lower limit's prior leans to no damage, as the exact interval's does. The upper limit is its mirror.
        at_most = np.bincount(damaged, likelihood / (damaged + 0.2), seeds + 1).cumsum()
        at_most /= at_most[-1]
        low, high = 0.0, 1.0
        for _ in range(26 if at_most[0] < TAIL else 0):
            share = (low + high) / 2
            log_binomial = choose + counts * np.log(share / (1 - share)) + seeds * np.log1p(-share)
            low, high = (share, high) if np.exp(log_binomial.clip(-60)) @ at_most < TAIL else (low, share)
        return low

    low, high = limit(damaged), 1 - limit(seeds - damaged)
    return Interval(float(np.clip(damaged[likelihood.argmax()] / seeds, low, high)), low, high)


def _with_misses(found: Interval, tally: Tally, mix: np.ndarray, seeds: int) -> Interval:
    """Allow for the seeds that the model does not find at all, less those that the analyst has added."""
    real = np.arange(len(mix)) < len(mix) - 1
    missed, seen = tally.held_out[..., -1].sum(0), tally.held_out[..., :-1].sum((0, 2)).clip(1)
    if not missed[real].any():
        return found
    sides = (tally.damaged, real & ~tally.damaged)
    weights = np.array([mix * side / max(mix[side].sum(), 1e-12) for side in sides])
    added = np.array(sides) @ tally.reviewed[..., -1].sum(0)
    missed_per_found = weights @ (missed / seen)
    spread = np.sqrt((weights**2 @ ((missed + 0.5) / seen / (seen + missed))).sum())

    def with_hidden(share: float) -> float:
        counted = np.array([share, 1 - share]) * seeds
        counted += ((counted - added) * missed_per_found - added).clip(0)
        return float(counted[0] / counted.sum())

    share, low, high = map(with_hidden, (found.share, found.low, found.high))
    below, above = (np.hypot(end - share, 1.96 * spread * end * (1 - end)) for end in (low, high))
    return Interval(share, max(0.0, float(share - below)), min(1.0, float(share + above)))


def _log_rising(start: float, steps: int) -> np.ndarray:
    """log Γ(start + k) - log Γ(start), for k from 0 to `steps`."""
    return np.concatenate([[0], np.log(start + np.arange(steps)).cumsum()])


def _log_choose(count: int) -> np.ndarray:
    factorials = _log_rising(1, count)
    return factorials[-1] - factorials - factorials[::-1]


def _trimmed(values: np.ndarray) -> tuple[int, np.ndarray]:
    kept = np.flatnonzero(values > values.max() * _NEGLIGIBLE)
    return int(kept[0]), values[kept[0] : kept[-1] + 1] / values.max()
