"""Accuracy and time of `teach`, on sorted seeds that are split into train/GRADE and val/GRADE folders.

Usage: python benchmarks/teaching.py FOLDER [--grades normal quaker frag] [--seeds 100] [--draws 5]

Each draw teaches from a random choice of the train photos, in a fresh process, and grades every val photo. A photo in
which the finder sees no seed, or several, counts as wrong. `Detector` gives each seed its likeliest grade, and `grade`
gives the sound one the benefit of the doubt, so both are scored.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from timing import COTTONEYE, run_process

from cottoneye import Detector
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.media.images import list_images
from cottoneye.seeds.verdict import assess


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--grades", nargs="+", default=["normal", "quaker", "frag"], help="the sound grade first")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    val = [list_images(options.folder / "val" / grade) for grade in options.grades]
    truth = np.repeat(np.arange(len(val)), [len(paths) for paths in val])
    accuracies = []
    for draw in range(options.draws):
        rng = np.random.default_rng(draw)
        with tempfile.TemporaryDirectory() as scratch:
            folder, model = Path(scratch, "sorted"), Path(scratch, "model.onnx")
            for grade in options.grades:
                (folder / grade).mkdir(parents=True)
                for path in rng.permutation(list_images(options.folder / "train" / grade))[: options.seeds]:
                    shutil.copy(path, folder / grade)
            seconds, peak_mb, printed = run_process(
                [COTTONEYE, "teach", folder, "--sound", options.grades[0], "--out", model, "--json"]
            )
            photos, detector = [path for paths in val for path in paths], Detector(model)
            lot = grade_photos(photos, detector)
            order = [detector.classes.index(grade) for grade in options.grades]
            detected = [np.bincount(detector(path).class_id, minlength=len(val))[order] for path in photos]
        result = assess(lot)
        called = np.array([[counts[grade] for grade in options.grades] for counts in result.photo_counts])
        right = (np.array([detected, called]) == np.eye(len(val))[truth]).all(2)
        accuracies.append(np.mean([right[:, truth == grade].mean(1) for grade in range(len(val))], 0))
        print(
            f"draw {draw}: {seconds:.1f} s, {peak_mb:.0f} MB; balanced accuracy {accuracies[-1][0]:.1%} on val, "
            f"{accuracies[-1][1]:.1%} as a lot, "
            f"{json.loads(printed)['balanced_accuracy']:.1%} in its own check; "
            f"{np.mean(lot.seeds['unlike'] > 0):.1%} unlike\n"
            f"  val is {np.mean(truth > 0):.1%} damaged. {result.headline.text()}",
            flush=True,
        )
    print("mean balanced accuracy: {:.1%}, and {:.1%} as a lot".format(*np.mean(accuracies, 0)))


if __name__ == "__main__":
    main()
