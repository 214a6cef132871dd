"""Small parts that the tabs are built from. None of them reads a user's text as markup."""

import html
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from cottoneye.app import theme
from cottoneye.app.words import tr

STRETCH = None
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
"""In a row or column: a widget or layout, the same with its stretch, a gap in pixels, or `STRETCH`."""


class Label(QLabel):
    """`english` is a fixed text that follows the window's language. Any other text is given to `setText`."""

    def __init__(self, english: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self._english = english
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:  # One long word must not widen the window.
            self.setMinimumWidth(1)

    def refresh(self) -> None:
        if self._english:
            self.setText(tr(self._english))


class ShortLabel(Label):
    """One line that gives up its middle where there is no room."""

    def __init__(self, role: str = "") -> None:
        super().__init__(role=role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


class Glyph(QLabel):
    def __init__(self, glyph: str, side_px: int) -> None:
        super().__init__()
        self._glyph = glyph
        self.setFixedSize(side_px, side_px)

    def refresh(self) -> None:
        self.setPixmap(theme.icon(self._glyph, "accent").pixmap(self.size(), self.devicePixelRatio()))


class Button(QPushButton):
    def __init__(self, english: str, action: Callable[[], Any], glyph: str = "", role: str = "", tip: str = "") -> None:
        super().__init__()
        self._english, self._glyph, self._tip = english, glyph, tip
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: action())

    def become(self, english: str, glyph: str) -> None:
        if english != self._english:
            self._english, self._glyph = english, glyph
            self.refresh()

    def show_name(self, prefix: str, name: str) -> None:
        """Bear a user's text, shortened if need be."""
        self.setText(prefix + no_mnemonic(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 150)))

    def refresh(self) -> None:
        if self._english:
            self.setText(" " * bool(self._glyph) + tr(self._english))
        if self._glyph:
            self.setIcon(theme.icon(self._glyph, "on_accent" if self.property("role") == "primary" else "quiet"))
        if self._tip:
            self.setToolTip(tr(self._tip))
            self.setAccessibleName(tr(self._english or self._tip))


class ComboBox(QComboBox):
    """A drop-down list that long names do not widen."""

    def __init__(self) -> None:
        super().__init__()
        self.setItemDelegate(QStyledItemDelegate(self))  # The default one ignores the style sheet.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)

    def offer(self, texts: Sequence[str], current: int) -> None:
        self.clear()
        self.addItems(texts)
        self.setCurrentIndex(current)


class Panel(QFrame):
    def __init__(self, role: str, layout: QLayout, margin_px: int = 14) -> None:
        super().__init__()
        self.setProperty("role", role)
        layout.setContentsMargins(margin_px, margin_px, margin_px, margin_px)
        self.setLayout(layout)


class DropTarget(QFrame):
    """Takes files and folders that are dragged onto it."""

    dropped = Signal(list)

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the file manager would delete the files.
            event.accept()
            set_tone(self, "accent")

    def dragLeaveEvent(self, event: QEvent) -> None:
        set_tone(self, "")

    def dropEvent(self, event: QDropEvent) -> None:
        set_tone(self, "")
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])


class Table(QTableWidget):
    """Read-only rows whose first column holds names, and the others figures."""

    def __init__(self, figure_px: int) -> None:
        super().__init__()
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(26)
        self.horizontalHeader().setDefaultSectionSize(figure_px)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, 50)

    def set_titles(self, titles: Sequence[str]) -> None:
        self.setColumnCount(len(titles))
        for index, title in enumerate(titles):
            self.setHorizontalHeaderItem(index, self._cell(index, title))
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def set_row(self, number: int, texts: Iterable[str], mark: QColor | None = None) -> None:
        """`mark` is a colour to show beside a new row's name."""
        self.setRowCount(max(self.rowCount(), number + 1))
        for index, text in enumerate(texts):
            if cell := self.item(number, index):
                cell.setText(text)
                continue
            cell = self._cell(index, text)
            if mark and not index:
                cell.setIcon(theme.swatch(mark))
            self.setItem(number, index, cell)

    def _cell(self, index: int, text: str) -> QTableWidgetItem:
        cell = QTableWidgetItem(text)
        side = Qt.AlignmentFlag.AlignRight if index else Qt.AlignmentFlag.AlignLeft
        cell.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        return cell


def row(*parts: Part, gap_px: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap_px)


def column(*parts: Part, gap_px: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap_px)


def _filled(layout: QBoxLayout, parts: Iterable[Part], gap_px: int) -> QBoxLayout:
    layout.setSpacing(gap_px)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(holding(layout))
    return area


def set_tone(widget: QWidget, tone: str) -> None:
    if (widget.property("tone") or "") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def show_text(label: QLabel, text: str) -> None:
    """Set a label that takes no room while it has nothing to say."""
    label.setText(text)
    label.setVisible(bool(text))


def refresh_all(root: QWidget) -> None:
    """Put everything in `root` into the current language and theme, by the `refresh` of each part that has one."""
    for widget in [*root.findChildren(QWidget), root]:
        if refresh := getattr(widget, "refresh", None):
            refresh()


def plain_tip(text: str) -> str:
    """Tooltips have no plain-text mode."""
    return f"<p style='white-space: pre'>{html.escape(text)}</p>"


def no_mnemonic(text: str) -> str:
    """Buttons and menus take a single & for the mark of a shortcut."""
    return text.replace("&", "&&")
