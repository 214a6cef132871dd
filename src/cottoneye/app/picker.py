"""Choosing a model."""

from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QWidget

from cottoneye.app.page import Page, file_types
from cottoneye.app.tasks import Worker
from cottoneye.app.widgets import ComboBox, Label, plain_tip, row, set_tone
from cottoneye.app.words import tr
from cottoneye.runtime.detector import Detector

MODEL_SUFFIXES = (".onnx", ".pt", ".pth", ".ckpt")
"""With those of checkpoints, so that dropping one gets the message that explains it."""


class ModelPicker(QWidget):
    """Recent models, and a way to others. A model that has seen only drawings is never remembered.

    `warning` says so while one is in use, and is for the page to place.
    """

    changed = Signal()

    def __init__(self, page: Page, purpose: str) -> None:
        super().__init__()
        self.detector: Detector | None = None
        self._page, self._key, self._restored = page, f"model/{purpose}", False
        self.worker = Worker(self, page.banner)
        self.worker.busy_changed.connect(self.refresh)
        self.choice = ComboBox()
        self.choice.activated.connect(self._choose)
        self.warning = Label("This model has seen only drawings. Do not rely on it for real photos.", "note", wrap=True)
        set_tone(self.warning, "warn")
        self._paths: list[Path] = []
        self.setLayout(row(self.choice))

    def load(self, path: Path) -> None:
        """If the file is no model, the one in use stays."""
        self._restored = True
        self.worker.start(lambda task: Detector(path.absolute()), self.use, "This model cannot be used")

    def restore(self) -> None:
        """Go back to the model that the user last chose here, if there is one."""
        self.use(None)
        if (last := self._page.settings.get(self._key)) and Path(last).is_file():
            self.load(Path(last))

    def refresh(self) -> None:
        current = [self.detector.path] if self.detector else []
        self._paths = list(dict.fromkeys([*current, *self._page.settings.recent("models")]))
        self.choice.setPlaceholderText(tr("Choose a model"))
        names = [f"{path.parent.name} / {path.name}" if path.stem == "model" else path.name for path in self._paths]
        self.choice.offer([*names, tr("Open a model file…")], len(current) - 1)
        for index, path in enumerate(self._paths):
            self.choice.setItemData(index, plain_tip(str(path)), Qt.ItemDataRole.ToolTipRole)
        self.warning.setVisible(bool(self.detector and self.detector.card.drawn))

    def showEvent(self, event: QEvent) -> None:
        if not self._restored:
            self._restored = True
            self.restore()
        self.refresh()

    def _choose(self, index: int) -> None:
        paths = self._paths[index : index + 1] or self._page.settings.ask_files(
            self, "models", tr("Choose a model"), file_types(tr("Models"), [".onnx"])
        )
        self.refresh()
        if paths:
            self._page.banner.dismiss()
            self.load(paths[0])

    def use(self, detector: Detector | None) -> None:
        self.detector = detector
        if detector and not detector.card.drawn:
            self._page.settings.note_recent("models", detector.path)
            self._page.settings.set(self._key, str(detector.path))
        self.refresh()
        self.changed.emit()

    def take(self, paths: list[Path]) -> list[Path]:
        """Load the model among dropped files, if there is one, and give back the others."""
        models = [path for path in paths if path.suffix.lower() in MODEL_SUFFIXES]
        if models:
            self.load(models[0])
        return [path for path in paths if path not in models]
