"""The thousand-seed weight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cottoneye.messages import Message


@dataclass(frozen=True)
class ThousandSeedWeight:
    grams: float
    seeds: int
    replicates: int
    variation_percent: float | None
    """The replicates' coefficient of variation, if there are several."""
    upper_bound: bool
    """Whether there may be more seeds than were counted, so that the true weight is lower."""


def thousand_seed_weight(
    counts: Sequence[int], lower_bounds: Sequence[bool], weights_g: Sequence[float | None]
) -> ThousandSeedWeight | None:
    """From a weight for each count, where None leaves that one out, or from one weight for them all."""
    if len(weights_g) == 1:
        counts, lower_bounds = [sum(counts)], [any(lower_bounds)]
    weighed = [one for one in zip(counts, lower_bounds, weights_g, strict=False) if one[2]]
    if not weighed or not all(count for count, _, _ in weighed):
        return None
    seeds, bounded, grams = np.array(weighed, float).T
    each = grams / seeds
    variation = round(float(100 * each.std(ddof=1) / each.mean()), 2) if len(each) > 1 else None
    mean_g = float(f"{1000 * grams.sum() / seeds.sum():.4g}")
    return ThousandSeedWeight(mean_g, int(seeds.sum()), len(each), variation, bool(bounded.any()))


def weight_notes(weight: ThousandSeedWeight | None) -> list[Message]:
    if weight is None:
        return [Message("no_weight")]
    notes = [Message("weight_at_most" if weight.upper_bound else "weight_is", grams=weight.grams, seeds=weight.seeds)]
    if weight.variation_percent is not None:
        notes.append(Message("weight_varies", percent=weight.variation_percent, replicates=weight.replicates))
    return notes
