import json
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from cottoneye import Detector, read_video
from cottoneye.jobs import viewing
from cottoneye.media.recording import VideoWriter
from cottoneye.media.video import Frame, LiveVideo
from cottoneye.models import COTTON_MODEL
from cottoneye.simulate.cotton import draw_cotton_tray

FRAMES, SEEDS = 24, 12


@pytest.fixture(scope="module")
def scene():
    return draw_cotton_tray((SEEDS, 0, 0), seed=3, size_px=(640, 480), length_px=70, clumping=0)[0]


@pytest.fixture(scope="module")
def video(scene, tmp_path_factory):
    """A tray that slides to the right."""
    wide = np.pad(scene, ((0, 0), (48, 48), (0, 0)), "edge")
    with VideoWriter(tmp_path_factory.mktemp("video") / "belt.mp4", 30) as writer:
        for number in range(FRAMES):
            writer.write(wide[:, 48 - 2 * number :][:, :688])
    return writer.path


@pytest.fixture
def page(window, drop):
    window.go("detect")
    drop(window.detect, COTTON_MODEL)
    return window.detect


@pytest.fixture
def camera(monkeypatch, scene):
    """Any source is a camera that sends the scene until it is closed."""

    class Camera(LiveVideo):
        def __iter__(self):
            while not self._closed.wait(0.03):
                yield Frame(scene, time.perf_counter() - self.origin_s)

    monkeypatch.setattr(viewing, "read_video", Camera)


def test_a_folder_is_predicted_and_saved_as_detect_does(window, page, trays, drop, settle):
    drop(page, trays)
    assert page.picker.warning.isVisible()
    page.save.click()
    page.transport.play.click()
    settle(window)
    assert (page.results.counted.text(), page.results.photos.rowCount()) == ("80", 2)
    (folder,) = page.save_folder.iterdir()
    assert sorted(path.name for path in (folder / "drawn").glob("*.jpg")) == ["0.jpg", "1.jpg"]
    assert page.results.time.text().endswith("ms")


def test_the_threshold_gives_what_the_detector_would(window, page, trays, drop, settle):
    drop(page, trays / "0.jpg")
    percent = round(100 * np.median(page.shown.found.confidence))
    page.transport.threshold.setValue(percent)
    settle(window)
    assert 0 < len(page.right.marks.xyxy) == len(Detector(COTTON_MODEL, percent / 100)(trays / "0.jpg")) < 40


def test_both_pictures_zoom_about_the_pointer(page, trays, drop):
    drop(page, trays / "0.jpg")
    at = np.array([300.0, 150.0])
    scale, corner = page.left.placement()
    wheel = QPoint(), QPoint(0, 720), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    QApplication.sendEvent(page.left, QWheelEvent(QPointF(*at), QPointF(*at), *wheel))
    new_scale, new_corner = page.right.placement()
    assert new_scale > 3 * scale
    assert (at - new_corner) / new_scale == pytest.approx((at - corner) / scale, abs=2)


def test_a_video_seeks_and_counts_each_seed_once(window, page, video, drop, settle):
    drop(page, video)
    left_px = page.shown.found.xyxy[:, 0].mean()
    page.transport.seek.setValue(10)
    settle(window)
    assert page.shown.found.xyxy[:, 0].mean() - left_px == pytest.approx(20, abs=3)
    page.save.click()
    page.transport.play.click()
    settle(window)
    assert (page.shown.position, page.results.counted.text()) == (FRAMES - 1, str(SEEDS))
    (folder,) = page.save_folder.iterdir()
    assert len(list(read_video(folder / "tracks.mp4"))) == FRAMES
    assert sum(json.loads((folder / "totals.json").read_text())["counts"].values()) == SEEDS


def test_pause_holds_the_picture_and_resume_goes_on(qtbot, window, page, video, drop, settle):
    drop(page, video)
    page.transport.play.click()
    page.transport.play.click()
    qtbot.wait(150)
    assert page.shown.position < 2 and "Resume" in page.transport.play.text()
    page.transport.play.click()
    settle(window)
    assert page.shown.position == FRAMES - 1


def test_the_demo_lets_go_of_the_video_that_it_may_replace(page, video, drop, monkeypatch):
    drop(page, video)
    page.toggle()
    page.toggle()
    monkeypatch.setattr(page.worker, "start", lambda *work: None)
    page.run_demo()
    assert page.player is None


@pytest.mark.parametrize("ending", ["stop", "close"])
def test_stop_and_close_leave_a_playable_recording(window, page, camera, until, settle, ending):
    page.open(["0"])
    until(lambda: page.shown)
    page.save.click()
    until(lambda: page.results.counted.text() == str(SEEDS))
    if ending == "stop":
        page.transport.stop.click()
        settle(window)
    else:
        window.close()
        window.wait()
    assert list(read_video(next(page.save_folder.glob("*/tracks.mp4"))))


def test_a_missing_camera_gets_a_message(window, page, monkeypatch, settle):
    monkeypatch.setattr(LiveVideo, "_read_connection", lambda video: False)
    page.open(["0"])
    settle(window)
    assert "gives no picture" in window.banner.detail.text()
    assert not page.transport.stop.isEnabled()


@pytest.mark.parametrize(
    ("name", "message"), [("a.jpg", "not an image"), ("a.mp4", "not a video"), ("a.onnx", "not a cottoneye model")]
)
def test_a_bad_file_gets_a_message_and_the_model_stays(window, page, drop, tmp_path, name, message):
    (tmp_path / name).write_text("not what its name says")
    drop(page, tmp_path / name)
    assert message in window.banner.detail.text()
    assert page.picker.detector.path == COTTON_MODEL
