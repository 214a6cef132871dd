"""What the model should know of the user's tray: photos of it empty, and the part of a photo that it fills."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QWidget

from cottoneye.app.page import Page
from cottoneye.app.photos import PhotoDrop
from cottoneye.app.picture import Marks, Picture, PictureView
from cottoneye.app.widgets import STRETCH, Button, Label, column, refresh_all, row
from cottoneye.app.words import tr
from cottoneye.media.images import list_images, read_preview

_PREVIEW_PX = 900
_LEAST_SHARE = 0.02  # Two clicks nearer than this are a slip of the hand.


class TraySetup(QWidget):
    """Both are remembered between starts. `sources` gives the teaching photos, the first of which shows the region."""

    def __init__(self, page: Page, sources: Callable[[], list[Path]]) -> None:
        super().__init__()
        self._page, self._sources, self._restored = page, sources, False
        self.empty = PhotoDrop(page, "Optional: photos of the empty tray", compact=True)
        self.region: list[float] | None = page.settings.get("teaching/region")
        self.region_button = Button("Region…", self._choose_region, tip="Look for seeds in one part of the photos only")
        self._shown = Label(role="small")
        self.dialog: RegionDialog | None = None
        self.setLayout(
            column(row(Label("Empty tray", "strong"), STRETCH, self._shown, self.region_button), self.empty, gap_px=4)
        )

    def refresh(self) -> None:
        self._shown.setText(tr("Part of the photo" if self.region else "Whole photo"))

    def showEvent(self, event: QEvent) -> None:
        if not self._restored:
            self._restored, settings = True, self._page.settings
            self.empty.add(list(map(Path, settings.get("teaching/empty", []))))
            self.empty.changed.connect(lambda: settings.set("teaching/empty", list(map(str, self.empty.sources))))

    def _choose_region(self) -> None:
        if not (sources := self._sources() or self.empty.sources):
            return self._page.banner.tell("warn", "Add a photo first")

        def show(picture: Picture) -> None:
            self.dialog = RegionDialog(self, picture, self.region, self._set_region)
            self.dialog.open()

        return self._page.worker.start(
            lambda task: Picture(read_preview(list_images(sources[0])[0], _PREVIEW_PX)), show, "This cannot be opened"
        )

    def _set_region(self, region: list[float] | None) -> None:
        self.region = region
        self._page.settings.set("teaching/region", region)
        self.refresh()


class RegionDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        picture: Picture,
        region: list[float] | None,
        chosen: Callable[[list[float] | None], None],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Region…").rstrip("…"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._picture, self._region = picture, region
        self._corner: np.ndarray | None = None
        self.view = PictureView()
        self.view.setCursor(Qt.CursorShape.CrossCursor)
        self.view.clicked.connect(self._click)
        self.accepted.connect(lambda: chosen(self._region))
        self.use_button = Button("Use this region", self.accept, role="primary")
        buttons = row(Button("Whole photo", self._clear), STRETCH, Button("Cancel", self.reject), self.use_button)
        layout = column(Label("Click two opposite corners of the part in which seeds lie."), (self.view, 1), buttons)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(820, 620)
        refresh_all(self)
        self._mark()

    def _click(self, x: float, y: float) -> None:
        point = np.array([x, y]) / self._picture.size
        if self._corner is None or np.abs(point - self._corner).min() < _LEAST_SHARE:
            self._corner = point
        else:
            self._region, self._corner = np.sort([self._corner, point], axis=0).ravel().round(4).tolist(), None
        self._mark()

    def _clear(self) -> None:
        self._region = self._corner = None
        self.accept()

    def _mark(self) -> None:
        ringed = self._region or [] if self._corner is None else np.tile(self._corner, 2)
        self.view.display(self._picture, Marks(chosen=np.reshape(ringed, (-1, 4)) * np.tile(self._picture.size, 2)))
