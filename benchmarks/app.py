"""How quickly the window opens, plays video, answers and stops, on drawn data.

python benchmarks/app.py [start] [video] [review] [teach]

It needs a screen, or `xvfb-run`. A stall is the longest wait between two turns of the event loop.
"""

import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from timing import median_process_s

from cottoneye import read_video
from cottoneye.app.main import open_window
from cottoneye.app.settings import Settings
from cottoneye.app.tasks import Worker
from cottoneye.media.images import write_image
from cottoneye.media.recording import VideoWriter
from cottoneye.models import COTTON_MODEL, ROW_MODEL
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray
from cottoneye.simulate.row import draw_row
from cottoneye.simulate.scene import PinholeCamera

FRAMES, FPS = 240, 30
UNTIL_PAINTED = """
import os, sys
from PySide6.QtCore import QSettings, QTimer
from cottoneye.app.window import Window
from cottoneye.cli.main import main
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
Window.paintEvent = lambda window, event: QTimer.singleShot(0, lambda: os._exit(0))
main(["app"])
"""


def run_until(condition):
    loop, timer = QEventLoop(), QTimer(interval=5)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def run_for(seconds):
    end_s = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() > end_s)


def settle(window):
    workers = window.findChildren(Worker)
    run_for(0.05)
    run_until(lambda: not any(worker.busy for worker in workers))


@contextmanager
def watching(what):
    turns, timer = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: turns.append(time.perf_counter()))
    timer.start()
    yield
    run_for(0.05)
    timer.stop()
    stall_s = max(later - earlier for earlier, later in pairwise(turns))
    print(f"{what}: {turns[-1] - turns[0]:.1f} s, longest stall {1000 * stall_s:.0f} ms")


class Painted(QObject):
    """When each frame first reached the result picture."""

    def __init__(self, page):
        super().__init__()
        self.page, self.times = page, {}
        page.right.installEventFilter(self)

    def eventFilter(self, view, event):
        if event.type() == QEvent.Type.Paint and self.page.shown and self.page.shown.counts is not None:
            self.times.setdefault(self.page.shown.position, time.perf_counter())
        return False


def start(window, work):
    seconds = median_process_s([sys.executable, "-c", UNTIL_PAINTED, work])
    print(f"from a fresh process to the painted window: {seconds:.2f} s")


def video(window, work):
    scene, page = draw_row(FRAMES // 5, seed=7, camera=PinholeCamera()), window.detect
    with VideoWriter(work / "row.mp4", FPS) as writer:
        for number in range(FRAMES):
            writer.write(scene.picture((number * 833 / FPS, 0, 0), 833))
    with watching("opening a model and a 720p video"):
        window.open_files([ROW_MODEL, writer.path])
        settle(window)
    painted = Painted(page)
    for save in (False, True):
        page.save.setChecked(save)
        page.seek(0)
        settle(window)
        painted.times.clear()
        with watching("playing and saving" if save else "playing"):
            page.toggle()
            settle(window)
        times = list(painted.times.values())
        print(f"  {len(times)} of {FRAMES} frames painted, at {(len(times) - 1) / (times[-1] - times[0]):.1f} frames/s")
    for name, end in (("stop", page.stop), ("close", window.close)):
        earlier = set(page.save_folder.glob("*/tracks.mp4"))
        page.toggle()
        run_for(1)
        start_s = time.perf_counter()
        end()
        run_until(lambda earlier=earlier: set(page.save_folder.glob("*/tracks.mp4")) - earlier)
        took_s, (path,) = time.perf_counter() - start_s, set(page.save_folder.glob("*/tracks.mp4")) - earlier
        print(f"from {name} to a finished video of {len(list(read_video(path)))} frames: {1000 * took_s:.0f} ms")
        settle(window)


def review(window, work):
    for number in range(6):
        tray = draw_cotton_tray((450, 30, 20), seed=number, size_px=(2880, 2160), length_px=70)[0]
        write_image(work / "lot" / f"{number}.jpg", tray)
    page, grid = window.grade, window.grade.review.grid
    with watching("grading and showing a lot"):
        window.go("grade")
        page.open_files([COTTON_MODEL, work / "lot"])
        settle(window)
        page.form.limit.set_number(10)
        page.grade()
        settle(window)
    print(f"  {len(grid.order):,} seeds, {page.review.verdict.assessment.verdict}")
    with watching("scrolling through the grid"):
        bar = grid.verticalScrollBar()
        for value in range(0, bar.maximum(), bar.pageStep()):
            bar.setValue(value)
            run_for(0.02)
    took = []
    with watching("regrading, confirming pages and undoing"):
        keys = [(Qt.Key.Key_2,), (Qt.Key.Key_Return, Qt.ShiftModifier), (Qt.Key.Key_Z, Qt.ControlModifier)]
        for number, key in enumerate(keys * 10):
            start_s = time.perf_counter()
            QTest.keyClick(grid, *key)
            took.append(time.perf_counter() - start_s)
            run_for(0.1 if number % 5 else 0.3)
    print(f"  from a key to the saved record and its verdict: {1000 * statistics.median(took):.0f} ms")
    with watching("reopening the lot"):
        page.open_record(page.review.autosave.path)
        settle(window)
    with watching("changing the language"):
        window.set_language("zh")
    with watching("changing the theme"):
        window.set_theme("dark")


def teach(window, work):
    for number in range(9):
        counts = [35 * (grade == number % 3) for grade in range(3)]
        tray = draw_cotton_tray(counts, seed=number, size_px=(800, 600), length_px=64)[0]
        write_image(work / "sorted" / GRADES[number % 3] / f"{number}.jpg", tray)
    with watching("teaching 3 grades from 315 seeds"):
        window.go("teach")
        run_for(0.05)
        window.teach.open_files([work / "sorted"])
        settle(window)
        window.teach.grades.rows[-1].sound.click()
        window.teach.teach()
        settle(window)
    assert window.teach.outcome.taught, window.banner.detail.text()


if __name__ == "__main__":
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    for name in sys.argv[1:] or ["start", "video", "review", "teach"]:
        with tempfile.TemporaryDirectory() as folder:
            window = open_window(Settings(QSettings(f"{folder}/app.ini", QSettings.Format.IniFormat), Path(folder)))
            window.activateWindow()
            run_for(0.2)
            globals()[name](window, Path(folder))
            window.close()
            window.wait()
