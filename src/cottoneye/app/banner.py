"""The strip that tells of errors, notices and finished work without stopping the user."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from cottoneye.app.widgets import Button, Label, Panel, column, row, set_tone, show_text
from cottoneye.app.words import tr
from cottoneye.core.errors import CottoneyeError

_MAX_LINES, _MAX_LINE = 3, 400


class Banner(QWidget):
    noticed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.title, self.detail = Label(role="strong", wrap=True), Label(wrap=True)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._action: Callable[[], Any] | None = None
        self.button = Button("", lambda: self._action and self._action())
        close = Button("", self.dismiss, "close", "flat", tip="Close this message")
        self._panel = Panel("panel", row(4, (column(self.title, self.detail, gap_px=1), 1), self.button, close), 8)
        self.setLayout(layout := row(self._panel))
        layout.setContentsMargins(14, 10, 14, 0)
        self._lines: list[str] = []
        self.hide()
        self.noticed.connect(self._add_notice)
        self.handler = _Relay(self.noticed.emit)

    def tell(self, tone: str, english: str, detail: str = "") -> None:
        """A new headline. Notices that the work gave on its way stay below it."""
        if self.title.text():
            self._lines = []
        show_text(self.title, tr(english))
        self.button.hide()
        self._show("warn" if self._lines and tone == "good" else tone, detail)

    def fail(self, english: str, error: BaseException) -> None:
        if not isinstance(error, CottoneyeError | OSError):
            traceback.print_exception(error)
            error = CottoneyeError("unexpected", kind=type(error).__name__, reason=error)
        self.tell("bad", english, tr(error))

    def saved(self, english: str, path: Path) -> None:
        self.tell("good", english, str(path))
        self.offer("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path.absolute())))

    def offer(self, english: str, action: Callable[[], Any]) -> None:
        self._action = action
        self.button.setText(tr(english))
        self.button.show()

    def dismiss(self) -> None:
        self._lines = []
        show_text(self.title, "")
        self.button.hide()
        self.hide()

    def _add_notice(self, message: str) -> None:
        if self._panel.property("tone") == "good" or self.isHidden():
            self.dismiss()
        self._show("bad" if self.title.text() and self._panel.property("tone") == "bad" else "warn", message)

    def _show(self, tone: str, line: str) -> None:
        if line and line not in self._lines:
            self._lines.append(line)
        lines = [text if len(text) <= _MAX_LINE else f"{text[:_MAX_LINE]}…" for text in self._lines[-_MAX_LINES:]]
        if earlier := len(self._lines) - len(lines):
            lines.append(tr("Earlier notices: {count:,}", count=earlier))
        show_text(self.detail, "\n".join(lines))
        set_tone(self._panel, tone)
        set_tone(self.title, tone)
        self.show()


class _Relay(logging.Handler):
    def __init__(self, deliver: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._deliver = deliver

    def emit(self, record: logging.LogRecord) -> None:
        self._deliver(tr(record.msg))
