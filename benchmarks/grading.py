"""Time and memory of grading large photos of drawn cotton seed.

Usage: python benchmarks/grading.py [--model FILE ...]

It times the bundled detector and a model that it teaches from drawn trays, or else the models named. A taught model
is slowest on seeds that it is unsure of, as it looks at those again.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import COTTONEYE, median_ms, run_process

from cottoneye import Detector, teach
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import write_image
from cottoneye.models import COTTON_MODEL
from cottoneye.seeds.verdict import assess
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray

PHOTOS = {"12 MP, 400 seeds": ((4000, 3000), 400), "50 MP, 3,000 seeds": ((8160, 6120), 3000)}


def taught_model(folder: Path) -> Path:
    for number, counts in enumerate(np.tile(np.eye(3, dtype=int) * 40, (3, 1))):
        write_image(folder / GRADES[number % 3] / f"{number}.jpg", draw_cotton_tray(counts, seed=number + 10)[0])
    return teach(folder, sound=GRADES[0], out=folder / "taught.onnx").path


def measure(photo: Path, model: Path, out: Path) -> str:
    detector = Detector(model)
    lot = grade_photos(photo, detector, limit_percent=10)
    warm_s = median_ms(lambda: grade_photos(photo, detector), repeats=3, warm_up=0) / 1000
    command = [COTTONEYE, "grade", photo, "--model", model.absolute(), "--out", out, "--overwrite"]
    command_s, peak_mb, _ = run_process(command)
    verdict_ms = median_ms(lambda: assess(lot), 20, 2)
    return (
        f"{len(lot.seeds):,} found, {np.mean(lot.seeds['grade'] > 0):.1%} called damaged; file to grades "
        f"{warm_s:.2f} s warm; whole command {command_s:.1f} s, {peak_mb:.0f} MB; verdict {verdict_ms:.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        models = parser.parse_args().model or [taught_model(folder / "sorted"), COTTON_MODEL]
        for name, (size_px, seeds) in PHOTOS.items():
            counts = [seeds * percent // 100 for percent in (90, 6, 4)]
            write_image(folder / "lot.jpg", draw_cotton_tray(counts, size_px=size_px)[0])
            for model in models:
                print(f"{name}, {model.name}: {measure(folder / 'lot.jpg', model, folder / 'out')}", flush=True)
        print(f"demo: {run_process([COTTONEYE, 'demo', '--out', folder / 'demo'])[0]:.1f} s")


if __name__ == "__main__":
    main()
