"""A lot's photos with their seeds boxed, and the tools for clicking on them."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QButtonGroup

from cottoneye.app.banner import Banner
from cottoneye.app.picture import Marks, Picture, PictureView
from cottoneye.app.tasks import Worker
from cottoneye.app.widgets import Button, ComboBox, Label, Panel, column, row
from cottoneye.app.words import tr
from cottoneye.seeds.pictures import read_photo, shown_as
from cottoneye.seeds.record import Lot, Photo

# The doubtful seeds hop from photo to photo, and a lot usually has four.
_PHOTOS_KEPT = 4


class TrayPanel(Panel):
    def __init__(self, banner: Banner) -> None:
        self.view, self.choice, self._hint = PictureView(), ComboBox(), Label(role="small", wrap=True)
        self.select = Button("Select", self.refresh, "pointer", "flat")
        self.add = Button("Add", self.refresh, "plus", "flat", tip="Add a missed seed")
        self.remove = Button("Remove", self.refresh, "close", "flat", tip="Remove a box that holds no seed")
        tools = self.select, self.add, self.remove
        super().__init__("card", column(row((self.choice, 1), 6, *tools, gap_px=2), self.view, self._hint), 10)
        group = QButtonGroup(self)
        for tool in tools:
            tool.setCheckable(True)
            group.addButton(tool)
        self.worker = Worker(self, banner)
        self.choice.activated.connect(lambda index: self.show_photo(self._listed[index]))
        self.photo: int | None = None
        """The photo in the view."""
        self._lot: Lot | None = None

    def take(self, lot: Lot, colours: list[QColor]) -> None:
        self._lot, self._colours, self._chosen = lot, colours, np.zeros(0, int)
        self._listed = [number for number, photo in enumerate(lot.photos) if photo.copy_of is None]
        self._read = lru_cache(_PHOTOS_KEPT)(_picture)
        self.choice.offer([lot.photos[number].path.name for number in self._listed], 0)
        self.select.click()
        self.photo = None
        self.view.display(None)
        self.view.zoom.fit()
        self.show_photo(self._listed[0])

    def show_seeds(self, chosen: np.ndarray) -> None:
        """Ring these seeds, on the photo of the first."""
        assert self._lot
        self._chosen = chosen
        if len(chosen):
            self.show_photo(int(self._lot.seeds["photo"][chosen[0]]))
        else:
            self._mark()

    def show_photo(self, number: int) -> None:
        def done(picture: Picture) -> None:
            self.photo, self.view.picture = number, picture
            self._mark()

        assert self._lot
        self.choice.setCurrentIndex(self._listed.index(number))
        self._mark()
        if number == self.photo:
            self.worker.cancel()
        else:
            photo, read = self._lot.photos[number], self._read
            self.worker.start(lambda task: read(photo), done, "This cannot be opened")

    def refresh(self) -> None:
        if self.add.isChecked():
            hint = tr("Click a seed that has no box, then press its grade's number.")
        elif self.remove.isChecked():
            hint = tr("Click a box that holds no seed.")
        else:
            hint = tr("Click a seed to select it. Scroll to zoom, and drag to pan.")
        self._hint.setText(hint)
        self.view.setCursor(Qt.CursorShape.ArrowCursor if self.select.isChecked() else Qt.CursorShape.CrossCursor)

    def _mark(self) -> None:
        assert self._lot
        lot = self._lot
        own, chosen = (lot.seeds["photo"] == self.photo) & lot.in_view(), lot.seeds[self._chosen]
        chosen = chosen[chosen["photo"] == self.photo]
        calm = lot.grades.index(lot.sound)
        marks = Marks(lot.seeds["xyxy"][own], shown_as(lot)[own], self._colours, calm=calm, chosen=chosen["xyxy"])
        self.view.display(self.view.picture, marks)
        if len(chosen) == 1:
            self.view.reveal(chosen["xyxy"][0])


def _picture(photo: Photo) -> Picture:
    return Picture(read_photo(photo))
