"""The Teach tab: from photos sorted by grade to a model."""

from collections import Counter
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, Signal

from cottoneye.app.banner import Banner
from cottoneye.app.page import Page, file_types
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.subprocess_job import SubprocessJob
from cottoneye.app.tasks import Task
from cottoneye.app.teach.grades import Grades
from cottoneye.app.teach.outcome import Outcome
from cottoneye.app.teach.tray import TraySetup
from cottoneye.app.widgets import STRETCH, Button, Label, Panel, ShortLabel, column, holding, plain_tip, row
from cottoneye.app.words import tr
from cottoneye.teaching.examples import sorted_photos


class TeachPage(Page):
    model_wanted = Signal(Path)

    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__(settings, banner)
        self.grades, self.outcome = Grades(self), Outcome(banner, self._use_model)
        self.tray = TraySetup(self, lambda: [path for _, own in self.grades.entries for path in own])
        self.lots = [Path(name) for name in settings.get("teaching/lots", [])]
        self._offered: Path | None = None
        self.teach_button = Button("Teach", self.teach, "teach", "primary")
        self.again_button = Button("Add a lot's reviewed seeds and teach again", self._teach_again)
        self._lot_names, self._offer = ShortLabel("small"), ShortLabel("small")
        self._lot_row = holding(row((self._lot_names, 1), Button("Leave out", self._forget_lots, role="flat")))
        download = Label(
            "The first teaching downloads 88 MB from huggingface.co. Nothing is uploaded.", "small", wrap=True
        )
        offline = Button(
            "No internet?",
            self._choose_backbone,
            role="flat",
            tip="Choose a copy of model.safetensors from huggingface.co/facebook/dinov2-small",
        )
        self._form = Panel(
            "card",
            column(
                row(
                    Label("Your grades", "title"),
                    STRETCH,
                    Button(
                        "Open a sorted folder…",
                        self._choose_folder,
                        "folder",
                        tip="A folder that holds a subfolder of photos for each grade",
                    ),
                ),
                Label("Name each grade, add its photos, and mark the one that is undamaged.", "quiet", wrap=True),
                4,
                (self.grades, 1),
                self.tray,
                self._lot_row,
                row((download, 1), offline),
                row(self.teach_button, self.again_button, (self._offer, 1)),
            ),
            18,
        )
        self.worker.busy_changed.connect(self._form.setDisabled)
        self.fill(row((self._form, 1), (self.outcome, 1), gap_px=10))

    def open_files(self, paths: list[Path]) -> None:
        """A folder with a subfolder for each grade takes the place of the list."""

        def work(task: Task) -> list[tuple[str, list[Path]]]:
            photos = sorted_photos(folder := paths[0])
            return [(grade, [folder / own[0].relative_to(folder).parts[0]]) for grade, own in photos.items()]

        def done(entries: list[tuple[str, list[Path]]]) -> None:
            self.grades.fill(entries, self.grades.sound)
            self._forget_lots()
            self.outcome.clear()

        if not self.worker.busy:
            self.banner.dismiss()
            self.worker.start(work, done, "Drop photos on a grade, or choose a folder with a subfolder for each grade")

    def offer_lot(self, record: Path) -> None:
        """The lot that the second button will add."""
        self._offered = record
        self.refresh()

    def teach(self, more_lots: tuple[Path, ...] = ()) -> None:
        entries, sound = self.grades.entries, self.grades.sound
        names = Counter(name for name, _ in entries)
        if len(entries) < 2 or not all(sources for _, sources in entries):
            return self.banner.tell("warn", "Teaching needs two grades or more, each with photos")
        if "" in names or len(names) < len(entries):
            return self.banner.tell("warn", "Give each grade a name of its own")
        if not sound:
            return self.banner.tell("warn", "Say which grade is undamaged")
        lots = list(dict.fromkeys([*self.lots, *more_lots]))
        out = unused_path(self.settings.home / "models", "-".join(names), ".onnx")
        job = SubprocessJob(
            "teach",
            source=dict(entries),
            sound=sound,
            out=out,
            lots=lots,
            empty=self.tray.empty.sources,
            region=self.tray.region,
            backbone=self.settings.get("backbone"),
        )

        def done(taught: dict[str, Any]) -> None:
            self._set_lots(lots)
            self.settings.note_recent("models", out)
            self.outcome.display(taught)

        self.banner.dismiss()
        return self.worker.start(lambda task: job.run(task.progress), done, "Teaching has stopped", on_cancel=job.kill)

    def refresh(self) -> None:
        names = [self.settings.lot_name(path) for path in self.lots]
        self._lot_names.setText(tr("Also learns from the reviewed seeds of: {lots:names}", lots=names))
        self._lot_row.setVisible(bool(self.lots))
        self._offer.setText(tr("Lot: {name}", name=self.settings.lot_name(self._offered)) if self._offered else "")
        self._offer.setToolTip(plain_tip(str(self._offered)) if self._offered else "")

    def showEvent(self, event: QEvent) -> None:
        if not self.grades.rows:
            stored = [(name, list(map(Path, sources))) for name, sources in self.settings.get("teaching/grades", [])]
            self.grades.fill(stored or [("", [])] * 3, self.settings.get("teaching/sound") or None)
            self.grades.changed.connect(self._remember)

    def _remember(self) -> None:
        self.settings.set("teaching/grades", [(name, list(map(str, own))) for name, own in self.grades.entries])
        self.settings.set("teaching/sound", self.grades.sound)
        if (taught := self.outcome.taught) and set(taught["grades"]) != {name for name, _ in self.grades.entries}:
            self.outcome.clear()

    def _set_lots(self, lots: list[Path]) -> None:
        self.lots = lots
        self.settings.set("teaching/lots", [str(path.absolute()) for path in lots])
        self.refresh()

    def _forget_lots(self) -> None:
        self._set_lots([])

    def _teach_again(self) -> None:
        types = file_types(tr("Lot records"), [".json"])
        if lots := [self._offered] if self._offered else self.settings.ask_files(self, "lots", tr("Open a lot"), types):
            self.teach(tuple(lots))

    def _use_model(self) -> None:
        assert self.outcome.taught
        self.model_wanted.emit(Path(self.outcome.taught["model"]))

    def _choose_folder(self) -> None:
        if folder := self.settings.ask_folder(self, "photos", tr("Open a folder with a subfolder for each grade")):
            self.open_files([folder])

    def _choose_backbone(self) -> None:
        title = tr("Choose a copy of model.safetensors from huggingface.co/facebook/dinov2-small")
        chosen = self.settings.ask_files(self, "backbone", title, file_types("safetensors", [".safetensors"]))
        self.settings.set("backbone", str(chosen[0]) if chosen else None)
