from pathlib import Path

import numpy as np
import pytest

from cottoneye.seeds.record import ROW, Lot, ModelFacts, Photo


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
