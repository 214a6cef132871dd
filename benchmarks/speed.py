"""A trained model's speed beside YOLO11n's and YOLO26n's at their best CPU export.

Usage: python benchmarks/speed.py DATA MODEL
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

import cv2
import peers
from timing import COTTONEYE, median_ms, median_process_s

import cottoneye
from cottoneye.media.images import write_image

PEER_ONE_PHOTO = "import sys; from ultralytics import YOLO; YOLO(sys.argv[1], task='detect').predict(sys.argv[2], save=True, project=sys.argv[3])"  # noqa: E501


def report(what, ours, theirs, unit, ratio):
    print(f"{what:<44}{ours:>9.2f}{theirs:>9.2f} {unit:<9}{ratio:>5.1f}x", flush=True)


def compare_speed(data, model):
    dataset = cottoneye.load_dataset(data)
    samples = (dataset.part("val") or dataset.samples)[:300]
    scale = 1 / cottoneye.Detector(model).card.scale  # So that any model's network sees all 640 px, as the peers' do.
    detector = cottoneye.Detector(model, scale=scale)
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "photos"), Path(scratch, "out")
        folder.mkdir()
        for number, sample in enumerate(samples):
            if (sample.width, sample.height) == (640, 640):
                shutil.copy(sample.path, folder / f"{number}{sample.path.suffix}")
            else:
                write_image(folder / f"{number}.jpg", cv2.resize(cottoneye.read_image(sample.path), (640, 640)))
        photo = sorted(folder.iterdir())[0]
        image = cottoneye.read_image(photo)

        exports = {(n, k): peers.exported(n, k, samples) for n in peers.NAMES for k in peers.EXPORTS}
        calls = {key: peers.ask("call_ms", model=path, photo=photo) for key, path in exports.items()}
        print("Peers' whole calls, ms:", ", ".join(f"{name} {kind} {ms:.1f}" for (name, kind), ms in calls.items()))
        best = exports[min(calls, key=calls.get)]
        bare = min(peers.ask("bare_network_ms", model=exports["yolo26n", kind]) for kind in peers.EXPORTS[:2])

        print(f"{'':<44}{'ours':>9}{'peer':>9}")
        ours = median_ms(lambda: detector(image))
        report("Whole call, against the faster peer's", ours, min(calls.values()), "ms", min(calls.values()) / ours)
        report("Whole call, against YOLO26n's bare network", ours, bare, "ms", bare / ours)
        portable = cottoneye.Detector(model, scale=scale, engine="onnxruntime")
        ours, theirs = median_ms(lambda: portable(image)), min(calls[name, "onnx"] for name in peers.NAMES)
        report("Whole call, both on ONNX Runtime", ours, theirs, "ms", theirs / ours)

        for draw in (False, True):
            one_pass = partial(cottoneye.detect, folder, detector, out=out, draw=draw, overwrite=True)
            ours = 1000 * len(samples) / median_ms(one_pass, 3, 1)
            theirs = peers.ask("folder_per_s", model=best, folder=folder, save=draw)
            report(f"Folder of JPEGs{', drawn and saved' if draw else ''}", ours, theirs, "photos/s", ours / theirs)

        options = ["--model", model, "--scale", scale, "--out", out, "--overwrite"]
        ours = median_process_s([COTTONEYE, "detect", photo, *options])
        theirs = median_process_s([peers.PYTHON, "-c", PEER_ONE_PHOTO, best, photo, out], 3, env=peers.environment())
        report("One photo, as a fresh process", ours, theirs, "s", theirs / ours)
    print(f"cottoneye --help: {median_process_s([COTTONEYE, '--help']):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("model")
    compare_speed(**vars(parser.parse_args()))
