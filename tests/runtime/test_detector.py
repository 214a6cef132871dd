import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import cv2
import numpy as np
import onnx
import pytest
from PIL import Image

from cottoneye import Detector, InputError, read_image
from cottoneye.core import boxes
from cottoneye.models import ROW_MODEL
from cottoneye.runtime import detector as detector_module
from cottoneye.runtime import scale as scale_module


@pytest.fixture(scope="module")
def detector(trained):
    return Detector(trained.model)


@pytest.fixture(scope="module")
def sample(drawn_set):
    return drawn_set.part("val")[0]


def recall(xyxy, found):
    return (boxes.ious(xyxy, found.xyxy).max(1, initial=0) > 0.5).mean()


def test_a_path_an_array_and_a_pil_image_give_the_same_seeds(detector, sample):
    found = detector(sample.path)
    assert recall(sample.labels.xyxy, found) >= 0.9
    with Image.open(sample.path) as photo:
        for other in (detector(read_image(sample.path)), detector(photo), detector(str(sample.path))):
            np.testing.assert_allclose(other.xyxy, found.xyxy, atol=0.5)


def test_both_engines_find_the_same_seeds(trained, detector, sample):
    assert recall(detector(sample.path).xyxy, Detector(trained.model, engine="onnxruntime")(sample.path)) >= 0.9


def test_the_same_view_with_more_pixels_is_recognised_without_a_scan_at_full_size(detector, sample, monkeypatch):
    scales, scan = [], scale_module.scan
    monkeypatch.setattr(scale_module, "scan", lambda *given: scales.append(given[2]) or scan(*given))
    found = detector(cv2.resize(read_image(sample.path), None, fx=5, fy=5))
    assert max(scales) < 0.5
    assert recall(sample.labels.xyxy * 5, found) >= 0.9 and len(found) <= 11


def test_a_wider_view_is_recognised_and_has_no_cap_on_objects(detector, sample):
    found = detector(np.tile(read_image(sample.path), (7, 7, 1)))
    offsets = np.indices((7, 7)).reshape(2, -1).T * (sample.width, sample.height)
    truth = (sample.labels.xyxy + np.tile(offsets, 2)[:, None]).reshape(-1, 4)
    assert recall(truth, found) >= 0.9 and len(found) <= 1.1 * len(truth)


def test_a_given_scale_is_obeyed(trained, sample):
    large = cv2.resize(read_image(sample.path), None, fx=5, fy=5)
    assert recall(sample.labels.xyxy * 5, Detector(trained.model, scale=0.2)(large)) >= 0.9
    assert recall(sample.labels.xyxy * 5, Detector(trained.model, scale=1)(large)) < 0.5


def test_a_video_settles_its_scale_on_objects_not_on_empty_frames(detector, sample, monkeypatch):
    searches, search = [], detector_module.search
    monkeypatch.setattr(detector_module, "search", lambda *given: searches.append(1) or search(*given))
    frame, detect = np.tile(read_image(sample.path), (3, 3, 1)), detector.for_video()
    counts = [len(detect(image)) for image in (np.full_like(frame, 200), frame, frame, frame)]
    assert len(searches) == 2 and counts[0] == 0 and min(counts[1:]) >= 80


def test_threads_get_their_own_results(detector, drawn_set):
    images = [read_image(one.path) for one in drawn_set.part("val")] * 4
    with ThreadPoolExecutor(4) as pool:
        for found, image in zip(pool.map(detector, images), images, strict=True):
            np.testing.assert_allclose(found.xyxy, detector(image).xyxy, atol=0.5)


FIRST_CALLS = """
import sys, threading, numpy, cottoneye
from concurrent.futures import ThreadPoolExecutor

detectors, together = [cottoneye.Detector(sys.argv[1], scale=1) for _ in range(2)], threading.Barrier(4)
for detector in detectors:
    detector.engine._backend._compile(1, ())
call = lambda detector: (together.wait(), detector(numpy.zeros((64, 64, 3), "uint8")))
print(len(list(ThreadPoolExecutor(4).map(call, detectors * 2))))
"""


@pytest.mark.skipif(not find_spec("openvino"), reason="the deadlock is OpenVINO's")
def test_threads_may_make_the_very_first_call_together():
    for _ in range(5):  # It takes a fresh process, and an unguarded one hangs about one time in three.
        assert int(subprocess.check_output([sys.executable, "-c", FIRST_CALLS, ROW_MODEL], timeout=60)) == 4


def test_running_a_model_needs_no_pytorch_and_turns_telemetry_off(trained, sample):
    program = (
        "import os, sys, cottoneye; cottoneye.Detector(sys.argv[1])(sys.argv[2]);"
        "print('torch' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'], os.environ['OPENVINO_TELEMETRY_OPTOUT'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program, trained.model, sample.path]).split() == [
        b"False",
        b"1",
        b"1",
    ]


@pytest.mark.parametrize("engine", [None, "onnxruntime"])
def test_a_file_that_is_no_cottoneye_model_says_what_to_do(trained, tmp_path, engine):
    model = onnx.load(trained.model)
    card = json.loads(model.metadata_props[0].value)

    def with_metadata(metadata):
        onnx.helper.set_model_props(model, metadata)
        return model.SerializeToString()

    cases = {
        "best.pt": (b"PK", "PyTorch checkpoint"),
        "empty.onnx": (b"", "not a cottoneye model"),
        "photo.onnx": (b"\xff\xd8\xff\xe0", "not a cottoneye model"),
        "cut.onnx": (trained.model.read_bytes()[:50_000], "damaged"),
        "foreign.onnx": (with_metadata({}), "not made by cottoneye"),
        "newer.onnx": (with_metadata({"cottoneye": json.dumps(card | {"format_version": 99, "new": 1})}), "Upgrade"),
        "misfit.onnx": (with_metadata({"cottoneye": json.dumps(card | {"confusion": [[[1]]]})}), "does not fit"),
        "garbled.onnx": (with_metadata({"cottoneye": "{"}), "card is damaged"),
    }
    for name, (content, advice) in cases.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: .*{advice}"):
            Detector(tmp_path / name, engine=engine)


def test_a_processor_with_avx2_alone_finds_the_seeds(trained, sample):
    program = "import sys, cottoneye; print(len(cottoneye.Detector(sys.argv[1])(sys.argv[2])))"
    command, limited = [sys.executable, "-c", program, trained.model, sample.path], {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert 9 <= int(subprocess.check_output(command, env=os.environ | limited)) <= 11
