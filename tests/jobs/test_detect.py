import csv
import json
import shutil
from pathlib import Path

import pytest

from cottoneye import detect, load_dataset, read_image, read_video
from cottoneye.media.recording import VideoWriter


@pytest.fixture
def photos(drawn_set, tmp_path):
    for name, sample in zip(("a/tray.jpg", "b/tray.jpg", "种子.jpg"), drawn_set.part("val"), strict=False):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, tmp_path / "photos" / name)
    return tmp_path / "photos"


def test_each_photo_gets_a_picture_and_rows_in_both_tables(cli, trained, photos):
    outcome = cli("detect", photos, "--model", trained.model, "--out", "out", "--json")
    assert outcome.code == 0 and outcome.json == json.loads(Path("out/detections.json").read_text("utf-8"))
    assert sorted(path.name for path in Path("out/drawn").glob("*.jpg")) == ["tray-2.jpg", "tray.jpg", "种子.jpg"]
    with Path("out/detections.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == sum(len(one["objects"]) for one in outcome.json["photos"]) >= 27


def test_a_bad_photo_is_named_and_the_rest_are_kept(cli, trained, photos):
    (photos / "a" / "cut.jpg").write_bytes(b"not a photo")
    outcome = cli("detect", photos, "gone.jpg", "--model", trained.model, "--out", "out", "--json")
    assert outcome.code == 1 and "cut.jpg" in outcome.err and "gone.jpg" in outcome.err
    assert len(outcome.json["photos"]) == len(list(Path("out/drawn").glob("*.jpg"))) == 3


def test_neither_earlier_results_nor_inputs_are_overwritten(cli, trained, photos):
    command = ("detect", "--model", trained.model, "--out", "out")
    assert [cli(*command, photos, *more).code for more in ([], [], ["--overwrite"])] == [0, 1, 0]
    assert "where the results would be written" in cli(*command, "out/drawn", "--overwrite").err


def test_a_cancelled_job_keeps_what_it_had(trained, photos, tmp_path):
    def cancel(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect(photos, trained.model, out=tmp_path / "out", progress=cancel)
    assert len(json.loads((tmp_path / "out" / "detections.json").read_text("utf-8"))["photos"]) == 1


def test_a_video_gets_a_drawn_video_and_timed_rows(trained, photos, tmp_path):
    with VideoWriter(tmp_path / "belt.mp4", 10) as writer:
        for _ in range(4):
            writer.write(read_image(photos / "a" / "tray.jpg"))
    (frames,) = detect(tmp_path / "belt.mp4", trained.model, out=tmp_path / "out").videos.values()
    assert [time_s for time_s, found in frames if len(found) >= 8] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert len(list(read_video(tmp_path / "out" / "drawn" / "belt.mp4"))) == 4


@pytest.mark.parametrize("format", ["yolo", "voc", "coco", "labelme"])
def test_predictions_can_be_trained_on_again(trained, photos, tmp_path, format):
    result = detect(photos, trained.model, out=tmp_path / "out", labels=format, draw=False)
    reopened = load_dataset(tmp_path / "out" / "labels")
    assert sorted(len(one.labels) for one in reopened.samples) == sorted(len(one.labels) for one in result.photos)


def test_a_second_run_neither_reads_nor_keeps_the_first_ones_pictures(cli, trained, photos):
    options = ("--model", trained.model, "--out", photos, "--overwrite", "--json")
    assert [len(cli("detect", photos, *options).json["photos"]) for _ in range(2)] == [3, 3]
    assert len(cli("detect", photos / "a" / "*.jpg", *options).json["photos"]) == 1
    assert [path.name for path in (photos / "drawn").glob("*.jpg")] == ["tray.jpg"]
