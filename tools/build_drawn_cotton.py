"""Rebuild the demo's detector, which sees nothing but drawn cotton seed: python tools/build_drawn_cotton.py"""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import cottoneye
from cottoneye.core.files import write_bytes
from cottoneye.models import COTTON_MODEL
from cottoneye.simulate.cotton import COATS, GRADES, draw_cotton_tray
from cottoneye.simulate.grounds import belt
from cottoneye.simulate.sets import Picture, write_dataset

# The demo draws its lot from small seed numbers, which the model must not have seen.
FIRST_SEED = 10**9


def trays(count: int, seed: int) -> Iterator[Picture]:
    """Trays of 100 seeds, half of them uncoated, and a quarter on a belt."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        ground = belt(rng, (960, 1280), 60) if rng.random() < 0.25 else None
        yield draw_cotton_tray(
            (44, 32, 24),
            seed=int(rng.integers(FIRST_SEED, 2 * FIRST_SEED)),
            coat=rng.choice(list(COATS), p=[1 / 2, 1 / 6, 1 / 6, 1 / 6]),
            length_px=rng.uniform(56, 84),
            clumping=rng.uniform(0, 0.7),
            ground=ground if ground is None else ground + max(0, 110 - ground.mean()),  # Dark seeds need a pale belt.
        )


def build(work: Path) -> None:
    drawn = write_dataset(work / "drawn cotton seed", GRADES, {"train": trays(160, 0), "val": trays(50, 1)})
    trained = cottoneye.train(drawn, out=work / "run", epochs=16, paste=0, turn=1, drawn=True, sound=GRADES[0])
    write_bytes(COTTON_MODEL, trained.model.read_bytes())


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
