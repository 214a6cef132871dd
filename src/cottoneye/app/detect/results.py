"""The results area: classes, confidence, counts and time."""

from collections import deque
from collections.abc import Sequence
from statistics import median
from time import perf_counter

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from cottoneye.app.widgets import STRETCH, Label, Panel, Table, column, row
from cottoneye.app.words import tr
from cottoneye.jobs.viewing import Shown, Source
from cottoneye.media.draw import colour

_NOTHING = "–"
_FRAMES_AVERAGED = 30


class Results(QWidget):
    photo_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.in_view, self.counted, self.time, self.rate = (Label(role="title") for _ in range(4))
        self.classes, self.photos = Table(128), Table(84)
        self.photos.cellClicked.connect(lambda number, _: self.photo_chosen.emit(self._positions[number]))
        self._positions: list[int] = []
        self._recent: deque[tuple[float, float]] = deque(maxlen=_FRAMES_AVERAGED)
        objects = self.in_view, Label("In view", "small"), STRETCH, self.counted, Label("Counted", "small")
        speed = self.time, Label("Time per frame", "small"), STRETCH, self.rate, Label("Frames per second", "small")
        summary = Panel("card", row((column(*objects, gap_px=0), 1), (column(*speed, gap_px=0), 1)))
        summary.setFixedWidth(280)
        self._photo_card = Panel("card", row(self.photos), 8)
        self.setLayout(row(summary, (Panel("card", row(self.classes), 8), 1), (self._photo_card, 1), gap_px=10))
        self.setFixedHeight(150)
        self.reset(None, [])

    def reset(self, source: Source | None, classes: Sequence[str]) -> None:
        self._source, self._names = source, classes
        self._positions.clear()
        self._recent.clear()
        self._photo_card.setVisible(bool(source and len(source.photos) > 1))
        self.refresh()
        for table in (self.classes, self.photos):
            table.setRowCount(0)
        for number, name in enumerate(classes):
            self.classes.set_row(number, [name, _NOTHING, _NOTHING, _NOTHING], QColor(*colour(number)))
        for figure in (self.in_view, self.counted, self.time, self.rate):
            figure.setText(_NOTHING)

    def refresh(self) -> None:
        self.classes.set_titles([tr("Class"), tr("In view"), tr("Mean confidence"), tr("Counted")])
        self.photos.set_titles([tr("Photo"), tr("Objects"), tr("Time")])

    def display(self, shown: Shown, playing: bool) -> None:
        """The counts of a run stay until the next, while other pictures are looked at."""
        if (found := shown.found) is None:
            return
        self.in_view.setText(f"{len(found):,}")
        for number, name in enumerate(self._names):
            own = found.confidence[found.class_id == number]
            counted = [f"{shown.counts[number]:,}"] if shown.counts is not None else []
            self.classes.set_row(
                number, [name, f"{len(own):,}", f"{own.mean():.2f}" if len(own) else _NOTHING, *counted]
            )
        if shown.counts is not None:
            self.counted.setText(f"{shown.counts.total():,}")
        if not playing:
            self._recent.clear()
        self._recent.append((perf_counter(), shown.detect_s))
        self.time.setText(_milliseconds(median(seconds for _, seconds in self._recent)))
        if len(self._recent) > 1:
            self.rate.setText(f"{(len(self._recent) - 1) / (self._recent[-1][0] - self._recent[0][0]):.0f}")
        if playing and self._source and self._source.photos:
            name = self._source.photos[shown.position].name
            self.photos.set_row(len(self._positions), [name, f"{len(found):,}", _milliseconds(shown.detect_s)])
            self._positions.append(shown.position)
            self.photos.scrollToBottom()


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.1)}f} ms"
