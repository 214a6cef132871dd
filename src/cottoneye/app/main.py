"""Starting the window."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from cottoneye.app.settings import Settings
from cottoneye.app.window import Window
from cottoneye.jobs.lots import home


def open_window(settings: Settings) -> Window:
    # The window's thread gives up the interpreter at each Qt call, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0002)
    window = Window(settings)
    window.show()
    gc.freeze()  # A full collection would otherwise walk every imported module, with the window frozen.
    return window


def main(files: Sequence[Path]) -> int:
    application = QApplication(["cottoneye"])
    store = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "cottoneye", "app")
    window = open_window(Settings(store, home()))
    sys.excepthook = lambda kind, error, trace: window.banner.fail("Something went wrong", error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside Qt's event loop.
    window.open_files(list(files))
    code = application.exec()
    window.wait()
    return code
