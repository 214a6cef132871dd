"""The Grade tab: a form for a new lot, or the lot under review."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget

from cottoneye.app.banner import Banner
from cottoneye.app.grade.form import LotForm
from cottoneye.app.grade.review import Review
from cottoneye.app.page import Page
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.tasks import Task
from cottoneye.app.widgets import row
from cottoneye.app.words import language, tr
from cottoneye.jobs.demo import demo
from cottoneye.jobs.grade import RECORD, grade_photos
from cottoneye.seeds.record import Lot


class GradePage(Page):
    teaching_wanted = Signal()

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
        photos, limit, name, sound = form.photos.sources, form.limit.percent, form.name.text(), form.sound.currentText()
        self.settings.set("limit", limit)

        def work(task: Task) -> tuple[Lot, Path]:
            lot = grade_photos(
                photos,
                detector,
                limit_percent=limit,
                sound=sound or None,
                name=name.strip() or None,
                progress=task.progress,
            )
            task.post(form.photos.clear)
            task.post(form.name.clear)
            return lot, unused_path(self.settings.home / "lots", lot.name) / RECORD

        return self._start(work, "The lot could not be graded")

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
