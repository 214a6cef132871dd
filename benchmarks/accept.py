"""Floors under the scores on real data: python benchmarks/accept.py DATA

DATA holds the sets that docs/data.md lists. Each floor lies a little under the figure that the manual gives, or under
that of this shorter run. Nothing here depends on the computer's speed. It downloads the backbone, as `teach` does.
"""

import logging
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

from cottoneye import Detections, Detector, Finder, Tracker, count, teach, train
from cottoneye.media.images import list_images
from cottoneye.runtime.finder.kinds import SEED


def finding(data, scratch):
    finder = Finder()
    for crop in ("soybeans", "roast"):
        grades = [paths[::2] for folder in (data / crop / "val").iterdir() if len(paths := list_images(folder)) > 100]
        once = [np.mean([np.sum(finder(path).class_id == SEED) == 1 for path in paths]) for paths in grades]
        yield f"{crop}: found exactly once, in the worst grade", 100 * min(once), 97.5
    for photo in count([data / "sorghum" / "images" / "val", data / "trays"], write=False).photos:
        truth = int("".join(letter if letter.isdigit() else " " for letter in photo.path.name).split()[0])
        yield f"{photo.path.name[:20]}: counted right", 100 - 100 * max(abs(photo.count - truth) - 1, 0) / truth, 98.5


def teaching(data, scratch):
    grades, rng = ["normal", "quaker", "frag"], np.random.default_rng(0)
    photos = {grade: rng.permutation(list_images(data / "roast" / "train" / grade))[:100] for grade in grades}
    detector = Detector(teach(photos, sound=grades[0], out=scratch / "taught.onnx").path)
    right = [
        np.mean([detector(path).class_id.tolist() == [number] for path in list_images(data / "roast" / "val" / grade)])
        for number, grade in enumerate(grades)
    ]
    yield "roast: balanced accuracy from 100 seeds a grade", 100 * np.mean(right), 88.5


def training(data, scratch):
    card = train(data / "beans", out=scratch / "run", epochs=4).card
    yield "beans: mAP50 after four epochs", 100 * card.scores["map50"], 66


def tracking(data, scratch):
    score, results = runpy.run_path(str(data / "tracks" / "score.py"))["score"], []
    for truth in sorted((data / "tracks").glob("*.truth.txt")):

        def update(xyxy, confidence, time_s, tracker=Tracker()):  # noqa: B008
            tracks = tracker.update(Detections(xyxy, confidence), time_s)
            return tracks.xyxy, tracks.tracker_id

        results.append(score(truth, update)[0])
    yield "tracks: IDF1", np.mean(results), 86


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cottoneye.teaching.weights").setLevel(logging.INFO)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for part in (finding, teaching, training, tracking):
            for name, score, floor in part(Path(sys.argv[1]), Path(scratch)):
                failures += score < floor
                print(f"{'FAIL' if score < floor else 'ok  '} {score:5.1f}, floor {floor:4.1f}  {name}", flush=True)
    sys.exit(1 if failures else 0)
