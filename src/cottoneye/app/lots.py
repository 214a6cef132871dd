"""The Lots tab: the register, to search, chart and export."""

import tempfile
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QHeaderView, QLabel, QLineEdit, QSizePolicy, QTableView

from cottoneye.app import theme
from cottoneye.app.banner import Banner
from cottoneye.app.page import Page
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.widgets import STRETCH, Button, Label, Panel, column, row
from cottoneye.app.words import language, tr
from cottoneye.jobs.lots import COLUMNS, Lots, cells, lots
from cottoneye.media.charts import DPI
from cottoneye.seeds.register import Entry

Index = QModelIndex | QPersistentModelIndex
_NAMES = 4  # The first columns hold names, and the others figures and the result.
_CHART_PX = 210


class LotsPage(Page):
    record_chosen = Signal(Path)

    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__(settings, banner)
        self._all = self.found = Lots([])
        self.search, self._count, self._rows, self.table = QLineEdit(), Label(role="quiet"), _Rows(), QTableView()
        self.search.setClearButtonEnabled(True)
        self.search.setFixedWidth(380)
        self.search.textChanged.connect(self._narrow)
        self.table.setModel(self._rows)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.horizontalHeader().setDefaultSectionSize(104)
        for name in (0, 2, 3):
            self.table.horizontalHeader().setSectionResizeMode(name, QHeaderView.ResizeMode.Stretch)
        self.table.activated.connect(
            lambda index: self.record_chosen.emit(Path(self.found.entries[index.row()].record))
        )
        self.chart, self._drawing = QLabel(), Worker(self, banner)
        self.chart.setFixedHeight(_CHART_PX)
        self.chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.export_button = Button("Export to Excel…", self.export, "export")
        top = row(
            self.search,
            6,
            self._count,
            STRETCH,
            Label("Double-click a lot to open it.", "small"),
            6,
            self.export_button,
        )
        self._chart_card = Panel("card", column(self.chart), 8)
        self.fill(column(top, (Panel("card", column(self.table), 10), 1), self._chart_card, gap_px=10))
        self.setFocusProxy(self.search)
        self.setAcceptDrops(False)

    def showEvent(self, event: QEvent) -> None:
        def done(result: Lots) -> None:
            self._all = result
            self._narrow()

        folder = self.settings.home / "lots"
        self.worker.start(
            lambda task: lots(folder, progress=task.progress) if folder.is_dir() else Lots([]),
            done,
            "This cannot be opened",
        )

    def resizeEvent(self, event: QEvent) -> None:
        self._draw()

    def refresh(self) -> None:
        self.search.setPlaceholderText(tr("Search by name, date, variety, client or result"))
        self._narrow()

    def export(self) -> None:
        if parent := self.settings.ask_folder(self, "reports", tr("Choose where to put the report")):
            path, found, chosen = unused_path(parent, tr("register"), ".xlsx"), self.found, language()
            self.worker.start(
                lambda task: found.export(path, language=chosen),
                lambda _: self.banner.saved("The report is ready", path),
                "The report could not be written",
            )

    def _narrow(self) -> None:
        self.found = found = self._all.search(self.search.text())
        self._rows.show(found.entries)
        self._count.setText(tr("lots_shown", shown=len(found.entries), count=len(self._all.entries)))
        self.export_button.setEnabled(bool(found.entries))
        self._chart_card.setVisible(bool(found.entries))
        self._draw()

    def _draw(self) -> None:
        found, chosen = self.found, language()
        size_in = ((self.width() - 48) / DPI, _CHART_PX / DPI)

        def work(task: Task) -> QImage:
            with tempfile.TemporaryDirectory() as scratch:
                found.chart(path := Path(scratch, "chart.png"), language=chosen, size_in=size_in)
                return QImage(str(path))

        if found.entries and self.isVisible():
            self._drawing.start(work, lambda image: self.chart.setPixmap(QPixmap(image)), "Something went wrong")


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._cells: dict[int, list[str]] = {}

    def show(self, entries: list[Entry]) -> None:
        self.beginResetModel()
        self._entries, self._cells = entries, {}
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._entries)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            return tr(COLUMNS[section]) if role == Qt.ItemDataRole.DisplayRole else _alignment(section, role)
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        entry = self._entries[number := index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            if number not in self._cells:
                self._cells[number] = cells(entry, language())
            return self._cells[number][index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and COLUMNS[index.column()] == "result":
            return theme.colour(theme.VERDICT_TONES.get(entry.verdict or "", "quiet"))
        return _alignment(index.column(), role)


def _alignment(column: int, role: int) -> Any:
    if role != Qt.ItemDataRole.TextAlignmentRole:
        return None
    return (
        Qt.AlignmentFlag.AlignLeft if column < _NAMES else Qt.AlignmentFlag.AlignRight
    ) | Qt.AlignmentFlag.AlignVCenter
