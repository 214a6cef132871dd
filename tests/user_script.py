"""A user's program, for mypy alone. Each `ignore` marks a mistake, and is itself an error if that goes unnoticed."""

from pathlib import Path
from typing import assert_type

import numpy as np

import cottoneye
from cottoneye import CottoneyeError, Dataset, Detections, Detector, Finder, Lot, Recipe, Tracker, assess, grade

image = assert_type(cottoneye.read_image("tray.jpg"), np.ndarray)
detector = Detector("model.onnx", confidence=0.3)
found = assert_type(detector(image), Detections)
assert_type(found.draw(image, detector.classes), np.ndarray)
assert_type(Finder()(image), Detections)
assert_type(Tracker().update(found, 0.0), Detections)
assert_type(cottoneye.count([image, "tray.jpg"], write=False).total, int)
assert_type(cottoneye.evaluate(assert_type(cottoneye.load_dataset("set"), Dataset), detector).photos, int)
assert_type(cottoneye.train("set", recipe=Recipe(minutes=2), seed=1).model, Path)
assert_type(cottoneye.__version__, str)
try:
    lot = assert_type(grade("lot", detector, limit_percent=5).lot, Lot)
    assert_type(assess(lot).to_check, list[int])
except CottoneyeError as error:
    assert_type(error.code, str)

Detector("model.onnx", confidnce=0.3)  # type: ignore[call-arg]
grade("lot", detector, limit_percent="5")  # type: ignore[arg-type]
cottoneye.train("set", minuts=5)  # type: ignore[call-arg]
cottoneye.grades("lot")  # type: ignore[attr-defined]
