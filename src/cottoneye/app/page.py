"""What the tabs have in common."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QLayout, QProgressBar

from cottoneye.app.banner import Banner
from cottoneye.app.settings import Settings
from cottoneye.app.tasks import Worker
from cottoneye.app.widgets import Button, DropTarget, Label, Panel, column, row
from cottoneye.app.words import tr
from cottoneye.media.images import IMAGE_SUFFIXES

_STEPS = 1000


class Page(DropTarget):
    """A tab. Work on its `worker` shows a progress bar with a button to cancel."""

    def __init__(self, settings: Settings, banner: Banner) -> None:
        super().__init__()
        self.settings, self.banner, self.worker = settings, banner, Worker(self, banner)
        self._stage, self._bar = Label(role="strong"), QProgressBar()
        self._stage.setMinimumWidth(170)
        self._bar.setTextVisible(False)
        self.cancel_button = Button("Cancel", self.worker.cancel)
        self._strip = Panel("card", row(6, self._stage, (self._bar, 1), 6, self.cancel_button), 8)
        self._strip.hide()
        self.worker.busy_changed.connect(self._show_busy)
        self.worker.progressed.connect(self._show_progress)
        self.dropped.connect(self.open_files)

    def open_files(self, paths: list[Path]) -> None:
        """Take files that were dropped on the tab."""
        raise NotImplementedError

    def ask_photos(self) -> list[Path]:
        types = file_types(tr("Photos"), IMAGE_SUFFIXES)
        return self.settings.ask_files(self, "photos", tr("Add photos"), types, many=True)

    def fill(self, content: QLayout) -> None:
        self.setLayout(layout := column((content, 1), self._strip, gap_px=10))
        layout.setContentsMargins(14, 12, 14, 12)

    def _show_busy(self, busy: bool) -> None:
        self._show_progress("Starting" if busy else "", 0, int(not busy))
        self._strip.setVisible(busy)

    def _show_progress(self, stage: str, done: float, total: float) -> None:
        self._stage.setText(f"{tr(stage)}…")
        self._bar.setMaximum(_STEPS if total else 0)
        self._bar.setValue(round(_STEPS * done / total) if total else 0)


def file_types(name: str, suffixes: Iterable[str]) -> str:
    """A filter for a file dialog. Cameras write suffixes in capitals, which some dialogs tell apart."""
    return f"{name} ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in sorted(suffixes))})"
