"""What is done with an open lot as a whole: its details, more trays, its photos, and its report."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from cottoneye.app.grade.autosave import Autosave
from cottoneye.app.grade.details import KEPT, DetailsDialog
from cottoneye.app.page import Page, file_types
from cottoneye.app.settings import unused_path
from cottoneye.app.tasks import Task
from cottoneye.app.widgets import Button, row
from cottoneye.app.words import language, tr
from cottoneye.core.files import file_hash
from cottoneye.jobs.grade import write_lot
from cottoneye.jobs.lot_photos import add_trays
from cottoneye.models import COTTON_MODEL
from cottoneye.seeds.photo_files import locate
from cottoneye.seeds.record import Lot, Photo


class LotMenu(QWidget):
    """Work is done on a copy of the lot, so that a cancel leaves it as it was. `changed` shows it afresh."""

    changing = Signal()
    """Review must wait until the page's work has ended."""

    def __init__(self, page: Page, autosave: Autosave, changed: Callable[[], None]) -> None:
        super().__init__()
        self._page, self._autosave, self._changed, self._menu = page, autosave, changed, QMenu(self)
        button = Button("This lot", lambda: None, "grade")
        button.setMenu(self._menu)
        self.export_button = Button("Export report…", self.export, "export", "primary")
        self.setLayout(row(button, self.export_button))
        page.worker.busy_changed.connect(self.setDisabled)

    @property
    def lot(self) -> Lot:
        assert self._autosave.lot
        return self._autosave.lot

    def refresh(self) -> None:
        self._menu.clear()
        self._menu.addAction(tr("Details for the report…"), self.edit_details)
        self._menu.addAction(tr("Add trays…"), self._choose_trays)
        self._menu.addAction(tr("Locate photos…"), self.locate_photos)
        self._menu.addAction(tr("Archive with photos…"), lambda: self.export(archive=True))

    def edit_details(self) -> None:
        dialog = DetailsDialog(self, self.lot.details)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def save() -> None:
            self.lot.details = dialog.details
            self._page.settings.set("details", {name: getattr(dialog.details, name) for name in KEPT})
            self._autosave.save()

        dialog.accepted.connect(save)
        dialog.open()

    def add_trays(self, photos: list[Path], model: Path | None = None) -> None:
        lot, grown, page = self.lot, self.lot.copy(), self._page
        models = [*page.settings.recent("models"), COTTON_MODEL]

        def work(task: Task) -> bool:
            if own := model or next((path for path in models if file_hash(path) == lot.model.sha256), None):
                add_trays(grown, photos, own, progress=task.progress)
            return bool(own)

        def done(added: bool) -> None:
            if not added:
                title = tr("Choose the model that graded this lot: {name}", name=lot.model.name)
                for path in page.settings.ask_files(self, "models", title, file_types(tr("Models"), [".onnx"])):
                    self.add_trays(photos, path)
            else:
                lot.model, lot.photos, lot.seeds, lot.edits = grown.model, grown.photos, grown.seeds, grown.edits
                self._changed()
                page.banner.tell("good", "Trays added", tr("Ctrl+Z takes them out again."))

        page.worker.start(work, done, "The trays could not be added")
        self.changing.emit()

    def locate_photos(self) -> None:
        lot, moved, page = self.lot, self.lot.copy(), self._page

        def done(lost: list[Photo]) -> None:
            lot.photos = moved.photos
            self._changed()
            if lost:
                page.banner.tell(
                    "warn", "Some photos are missing", tr("not_located", photos=[one.path.name for one in lost])
                )
            else:
                page.banner.tell("good", "All the photos are there")

        if folder := page.settings.ask_folder(self, "photos", tr("Choose where the photos are now")):
            page.worker.start(lambda task: locate(moved, folder, task.progress), done, "This cannot be opened")
            self.changing.emit()

    def export(self, archive: bool = False) -> None:
        page = self._page
        if parent := page.settings.ask_folder(self, "reports", tr("Choose where to put the report")):
            lot, chosen = self.lot.copy(), language()
            out = unused_path(parent, lot.name)
            page.worker.start(
                lambda task: write_lot(lot, language=chosen, archive=archive, out=out, progress=task.progress),
                lambda graded: page.banner.saved("The report is ready", graded.pdf),
                "The report could not be written",
            )

    def _choose_trays(self) -> None:
        if photos := self._page.ask_photos():
            self.add_trays(photos)
