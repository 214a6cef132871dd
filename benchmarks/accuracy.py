"""Accuracy against training time, ours and a peer's, on the same photos and scored by the same code.

Usage: python benchmarks/accuracy.py DATA [--minutes 1 5] [--peer-minutes 20] [--peer-weights yolo11n.pt] [--speed]
"""

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import peers
from speed import compare_speed
from timing import COTTONEYE, run_process

import cottoneye
from cottoneye.core.files import output_folder
from cottoneye.data.split import training_parts
from cottoneye.jobs.evaluate import predict
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision


def as_trained_on(data):
    """The set in the parts that `train` gives it, which also splits one that has no val part."""
    dataset = cottoneye.load_dataset(data)
    parts = training_parts(dataset)
    samples = [replace(one, split=split) for split in ("train", "val") for one in getattr(parts, split)]
    return replace(dataset, samples=samples)


def report(name, minutes, dataset, found, seconds, peak_mb, remark=""):
    curves = average_precision(dataset.part("val"), found, len(dataset.classes))
    scores = f"{100 * curves.map50:>7.1f}{100 * curves.map50_95:>10.1f}"
    print(f"{name:<24}{minutes:>8g}{scores}{seconds:>9.0f}{peak_mb / 1000:>9.1f}  {remark}", flush=True)


def train_ours(data, dataset, minutes):
    """Train with the command, as a user would, and return the model's path."""
    out = output_folder(None, f"{dataset.root.name}-{minutes:g}-minutes", [])
    options = ["--minutes", minutes, "--device", "cpu", "--out", out, "--json"]
    seconds, peak_mb, output = run_process([COTTONEYE, "train", data, *options])
    model = out / "model.onnx"
    found = predict(cottoneye.Detector(model, SCORING_CONFIDENCE), dataset.part("val"))
    remark = f"{json.loads(output)['precision']}, {model.stat().st_size / 1e6:.2f} MB, {model}"
    report("cottoneye", minutes, dataset, found, seconds, peak_mb, remark)
    return model


def train_peer(dataset, minutes, name, weights, image_px):
    val = dataset.part("val")
    image_px = image_px or min(640, 32 * round(np.median([max(one.width, one.height) for one in val]) / 32))
    source = weights.resolve() if weights else f"{name}.yaml"
    with tempfile.TemporaryDirectory() as scratch:
        data = peers.copy_of(dataset, Path(scratch, "set"))
        options = {"minutes": minutes, "image_px": image_px, "folder": scratch}
        seconds, peak_mb, (model, epochs) = peers.timed("train", source=source, data=data, **options)
        (photos := Path(scratch, "photos.json")).write_text(json.dumps([str(one.path.absolute()) for one in val]))
        rows = peers.ask("predict", model=model, photos=photos, confidence=SCORING_CONFIDENCE, image_px=image_px)
    tables = (np.reshape(table, (-1, 6)) for table in rows)
    found = [cottoneye.Detections(table[:, :4], table[:, 4], table[:, 5]) for table in tables]
    name = weights.name if weights else f"{name} from scratch"
    report(name, minutes, dataset, found, seconds, peak_mb, f"float, {image_px} px, ended in epoch {epochs}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 5])
    parser.add_argument("--peer", choices=peers.NAMES, default=peers.NAMES[0], help="the peer to train from scratch")
    parser.add_argument("--peer-minutes", type=float, default=20, help="0 leaves the peer out")
    parser.add_argument("--peer-weights", type=Path, help="pretrained weights to train on from, in place of that")
    parser.add_argument("--peer-px", type=int, help="its imgsz, by default at most 640. Raise it for large photos")
    parser.add_argument("--speed", action="store_true", help="then time the last model beside the peers")
    arguments = parser.parse_args()
    if arguments.peer_weights and not arguments.peer_weights.is_file():
        parser.error(f"there is no file {arguments.peer_weights}")
    dataset = as_trained_on(arguments.data)
    print(f"{f'{dataset.root.name}, val':<24} minutes  mAP50  mAP50-95 in all, s peak, GB", flush=True)
    models = [train_ours(arguments.data, dataset, minutes) for minutes in arguments.minutes]
    if arguments.peer_minutes:
        train_peer(dataset, arguments.peer_minutes, arguments.peer, arguments.peer_weights, arguments.peer_px)
    if arguments.speed:
        compare_speed(arguments.data, models[-1])
