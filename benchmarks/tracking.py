"""How well and how fast objects are tracked.

python benchmarks/tracking.py rows TRACKS               a folder of MOT rows with its score.py
python benchmarks/tracking.py speed
python benchmarks/tracking.py pan DATA --model FILE     pans across a labelled set's val photos, which have one size
"""

import argparse
import runpy
import time
from pathlib import Path

import numpy as np

from cottoneye import Detections, Detector, Tracker, load_dataset, read_image
from cottoneye.core import boxes

PAN_PX_PER_FRAME = 37
PHOTOS_PER_STRIP = 20


def rows(folder):
    score, results = runpy.run_path(str(folder / "score.py"))["score"], []
    for truth in sorted(folder.glob("*.truth.txt")):
        tracker = Tracker()

        def update(xyxy, confidence, time_s, tracker=tracker):
            tracks = tracker.update(Detections(xyxy, confidence), time_s)
            return tracks.xyxy, tracks.tracker_id

        results.append(score(truth, update))
        print("{}: IDF1 {:.1f}, {} ids for {} objects".format(truth.name, *results[-1]))
    idf1, ids, objects = np.transpose(results)
    print(f"mean IDF1 {idf1.mean():.1f}, {ids.sum():.0f} ids for {objects.sum():.0f} objects")


def speed():
    """Objects cross a 1280 px view in 43 frames, and the tracker misses a tenth of them in each."""
    for count in (5, 50, 200):
        rng, tracker, times = np.random.default_rng(0), Tracker(), []
        places = rng.uniform(0, (1280 * 25, 720), (count * 25, 2))
        for frame in range(1000):
            centres = places - (30 * frame, 0) + rng.normal(0, 1, places.shape)
            seen = (abs(centres[:, 0] - 640) < 640) & (rng.random(len(places)) < 0.9)
            found = Detections(boxes.from_centres(centres[seen], np.full(2, 24)))
            start = time.perf_counter()
            tracker.update(found, frame / 30)
            times.append(1000 * (time.perf_counter() - start))
        print(f"{count} objects: median {np.median(times):.2f} ms, 99th percentile {np.percentile(times, 99):.2f} ms")


def pan(data, model):
    """Join photos side by side, and slide a window of one photo's size along them with 2 px of shake."""
    detector, samples, rng = Detector(model), load_dataset(data).part("val"), np.random.default_rng(0)
    results = []
    for start in range(0, len(samples), PHOTOS_PER_STRIP):
        part = samples[start : start + PHOTOS_PER_STRIP]
        images = [read_image(sample.path) for sample in part]
        height, width = images[0].shape[:2]
        strip = np.pad(np.hstack(images), ((8, 8), (width + 8, width + 8), (0, 0)), constant_values=114)
        tracker = Tracker()
        for frame, left in enumerate(range(8, strip.shape[1] - width - 8, PAN_PX_PER_FRAME)):
            x, y = np.array([left, 8]) + rng.normal(0, 2, 2).round().clip(-8, 8).astype(int)
            tracker.update(detector(strip[y : y + height, x : x + width]), frame / 30)
        labelled, still = sum(len(sample.labels) for sample in part), sum(len(detector(image)) for image in images)
        results.append((labelled, still, tracker.counts.total()))
    labelled, *counts = np.transpose(results)
    print(f"{len(samples)} photos in {len(results)} strips, {labelled.sum()} labelled objects")
    for name, count in zip(("in still photos", "tracked"), counts, strict=True):
        total, typical = count.sum() / labelled.sum() - 1, np.median(abs(count / labelled - 1))
        print(f"{name}: {count.sum()} ({total:+.1%}); median error of a strip {typical:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    topics = parser.add_subparsers(dest="topic", required=True)
    topics.add_parser("rows").add_argument("folder", type=Path)
    topics.add_parser("speed")
    panning = topics.add_parser("pan")
    panning.add_argument("data", type=Path)
    panning.add_argument("--model", required=True)
    given = vars(parser.parse_args())
    {"rows": rows, "speed": speed, "pan": pan}[given.pop("topic")](**given)
