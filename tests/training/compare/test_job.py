import csv
import shutil
from dataclasses import replace

import pytest

from cottoneye import InputError, compare
from cottoneye.data.convert import write_dataset as write_labels
from cottoneye.networks.anchor_head import AnchorHead
from cottoneye.networks.network import NetworkSpec
from cottoneye.networks.plain import PlainBackbone, TopDownNeck
from cottoneye.networks.specs import ARCHS
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.simulate.sets import write_dataset
from cottoneye.training.compare.measure import gflops
from cottoneye.training.state import State

TINY = NetworkSpec("tiny", PlainBackbone((8,) * 4, (0,) * 4), TopDownNeck(8), AnchorHead(), assigner="anchors")
SETTINGS = {"epochs": 2, "batch": 4, "seeds": 2}


def never_training(stage, done, total):
    assert stage != "Training"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    pictures = [draw_cotton_tray((1, 1, 1), seed=seed, size_px=(96, 96), length_px=30) for seed in range(12)]
    classes = ["whole", "a|b <i>", "broken"]
    return write_dataset(tmp_path_factory.mktemp("set"), classes, {"train": pictures[:8], "val": pictures[8:]})


@pytest.fixture(scope="module")
def finished(dataset, tmp_path_factory):
    """A comparison that was stopped in its second run, and called again."""
    out, steps = tmp_path_factory.mktemp("comparison"), []

    def stop_once(stage, done, total):
        if stage == "Training":
            steps.append(done)
            if len(steps) == 6:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(dataset, [TINY], out=out, progress=stop_once, **SETTINGS)
    return compare(dataset, [TINY], out=out, progress=stop_once, **SETTINGS), steps


def test_it_goes_on_from_the_step_where_it_stopped(finished):
    result, steps = finished
    assert steps == [0.25, 0.5, 0.75, 1] * 2
    assert result.rows["tiny+ciou"]["steps"].values == [4, 4]


def test_each_run_keeps_its_seed_and_the_anchors_fitted_to_the_boxes(finished):
    state, tensors = State.load(finished[0].folder / "tiny+ciou" / "seed-1")
    assert state.recipe.seed == 1
    assert 12 < tensors["averaged.head.sides_px"].min() < tensors["averaged.head.sides_px"].max() < 40


def test_the_report_has_its_tables_and_pictures_and_keeps_names_as_text(finished):
    folder = finished[0].folder
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert r"| whole | a\|b \<i\> | broken |" in report
    for name in ("map.png", "losses.png", "pr-curves.png", "detections.jpg"):
        assert f"({name})" in report
        assert (folder / name).stat().st_size > 5000
    (row,) = csv.DictReader((folder / "rows.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["row"], row["runs"], float(row["parameters_spread"])) == ("tiny+ciou", "2", 0)
    assert min(float(row[name]) for name in ("gflops", "float_mb", "float_ms")) > 0


def test_a_model_file_joins_and_no_finished_run_is_trained_again(dataset, finished, tmp_path):
    out = shutil.copytree(finished[0].folder, tmp_path / "out")
    model = out / "tiny+ciou" / "seed-0" / "model-float.onnx"
    result = compare(dataset, [TINY, model], out=out, progress=never_training, **SETTINGS)
    assert result.rows[model.as_posix()]["map50"].values == result.rows["tiny+ciou"]["map50"].values[:1]
    assert [(each.score, each.over_seeds) for each in result.differences] == [("map50", None), ("map50_95", None)]


def relabelled(dataset):
    return replace(dataset, samples=[replace(one, labels=one.labels[1:]) for one in dataset.samples])


def test_other_settings_or_labels_or_a_smaller_report_need_overwrite(dataset, finished):
    out = finished[0].folder
    for data, changes in ((dataset, {"epochs": 3}), (relabelled(dataset), {}), (dataset, {"seeds": 1})):
        with pytest.raises(InputError, match="overwrite=True"):
            compare(data, [TINY], out=out, progress=never_training, **SETTINGS | changes)


def test_a_report_on_model_files_is_not_replaced_by_one_on_other_labels(dataset, finished, tmp_path):
    model = finished[0].folder / "tiny+ciou" / "seed-0" / "model.onnx"
    compare(dataset, [model], out=tmp_path)
    with pytest.raises(InputError, match="earlier result"):
        compare(relabelled(dataset), [model], out=tmp_path)


def test_a_model_is_never_scored_on_its_training_photos(dataset, finished, tmp_path):
    other = {"train": "val", "val": "train"}
    swapped = replace(dataset, samples=[replace(one, split=other[one.split]) for one in dataset.samples])
    with pytest.raises(InputError, match="no held-out photos"):
        compare(swapped, [finished[0].folder / "tiny+ciou" / "seed-0" / "model.onnx"], out=tmp_path)


def test_the_command_says_that_one_seed_has_no_spread(cli, dataset, finished, tmp_path):
    write_labels(dataset, tmp_path / "set", "yolo")
    models = [finished[0].folder / "tiny+ciou" / f"seed-{seed}" / "model.onnx" for seed in (0, 1)]
    shutil.copytree(finished[0].folder, tmp_path / "out")
    document = cli("compare", "set", *models, "--out", "out", "--overwrite", "--json").json
    assert not (tmp_path / "out" / "map.png").exists(), "the curves of the comparison that was replaced"
    assert document["photos"] == 4
    assert all(each["over_photos"] and not each["over_seeds"] for each in document["differences"])
    assert "the spread over seeds is unknown" in (tmp_path / "out" / "report.md").read_text(encoding="utf-8")


def test_gflops_are_yolov5s_known_figure():
    assert gflops(ARCHS["yolov5s"], 80) == pytest.approx(16.5, abs=0.1)
