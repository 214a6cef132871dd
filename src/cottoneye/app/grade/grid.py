"""The review grid: a crop of each seed, cut as it nears the view."""

import logging

import numpy as np
from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from cottoneye.app import theme
from cottoneye.app.banner import Banner
from cottoneye.app.picture import paint_rounded, to_qimage
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.words import tr
from cottoneye.core.errors import InputError
from cottoneye.runtime.finder.kinds import KINDS
from cottoneye.seeds.pictures import crop, read_photo
from cottoneye.seeds.record import Lot

log = logging.getLogger(__name__)

_TILE_PX, _CAPTION_PX, _MARGIN_PX = 112, 18, 4
_CROPS_AHEAD, _CROPS_KEPT = 300, 2000
Index = QModelIndex | QPersistentModelIndex


class SeedGrid(QListView):
    """`order` holds the seed of each tile. Edits leave it alone, so that no tile moves under the analyst's eye."""

    chosen_changed = Signal()

    def __init__(self, banner: Banner) -> None:
        super().__init__()
        self.lot: Lot | None = None
        self.order = np.zeros(0, int)
        self.colours: list[QColor] = []
        self.crops: dict[int, QImage] = {}
        self._asked: set[int] = set()
        self.worker = Worker(self, banner)
        self._tiles = QStringListModel(self)  # Blank rows. A model in Python would be called for each at every layout.
        self.setModel(self._tiles)
        self.setItemDelegate(_Tile(self))
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setGridSize(QSize(_TILE_PX, _TILE_PX + _CAPTION_PX))
        self.selectionModel().selectionChanged.connect(self.chosen_changed)

    @property
    def chosen(self) -> np.ndarray:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return self.order[[number for span in spans for number in range(span.top(), span.bottom() + 1)]]

    def take(self, lot: Lot, colours: list[QColor]) -> None:
        self.worker.cancel()
        self._tiles.setStringList([])
        self.lot, self.colours, self.crops, self._asked = lot, colours, {}, set()

    def arrange(self, order: np.ndarray) -> None:
        self.order = order
        self._tiles.setStringList([""] * len(order))
        self.choose_tile(0)

    def choose_tile(self, number: int) -> None:
        self.setCurrentIndex(self._tiles.index(min(number, len(self.order) - 1)))

    def choose_seed(self, seed: int) -> None:
        """A seed that has no tile gets one beside the current tile."""
        if seed not in self.order:
            self.clearSelection()
            number = max(self.currentIndex().row(), 0)
            self.order = np.insert(self.order, number, seed)
            self._tiles.insertRow(number)
        self.clearSelection()
        self.choose_tile(int(np.flatnonzero(self.order == seed)[0]))

    def forget(self, seed: int) -> None:
        """After the seed's adding was undone. The next seed to be added will have its number."""
        self.worker.cancel()
        self.crops.pop(seed, None)
        self._asked = set()
        self.selectionModel().clear()
        for number in np.flatnonzero(self.order == seed).tolist():
            self.order = np.delete(self.order, number)
            self._tiles.removeRow(number)
            self.choose_tile(number)

    def page(self) -> list[int]:
        """The tiles that the analyst can see whole."""
        view = self.viewport().rect()
        return [number for number in self._near() if view.contains(self.visualRect(self._tiles.index(number)))]

    def next_page(self, first: int) -> None:
        self.choose_tile(first)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtTop)

    def resizeEvent(self, event: QResizeEvent) -> None:
        room_px = self.viewport().width() - 2
        side_px = room_px // max(round(room_px / _TILE_PX), 1)
        self.setGridSize(QSize(side_px, side_px + _CAPTION_PX))
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        near = self._near()
        if not self._asked.issuperset(self.order[near.start : near.stop].tolist()):
            self._cut(self.order[max(near.start - len(near), 0) : near.stop + _CROPS_AHEAD].tolist())

    def _near(self) -> range:
        tile, view = self.gridSize(), self.viewport()
        first = max(self.indexAt(QPoint(_MARGIN_PX, 0)).row(), 0)
        count = view.width() // tile.width() * (view.height() // tile.height() + 2)
        return range(first, min(first + count, len(self.order)))

    def _cut(self, wanted: list[int]) -> None:
        assert self.lot
        if len(self.crops) > _CROPS_KEPT:
            self.crops = {seed: self.crops[seed] for seed in wanted if seed in self.crops}
        self._asked = {*self.crops, *wanted}
        lacking = np.array([seed for seed in wanted if seed not in self.crops], int)
        seeds, photos, side_px = self.lot.seeds[lacking], self.lot.photos, round(_TILE_PX * self.devicePixelRatio())

        def work(task: Task) -> None:
            for photo in dict.fromkeys(seeds["photo"].tolist()):
                try:
                    image = read_photo(photos[photo])
                except InputError as error:
                    log.warning(error.message)
                    continue
                own = seeds["photo"] == photo
                pictures = (to_qimage(crop(image, xyxy, side_px)) for xyxy in seeds["xyxy"][own])
                task.post(self._add_crops, dict(zip(lacking[own].tolist(), pictures, strict=True)))

        self.worker.start(work, lambda _: None, "Something went wrong")

    def _add_crops(self, crops: dict[int, QImage]) -> None:
        self.crops |= crops
        self.viewport().update()


class _Tile(QStyledItemDelegate):
    def __init__(self, grid: SeedGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, cell = self._grid, option.rect
        assert grid.lot
        number = int(grid.order[index.row()])
        seed = grid.lot.seeds[number]
        ungraded = seed["grade"] == grid.lot.no_seed
        removed, side_px = ungraded and seed["reviewed"], cell.width() - 2 * _MARGIN_PX
        square = QRect(cell.x() + _MARGIN_PX, cell.y() + _MARGIN_PX, side_px, side_px)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(theme.colour("accent"), 2))
            painter.setBrush(theme.colour("accent_paper"))
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 7, 7)
        painter.setOpacity(0.25 if removed else 1)
        if picture := grid.crops.get(number):
            paint_rounded(painter, square, picture)
        else:
            painter.fillRect(square, theme.colour("well"))
        painter.setOpacity(1)

        painter.setFont(theme.small_font())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("faint") if removed else grid.colours[seed["grade"] + seed["kind"] * ungraded])
        painter.drawRoundedRect(QRectF(square.x() + 1, square.bottom() + 7, 8, 8), 2, 2)
        name = tr("Not a seed") if removed else tr(KINDS[seed["kind"]]) if ungraded else grid.lot.grades[seed["grade"]]
        name = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, side_px - 12)
        painter.setPen(theme.colour("text"))
        painter.drawText(QRect(square.x() + 12, square.bottom() + 2, side_px, 17), Qt.AlignmentFlag.AlignVCenter, name)

        badge = "✓" if seed["reviewed"] else "?" if seed["unlike"] or ungraded else f"{seed['confidence']:.0%}"
        width_px = max(painter.fontMetrics().horizontalAdvance(badge) + 8, 16)
        patch = QRect(square.right() - width_px - 2, square.y() + 3, width_px, 16)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("accent") if seed["reviewed"] else QColor(16, 20, 20, 150))
        painter.drawRoundedRect(patch, 8, 8)
        painter.setPen(theme.colour("on_accent") if seed["reviewed"] else QColor("white"))
        painter.drawText(patch, Qt.AlignmentFlag.AlignCenter, badge)
        painter.restore()
