"""A photo with boxes on it, to zoom, drag and click."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from PySide6.QtCore import QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QRegion,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from cottoneye.app import theme
from cottoneye.app.words import tr
from cottoneye.core import boxes
from cottoneye.media.images import resize

_SMALLEST_LEVEL_PX = 500
_MAX_SCALE = 12
_MAX_LABELLED = 40


def to_qimage(image: np.ndarray) -> QImage:
    """In the format that Qt paints fastest."""
    height, width = image.shape[:2]
    result = QImage(width, height, QImage.Format.Format_RGB32)
    cv2.cvtColor(image, cv2.COLOR_RGB2BGRA, dst=np.frombuffer(result.bits(), np.uint8).reshape(height, width, 4))
    return result


class Picture:
    """An image and its halvings, so that any zoom paints quickly and cleanly. Make it off the window's thread."""

    def __init__(self, image: np.ndarray) -> None:
        self.size = np.array(image.shape[1::-1])
        self._levels = [to_qimage(image)]
        while max(image.shape[:2]) >= 2 * _SMALLEST_LEVEL_PX:
            self._levels.append(to_qimage(image := resize(image, 0.5)))

    def at_width(self, width_px: float) -> QImage:
        return next((level for level in reversed(self._levels) if level.width() >= 0.9 * width_px), self._levels[0])


@dataclass(frozen=True, eq=False)
class Marks:
    """Boxes, each with its position in `colours`. Those of the `calm` colour are drawn thinner."""

    xyxy: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    kinds: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    colours: Sequence[QColor] = ()
    labels: Sequence[str] = ()
    calm: int | None = None
    chosen: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    """Boxes to ring."""


