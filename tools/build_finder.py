"""Rebuild the bundled seed finder: python tools/build_finder.py DATA

DATA holds `soybeans`, `roast`, `beans` and `sorghum`. Outlining them needs `pip install transformers`, and downloads
facebook/sam2.1-hiera-tiny (160 MB) from huggingface.co. One crop is held out of the first third of the training, and
the model of that moment is kept under build/finder/, to show how the finder does on a crop that it has never seen.
"""

import os

# There is a process a core, and a pool of threads would not survive their forking.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import argparse
import logging
import multiprocessing
from pathlib import Path

from finder_training.learning import Team, Training
from finder_training.masks import CACHE, CROPS
from finder_training.real import Crop, read_crops

from cottoneye.models import FINDER_MODEL

_ROUNDS_A_SAVE = 15


def learn(crops: dict[str, Crop], minutes: float, held_out: str, out: Path, team: Team, rank: int) -> None:
    training = Training(crops, minutes, team, rank)
    others = [name for name in CROPS if name != held_out]
    for names, until, path in ((others, 1 / 3, CACHE / f"without-{held_out}.onnx"), (list(CROPS), 1, out)):
        for number, _ in enumerate(training.rounds(names, until), 1):
            if number % _ROUNDS_A_SAVE == 0 and not rank:
                training.save(CACHE / "so-far.onnx", names)
        if not rank:
            training.save(path, names)


def build(data: Path, minutes: float, held_out: str, out: Path, processes: int) -> None:
    shared = read_crops(data, CROPS), minutes, held_out, out, Team(processes)
    for rank in range(1, processes):
        multiprocessing.get_context("fork").Process(target=learn, args=(*shared, rank), daemon=True).start()
    learn(*shared, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=100)
    parser.add_argument("--held-out", choices=CROPS, default="soybeans")
    parser.add_argument("--out", type=Path, default=FINDER_MODEL)
    parser.add_argument("--processes", type=int, default=2)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    build(**vars(parser.parse_args()))
