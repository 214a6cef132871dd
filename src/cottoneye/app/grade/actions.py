"""The buttons and keys that give a seed its grade."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QCursor, QFontMetrics, QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QGridLayout, QMenu, QWidget

from cottoneye.app import theme
from cottoneye.app.widgets import STRETCH, Button, Label, Panel, no_mnemonic, row

_KEYED_GRADES, _GRADES_IN_ROW = 9, 3


class KeyButton(Button):
    """Shows the key that presses it from within `scope`. A held key acts once, so no seed passes unseen."""

    def __init__(self, english: str, action: Callable[[], None], scope: QWidget, cap: str, *keys: str) -> None:
        super().__init__(english, action)
        self._cap = cap
        self.setStyleSheet(f"text-align: left; padding-left: 9px; padding-right: {self._cap_px() + 14}px")
        shortcut = QShortcut(scope)
        shortcut.setKeys([QKeySequence(key) for key in keys or [cap]])
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.setAutoRepeat(False)
        shortcut.activated.connect(self.click)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        cap = self.rect().adjusted(self.width() - self._cap_px() - 7, 7, -7, -7)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("well"))
            painter.drawRoundedRect(cap, 4, 4)
            painter.setFont(theme.small_font())
            painter.setPen(theme.colour("quiet"))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, self._cap)

    def _cap_px(self) -> int:
        return QFontMetrics(theme.small_font()).horizontalAdvance(self._cap) + 11


class ActionBar(Panel):
    regraded = Signal(str)

    def __init__(self, scope: QWidget, *others: KeyButton) -> None:
        grades = QGridLayout()
        grades.setSpacing(6)
        super().__init__("card", row(2, Label("Mark as", "quiet"), 2, grades, STRETCH, *others, gap_px=6), 8)
        self._grades: list[str] = []
        self._colours: list[QColor] = []
        self.buttons = [
            KeyButton("", partial(self._press, number), scope, str(number + 1)) for number in range(_KEYED_GRADES)
        ]
        for number, button in enumerate(self.buttons):
            grades.addWidget(button, *divmod(number, _GRADES_IN_ROW))

    def take(self, grades: list[str], colours: list[QColor]) -> None:
        self._grades, self._colours = grades, colours
        for number, button in enumerate(self.buttons):
            button.setVisible(number < len(grades))
            button.setEnabled(number < len(grades))
        for button, grade, colour in zip(self.buttons, grades, colours, strict=False):
            button.show_name("", grade)
            button.setIcon(theme.swatch(colour))

    def offer_all(self) -> None:
        """A menu at the pointer, which has the grades past the ninth too."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for number, (grade, colour) in enumerate(zip(self._grades, self._colours, strict=True)):
            menu.addAction(theme.swatch(colour), no_mnemonic(grade), partial(self._press, number))
        menu.popup(QCursor.pos())

    def _press(self, number: int) -> None:
        self.regraded.emit(self._grades[number])
