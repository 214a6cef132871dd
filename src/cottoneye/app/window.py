"""The main window: its tabs, language and theme."""

import logging
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QLibraryInfo, QLocale, Qt, QTranslator
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QButtonGroup, QLabel, QMainWindow, QMenu, QStackedWidget

from cottoneye.app import theme, words
from cottoneye.app.banner import Banner
from cottoneye.app.count.page import CountPage
from cottoneye.app.detect.page import DetectPage
from cottoneye.app.grade.page import GradePage
from cottoneye.app.lots import LotsPage
from cottoneye.app.settings import Settings
from cottoneye.app.start import StartPage
from cottoneye.app.tasks import Worker
from cottoneye.app.teach.page import TeachPage
from cottoneye.app.widgets import STRETCH, Button, Label, Panel, column, holding, refresh_all, row
from cottoneye.app.words import tr
from cottoneye.messages import Language

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        QApplication.setStyle("Fusion")
        self.settings, self.banner, self._translator = settings, Banner(), QTranslator(self)
        self.grade, self.teach = GradePage(settings, self.banner), TeachPage(settings, self.banner)
        self.detect, self.start = DetectPage(settings, self.banner), StartPage(self._lot_demo, self._row_demo)
        self.start.chosen.connect(self.go)
        self.grade.review.autosave.opened.connect(self.teach.offer_lot)
        self.grade.teaching_wanted.connect(partial(self.go, "teach"))
        self.teach.model_wanted.connect(self._grade_with)
        self.count, self.lots = CountPage(settings, self.banner), LotsPage(settings, self.banner)
        self.lots.record_chosen.connect(lambda record: self.open_files([record]))
        self.grade.several_graded.connect(partial(self.go, "lots"))
        self._pages = {name: getattr(self, name) for name in ("start", "count", "teach", "grade", "lots", "detect")}
        self._stack = QStackedWidget()
        for page in self._pages.values():
            self._stack.addWidget(page)
        self.setCentralWidget(holding(column(self._header(), self.banner, (self._stack, 1), gap_px=0)))
        self.setWindowTitle("cottoneye")
        self.setMinimumSize(1040, 540)
        if not self.restoreGeometry(QByteArray.fromBase64(settings.get("geometry", "").encode())):
            room = self.screen().availableSize()
            self.resize(min(room.width() - 16, 1440), min(room.height() - 48, 860))

        self._load_language(
            settings.get("language", "zh" if QLocale().language() == QLocale.Language.Chinese else "en")
        )
        self.set_theme(settings.get("theme", "system"))
        QApplication.styleHints().colorSchemeChanged.connect(self._restyle)
        self.go(settings.get("tab", "start"))
        logging.getLogger("cottoneye").addHandler(self.banner.handler)

    def go(self, tab: str) -> None:
        self.tabs[tab].setChecked(True)
        self._stack.setCurrentWidget(self._pages[tab])
        self._pages[tab].setFocus()
        self.settings.set("tab", tab)

    def open_files(self, paths: list[Path]) -> None:
        if paths:
            is_lot = paths[0].suffix.lower() == ".json"
            (self.grade if is_lot else self.detect).open_files(paths)
            self.go("grade" if is_lot else "detect")

    def set_language(self, language: Language) -> None:
        self.settings.set("language", language)
        self._load_language(language)
        self.banner.dismiss()
        refresh_all(self)

    def set_theme(self, name: str) -> None:
        self.settings.set("theme", name)
        QApplication.styleHints().setColorScheme(_SCHEMES[name])  # For the title bar and the system's dialogs.
        self._restyle()

    def refresh(self) -> None:
        self.language_button.setText(" English" if words.language() == "zh" else " 中文")
        self._themes.clear()
        for name, text in zip(_SCHEMES, (tr("As the system"), tr("Light"), tr("Dark")), strict=True):
            self._themes.addAction(text, partial(self.set_theme, name))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.grade.review.autosave.release():
            self.go("grade")
            event.ignore()
            return
        self.settings.set("geometry", self.saveGeometry().toBase64().toStdString())
        logging.getLogger("cottoneye").removeHandler(self.banner.handler)
        for worker in self.findChildren(Worker):
            worker.cancel()

    def wait(self) -> None:
        """After closing, let the work that was under way finish its files."""
        for worker in self.findChildren(Worker):
            worker.wait()

    def _header(self) -> Panel:
        self.setWindowIcon(QIcon(str(theme.ART / "logo.svg")))
        logo, name = QLabel(), Label(role="heading")
        logo.setPixmap(self.windowIcon().pixmap(26))
        name.setText("cottoneye")
        self.tabs = {
            "start": Button("Start", partial(self.go, "start"), "home", "tab"),
            "count": Button("Count", partial(self.go, "count"), "count", "tab"),
            "teach": Button("Teach", partial(self.go, "teach"), "teach", "tab"),
            "grade": Button("Grade", partial(self.go, "grade"), "grade", "tab"),
            "lots": Button("Lots", partial(self.go, "lots"), "list", "tab"),
            "detect": Button("Detect", partial(self.go, "detect"), "detect", "tab"),
        }
        group = QButtonGroup(self)
        for tab in self.tabs.values():
            tab.setCheckable(True)
            group.addButton(tab)
        group.buttonClicked.connect(self.banner.dismiss)
        self.language_button = Button(
            "", lambda: self.set_language("en" if words.language() == "zh" else "zh"), "globe", "flat"
        )
        self._themes = QMenu(self)
        look = Button("Theme", lambda: None, "moon", "flat")
        look.setMenu(self._themes)
        tabs = row(*self.tabs.values(), gap_px=0)
        return Panel("header", row(16, logo, name, 22, tabs, STRETCH, self.language_button, look, 10), 0)

    def _load_language(self, language: Language) -> None:
        words.set_language(language)
        QApplication.removeTranslator(self._translator)
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if language == "zh" and self._translator.load("qtbase_zh_CN", folder):  # Qt's own dialogs and menus.
            QApplication.installTranslator(self._translator)

    def _restyle(self) -> None:
        scheme = _SCHEMES[self.settings.get("theme")]
        if scheme == Qt.ColorScheme.Unknown:
            scheme = QApplication.styleHints().colorScheme()
        theme.apply(self, scheme == Qt.ColorScheme.Dark)
        refresh_all(self)

    def _lot_demo(self) -> None:
        self.go("grade")
        self.grade.run_demo()

    def _row_demo(self) -> None:
        self.go("detect")
        self.detect.run_demo()

    def _grade_with(self, model: Path) -> None:
        self.grade.new_lot()
        self.grade.form.picker.load(model)
        self.go("grade")
