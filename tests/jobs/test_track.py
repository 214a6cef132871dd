import csv
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cottoneye import InputError, read_video, track
from cottoneye.jobs import demo_row
from cottoneye.jobs.replay import replay
from cottoneye.machine.rig import EXAMPLES, load_rig
from cottoneye.media.video import Frame, Video
from cottoneye.models import ROW_MODEL

VIDEOS = Path(__file__).parents[1] / "inputs" / "videos"


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo_row, "PLANTS", 7)
        patch.setattr(demo_row, "PHOTOS", 8)
        return demo_row.demo_row(tmp_path_factory.mktemp("demo"))


def test_demo_cuts_every_bud_once(demo):
    score = demo.replayed.score
    assert (score.hits, score.commands) == (score.targets, score.targets)
    assert [row["outcome"] for row in table(demo.folder / "commands.csv")] == ["fire"] * score.targets
    assert read_video(demo.folder / "tracks.mp4").frame_count == read_video(demo.folder / "row.mp4").frame_count


def test_eval_scores_the_classes_of_bud_apart(cli, demo):
    printed = cli("eval", demo.folder / "photos", "--model", ROW_MODEL).out
    assert all(name in printed for name in ("single", "multiple", "sheltered"))


def test_track_counts_each_bud_once(cli, demo):
    result = cli("track", demo.folder / "row.mp4", "--model", ROW_MODEL, "--out", "out", "--json").json
    rows = table("out/tracks.csv")
    lines = [json.loads(line) for line in Path("out/tracks.jsonl").read_text(encoding="utf-8").splitlines()]
    assert sum(result["counts"].values()) == len(rows) == demo.replayed.score.targets
    assert [(int(row["track"]), row["class"]) for row in rows] == [(line["track"], line["class"]) for line in lines]
    assert json.loads(Path("out/totals.json").read_text(encoding="utf-8"))["counts"] == result["counts"]
    assert read_video("out/tracks.mp4").frame_count == result["frames"]
    assert not Path("out/commands.csv").exists()
    assert "earlier result" in cli("track", demo.folder / "row.mp4", "--model", ROW_MODEL, "--out", "out").err
    assert "lies where" in cli("track", "out/tracks.mp4", "--model", ROW_MODEL, "--out", "out", "--overwrite").err


def test_a_recording_gives_the_same_commands_and_sends_none(cli, demo):
    command = ["track", demo.folder / "row.mp4", "--model", ROW_MODEL, "--rig", demo.folder / "rig.toml", "--no-draw"]
    assert "--mm-per-s" in cli(*command).err
    outcome = cli(*command, "--mm-per-s", 833, "--out", "out")
    assert (outcome.code, "FIRE" in outcome.out) == (0, False)
    for ours, demos in zip(table("out/commands.csv"), table(demo.folder / "commands.csv"), strict=True):
        assert float(ours["height_mm"]) == pytest.approx(float(demos["height_mm"]), abs=10)
        assert (ours["outcome"], ours["sequence"]) == ("fire", "")


def test_a_cancelled_or_truncated_run_keeps_its_results(demo, tmp_path):
    def cancel(stage, done, total):
        if done == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        track(demo.folder / "row.mp4", ROW_MODEL, out=tmp_path / "a", progress=cancel)
    assert table(tmp_path / "a/tracks.csv")
    assert read_video(tmp_path / "a/tracks.mp4").frame_count == 30
    with pytest.raises(InputError, match="truncated"):
        track(VIDEOS / "truncated_copy.mp4", ROW_MODEL, out=tmp_path / "b")
    assert read_video(tmp_path / "b/tracks.mp4").frame_count > 5


def test_what_cannot_work_is_refused_before_anything_is_written(cli):
    command = ["track", VIDEOS / "plain.mp4", "--model", ROW_MODEL]
    assert cli(*command, "--port", "-").code == cli(*command, "--mm-per-s", 800).code == 2
    assert cli("rig", "replay", EXAMPLES / "belt.toml", "--count", 0).code == 2
    assert "name is empty" in cli(*command, "--rig", EXAMPLES / "belt.toml", "--port", "").err
    assert "frame_px" in cli(*command, "--rig", EXAMPLES / "topper.toml", "--mm-per-s", 800).err
    assert "the model's classes" in cli(*command, "--rig", EXAMPLES / "belt.toml").err
    assert cli(*command, "--rig", EXAMPLES / "topper.toml", "--port", "-", "--json").code == 2
    assert not list(Path().glob("runs/*/*"))


def test_replay_of_a_turned_camera_hits_until_the_tool_is_too_slow():
    rig = load_rig(EXAMPLES / "topper.toml")
    camera = replace(rig.camera, frame_px=[360, 640], focal_px=450, objects_move="down")
    slow, fast = replay(replace(rig, camera=camera, tool=replace(rig.tool, latency_s=0.5)), [3, 9], count=6, seed=1)
    assert slow.score.hits >= slow.score.targets - 1
    assert (fast.score.commands, fast.outcomes["late"] > 0) == (0, True)


def test_replay_of_a_raised_belt_ejects_the_damaged_seeds(cli):
    own_classes = (EXAMPLES / "belt.toml").read_text(encoding="utf-8").replace("slightly damaged", "cracked")
    raised = own_classes.replace("height_mm = 300", "height_mm = 400").replace("height_mm = 3 ", "height_mm = 103 ")
    Path("rig.toml").write_text(raised, encoding="utf-8")
    (result,) = cli("rig", "replay", "rig.toml", "--km-per-h", 1.8, "--count", 24, "--json").json["speeds"]
    score = result["score"]
    assert score["hits"] >= score["targets"] - 1 >= 3
    assert score["false_commands"] + score["doubled"] == 0


def test_a_dead_camera_is_not_reported_as_an_empty_row(tmp_path):
    class Camera(Video):
        name, live = "camera", True

        def __iter__(self):
            yield Frame(np.zeros((64, 64, 3), np.uint8), 0)
            time.sleep(0.7)

    result = track(Camera(), ROW_MODEL, out=tmp_path, draw=False)
    assert json.loads((tmp_path / "totals.json").read_text("utf-8"))["blind_s"] == result.blind_s >= 0.7
    assert "gave no picture" in result.summary[1]


def test_a_slow_computer_is_not_reported_as_a_dead_camera(tmp_path):
    class Camera(Video):
        name, live = "camera", True

        def __iter__(self):
            yield Frame(np.zeros((64, 64, 3), np.uint8), 0)

    assert track(Camera(), ROW_MODEL, out=tmp_path, draw=False, progress=lambda *news: time.sleep(0.6)).blind_s == 0
