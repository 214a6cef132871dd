"""What the peers do. peers.py runs this file in their environment, and reads the last line that it prints."""

import json
import os
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from timing import median_ms
from ultralytics import YOLO
from ultralytics.utils import torch_utils

torch_utils.NUM_THREADS = int(os.environ["OMP_NUM_THREADS"])


def export(source, kind, data, folder):
    YOLO(source).save(checkpoint := Path(folder, "model.pt"))
    options = {"int8": True, "data": data} if kind.endswith("int8") else {}
    return str(YOLO(checkpoint).export(format=kind.split("-")[0], imgsz=640, **options))


def bare_network_ms(model):
    """The network alone on OpenVINO, at the precision that it chooses for this processor."""
    import openvino

    request = openvino.Core().compile_model(next(Path(model).glob("*.xml")), "CPU").create_infer_request()
    images = np.random.default_rng(0).random((1, 3, 640, 640), np.float32)
    return median_ms(lambda: request.infer([images], share_inputs=True, share_outputs=True), 100)


def call_ms(model, photo):
    yolo, image = YOLO(model, task="detect"), cv2.imread(photo)
    return median_ms(lambda: yolo.predict(image, verbose=False), 100)


def folder_per_s(model, folder, save):
    yolo = YOLO(model, task="detect")
    options = {"stream": True, "verbose": False, "save": save, "project": Path(folder).parent, "exist_ok": True}
    pass_ms = median_ms(lambda: sum(1 for _ in yolo.predict(folder, **options)), 3, 1)
    return 1000 * len(list(Path(folder).iterdir())) / pass_ms


def track_per_s(model, video):
    yolo = YOLO(model, task="detect")
    yolo.predict(np.zeros((640, 640, 3), np.uint8), verbose=False)
    start = time.perf_counter()
    results = yolo.track(video, stream=True, verbose=False, tracker="bytetrack.yaml")
    return sum(1 for _ in results) / (time.perf_counter() - start)


def train(source, data, minutes, image_px, folder):
    """Returns the last weights, and the epoch in which the time ran out."""
    yolo = YOLO(source)
    options = {"device": "cpu", "cache": "ram", "plots": False, "val": False, "pretrained": source.endswith(".pt")}
    yolo.train(data=data, time=minutes / 60, imgsz=image_px, project=folder, **options)
    return str(yolo.trainer.last), yolo.trainer.epoch + 1


def predict(model, photos, confidence, image_px):
    """Rows of left, top, right, bottom, confidence and class for each photo that the JSON file lists."""
    yolo, photos = YOLO(model, task="detect"), json.loads(Path(photos).read_text())
    options = {"conf": confidence, "imgsz": image_px, "max_det": 10_000, "verbose": False}
    return [yolo.predict(photo, **options)[0].boxes.data.tolist() for photo in photos]


if __name__ == "__main__":
    result = globals()[sys.argv[1]](**json.loads(sys.argv[2]))
    print("\n" + json.dumps(result))
