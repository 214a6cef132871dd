"""The machine's own interval: what was seen, widened for what the model may have got wrong."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cottoneye.seeds.interval import Interval, corrected, exact, jeffreys
from cottoneye.seeds.record import Lot


@dataclass(frozen=True)
class ErrorRates:
    """Of the model on its held-out seeds. A damaged seed that was not found was not caught."""

    caught: list[Interval]
    """For each damaged grade."""
    all_caught: Interval
    false_alarms: Interval

    @classmethod
    def of(cls, lot: Lot) -> Self | None:
        """None unless the model was checked on seeds of every grade."""
        if lot.model.confusion is None or not (counts := np.sum(lot.model.confusion, 0))[:-1, :-1].any(1).all():
            return None
        damage, effect = lot.is_damage(np.arange(lot.no_seed + 1)), lot.model.design_effect
        called, sound = counts[:, damage].sum(1), counts[lot.sound_number, :-1].sum()
        on_nothing = called[-1] * sound / counts[:, :-1].sum()
        return cls(
            [jeffreys(*one, effect) for one in zip(called[damage], counts[damage].sum(1), strict=True)],
            jeffreys(called[damage].sum(), counts[damage].sum(), effect),
            jeffreys(min(called[lot.sound_number] + on_nothing, sound), sound, effect),
        )

    @property
    def least_caught(self) -> Interval:
        return min(self.caught, key=lambda rate: rate.low)


def unchecked_interval(lot: Lot, rates: ErrorRates, design_effect: float) -> Interval:
    """Its share is the counted one, and it holds that count's own interval, so no correction overturns the count."""
    counted, damaged = lot.counted(), lot.is_damage(lot.seeds["grade"])
    unsure, hidden = counted & ~lot.seeds["reviewed"] & (lot.seeds["unlike"] > 0), lot.hidden()
    seeds = counted.sum() + hidden
    low = exact((damaged & ~unsure).sum(), seeds, design_effect).low
    high = exact((damaged | unsure).sum() + hidden, seeds, design_effect).high

    # Analysts choose the hard seeds, so the correction starts from the model's own calls, whatever was reviewed.
    own = counted & lot.called_seeds()
    called = jeffreys(lot.is_damage(lot.seeds["called"][own]).sum(), own.sum(), design_effect)
    least = corrected(called, rates.all_caught, rates.false_alarms)[0]
    # All the damage may be of the grade that the model misses most.
    most = max(corrected(called, caught, rates.false_alarms)[1] for caught in rates.caught)
    added = damaged[~own].sum()
    return Interval(
        float(damaged.sum() / counted.sum()),
        min(low, float((least * own.sum() + added) / seeds)),
        max(high, float((most * own.sum() + added + hidden) / seeds)),
    )
