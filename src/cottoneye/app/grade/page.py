"""The Grade tab: a form for a new lot, or the lot under review."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMessageBox, QStackedWidget

from cottoneye.app.banner import Banner
from cottoneye.app.grade.form import LotForm
from cottoneye.app.grade.review import Review
from cottoneye.app.page import Page
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.tasks import Task
from cottoneye.app.widgets import row
from cottoneye.app.words import language, tr
from cottoneye.jobs.demo import demo
from cottoneye.jobs.grade import Options
from cottoneye.jobs.lot_photos import grade_photos, lots_in
from cottoneye.runtime.detector import Detector
from cottoneye.seeds.details import Details
from cottoneye.seeds.record import Lot
from cottoneye.seeds.register import RECORD


class GradePage(Page):
    teaching_wanted = Signal()
    several_graded = Signal()

    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__(settings, banner)
        self.form, self.review = LotForm(self, self.grade, self.teaching_wanted.emit), Review(self, self.new_lot)
        self.form.record_chosen.connect(self.open_record)
        self.worker.busy_changed.connect(self.form.setDisabled)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.form)
        self._stack.addWidget(self.review)
        self.fill(row(self._stack))
        self.setFocusProxy(self.review.grid)

    def open_files(self, paths: list[Path]) -> None:
        if self.worker.busy:
            return
        if record := next((path for path in paths if path.suffix.lower() == ".json"), None):
            self.open_record(record)
        elif self.new_lot() and (photos := self.form.picker.take(paths)):
            self.form.photos.add(photos)

    def new_lot(self) -> bool:
        """Show the form, unless the lot under review cannot be saved and the user stays with it."""
        if released := self.review.autosave.release():
            self.banner.dismiss()
            self._stack.setCurrentWidget(self.form)
        return released

    def grade(self) -> None:
        form, detector = self.form, self.form.picker.detector
        if not form.photos.sources:
            return self.banner.tell("warn", "Add the lot's photos first")
        if not detector or form.picker.worker.busy:
            return self.banner.tell("warn", "Choose a model first")
        if form.sound.count() > 1 and form.sound.currentIndex() < 0:
            return self.banner.tell("warn", "Say which grade is undamaged")
        self.settings.set("limit", form.limit.number)
        self.settings.set("barcode", form.barcode.isChecked())
        photos, name = form.photos.sources, form.name.text().strip()

        def done(folders: dict[str, list[Path]]) -> None:
            if len(folders) < 2 or (each := self._ask_if_several(list(folders))) is False:
                self._grade(detector, {name: photos}, form.barcode.isChecked() and not name)
            elif each:
                self._grade(detector, folders, form.barcode.isChecked())

        return self.worker.start(lambda task: lots_in(list(photos)), done, "The lot could not be graded")

    def _grade(self, detector: Detector, lots: dict[str, list[Path]], barcode: bool) -> None:
        form, home, details = self.form, self.settings.home / "lots", Details(**self.settings.get("details", {}))
        options: Options = {"limit_percent": form.limit.number, "sound": form.sound.currentText() or None}
        options |= {"barcode": barcode, "details": details}

        def graded(task: Task) -> list[Lot]:
            made = [
                grade_photos(own, detector, name=name, progress=task.progress, **options) for name, own in lots.items()
            ]
            task.post(form.photos.clear)
            task.post(form.name.clear)
            return made

        def one(task: Task) -> tuple[Lot, Path]:
            (lot,) = graded(task)
            return lot, unused_path(home, lot.name) / RECORD

        def several(task: Task) -> None:
            for lot in graded(task):
                lot.save(unused_path(home, lot.name) / RECORD)

        if len(lots) > 1:
            self.worker.start(several, lambda _: self.several_graded.emit(), "The lot could not be graded")
        else:
            self._start(one, "The lot could not be graded")

    def _ask_if_several(self, folders: list[str]) -> bool | None:
        """Whether each folder is a lot, or None if the user cancels."""
        box = QMessageBox(QMessageBox.Icon.Question, "cottoneye", "")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(tr("The photos lie in several folders: {folders:names}. Is each a lot?", folders=folders))
        box.setParent(self, Qt.WindowType.Dialog)
        each = box.addButton(tr("One lot of each"), QMessageBox.ButtonRole.YesRole)
        together = box.addButton(tr("All one lot"), QMessageBox.ButtonRole.NoRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        return {each: True, together: False}.get(box.clickedButton())  # type: ignore[call-overload]

    def open_record(self, path: Path) -> None:
        self._start(lambda task: (Lot.open(path), path), "This cannot be opened")

    def run_demo(self) -> None:
        folder, chosen = unused_path(self.settings.home / "lots", tr("Demo")), language()
        self._start(
            lambda task: (demo(folder, language=chosen, progress=task.progress).graded.lot, folder / RECORD),
            "The demo could not be made",
        )

    def _start(self, work: Callable[[Task], tuple[Lot, Path]], trouble: str) -> None:
        def done(result: tuple[Lot, Path]) -> None:
            if self.review.take(*result):
                self._stack.setCurrentWidget(self.review)
                self.review.grid.setFocus()

        if self.new_lot():
            self.worker.start(work, done, trouble)
