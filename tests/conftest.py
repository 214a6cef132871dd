import json
import logging
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from cottoneye.cli.main import main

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
def trained(drawn_set, tmp_path_factory):
    """A real run on `drawn_set`, long enough to find nearly every seed."""
    from cottoneye import train

    return train(drawn_set.root, out=tmp_path_factory.mktemp("run"), epochs=60, batch=6, crop_px=160, sound="undamaged")
