import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from cottoneye import InputError, read_video
from cottoneye.media.recording import VideoWriter
from cottoneye.media.video import is_video

INPUTS = Path(__file__).parents[1] / "inputs"
CASES = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))["videos"]
READABLE = [name for name, case in CASES.items() if case["outcome"] == "ok"]


def noise(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (12, 16, 3), np.uint8), (128, 96))


@pytest.mark.parametrize("name", READABLE)
def test_frames_have_their_true_times_and_are_upright(name):
    case, frames = CASES[name], list(read_video(INPUTS / name))
    assert [frame.time for frame in frames] == pytest.approx(case["times_s"], abs=case["tolerance_s"])
    for frame, plain in zip(frames, read_video(INPUTS / "videos/plain.mp4"), strict=True):
        assert list(frame.image.shape[1::-1]) == case["size"]
        assert cv2.absdiff(frame.image[:230, :310], plain.image[:230, :310]).mean() < 6


@pytest.mark.parametrize("name", sorted(set(CASES) - set(READABLE)))
def test_truncated_file_is_named(name):
    with pytest.raises(InputError, match=f"{CASES[name]['file']}.*truncated"):
        list(read_video(INPUTS / name))


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
def test_truncation_is_seen_in_other_containers(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (128, 96))
    for seed in range(20):
        writer.write(noise(seed))
    writer.release()
    assert len(list(read_video(path))) == 20
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="truncated after"):
        list(read_video(path))


def test_missing_and_foreign_files_get_a_message(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_video(tmp_path / "gone.mp4")
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InputError, match="not a video"):
        read_video(tmp_path / "notes.mp4")


@pytest.mark.parametrize("name", ["videos/plain.mp4", "videos/variable_rate.mp4", "videos/mjpeg.avi"])
def test_seek_lands_on_the_frame(name):
    video = read_video(INPUTS / name)
    frames = list(video)
    for index in (12, 3, 19, 0, 11):
        video.seek(frames[index].time - 0.01)
        frame = next(iter(video))
        assert frame.time == pytest.approx(frames[index].time)
        assert np.array_equal(frame.image, frames[index].image)
    video.seek(99)
    assert not list(video)


def test_videos_are_told_from_photos_and_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("12").mkdir()
    assert all(map(is_video, [0, "1", "rtsp://camera/main", "ROW.MOV", Path("a/b.mp4")]))
    assert not any(map(is_video, ["12", "a.jpg", r"C:\photos", tmp_path]))


def test_stream_password_stays_out_of_the_name():
    assert read_video("rtsp://admin:s3c@ret@127.0.0.1/main?token=s3c").name == "rtsp://127.0.0.1/main"


def test_recording_is_hidden_until_closed_and_survives_a_cancel(tmp_path):
    path = tmp_path / "棉花" / "out.mp4"
    with pytest.raises(KeyboardInterrupt), VideoWriter(path, 25) as writer:
        for _ in range(5):
            writer.write(np.full((96, 128, 3), (200, 30, 30), np.uint8))
        assert not path.exists()
        raise KeyboardInterrupt
    video = read_video(path)
    assert (video.frame_count, video.duration_s) == (5, pytest.approx(0.2))
    assert [frame.image[40, 40].argmax() for frame in video] == [0] * 5
    assert list(path.parent.iterdir()) == [path]


def test_timed_recording_keeps_the_pace_and_cuts_outages(tmp_path):
    with VideoWriter(tmp_path / "out.mp4", 10) as writer:
        for time_s in (5.0, 5.1, 5.11, 5.4, 500.0, 500.1):
            writer.write(noise(0), time_s)
    assert read_video(writer.path).frame_count == 7


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_folder_name_that_is_not_utf8_is_written_to_and_read(tmp_path):
    with VideoWriter(tmp_path / os.fsdecode("棉花".encode("gbk")) / "out.mp4", 10) as writer:
        writer.write(noise(0))
    assert len(list(read_video(writer.path))) == 1
