import ast
import re
import subprocess
import sys
from pathlib import Path

from hypothesis import given, strategies
from PySide6.QtWidgets import QAbstractButton, QLabel

import cottoneye
from cottoneye.app import theme
from cottoneye.app.memory import unused_path
from cottoneye.app.words import chinese

PACKAGE = Path(cottoneye.__file__).parent


def nodes(folder):
    return [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))]


def texts(found):
    return {node.value for node in found if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_every_text_has_its_chinese_and_none_is_stale():
    found, known = nodes(PACKAGE / "app"), chinese()["window"]
    shown = set()
    for call in (node for node in found if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if name in {"tr", "Label", "Button", "PictureView", "PhotoDrop", "become", "tell", "fail", "saved", "start"}:
            shown |= {
                text for text in texts([*call.args, *(each.value for each in call.keywords)]) if text[:1].isupper()
            }
    assert len(shown) > 100
    assert shown - set(known) == set()
    assert set(known) - texts(found) == set()
    assert all(set(re.findall("{.*?}", one)) == set(re.findall("{.*?}", other)) for one, other in known.items())


def test_the_jobs_still_say_the_phrases_that_are_translated():
    said = "\n".join(texts(nodes(PACKAGE)))
    assert [phrase for phrase in chinese()["jobs"] | chinese()["stages"] if phrase not in said] == []


def test_a_folder_that_is_named_like_a_stage_keeps_its_name_in_chinese(window):
    window.set_language("zh")
    window.banner.fail("This cannot be opened", cottoneye.InputError("the file is empty", "Grading/a.jpg"))
    assert window.banner.detail.text() == "Grading/a.jpg: 文件为空"


def test_language_and_theme_change_at_once_and_are_remembered(window, launch):
    window.go("teach")
    window.language_button.click()
    window.set_theme("dark")
    shown = {widget.text().strip() for kind in (QLabel, QAbstractButton) for widget in window.findChildren(kind)}
    assert not shown & set(chinese()["window"])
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