class Zoom(QObject):
    """Views that share one zoom together. `centre` is in fractions of the picture, and a `factor` of 1 fits it."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.factor, self.centre = 1.0, np.full(2, 0.5)

    def move(self, factor: float, centre: np.ndarray) -> None:
        self.factor, self.centre = factor, centre
        self.changed.emit()

    def fit(self) -> None:
        self.move(1.0, np.full(2, 0.5))


class PictureView(QWidget):
    """The wheel zooms and a drag pans. `empty` is the English text to show while there is no picture."""

    clicked = Signal(float, float)
    """In pixels of the photo."""

    def __init__(self, empty: str = "", zoom: Zoom | None = None) -> None:
        super().__init__()
        self.empty, self.zoom = empty, zoom or Zoom(self)
        self.picture: Picture | None = None
        self.marks = Marks()
        self._pressed_at, self._dragging = QPointF(), False
        self.zoom.changed.connect(self.update)
        self.setMinimumSize(200, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def display(self, picture: Picture | None, marks: Marks | None = None) -> None:
        self.picture, self.marks = picture, marks or Marks()
        self.update()

    def placement(self) -> tuple[float, np.ndarray]:
        """The scale from the photo to the view, and where its corner lies."""
        assert self.picture
        room = np.array([self.width(), self.height()])
        scale = float((room / self.picture.size).min()) * self.zoom.factor
        extent = self.picture.size * scale
        corner = np.minimum(np.maximum(room / 2 - self.zoom.centre * extent, room - extent), 0)
        return scale, np.where(extent < room, (room - extent) / 2, corner)

    def reveal(self, xyxy: np.ndarray) -> None:
        """Pan to a box that is out of view."""
        if self.picture:
            scale, corner = self.placement()
            if not self.rect().contains(QPointF(*boxes.centres(xyxy) * scale + corner).toPoint()):
                self.zoom.move(self.zoom.factor, boxes.centres(xyxy) / self.picture.size)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.picture:
            scale, corner = self.placement()
            step = min(1.25 ** (event.angleDelta().y() / 120), _MAX_SCALE / scale)
            step = max(step, 1 / self.zoom.factor)
            anchor = np.array(event.position().toTuple())
            self._place(self.zoom.factor * step, scale * step, anchor + (corner - anchor) * step)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._dragging = event.position(), False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second click of a pair must not add or remove a second seed."""
        self._pressed_at, self._dragging = event.position(), True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = event.position() - self._pressed_at
        if self.picture and (self._dragging or moved.manhattanLength() >= QApplication.startDragDistance()):
            self._pressed_at, self._dragging = event.position(), True
            scale, corner = self.placement()
            self._place(self.zoom.factor, scale, corner + np.array(moved.toTuple()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.picture and not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            scale, corner = self.placement()
            point = (np.array(event.position().toTuple()) - corner) / scale
            if ((point >= 0) & (point < self.picture.size)).all():
                self.clicked.emit(*point.tolist())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            outline = QPainterPath()
            outline.addRoundedRect(self.rect(), 6, 6)
            painter.fillPath(outline, theme.colour("well"))
            if not self.picture:
                painter.setPen(theme.colour("quiet"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, tr(self.empty))
                return
            scale, corner = self.placement()
            target = QRectF(*corner, *self.picture.size * scale)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.picture.at_width(target.width() * self.devicePixelRatio()))
            self._paint_boxes(painter, self.marks.xyxy * scale + np.tile(corner, 2))
            self._paint_rings(painter, self.marks.chosen * scale + np.tile(corner, 2))

    def _place(self, factor: float, scale: float, corner: np.ndarray) -> None:
        assert self.picture
        self.zoom.move(factor, (np.array([self.width(), self.height()]) / 2 - corner) / (self.picture.size * scale))

    def _paint_boxes(self, painter: QPainter, xyxy: np.ndarray) -> None:
        marks = self.marks
        visible = np.flatnonzero(boxes.areas(boxes.clip(xyxy, self.width(), self.height())) > 0)
        if not len(visible):
            return
        size_px = np.median(boxes.sizes(xyxy[visible]))
        for kind in sorted(set(marks.kinds[visible].tolist()), key=lambda kind: kind != marks.calm):
            pen = QPen(marks.colours[kind], self.devicePixelRatio() * (2 if size_px > 8 and kind != marks.calm else 1))
            pen.setCosmetic(True)
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            painter.setPen(pen)
            painter.drawRects(_rectangles(xyxy[visible[marks.kinds[visible] == kind]]))
        if not marks.labels or len(visible) > _MAX_LABELLED:
            return
        painter.setFont(theme.small_font())
        taken = QRegion()
        for index in visible.tolist():
            ink, (left, top) = marks.colours[marks.kinds[index]], xyxy[index, :2].tolist()
            text = marks.labels[index]
            width_px = painter.fontMetrics().horizontalAdvance(text) + 8
            patch = QRectF(max(min(left - 1, self.width() - width_px), 0), max(top - 16, 0), width_px, 16)
            if taken.intersects(patch.toRect()):  # Zooming in makes room for it.
                continue
            taken += patch.toRect()
            painter.fillRect(patch, ink)
            painter.setPen(text_on(ink))
            painter.drawText(patch, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_rings(self, painter: QPainter, xyxy: np.ndarray) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for ink, width_px in (("#000000", 5), ("#ffffff", 2.5)):
            painter.setPen(QPen(QColor(ink), width_px))
            for rectangle in _rectangles(xyxy[:_MAX_LABELLED]):
                painter.drawRoundedRect(rectangle.adjusted(-5, -5, 5, 5), 6, 6)


def paint_rounded(painter: QPainter, square: QRect, image: QImage) -> None:
    """The middle of `image`, in a square with round corners."""
    scale = square.width() / min(image.width(), image.height())
    x, y = (side * scale - square.width() for side in (image.width(), image.height()))
    brush = QBrush(image)
    brush.setTransform(QTransform(scale, 0, 0, scale, square.x() - x / 2, square.y() - y / 2))
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(brush)
    painter.drawRoundedRect(square, 5, 5)


def text_on(ink: QColor) -> QColor:
    return QColor("#101414" if ink.greenF() > 0.42 else "#ffffff")


def _rectangles(xyxy: np.ndarray) -> list[QRectF]:
    return [QRectF(*box) for box in np.hstack([xyxy[:, :2], boxes.sides(xyxy)]).tolist()]
