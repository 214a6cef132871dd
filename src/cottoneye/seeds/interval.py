"""95% intervals for a lot's damaged share: the exact one, and one that allows for a model's mistakes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betaincinv

TAIL = 0.025
_SHARES = np.linspace(0, 1, 2001)


@dataclass(frozen=True)
class Interval:
    """Shares from 0 to 1."""

    share: float
    low: float
    high: float

    def against(self, limit: float) -> Literal["pass", "fail", "undecided"]:
        return "pass" if self.high <= limit else "fail" if self.low > limit else "undecided"


def exact(count: float, total: float, design_effect: float = 1) -> Interval:
    """Clopper and Pearson's interval. Seeds that are not independent count for less, by the `design_effect`."""
    some, others = count / design_effect, (total - count) / design_effect
    return Interval(
        float(count / total) if total else 0.0,
        float(betaincinv(some, others + 1, TAIL)) if some > 0 else 0.0,
        float(betaincinv(some + 1, others, 1 - TAIL)) if others > 0 else 1.0,
    )


def jeffreys(count: float, total: float, design_effect: float = 1) -> Interval:
    """For rates whose margins are added up, where the exact interval's caution would be counted several times."""
    some, others = count / design_effect, (total - count) / design_effect
    low, high = betaincinv(some + 0.5, others + 0.5, [TAIL, 1 - TAIL]).tolist()
    return Interval(float(count / total) if total else 0.0, low if some > 0 else 0.0, high if others > 0 else 1.0)


def corrected(called: Interval, caught: Interval, false_alarms: Interval) -> tuple[float, float]:
    """The lowest and highest true share at which a model with these rates could have `called` so much damaged.

    A true share p is called as p × caught + (1 - p) × false alarms (Rogan and Gladen, 1978). The margins of the three
    are added in squares (Zou and Donner, 2008).
    """
    excess = _SHARES * caught.share + (1 - _SHARES) * false_alarms.share - called.share

    def margin(call: float, catch: float, alarm: float) -> np.ndarray:
        rates = np.hypot(_SHARES * (catch - caught.share), (1 - _SHARES) * (alarm - false_alarms.share))
        return np.hypot(call - called.share, rates)

    not_too_low = _SHARES[-excess <= margin(called.low, caught.high, false_alarms.high)]
    not_too_high = _SHARES[excess <= margin(called.high, caught.low, false_alarms.low)]
    return float(not_too_low.min(initial=1)), float(not_too_high.max(initial=0))


def percent(share: float, rounding: Callable[[float], float] = np.rint) -> str:
    """An interval's ends are rounded outwards, so that what is printed never contradicts the verdict."""
    return f"{rounding(round(share * 1000, 4)) / 10:.1f}%"
