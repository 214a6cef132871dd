from functools import partial

import pytest
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from cottoneye.app.settings import Settings
from cottoneye.app.tasks import Worker
from cottoneye.app.window import Window
from cottoneye.media.images import write_image
from cottoneye.simulate.cotton import draw_cotton_tray


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)


@pytest.fixture
def launch(qtbot, tmp_path):
    """Open the window. A second call closes the first and starts again, with what it remembered."""
    windows = []

    def close():
        while windows:
            window = windows.pop()
            window.close()
            window.wait()
            QApplication.processEvents()
            window.deleteLater()

    def launch():
        close()
        settings = Settings(QSettings(str(tmp_path / "app.ini"), QSettings.Format.IniFormat), tmp_path / "home")
        settings.set("language", settings.get("language", "en"))
        windows.append(window := Window(settings))
        window.resize(1350, 700)
        with qtbot.waitActive(window):
            window.show()
        return window

    yield launch
    close()


@pytest.fixture
def window(launch):
    return launch()


@pytest.fixture
def settle(until):
    """Wait until no work is left, including that which a repaint starts."""

    def idle(window):
        QApplication.processEvents()
        return not any(worker.busy for worker in window.findChildren(Worker))

    return lambda window: until(partial(idle, window))


@pytest.fixture
def drop(settle):
    def drop(target, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        rest = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, Qt.MouseButton.LeftButton, Qt.NoModifier
        QApplication.sendEvent(target, QDragEnterEvent(QPointF(5, 5), *rest))
        QApplication.sendEvent(target, QDropEvent(QPointF(5, 5), *rest))
        settle(target.window())

    return drop


@pytest.fixture
def choose_folder(monkeypatch):
    """Set what the user will answer when asked for a folder."""
    return lambda folder: monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))


@pytest.fixture(scope="session")
def trays(tmp_path_factory):
    """Two drawn trays of 36 sound and 4 badly damaged seeds."""
    folder = tmp_path_factory.mktemp("trays")
    for number in range(2):
        write_image(folder / f"{number}.jpg", draw_cotton_tray((36, 0, 4), seed=number, clumping=0, length_px=70)[0])
    return folder
