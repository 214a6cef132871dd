"""The Detect tab: the source on the left, and what the model finds on the right."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor, QShortcut
from PySide6.QtWidgets import QCheckBox, QInputDialog

from cottoneye.app.banner import Banner
from cottoneye.app.detect.results import Results
from cottoneye.app.detect.transport import Transport
from cottoneye.app.page import Page, file_types
from cottoneye.app.picker import ModelPicker
from cottoneye.app.picture import Marks, Picture, PictureView, Zoom
from cottoneye.app.settings import Settings, unused_path
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.widgets import STRETCH, Button, Label, Panel, ShortLabel, column, plain_tip, row
from cottoneye.app.words import tr
from cottoneye.core.files import StrPath
from cottoneye.jobs.viewing import Player, Shown, Source, examine, look, open_source
from cottoneye.media.draw import colour
from cottoneye.media.images import IMAGE_SUFFIXES
from cottoneye.media.video import VIDEO_SUFFIXES
from cottoneye.runtime.detector import Detector


class DetectPage(Page):
    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__(settings, banner)
        self.source: Source | None = None
        self.shown: Shown | None = None
        self.player: Player | None = None
        self._in_demo = False
        self.looking, self.playing = Worker(self, banner), Worker(self, banner)
        self.playing.busy_changed.connect(lambda busy: None if busy else self.stop())
        self.picker = ModelPicker(self, "detect")
        self.picker.setFixedWidth(230)
        self.picker.changed.connect(self._start_afresh)
        self.save = QCheckBox()
        self.save.toggled.connect(lambda: self._start_afresh() if self.player else None)
        self._save_folder = Button("", self._choose_save_folder, "folder", "flat")
        zoom = Zoom(self)
        self.left = PictureView("Drop photos, a folder or a video here", zoom)
        self.right = PictureView("Choose a model to see what it finds", zoom)
        self._name = ShortLabel("quiet")
        self.transport, self.results = Transport(self.toggle, self.stop), Results()
        self.transport.seek.valueChanged.connect(self.seek)
        self.transport.threshold.valueChanged.connect(self._set_threshold)
        self.results.photo_chosen.connect(self.seek)
        QShortcut("Space", self, self.transport.play.click)

        tools = row(
            Label("Model"),
            self.picker,
            14,
            Button("Photos or video…", self._choose_files, "photo"),
            Button("Folder…", self._choose_folder, "folder"),
            Button("Camera…", self._choose_camera, "camera"),
            STRETCH,
            self.save,
            self._save_folder,
        )
        fit = Button("Fit", zoom.fit, "detect", "flat", tip="Scroll to zoom and drag to pan. Both pictures follow.")
        self._name.setMinimumHeight(32)
        pictures = row(
            (column(row(Label("Source", "strong"), (self._name, 1)), self.left, gap_px=2), 1),
            (column(row(Label("Result", "strong"), STRETCH, fit), self.right, gap_px=2), 1),
            gap_px=10,
        )
        stage = Panel("card", column((pictures, 1), self.transport, gap_px=10), 10)
        self.fill(column(tools, self.picker.warning, (stage, 1), self.results, gap_px=10))

    @property
    def save_folder(self) -> Path:
        return Path(self.settings.get("folder/detections", str(self.settings.home / "detections")))

    @property
    def _saving(self) -> bool:
        return self.player is not None and self.save.isChecked()

    def open_files(self, paths: list[Path]) -> None:
        if sources := self.picker.take(paths):
            self.open(sources)

    def open(self, sources: Sequence[StrPath]) -> None:
        self.banner.dismiss()
        if self._in_demo and not self.picker.worker.busy:  # The demo's model must not pass to a user's photos.
            self.picker.restore()
        self._in_demo = False
        self.worker.start(lambda task: open_source(sources), self._use_source, "This cannot be opened")

    def run_demo(self) -> None:
        def work(task: Task) -> tuple[Source, Detector]:
            from cottoneye.jobs.demo_row import demo_row

            drive = demo_row(self.settings.home / "demo row", overwrite=True, progress=task.progress)
            return open_source([drive.folder / "row.mp4"]), Detector(drive.model)

        def done(result: tuple[Source, Detector]) -> None:
            self._in_demo = True
            self.picker.use(result[1])
            self._use_source(result[0])
            self._play(0)

        self.stop()  # Windows cannot replace the last demo's video while it plays.
        self.worker.start(work, done, "The demo could not be made")

    def toggle(self) -> None:
        if self.player:
            (self.player.resume if self.player.paused else self.player.pause)()
        elif not self.picker.detector and not (self.source and self.source.live):
            self.banner.tell("warn", "Choose a model first")
        elif self.source:
            position = self.transport.seek.value()
            again = self.save.isChecked() or position >= self.source.length - 1 or self.source.photos
            self.banner.dismiss()
            self._play(0 if again else position)
        self._show_state()

    def stop(self) -> None:
        if self.player:
            self.player.stop()
        self.player = None
        self._show_state()

    def seek(self, position: int) -> None:
        if not (source := self.source) or self._saving:
            return
        carry_on = self.player and not self.player.paused and source.video
        self.stop()
        if carry_on:
            self._play(position)
        else:
            self._look(partial(look, source, position, self.picker.detector))

    def refresh(self) -> None:
        self.save.setText(tr("Save results in"))
        self._save_folder.show_name(" ", self.save_folder.name or str(self.save_folder))
        self._save_folder.setToolTip(plain_tip(str(self.save_folder)))
        self._show_state()

    def _show_state(self) -> None:
        detector = self.picker.detector
        self.transport.display(self.source, self.player, detector.confidence if detector else None, self._saving)
        self.save.setEnabled(not self.player or self.player.source.live)
        self.right.empty = "The result appears here" if detector else "Choose a model to see what it finds"

    def _use_source(self, source: Source) -> None:
        self.source = source
        self.left.zoom.fit()
        self.transport.seek.set_quietly(0)
        self.left.display(None)
        self._start_afresh()

    def _start_afresh(self) -> None:
        """After a change of source or model, or to start or end a camera's recording."""
        self.stop()
        self.shown = None
        self.right.display(None)
        self.results.reset(self.source, self.picker.detector.classes if self.picker.detector else [])
        if self.source and self.source.live:
            self._play(0)
        else:
            self.seek(self.transport.seek.value())

    def _look(self, find: Callable[[], Shown]) -> None:
        def work(task: Task) -> tuple[Shown, Picture]:
            shown = find()
            return shown, Picture(shown.image)

        self.looking.start(work, lambda result: self._display(*result, playing=False), "This cannot be opened")

    def _play(self, start: int) -> None:
        assert self.source
        source, detector = self.source, self.picker.detector
        name = "camera" if source.live else Path(source.video).stem or source.photos[0].absolute().parent.name
        self.player = player = Player(source, detector, start)
        folder = self.save_folder if self.save.isChecked() else None
        self.looking.cancel()
        self.results.reset(source, detector.classes if detector else [])

        def display(shown: Shown, picture: Picture) -> None:
            if self.player is player:
                self._display(shown, picture, playing=True)

        def work(task: Task) -> Path | None:
            out = folder and unused_path(folder, name)  # Only now has the run before this one finished writing.
            player.play(lambda shown: task.post(display, shown, Picture(shown.image)), out)
            return out

        def done(out: Path | None) -> None:
            if out and out.exists():
                self.banner.saved("The results are saved", out)

        self.playing.start(work, done, "Prediction has stopped", on_cancel=player.stop)
        self._show_state()

    def _display(self, shown: Shown, picture: Picture, playing: bool) -> None:
        assert self.source
        self.shown, source = shown, self.source
        self._name.setText(source.photos[shown.position].name if source.photos else source.name)
        self.transport.show_position(source, shown.position)
        self.left.display(picture)
        if (found := shown.found) is None or not (detector := self.picker.detector):
            return
        if found.tracker_id is None:
            labels = [f"{value:.2f}" for value in found.confidence.tolist()]
        else:
            labels = [f"#{number}" for number in found.tracker_id.tolist()]
        if len(detector.classes) > 1:
            labels = [f"{detector.classes[kind]} {label}" for kind, label in zip(found.class_id, labels, strict=True)]
        colours = [QColor(*colour(number)) for number in range(len(detector.classes))]
        self.right.display(picture, Marks(found.xyxy, found.class_id, colours, labels))
        self.results.display(shown, playing)

    def _set_threshold(self, percent: int) -> None:
        if detector := self.picker.detector:
            detector.confidence = percent / 100
            self._show_state()
            if self.shown and not (self.player and not self.player.paused):
                self._look(partial(examine, self.shown, detector))

    def _choose_files(self) -> None:
        types = file_types(tr("Photos and video"), IMAGE_SUFFIXES | VIDEO_SUFFIXES)
        self.open_files(self.settings.ask_files(self, "sources", tr("Open photos or a video"), types, many=True))

    def _choose_folder(self) -> None:
        if folder := self.settings.ask_folder(self, "sources", tr("Open a folder of photos")):
            self.open([folder])

    def _choose_camera(self) -> None:
        question = tr("The camera's number (the first is 0), or a stream's address:")
        answer, accepted = QInputDialog.getText(
            self, tr("Open a camera"), question, text=self.settings.get("camera", "0")
        )
        if accepted and (answer := answer.strip()):
            if answer.isdigit():  # An address may hold a password.
                self.settings.set("camera", answer)
            self.open([answer])

    def _choose_save_folder(self) -> None:
        if self.settings.ask_folder(self, "detections", tr("Choose where to save results")):
            self.save.setChecked(True)
            self.refresh()
