"""How fast sets open and are checked, and how well copies are told from other photos.

python benchmarks/datasets.py speed SCRATCH    draws 20,000 photos there, once (about 3 GB)
python benchmarks/datasets.py copies FOLDER    any folder of real photos
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from timing import median_ms, run_process

from cottoneye import Detections, load_dataset, read_image
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.duplicates import find_copies, linked_groups
from cottoneye.data.fingerprints import take_fingerprints
from cottoneye.data.formats import coco, labelme, voc, yolo
from cottoneye.data.trained_on import pack, trained_on
from cottoneye.media.images import image_size, list_images, resize, write_image

COUNTS = (2_000, 20_000)
RNG = np.random.default_rng(0)
CHANGES = {
    "mirrored": lambda image: image[:, ::-1],
    "turned": np.rot90,
    "resized to 70%": lambda image: resize(image, 0.7),
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 1.2),
    "40% darker": lambda image: image * 0.6,
    "30% brighter": lambda image: image * 1.3,
    "noise of 10 levels": lambda image: image + RNG.normal(0, 10, image.shape),
    "noise of 25 levels": lambda image: image + RNG.normal(0, 25, image.shape[:2])[..., None],
    "3% salt and pepper": lambda image: (
        image + RNG.choice([-255, 0, 255], image.shape[:2], p=[0.015, 0.97, 0.015])[..., None]
    ),
}
CHECK = """import sys, cottoneye
audit = cottoneye.check(sys.argv[1], out=sys.argv[2], overwrite=True)
print(sum(len(group.photos) - 1 for group in audit.duplicates), end="")"""


def draw_sets(scratch):
    """Photos of 640 px with eight seeds on one grainy ground, labelled in four formats. Every 20th mirrors the last."""
    ground = RNG.normal(180, 4, (640, 640, 1)).repeat(3, 2).astype(np.uint8)
    root, samples, image = scratch / str(COUNTS[-1]), [], ground
    for index in range(COUNTS[-1]):
        if index % 20 == 19:
            image, corners = image[::-1], samples[-1].labels.xyxy[:, [0, 3, 2, 1]] * (1, -1, 1, -1) + (0, 640, 0, 640)
        else:
            image, centres, axes = ground.copy(), RNG.integers(40, 600, (8, 2)), RNG.integers(14, 30, (8, 2))
            for centre, axis in zip(centres.tolist(), axes.tolist(), strict=True):
                cv2.ellipse(image, centre, axis, 0, 0, 360, RNG.integers(30, 130, 3).tolist(), -1, cv2.LINE_AA)
            corners = np.hstack([centres - axes, centres + axes])
        split = "val" if index // 20 % 5 == 0 else "train"
        path = root / "images" / split / f"{index}.jpg"
        samples.append(Sample(path, 640, 640, Detections(corners, class_id=np.arange(8) % 3), split))
        write_image(path, image)
    for count in COUNTS:
        place = scratch / str(count)
        ours = [replace(each, path=place / each.path.relative_to(root)) for each in samples[:count]]
        for sample, source in zip(ours, samples, strict=False):
            if not sample.path.exists():
                sample.path.parent.mkdir(parents=True, exist_ok=True)
                os.link(source.path, sample.path)
        for format in (voc, labelme, coco, yolo):
            format.write(Dataset(place, ["a", "b", "c"], ours))


def speed(scratch):
    if not (scratch / str(COUNTS[-1]) / "data.yaml").exists():
        draw_sets(scratch)
    for count in COUNTS:
        root = scratch / str(count)
        seconds, peak_mb, copies = run_process([sys.executable, "-c", CHECK, root, scratch / "check"])
        print(f"{count} photos: check {seconds:.1f} s, {peak_mb:.0f} MB, {copies} copies found of {count // 20}")
    for count in COUNTS:
        root = scratch / str(count)
        start = time.perf_counter()
        assert len(load_dataset(root).samples) == count
        print(f"{count} photos: YOLO opens in {time.perf_counter() - start:.2f} s")
        # Without data.yaml above them, the labels among the photos are a set of their own.
        for name, entry in (("VOC", "0.xml"), ("LabelMe", "0.json"), ("COCO", "_annotations.coco.json")):
            start = time.perf_counter()
            entries = (root / "images/val" / entry, root / "images/train" / entry.replace("0", "20"))
            assert sum(len(load_dataset(each).samples) for each in entries) == count
            print(f"{count} photos: {name} opens in {time.perf_counter() - start:.2f} s")
    photo = root / "images/val/0.jpg"
    ratio = median_ms(lambda: read_image(photo)) / median_ms(lambda: cv2.imread(str(photo)))
    print(f"read_image takes {ratio:.2f} times as long as cv2.imread")


def copies(folder):
    def sample(path):
        return Sample(path, *image_size(path), Detections())

    prints, _ = take_fingerprints([sample(path) for path in list_images(folder)])
    pairs = find_copies(prints)
    print(f"{len(prints)} photos, of which {len(pairs)} are taken for copies. Judge these by eye:")
    for pair in pairs:
        print(" ", prints[pair.original].sample.path.name, prints[pair.copy].sample.path.name)
    record, chosen = pack(prints), RNG.choice(len(prints), min(len(prints), 30), replace=False).tolist()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{index}.jpg") for index in chosen]
        for name, change in CHANGES.items():
            for index, path in zip(chosen, paths, strict=True):
                write_image(path, change(read_image(prints[index].sample.path)).clip(0, 255).astype(np.uint8))
            changed = [sample(path) for path in paths]
            both = prints + take_fingerprints(changed)[0]
            groups = linked_groups(len(both), (pair[:2] for pair in pairs + find_copies(both, first=len(prints))))
            found = sum({a, b} <= set(group) for b, a in enumerate(chosen, len(prints)) for group in groups)
            print(f"{name}: {found} of {len(chosen)} found, {sum(trained_on(record, changed))} by a model's record")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topic", choices=("speed", "copies"))
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    (speed if options.topic == "speed" else copies)(options.folder.absolute())
