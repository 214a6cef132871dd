"""The seed finder: python benchmarks/finder.py real DATA | drawn | speed

DATA holds `trays`, `roast` and `beans`.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from timing import COTTONEYE, median_ms, run_process

from cottoneye import load_dataset, read_image
from cottoneye.core import boxes
from cottoneye.media.images import list_images, write_image
from cottoneye.metrics.matching import match
from cottoneye.runtime.finder import find_seeds
from cottoneye.seeds.measure import measure, trace
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.simulate.tray import draw_tray

NOT_BEANS = ("foreign", "husk", "fraghusk")
FIRST_SEED = 7_000_000


def real(data):
    for path in list_images(data / "trays"):
        print(f"trays/{path.name}: {len(find_seeds(read_image(path)))} counted")

    counts = np.array([len(find_seeds(read_image(path))) for path in list_images(data / "roast" / "val")])
    print(f"roast val: exactly one seed in {(counts == 1).sum()} of {len(counts)} photos, {(counts == 1).mean():.1%}")

    dataset = load_dataset(data / "beans")
    beans = hits = given = on_nothing = 0
    for sample in dataset.part("val"):
        found = find_seeds(read_image(sample.path))
        wanted = np.flatnonzero([dataset.classes[one] not in NOT_BEANS for one in sample.labels.class_id])
        beans, hits = beans + len(wanted), hits + np.isin(wanted, match(sample.labels, found)).sum()
        labelled = boxes.shared_areas(found.xyxy, sample.labels.xyxy).max(1, initial=0) / boxes.areas(found.xyxy)
        given, on_nothing = given + len(found), on_nothing + (labelled < 0.5).sum()
    print(f"beans val: {hits} of {beans} beans found at IoU 0.5, {hits / beans:.1%}")
    print(f"beans val: {on_nothing} of {given} boxes lie mostly outside any label, {on_nothing / given:.1%}")


def drawn(trays=100):
    rng, counts, errors = np.random.default_rng(0), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + trays):
        tray = draw_tray(seed, (1000, 750), rng.uniform(24, 48), rng.uniform(0.05, 0.35))
        found = find_seeds(tray.image)
        counts.append((len(tray.labels), len(found)))
        partner = match(tray.labels, found)
        errors.append(measure(trace(tray.image, found.xyxy[partner >= 0])) / tray.sides_px[partner[partner >= 0]] - 1)
    true, counted = np.transpose(counts)
    off = np.abs(counted - true)
    print(
        f"{trays} drawn trays of {true.min()} to {true.max()} seeds: median error {np.median(off / true):.1%},", end=" "
    )
    print(f"{(off <= np.maximum(1, true / 100)).sum()} within 1% or one seed, {(off > true / 20).sum()} off by over 5%")
    for name, error in zip(("length", "width"), np.abs(np.concatenate(errors)).T, strict=True):
        print(f"{name}: median error {np.median(error):.1%}, nine in ten within {np.quantile(error, 0.9):.1%}")

    empty = (draw_tray(FIRST_SEED - seed, (1000, 750), rng.uniform(24, 48), 0) for seed in range(1, trays + 1))
    print(f"{trays} drawn trays with clutter but no seeds: {sum(not find_seeds(tray.image) for tray in empty)} count 0")


def speed():
    for seeds, size_px in ((400, (4000, 3000)), (3000, (8660, 5774))):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tray.jpg")
            write_image(path, draw_cotton_tray((seeds, 0, 0), size_px=size_px, clumping=0.8)[0])
            image = read_image(path)
            finding_ms = median_ms(lambda image=image: find_seeds(image), repeats=3, warm_up=3)
            total_s, peak_mb, output = run_process([COTTONEYE, "count", path, "--out", Path(folder, "out"), "--json"])
        print(
            f"{seeds} drawn seeds at {np.prod(size_px) / 1e6:.0f} MP: {json.loads(output)['total']} counted; "
            f"find_seeds {finding_ms:.0f} ms warm; a fresh 'cottoneye count' {total_s:.1f} s and {peak_mb:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "drawn", "speed"])
    parser.add_argument("data", type=Path, nargs="?", default=Path("data"))
    arguments = parser.parse_args()
    {"real": lambda: real(arguments.data), "drawn": drawn, "speed": speed}[arguments.part]()
