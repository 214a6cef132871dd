import csv
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from cottoneye import Detector, InputError, train
from cottoneye.training.state import State

QUICK = {"epochs": 1, "batch": 4, "crop_px": 64}


def test_a_run_learns_and_leaves_a_model_with_its_card(trained):
    card = Detector(trained.model).card
    assert card == trained.card and card.scores["map50"] > 0.4 and card.sound == "undamaged"
    assert sum(sum(row) for band in card.confusion for row in band[:-1]) == 80
    assert sum(row[-1] for row in card.confusion[0]) <= 4  # Missed seeds
    exact = Detector(trained.folder / "model-float.onnx").card
    assert exact.training["precision"] == "float" and exact.scores["map50"] - card.scores["map50"] <= 0.005


def test_curves_hold_map_and_each_loss_for_both_parts(trained):
    with (trained.folder / "curves.csv").open(encoding="utf-8-sig") as file:
        first, *_, last = csv.DictReader(file)
    assert all(float(last[name]) < float(first[name]) for name in ("train_box", "train_class", "val_box", "val_class"))
    assert float(last["map50"]) > float(first["map50"])
    assert (trained.folder / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_run_resumes_to_the_very_weights_of_an_unbroken_one(drawn_set, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Training" and done >= 0.5:
            raise KeyboardInterrupt

    train(drawn_set, out=tmp_path / "whole", **QUICK)
    with pytest.raises(KeyboardInterrupt):
        train(drawn_set, out=tmp_path / "broken", progress=interrupt, **QUICK)
    assert State.load(tmp_path / "broken")[0].done == 0.5
    train(drawn_set, out=tmp_path / "broken", resume=True)
    torch.testing.assert_close(*(State.load(tmp_path / name)[1] for name in ("whole", "broken")), rtol=0, atol=0)


def test_a_run_of_epochs_goes_on_from_its_share_whatever_its_step(drawn_set, tmp_path):
    """As when one process began it, and four continue."""
    train(drawn_set, out=tmp_path, **QUICK)
    state, tensors = State.load(tmp_path)
    replace(state, step=100, done=0.5).save(tmp_path, tensors)
    assert train(drawn_set, out=tmp_path, resume=True).card.training["steps"] == 100 + state.step // 2


def test_resuming_refuses_other_settings_and_other_labels(trained, drawn_set):
    with pytest.raises(InputError, match="differ: seed"):
        train(drawn_set, out=trained.folder, resume=True, seed=5)
    with pytest.raises(InputError, match="labels are not those"):
        train(replace(drawn_set, samples=drawn_set.samples[1:]), out=trained.folder, resume=True)


def test_fine_tuning_keeps_classes_by_name_and_takes_new_ones(trained, drawn_set, tmp_path):
    def reversed_ids(sample):
        labels = sample.labels[:]
        labels.class_id = 3 - labels.class_id
        return replace(sample, labels=labels)

    other = replace(
        drawn_set, classes=["stone", *drawn_set.classes[::-1]], samples=list(map(reversed_ids, drawn_set.samples))
    )
    tuned = train(other, out=tmp_path, start_from=trained.folder, epochs=1, batch=6, crop_px=160, learning_rate=1e-5)
    assert tuned.card.classes == other.classes
    assert tuned.card.scores["map50"] > trained.card.scores["map50"] - 0.1


def test_a_clock_budget_ends_the_schedule(cli, drawn_set, tmp_path):
    outcome = cli("train", drawn_set.root, "--minutes", 0.01, "--crop-px", 64, "--batch", 4, "--out", "run", "--json")
    assert outcome.code == 0 and Detector(outcome.json["model"]).classes == drawn_set.classes
    assert State.load(tmp_path / "run")[0].done == 1


def test_an_earlier_run_is_not_overwritten(trained, drawn_set):
    with pytest.raises(InputError, match="earlier result"):
        train(drawn_set, out=trained.folder, **QUICK)


def test_a_damaged_state_is_named(trained, drawn_set, tmp_path):
    state = shutil.copy(trained.folder / "state.safetensors", tmp_path)
    with open(state, "r+b") as file:  # noqa: PTH123
        file.truncate(1000)
    with pytest.raises(InputError, match=r"state\.safetensors: .*damaged"):
        train(drawn_set, out=tmp_path, resume=True)


TWO_PROCESSES = """
import os, sys, cottoneye
from safetensors.torch import save_file
from cottoneye.training import learner, state

data, out, resume = sys.argv[1:]
rank, learners = os.environ["RANK"], []
start, save = learner.Learner.__init__, state.State.save
learner.Learner.__init__ = lambda self, *given: learners.append(self) or start(self, *given)
state.State.save = lambda *given: open(f"{out}-wrote-{rank}", "w").close() or save(*given)
learn = learner.Learner.learn

def learn_until_half(self, batch, step, done):
    if resume == "no" and step and done > 0.3:
        raise KeyboardInterrupt
    return learn(self, batch, step, done)

learner.Learner.learn = learn_until_half
try:
    cottoneye.train(data, out=out, minutes=0.05, batch=2, crop_px=64, resume=resume == "yes")
except KeyboardInterrupt:
    pass
weights = {name: p.detach().contiguous() for name, p in learners[0].network.named_parameters()}
save_file(weights, f"{out}-weights-{rank}")
"""


def test_two_processes_keep_equal_weights_by_the_clock_and_across_a_resume(drawn_set, tmp_path):
    (script := tmp_path / "both.py").write_text(TWO_PROCESSES)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", script, drawn_set.root, tmp_path / "run"]
    weights = []
    for resume in ("no", "yes"):
        subprocess.run([*launch, resume], check=True, timeout=120)
        weights.append([(tmp_path / f"run-weights-{rank}").read_bytes() for rank in (0, 1)])
    assert all(first == second for first, second in weights) and weights[0] != weights[1]
    assert [path.name for path in tmp_path.glob("run-wrote-*")] == ["run-wrote-0"]
    assert Detector(tmp_path / "run" / "model.onnx").classes == drawn_set.classes
