"""Counting trays, with every correction saved as it is made."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QImage, QPixmap
from PySide6.QtWidgets import QStackedWidget

from cottoneye.app.banner import Banner
from cottoneye.app.count.figures import HISTOGRAM_PX, WIDTH_PX, Figures
from cottoneye.app.fields import NumberField
from cottoneye.app.page import Page
from cottoneye.app.picture import Picture, PictureView
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.widgets import STRETCH, Button, ComboBox, Glyph, Label, Panel, column, holding, row
from cottoneye.app.words import language, tr
from cottoneye.counting.counted import HISTOGRAM, Counted, CountedPhoto, overlays, results_folder
from cottoneye.counting.histogram import draw_histogram
from cottoneye.counting.numbering import draw_numbers
from cottoneye.jobs.count import MM_PER_INCH, count
from cottoneye.media.charts import DPI
from cottoneye.media.images import list_images, read_image, write_image

_PIXELS, _DPI, _MM_PER_PIXEL = range(3)


class _Shown(NamedTuple):
    photo: int
    stretch: float
    """The photo's pixels for one of the numbered picture's, which has a legend below the photo."""
    height_px: int


class CountPage(Page):
    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__(settings, banner)
        self.current, self.counted = 0, Counted(None, "px")
        """Always in pixels, with a weight or None for each photo."""
        self._drawn: dict[int, CountedPhoto] = {}
        """What each numbered picture on disk shows."""
        self._shown: _Shown | None = None
        self._read, self._painter, self._charter = lru_cache(1)(read_image), Worker(self, banner), Worker(self, banner)
        self.view, self.figures, self.unit, self.scale = PictureView(), Figures(), ComboBox(), NumberField()
        self._unit, scale = settings.get("count/scale", [_PIXELS, None])
        self.scale.set_number(scale)
        self.unit.setFixedWidth(230)
        self.unit.activated.connect(self._take_unit)
        self.scale.editingFinished.connect(self._take_scale)
        self.view.clicked.connect(self._click)
        self.figures.photo_chosen.connect(self.show_photo)
        self.figures.weight.textEdited.connect(self._take_weight)
        self.figures.weight.returnPressed.connect(
            lambda: self.show_photo((self.current + 1) % len(self.counted.photos))
        )

        invitation = (
            Glyph("photo", 48),
            Label("Drop photos of seeds here, or their folder", "heading"),
            Label("Any seed in one layer will do. Counting needs no model.", "quiet"),
            Button("Add photos…", self._choose, role="primary"),
        )
        empty = Panel(
            "drop", column(STRETCH, *(row(STRETCH, part, STRETCH) for part in invitation), STRETCH, gap_px=12)
        )
        tools = row(
            Button("Add photos…", self._choose, "plus"),
            10,
            self.unit,
            self.scale,
            STRETCH,
            Button("Open the results", self._open_folder, "folder"),
            Button("New count", self.clear),
        )
        hint = Label(
            "Click a missed seed to count it, and a wrong one to leave it out. A second click undoes that.", "small"
        )
        self._stack = QStackedWidget()
        self._stack.addWidget(empty)
        body = row((Panel("card", column(self.view, hint), 10), 1), self.figures, gap_px=10)
        self._stack.addWidget(holding(column(tools, (body, 1), gap_px=10)))
        self.fill(row(self._stack))
        self.worker.busy_changed.connect(self._stack.setDisabled)

    def open_files(self, paths: list[Path]) -> None:
        """The photos join those that are there."""
        earlier, home = self.counted, self.settings.home / "counts"

        def work(task: Task) -> tuple[list[CountedPhoto], Path | None]:
            known = {photo.path.resolve() for photo in earlier.photos}
            new = [path.absolute() for path in list_images(paths) if path.resolve() not in known]
            photos = count(new, write=False, progress=task.progress).photos if new else []
            if earlier.folder or not photos:
                return photos, earlier.folder
            return photos, results_folder(unused_path(home, paths[0].stem), new, overwrite=False)

        def done(result: tuple[list[CountedPhoto], Path | None]) -> None:
            photos, folder = result
            if photos:
                weights_g = earlier.weights_g + [None] * len(photos)
                self.counted = Counted(folder, "px", earlier.photos + photos, weights_g=weights_g)
                self._stack.setCurrentIndex(1)
                self._save()
                self.show_photo(len(earlier.photos))

        if paths and not self.worker.busy:
            self.banner.dismiss()
            self.worker.start(work, done, "The photos could not be counted")

    def clear(self) -> None:
        self._painter.cancel()
        self.counted, self._drawn, self._shown = Counted(None, "px"), {}, None
        self.view.display(None)
        self._stack.setCurrentIndex(0)
        self.banner.dismiss()

    def show_photo(self, number: int) -> None:
        self.current = number
        self.figures.weight.set_number(self.counted.weights_g[number])
        self.figures.weight.selectAll()
        self.view.zoom.fit()
        self.figures.display(self._scaled(), number)
        self._paint()

    def refresh(self) -> None:
        units = tr("Sizes in pixels"), tr("Sizes in mm, from the dpi:"), tr("Sizes in mm, from mm a pixel:")
        self.unit.offer(units, self._unit)
        self.scale.setVisible(self._unit != _PIXELS)
        if self.counted.photos:
            self._save()

    def _scaled(self) -> Counted:
        if self._unit == _PIXELS or not (scale := self.scale.number):
            return replace(self.counted)  # a copy, as in_mm gives: the chart is drawn from it in another thread
        return self.counted.in_mm(MM_PER_INCH / scale if self._unit == _DPI else scale)

    def _save(self, sizes: bool = True) -> None:
        counted, chosen = self._scaled(), language()
        folder = counted.folder
        assert folder
        self.figures.display(counted, min(self.current, len(counted.photos) - 1))
        try:
            counted.write_tables(folder)
        except OSError as error:
            return self.banner.fail("The count could not be saved", error)

        def work(task: Task) -> QImage:
            draw_histogram(counted, folder / HISTOGRAM, chosen, ((WIDTH_PX - 30) / DPI, HISTOGRAM_PX / DPI))
            return QImage(str(folder / HISTOGRAM))

        if sizes:
            self._charter.start(
                work, lambda image: self.figures.histogram.setPixmap(QPixmap(image)), "The count could not be saved"
            )
        return None

    def _paint(self) -> None:
        """Show the current photo, and then bring every numbered picture on disk up to date."""
        photos, current, drawn = list(self.counted.photos), self.current, self._drawn
        assert self.counted.folder
        files = overlays(self.counted.folder, [photo.path for photo in photos])

        def work(task: Task) -> None:
            stale = [at for at, photo in enumerate(photos) if at != current and drawn.get(at) is not photo]
            for step, number in enumerate([current, *stale]):
                task.progress("Drawing", step, len(stale))
                picture = draw_numbers(image := self._read(photos[number].path), photos[number].objects)
                write_image(files[number], picture)
                drawn[number] = photos[number]
                if number == current:
                    task.post(
                        self._display, Picture(picture), _Shown(number, image.shape[1] / picture.shape[1], len(image))
                    )

        self._painter.start(work, lambda _: None, "This cannot be opened")

    def _display(self, picture: Picture, shown: _Shown) -> None:
        self._shown = shown
        self.view.display(picture)

    def _click(self, x: float, y: float) -> None:
        if (shown := self._shown) and shown.photo == self.current and y * shown.stretch < shown.height_px:
            photos = list(self.counted.photos)
            photos[self.current] = photos[self.current].toggled(x * shown.stretch, y * shown.stretch)
            self.counted = replace(self.counted, photos=photos)
            self._save()
            self._paint()

    def _take_weight(self) -> None:
        self.counted.weights_g[self.current] = self.figures.weight.number
        self._save(sizes=False)

    def _take_unit(self, unit: int) -> None:
        if unit != self._unit:  # A figure for the one is nonsense for the other.
            self.scale.clear()
        self._unit = unit
        self._take_scale()
        self.scale.setFocus()

    def _take_scale(self) -> None:
        self.settings.set("count/scale", [self._unit, self.scale.number])
        self.refresh()

    def _choose(self) -> None:
        self.open_files(self.ask_photos())

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.counted.folder)))
