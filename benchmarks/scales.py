"""A model's mAP50 on val photos as they are, enlarged, shrunk, joined and flipped, and on each engine.

Usage: python benchmarks/scales.py DATA MODEL
"""

import argparse
import time

import cv2
import numpy as np

import cottoneye
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision


def resized(samples, factor):
    for sample in samples:
        how = cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA
        image = cv2.resize(cottoneye.read_image(sample.path), None, fx=factor, fy=factor, interpolation=how)
        yield image, sample.labels.with_boxes(sample.labels.xyxy * factor)


def upside_down(samples):
    for sample in samples:
        xyxy = sample.labels.xyxy[:, [0, 3, 2, 1]] * (1, -1, 1, -1) + (0, sample.height) * 2
        yield cv2.flip(cottoneye.read_image(sample.path), 0), sample.labels.with_boxes(xyxy)


def joined(samples, side):
    """Photos in grids of `side` by `side`. The last grid is filled up from the first photos."""
    height, width = max(one.height for one in samples), max(one.width for one in samples)
    for first in range(0, len(samples), side**2):
        image, labels = np.zeros((side * height, side * width, 3), np.uint8), []
        for place in range(side**2):
            sample, x, y = samples[(first + place) % len(samples)], place % side * width, place // side * height
            image[y : y + sample.height, x : x + sample.width] = cottoneye.read_image(sample.path)
            labels.append(sample.labels.with_boxes(sample.labels.xyxy + np.array([x, y, x, y])))
        yield image, cottoneye.Detections.join(labels)


def report(name, detector, pictures):
    samples, found, spent = [], [], 0
    for image, labels in pictures:
        start = time.perf_counter()
        found.append(detector(image))
        spent += time.perf_counter() - start
        samples.append(Sample(detector.path, image.shape[1], image.shape[0], labels))
    curves = average_precision(samples, found, len(detector.classes))
    each_ms = 1000 * spent / len(found)
    print(f"{name:<28} mAP50 {100 * curves.map50:.1f}  mAP50-95 {100 * curves.map50_95:.1f}  {each_ms:6.1f} ms a photo")


def compare_scales(data, model):
    val = cottoneye.load_dataset(data).part("val")
    detector = cottoneye.Detector(model, SCORING_CONFIDENCE)
    report("As they are", detector, resized(val, 1))
    report("Enlarged 4x", detector, resized(val, 4))
    report("Joined 3 x 3", detector, joined(val, 3))
    report("Shrunk to 0.7x", detector, resized(val, 0.7))
    report("Upside down", detector, upside_down(val))
    report(
        "As they are, ONNX Runtime",
        cottoneye.Detector(model, SCORING_CONFIDENCE, engine="onnxruntime"),
        resized(val, 1),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("model")
    compare_scales(**vars(parser.parse_args()))
