"""How often the damaged share's interval covers the truth, and how wide it is, in seeded simulation.

Usage: python benchmarks/intervals.py [--runs 400]

Each run draws a fresh held-out confusion and a fresh lot from a simulated model, whose mistakes gather at low
confidence as a real one's do.
"""

import argparse
import itertools
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cottoneye.core.card import BAND_EDGES
from cottoneye.seeds.interval import Interval, Tally, damaged_share

SHARES = (0.0, 0.01, 0.05, 0.15, 0.3)
REVIEWS = ("none", "doubtful 10%", "doubtful 40%", "random 50%", "called damaged", "mistakes only", "all")


@dataclass
class Model:
    """Grade 0 is sound. `recalls` holds the share of each grade's seeds that is called rightly sound or damaged."""

    recalls: tuple[float, ...]
    informative: bool = True

    def look(self, rng: np.random.Generator, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each seed's call and confidence."""
        margins = np.array([NormalDist().inv_cdf(recall) for recall in self.recalls])
        score = margins[truth] + rng.normal(size=len(truth))
        other = np.where(truth == 0, rng.integers(1, len(margins), len(truth)), 0)
        evidence = np.abs(score if self.informative else rng.permutation(score))
        return np.where(score > 0, truth, other), 1 / (1 + np.exp(-2 * margins.mean() * evidence))


def counted(grades: int, confidence: np.ndarray, truth: np.ndarray, call: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(BAND_EDGES) + 1, grades + 1, grades + 1), int)
    np.add.at(counts, (np.searchsorted(BAND_EDGES, confidence, "right"), truth, call), 1)
    return counts


def simulate(
    rng: np.random.Generator, model: Model, checked: int, shares: list[float], seeds: int, review: str
) -> Interval:
    """One lot's interval. `shares` holds the true share of each damaged grade."""
    grades = len(model.recalls)
    truth = np.arange(checked) % grades
    call, confidence = model.look(rng, truth)
    held_out = counted(grades, confidence, truth, call)
    truth = rng.choice(grades, seeds, p=[1 - sum(shares), *shares])
    call, confidence = model.look(rng, truth)
    rank = confidence.argsort().argsort() / seeds
    seen = {
        "none": rank < 0,
        "doubtful 10%": rank < 0.1,
        "doubtful 40%": rank < 0.4,
        "random 50%": rng.random(seeds) < 0.5,
        "called damaged": call > 0,
        "mistakes only": (call != truth) & (rng.random(seeds) < 0.8),
        "all": rank >= 0,
    }[review]
    reviewed, rest = (counted(grades, confidence[part], truth[part], call[part]) for part in (seen, ~seen))
    unreviewed = rest.sum(1)[:, :-1]
    return damaged_share(Tally(0, held_out, unreviewed, 0 * unreviewed, reviewed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="simulated lots for each figure")
    runs = parser.parse_args().runs
    rng = np.random.default_rng(0)

    def row(label: str, lots: dict[float, list[Interval]]) -> None:
        covered = [np.mean([lot.low <= share <= lot.high for lot in lots[share]]) for share in SHARES]
        too_low = max(np.mean([lot.high < share for lot in lots[share]]) for share in SHARES)
        width = np.mean([lot.high - lot.low for lot in lots[0.05]])
        print(f"{label:42}", *(f"{one:6.1%}" for one in covered), f"{too_low:8.1%} {width:9.1%}", flush=True)

    # Each run draws its own model, so that a figure stands for the whole range.
    def any_lot(share: float, review: str) -> Interval:
        model = Model(tuple(rng.uniform(0.85, 0.99, 2)), informative=rng.random() < 0.75)
        return simulate(rng, model, rng.choice([100, 300, 1000]), [share], rng.choice([100, 400, 2000]), review)

    print(f"{'Coverage at a true share of':42}", *(f"{share:6.0%}" for share in SHARES), "too low  width at 5%")
    for review in REVIEWS:
        row(f"85-99% models, review: {review}", {s: [any_lot(s, review) for _ in range(runs)] for s in SHARES})
    for accuracy, checked in itertools.product((0.85, 0.99), (200, 1000)):
        model = Model((accuracy, accuracy))
        lots = {s: [simulate(rng, model, checked, [s], 400, "none") for _ in range(runs)] for s in SHARES}
        row(f"{accuracy:.0%} model checked on {checked}, 400 seeds", lots)
    uneven = Model((0.94, 0.75, 0.99))
    lots = {s: [simulate(rng, uneven, 300, [s, 0], 400, "none") for _ in range(runs)] for s in SHARES}
    row("all damage of the harder of two grades", lots)

    print("\nWidth against the plain binomial interval: 99% model checked on 1,000 seeds, no review")
    for seeds in (100, 400, 1000):
        widths = [
            [
                np.mean(
                    [
                        (lot := simulate(rng, Model((0.99, 0.99)), 1000, [share], seeds, review)).high - lot.low
                        for _ in range(runs // 4)
                    ]
                )
                for review in ("none", "all")
            ]
            for share in SHARES
        ]
        print(f"{f'{seeds} seeds':42}", *(f"{ours / plain:6.2f}" for ours, plain in widths))


if __name__ == "__main__":
    main()
