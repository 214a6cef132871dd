"""A place to drop photos, which shows how many it holds."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from cottoneye.app.page import Page
from cottoneye.app.picture import paint_rounded, to_qimage
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.widgets import STRETCH, Button, DropTarget, Glyph, Label, column, row
from cottoneye.app.words import tr
from cottoneye.core.errors import InputError
from cottoneye.media.images import list_images, read_preview, resize

_THUMBNAILS, _THUMBNAIL_PX = 7, 144


class PhotoDrop(DropTarget):
    """`sources` are files and folders as the user gave them, so a folder is read afresh for each job."""

    changed = Signal()

    def __init__(self, page: Page, invitation: str, compact: bool = False) -> None:
        super().__init__("drop")
        self.sources: list[Path] = []
        self._count, self._page, self._invitation = 0, page, invitation
        self.worker = Worker(self, page.banner)
        self.dropped.connect(self.add)
        self._strip, self._text, self._glyph = _Strip(40 if compact else 72), Label(role="quiet"), Glyph("photo", 40)
        self._clear = Button("", self.clear, "close", "flat", tip="Take these photos out")
        if compact:
            more = Button("Add…", self._choose_files, "plus", "flat")
            self._glyph.setFixedSize(22, 22)
            layout = row(self._glyph, self._strip, self._text, STRETCH, more, self._clear, gap_px=6)
        else:
            buttons = Button("Add photos…", self._choose_files), Button("Add a folder…", self._choose_folder)
            lines = (self._glyph, self._strip), (self._text, self._clear), buttons
            layout = column(STRETCH, *(row(STRETCH, *line, STRETCH) for line in lines), STRETCH)
        layout.setContentsMargins(8, 6, 6, 6)
        self.setLayout(layout)
        self.setMinimumHeight(54)

    def add(self, paths: Sequence[Path]) -> None:
        """Whatever holds no photos is refused with a message."""
        self.sources = sources = list(dict.fromkeys([*self.sources, *(path.absolute() for path in paths)]))
        self.changed.emit()

        def work(task: Task) -> tuple[int, list[QImage]]:
            photos = []
            for source in sources:
                try:
                    photos += list_images(source)
                except InputError as error:
                    task.post(self._refuse, source, error)
            thumbnails = []
            for photo in photos[:_THUMBNAILS]:
                with suppress(InputError):  # The job that reads it will say what is wrong.
                    image = read_preview(photo, _THUMBNAIL_PX)
                    thumbnails.append(to_qimage(resize(image, _THUMBNAIL_PX / min(image.shape[:2]))))
            return len(photos), thumbnails

        self.worker.start(work, lambda result: self._display(*result), "This cannot be opened")

    def clear(self) -> None:
        self.worker.cancel()
        self.sources = []
        self._display(0, [])
        self.changed.emit()

    def refresh(self) -> None:
        count = tr("1 photo") if self._count == 1 else tr("{count:,} photos", count=self._count)
        self._text.setText(count if self._count else tr(self._invitation))
        self._glyph.setVisible(not self._count)
        self._strip.setVisible(bool(self._count))
        self._clear.setVisible(bool(self._count))

    def _display(self, count: int, thumbnails: list[QImage]) -> None:
        self._count, self._strip.images = count, thumbnails
        self._strip.updateGeometry()
        self._strip.update()
        self.refresh()

    def _refuse(self, source: Path, error: InputError) -> None:
        self.sources = [path for path in self.sources if path != source]
        self.changed.emit()
        self._page.banner.fail("This cannot be opened", error)

    def _choose_files(self) -> None:
        self.add(self._page.ask_photos())

    def _choose_folder(self) -> None:
        if folder := self._page.settings.ask_folder(self, "photos", tr("Open a folder of photos")):
            self.add([folder])


class _Strip(QWidget):
    """As many square thumbnails as fit."""

    GAP_PX = 4

    def __init__(self, side_px: int) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.setFixedHeight(side_px)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(len(self.images) * (self.height() + self.GAP_PX), self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        side_px = self.height()
        with QPainter(self) as painter:
            for number, image in enumerate(self.images[: self.width() // (side_px + self.GAP_PX)]):
                paint_rounded(painter, QRect(number * (side_px + self.GAP_PX), 0, side_px, side_px), image)
