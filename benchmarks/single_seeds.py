"""The seed paper's trouble, on drawn cotton: train on one seed a photo, then score on new single seeds and full trays.

Usage: python benchmarks/single_seeds.py [--epochs N] [--coats none red] [--whole-photos]
"""

import argparse
import tempfile
from pathlib import Path

import cottoneye
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision
from cottoneye.simulate.cotton import COATS, GRADES, draw_cotton_tray
from cottoneye.simulate.sets import write_dataset

SEED_PX = 80


def singles(first, count, coat):
    for seed in range(first, first + count):
        counts = [grade == seed % len(GRADES) for grade in range(len(GRADES))]
        yield draw_cotton_tray(counts, seed=seed, coat=coat, size_px=(192, 192), length_px=SEED_PX)


def trays(first, each_grade, clumping, coat):
    for seed in range(first, first + 5):
        yield draw_cotton_tray([each_grade] * len(GRADES), seed=seed, coat=coat, length_px=SEED_PX, clumping=clumping)


def map50(detector, pictures):
    images, labels = zip(*pictures, strict=True)
    samples = [Sample(detector.path, *image.shape[1::-1], one) for image, one in zip(images, labels, strict=True)]
    return 100 * average_precision(samples, list(map(detector, images)), len(GRADES)).map50


def measure(epochs, coats, whole_photos):
    settings = {"mosaic": 0.0, "paste": 0.0} if whole_photos else {}
    for coat in coats:
        with tempfile.TemporaryDirectory() as folder:
            parts = {"train": singles(0, 600, coat), "val": singles(1000, 90, coat)}
            dataset = write_dataset(Path(folder), GRADES, parts)
            trained = cottoneye.train(dataset, out=Path(folder, "run"), epochs=epochs, drawn=True, **settings)
            detector = cottoneye.Detector(trained.model, SCORING_CONFIDENCE)
        print(
            f"Coat {coat}, {trained.card.training['steps']} steps. mAP50 on "
            f"300 single seeds: {map50(detector, singles(2000, 300, coat)):.1f}, "
            f"5 strewn trays of 90: {map50(detector, trays(3000, 30, 0.2, coat)):.1f}, "
            f"5 clumped trays of 150: {map50(detector, trays(4000, 50, 0.9, coat)):.1f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=16)
    parser.add_argument("--coats", nargs="+", choices=COATS, default=["none", "red"])
    parser.add_argument("--whole-photos", action="store_true", help="no mosaic and no pasting, as in the seed paper")
    measure(**vars(parser.parse_args()))
