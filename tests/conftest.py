import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from safetensors.numpy import save_file

from cottoneye.cli.main import main
from cottoneye.seeds.record import ROW, Lot, ModelFacts, Photo
from cottoneye.teaching.weights import FILE_NAME

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)
    logger = logging.getLogger("cottoneye")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*arguments):
        capsys.readouterr()
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def drawn_set(tmp_path_factory):
    """A small labelled set of drawn cotton trays."""
    from cottoneye import load_dataset
    from cottoneye.data import convert
    from cottoneye.simulate.cotton import GRADES, draw_cotton_tray
    from cottoneye.simulate.sets import write_dataset

    def trays(seeds):
        return (draw_cotton_tray((4, 3, 3), seed=seed, size_px=(288, 224), length_px=40) for seed in seeds)

    folder, parts = tmp_path_factory.mktemp("drawn"), {"train": trays(range(24)), "val": trays(range(24, 32))}
    convert.write_dataset(write_dataset(folder / "photos", GRADES, parts), folder / "trays", "yolo")
    return load_dataset(folder / "trays")


@pytest.fixture(scope="session")
def untidy_tray():
    """Draws sound cotton seed in rows, with angular pieces of it, green beads and a coin among them."""
    from cottoneye.simulate import clutter
    from cottoneye.simulate.bodies import Light
    from cottoneye.simulate.compose import Placed, lay, photograph
    from cottoneye.simulate.cotton import cotton_seed

    def draw(seeds, *, grade=0, pieces=0, beads=0, coin=False, seed=0):
        rng, ground = np.random.default_rng(seed), np.full((480, 640, 3), 220, np.float32)
        while coin:  # Until it lies in the room that is left for it.
            ground[:] = 220
            (edge,) = clutter.coin(rng, ground[:, 480:], 45)
            coin = not (edge.min() > 4 and (edge.max(0) < (156, 476)).all())
        bodies = [cotton_seed(rng, grade, "none", 44) for _ in range(seeds + pieces + beads)]
        for body in bodies[seeds : seeds + pieces]:
            chip = np.int32(body.middle + np.array([(-9, -7), (7, -9), (10, 3), (-2, 9)]) + rng.normal(0, 1, (4, 2)))
            body.cover *= cv2.fillPoly(np.zeros_like(body.cover), [chip], 1)
        for body in bodies[seeds + pieces :]:
            body.colour[:] = (60, 170, 90)
        places = 60 * rng.permutation(np.indices((7, 7)).reshape(2, -1).T) + 55.0
        image = ground.clip(0, 255).astype(np.uint8)
        things = [Placed(body, place, 7 * rng.random()) for body, place in zip(bodies, places, strict=False)]
        lay(image, things, Light(1, 0.5, 0.55, 0.3, 0.14))
        return photograph(rng, image, unevenness=0.02, blur_px=0.55, grain=1.8)

    return draw


@pytest.fixture(scope="session")
def heap():
    """150 drawn cotton seeds poured on a spot that has room for a third of them."""
    from cottoneye.simulate.bodies import Light
    from cottoneye.simulate.compose import Placed, lay
    from cottoneye.simulate.cotton import cotton_seed

    rng, image = np.random.default_rng(0), np.full((480, 640, 3), 220, np.uint8)
    places = rng.normal((320, 240), 55, (150, 2))
    things = [Placed(cotton_seed(rng, 0, "none", 44), place, 7 * rng.random()) for place in places]
    lay(image, things, Light(1, 0.5, 0.55, 0.3, 0.14))
    return image


@pytest.fixture(scope="session")
def trained(drawn_set, tmp_path_factory):
    """A real run on `drawn_set`, long enough to find nearly every seed."""
    from cottoneye import train

    return train(drawn_set.root, out=tmp_path_factory.mktemp("run"), epochs=60, batch=6, crop_px=160, sound="undamaged")


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """A folder with another network's weights, so that teaching downloads nothing and takes no second look."""
    folder = tmp_path_factory.mktemp("backbone")
    save_file({"conv1.weight": np.ones((16, 3, 7, 7), np.float32)}, folder / FILE_NAME)
    return folder


@pytest.fixture(scope="session")
def second_look(tmp_path_factory):
    """A file with a narrow DINOv2 of random weights."""
    rng, width = np.random.default_rng(0), 96  # With heads of only four channels, OpenVINO crashes on AVX2.
    layers = {"embeddings.patch_embeddings.projection": (width, 3, 14, 14)}
    tensors = {
        "embeddings.cls_token": rng.normal(size=(1, 1, width)),
        "embeddings.position_embeddings": rng.normal(size=(1, 26, width)),
    }
    for at in (f"encoder.layer.{number}." for number in range(12)):
        square = ("attention.query", "attention.key", "attention.value", "output.dense")
        layers |= {f"{at}attention.{name}": (width, width) for name in square}
        layers |= {f"{at}mlp.fc1": (2 * width, width), f"{at}mlp.fc2": (width, 2 * width)}
        layers |= {f"{at}norm{number}": (width,) for number in (1, 2)}
        tensors |= {f"{at}layer_scale{number}.lambda1": rng.uniform(0.2, 0.6, width) for number in (1, 2)}
    for name, shape in layers.items():
        tensors[f"{name}.weight"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    path = tmp_path_factory.mktemp("dinov2") / FILE_NAME
    save_file({name: one.astype(np.float32) for name, one in tensors.items()}, path)
    return path


@pytest.fixture(scope="session")
def make_lot():
    """A lot from each photo's (sound, damaged) calls, by a model that is right as often as given, in its top band."""

    def make(trays, *, limit=None, recall=1.0, false_alarms=0.0, checked=1000, grades=("sound", "broken"), **facts):
        rates = np.array([[1 - false_alarms, false_alarms], [1 - recall, recall]])
        confusion = np.zeros((3, 3, 3), int)
        confusion[2, :2, :2] = (rates * checked / 2).round()
        seeds = np.zeros(np.sum(trays), ROW)
        seeds["photo"] = np.repeat(np.arange(len(trays)), np.sum(trays, 1))
        seeds["called"] = seeds["grade"] = np.concatenate([np.repeat([0, 1], tray) for tray in trays])
        seeds["confidence"] = 0.9
        place = np.arange(len(seeds))
        corners = np.column_stack([place % 40, place // 40]) * 20
        seeds["xyxy"] = np.hstack([corners, corners + 16])
        model = {"name": "m.onnx", "sha256": "0" * 64, "kind": "taught", "trained_on": "made-up seeds", "drawn": False}
        model |= {"band_edges": [0.6, 0.8], "confusion": confusion.tolist()} | facts
        photos = [Photo(Path(f"tray {number}.jpg"), f"{number:064}", 800, 4000) for number in range(len(trays))]
        return Lot("lot 7", list(grades), grades[0], limit, ModelFacts(**model), photos, seeds)

    return make
