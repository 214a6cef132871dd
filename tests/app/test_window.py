import re
import subprocess
import sys
from pathlib import Path

from hypothesis import given, strategies
from PySide6.QtWidgets import QAbstractButton, QLabel

import cottoneye
from cottoneye.app import theme
from cottoneye.app.settings import unused_path
from cottoneye.messages import catalogue

PACKAGE = Path(cottoneye.__file__).parent


def test_a_folder_that_is_named_like_a_stage_keeps_its_name_in_chinese(window):
    window.set_language("zh")
    window.banner.fail("This cannot be opened", cottoneye.InputError("empty_file", "Grading/a.jpg"))
    assert window.banner.detail.text() == "Grading/a.jpg: 文件为空"


def test_language_and_theme_change_at_once_and_are_remembered(window, launch):
    window.go("teach")
    window.language_button.click()
    window.set_theme("dark")
    shown = {widget.text().strip() for kind in (QLabel, QAbstractButton) for widget in window.findChildren(kind)}
    assert not shown & {text for text in catalogue("zh") if text[0].isupper()}
    window = launch()
    assert window.tabs["teach"].isChecked() and window.tabs["teach"].text().strip() == "教学"
    assert window.grab().toImage().pixelColor(2, 300) == theme.colour("window")
    assert theme.colour("window").lightness() < 60


@given(strategies.text(strategies.characters(codec="utf-8")))
def test_any_name_gives_a_plain_file_name(name):
    path = unused_path(PACKAGE, name)
    assert path.parent == PACKAGE
    assert not re.search(r'[<>:"\\|?*]|[. ]$', path.name)


def test_it_starts_without_streams_or_pytorch(tmp_path):
    script = """
import sys
from PySide6.QtCore import QSettings, QTimer
from cottoneye.app.window import Window
from cottoneye.cli.main import windowed
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
Window.showEvent = lambda window, event: QTimer.singleShot(0, window.close)
sys.stdout = sys.stderr = None
sys.argv[1:] = []
code = windowed()
sys.stderr.write("streams are there")
sys.exit(code or "torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True, timeout=120)
    assert (tmp_path / "cottoneye" / "app.ini").exists()


def test_a_missing_system_library_gets_a_message(cli, monkeypatch):
    for name in ("cottoneye.app", "cottoneye.app.main"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "PySide6.QtWidgets", None)
    result = cli("app")
    assert (result.code, "Qt cannot be loaded" in result.err) == (1, True)
