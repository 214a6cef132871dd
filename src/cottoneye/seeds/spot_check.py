"""The spot check: which seeds an analyst looks at, and an interval that rests on those alone."""

import zlib
from bisect import bisect_left
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from cottoneye.runtime.finder.kinds import OTHER, PIECE
from cottoneye.seeds.interval import Interval, exact
from cottoneye.seeds.record import ONE_SEED_UNLIKE, Lot

RISK = 0.01
"""That the damage among the seeds not looked at lies outside its bounds at any moment of a check."""


def plausible_damage(seeds: int, drawn: int, found: int) -> tuple[int, int]:
    """Bounds on the damaged among `seeds`, if `found` were among the first `drawn` in a random order.

    They hold wherever the drawing stops: this is the confidence sequence of Waudby-Smith and Ramdas (2020). A number
    is ruled out once it explains the draws 1 / `RISK` times worse than the average does, which leans to few.
    """
    damaged = np.arange(found, seeds - drawn + found + 1)
    log_chances = gammaln(damaged + 1) - gammaln(damaged - found + 1)
    log_chances += gammaln(seeds - damaged + 1) - gammaln(seeds - damaged - drawn + found + 1)
    chances = np.exp(log_chances - log_chances.max())
    average = chances @ (damaged + 1.0) ** -2 / (np.pi**2 / 6)
    plausible = damaged[chances > RISK * average]
    return int(plausible[0]), int(plausible[-1])


class SpotCheck:
    """Of a lot as it stands. The order depends only on the model's calls and the first photo, so it never changes."""

    def __init__(self, lot: Lot, design_effect: float = 1, false_alarms: float = 0) -> None:
        rows, own = lot.seeds, lot.called_seeds()
        self._called_damaged = own & lot.is_damage(rows["called"])
        loose = (rows["may_hide"] == 1) & ~own
        unusual = own & ~self._called_damaged & np.isin(rows["unlike"], ONE_SEED_UNLIKE)
        rest = np.flatnonzero(own & ~self._called_damaged & ~unusual)
        # Unlike its shuffles, NumPy keeps a generator's raw numbers the same in every release.
        draws = np.random.PCG64(zlib.crc32("".join(one.sha256 for one in lot.photos[:1]).encode())).random_raw(
            len(rows)
        )
        self._sample = rest[np.argsort(draws[rest], kind="stable")]
        picked = np.flatnonzero(self._called_damaged | loose | unusual)
        self._picked = picked[np.lexsort((-rows["confidence"][picked], rows["kind"][picked], unusual[picked]))]
        self.order = np.concatenate([self._picked, self._sample])

        self._kinds, self._reviewed, self._counted = rows["kind"].copy(), rows["reviewed"].copy(), lot.counted()
        self._damaged = lot.is_damage(rows["grade"]) & self._reviewed
        self._beyond_review = lot.hidden() - int((loose & ~self._reviewed).sum())
        self._limit = None if lot.limit_percent is None else lot.limit_percent / 100
        self._design_effect, self._false_alarms = design_effect, false_alarms
        self.left = self.order[~self._reviewed[self.order]]
        """All that has not been looked at, in order."""

    @cached_property
    def interval(self) -> Interval:
        return self.expected(0)

    @cached_property
    def to_check(self) -> np.ndarray:
        """The seeds that will probably settle the verdict, in order. None are left once it is settled."""
        count = (
            0
            if self.settles(0)
            else bisect_left(range(len(self.left)), True, 1 if len(self.left) else 0, key=self.settles)
        )
        return self.left[:count]

    def settles(self, more: int) -> bool:
        interval = self.expected(more) if more else self.interval
        return self._limit is not None and interval.against(self._limit) != "undecided"

    def expected(self, more: int) -> Interval:
        """The interval after `more` seeds, if they turn out as is likeliest."""
        reviewed, damaged, counted = self._reviewed.copy(), self._damaged.copy(), self._counted.copy()
        if more:
            chosen = self.left[:more]
            reviewed[chosen], damaged[chosen], counted[chosen] = (
                True,
                self._likely[chosen],
                self._kinds[chosen] != OTHER,
            )
        sample, unseen = self._sample, (~reviewed[self._sample]).sum()
        drawn = int(np.append(reviewed[sample], False).argmin())
        found, known = damaged[sample[:drawn]].sum(), damaged[sample].sum()
        least, most = (np.array(plausible_damage(len(sample), drawn, found)) - known).clip(0, unseen)

        waiting, sure = self._picked[~reviewed[self._picked]], damaged.sum()
        total = counted.sum() + (~counted[waiting]).sum() + self._beyond_review
        # Once the sample has shown a box on nothing, the unseen may hold more, and the damage is among fewer seeds.
        false, nothing = (~counted[sample[:drawn]]).sum(), 0
        if false:
            nothing = np.clip(
                plausible_damage(len(sample), drawn, false)[1] - (~counted[sample]).sum(), 0, unseen - most
            )
        low = exact(sure + least, total, self._design_effect).low
        high = exact(sure + most + len(waiting) + self._beyond_review, total - nothing, self._design_effect).high
        likely = sure + self._called_damaged[waiting].sum() + unseen * found / max(drawn, 1)
        seeds = counted.sum() - unseen * false / (drawn + 1)
        return Interval(float(np.clip(likely / max(seeds, 1), low, high)), low, high)

    @cached_property
    def _likely(self) -> np.ndarray:
        """A guess at which seeds are damaged, which serves only to say how many remain."""
        likely = self._kinds == PIECE
        rightly = self._called_damaged.sum() - self._false_alarms * self._counted.sum()
        rightly -= (self._called_damaged & self._damaged).sum()
        likely[self.left[self._called_damaged[self.left]][: max(round(rightly), 0)]] = True
        seen, unseen = (self._sample[self._reviewed[self._sample] == state] for state in (True, False))
        rate = self._damaged[seen].sum() / max(len(seen), 1)
        likely[unseen] = np.diff(np.floor(rate * np.arange(len(unseen) + 1))) > 0
        return likely
