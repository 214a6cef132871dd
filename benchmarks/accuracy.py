"""Accuracy against training time, ours and a peer's, scored by the same code on a set's val part.

Usage: python benchmarks/accuracy.py DATA [--minutes 1 5] [--peer-minutes 20] [--peer-weights yolo11n.pt]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import peers
from timing import COTTONEYE, run_process

import cottoneye
from cottoneye.core.files import output_folder
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision


def train_ours(data, minutes):
    """Train with the command, as a user would, and return the model's path."""
    out = output_folder(None, f"{Path(data).name}-{minutes:g}-minutes", [])
    seconds, peak_mb, output = run_process([COTTONEYE, "train", data, "--minutes", minutes, "--out", out, "--json"])
    run, model = json.loads(output), out / "model.onnx"
    print(
        f"cottoneye, {minutes:g} minutes: mAP50 {100 * run['map50']:.1f}, mAP50-95 {100 * run['map50_95']:.1f}; "
        f"{seconds:.0f} s with export, {peak_mb / 1000:.2f} GB; "
        f"{run['precision']}, {model.stat().st_size / 1e6:.2f} MB",
        flush=True,
    )
    return model


def train_peer(data, minutes, weights=None):
    dataset = cottoneye.load_dataset(data)
    val = dataset.part("val")
    image_px = min(640, 32 * round(np.median([max(one.width, one.height) for one in val]) / 32))
    source = str(Path(weights).resolve()) if weights else "yolo11n.yaml"
    model = peers.ask("train", source=source, data=peers.copy_of(dataset), minutes=minutes, image_px=image_px)
    photos = [one.path for one in val]
    rows = peers.ask("predict", model=model, photos=photos, confidence=SCORING_CONFIDENCE, image_px=image_px)
    tables = (np.reshape(table, (-1, 6)) for table in rows)
    found = [cottoneye.Detections(table[:, :4], table[:, 4], table[:, 5]) for table in tables]
    curves = average_precision(val, found, len(dataset.classes))
    name = Path(weights).name if weights else "YOLO11n from scratch"
    print(f"{name}, {minutes:g} minutes: mAP50 {100 * curves.map50:.1f}, mAP50-95 {100 * curves.map50_95:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--minutes", type=float, nargs="*", default=[1, 5])
    parser.add_argument("--peer-minutes", type=float, default=20, help="0 leaves the peer out")
    parser.add_argument("--peer-weights", help="pretrained weights to start the peer from")
    parser.add_argument("--speed", action="store_true", help="then time the last model beside the peers")
    arguments = parser.parse_args()
    models = [train_ours(arguments.data, minutes) for minutes in arguments.minutes]
    if arguments.peer_minutes:
        train_peer(arguments.data, arguments.peer_minutes, arguments.peer_weights)
    if arguments.speed:
        from speed import compare_speed

        compare_speed(arguments.data, models[-1])
