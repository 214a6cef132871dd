import json
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from cottoneye import InputError
from cottoneye.networks.network import Network
from cottoneye.networks.parts import STRIDES, from_json, to_json
from cottoneye.networks.specs import ARCHS, find_spec


def test_parameter_counts_are_those_worked_out_from_the_papers(cli):
    counts = cli("archs", "--json").json
    position_codes = 2 * 15 * 64
    expected = {
        "yolov5s": 7_027_720,
        "yolov5s-carafe": 7_027_720 + (256 + 128) * 64 + 2 * (2 * 64 + 64 * 9 * 100 + 2 * 100),
        "shufflenet": 3_798_344,
        "ghost": 3_689_936,
        "mobilenetv3": 3_548_150,
        "gz-c3se": 3_298_568,
        "gz-hollow1": 3_214_216,
        "gz-hollow2": 3_277_384,
        "gz-hollow3": 3_214_216,
        "gz-hollow4": 2_961_928,
        "gz-bot4": 3_225_352 + position_codes,
    }
    assert {name: counts[name] for name in expected} == expected
    for slot, width in ((1, 128), (2, 64), (3, 128)):
        unit = width**2 + 2 * width + 3 * (width**2 + width) + 2 * 15 * width // 4
        assert counts[f"gz-bot{slot}"] == counts[f"gz-hollow{slot}"] + unit


@pytest.mark.parametrize("name", ARCHS)
def test_every_network_survives_json_and_reaches_all_its_parameters(name):
    spec = from_json(json.loads(json.dumps(to_json(ARCHS[name]))))
    assert spec == ARCHS[name]
    network = Network(spec, 2)
    cells = network.cells(network(torch.rand(2, 3, 32, 64)))
    assert [level.shape for level in cells] == [(2, 32 // s, 64 // s, network.head.anchors * 6) for s in STRIDES]
    sum(level.sum() for level in cells).backward()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("name", ["yolov5s-carafe", "gz-bot4"])
def test_headline_models_overfit_and_match_after_export(name, tmp_path):
    overfit = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "overfit.py")["overfit"]
    for engine, (map50, error) in overfit(name, tmp_path).items():
        assert map50 > 0.9
        assert error < (1e-3 if engine == "onnxruntime" else 0.05)


def test_a_head_with_the_wrong_assigner_is_refused():
    with pytest.raises(InputError, match="assigner"):
        find_spec(replace(ARCHS["yolov5s"], assigner="task-aligned"))
