"""What a comparison found, as figures for a program to read."""

from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from cottoneye.training.compare.measure import Bench, Run
from cottoneye.training.compare.noise import Difference, over_photos, over_seeds

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Figure:
    mean: float
    spread: float | None
    """The standard deviation over seeds, or None for a single run."""
    values: list[float]


@dataclass(frozen=True)
class Comparison:
    """Scores run from 0 to 1."""

    folder: Path
    photos: int
    seeds: int
    rows: dict[str, dict[str, Figure]]
    differences: list[Difference]
    """Of every row from each row before it."""

    def to_json(self) -> dict[str, Any]:
        differences = [asdict(each) | {"verdict": each.verdict} for each in self.differences]
        return {
            "format_version": FORMAT_VERSION,
            **asdict(self),
            "folder": str(self.folder),
            "differences": differences,
        }


def summarise(folder: Path, bench: Bench, seeds: int, runs: dict[str, list[Run]]) -> Comparison:
    rows = {name: _figures(own) for name, own in runs.items()}
    resampled = {name: np.stack([run.resampled for run in own]) for name, own in runs.items()}
    varied = bool((bench.draws != 1).any())
    differences = [
        Difference(
            row,
            against,
            score,
            rows[row][score].mean - rows[against][score].mean,
            over_photos(resampled[row][..., column], resampled[against][..., column]) if varied else None,
            over_seeds(rows[row][score].values, rows[against][score].values),
        )
        for against, row in combinations(runs, 2)
        for column, score in enumerate(("map50", "map50_95"))
    ]
    return Comparison(folder, len(bench.samples), seeds, rows, differences)


def _figures(runs: list[Run]) -> dict[str, Figure]:
    columns: dict[str, list[float]] = {}
    for run in runs:
        for name, value in run.figures.items():
            columns.setdefault(name, []).append(value)
    return {
        name: Figure(float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None, values)
        for name, values in columns.items()
    }
