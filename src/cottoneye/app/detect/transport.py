"""The row of controls under the pictures."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from cottoneye.app.widgets import Button, Label, row
from cottoneye.app.words import tr
from cottoneye.jobs.viewing import Player, Source


class _Slider(QSlider):
    """Jumps to a click, as a player's slider does."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = round(event.position().x())
        self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), x - 7, self.width() - 14))
        super().mousePressEvent(event)

    def set_quietly(self, value: int) -> None:
        with QSignalBlocker(self):
            self.setValue(value)


class Transport(QWidget):
    def __init__(self, toggle: Callable[[], None], stop: Callable[[], None]) -> None:
        super().__init__()
        self.play, self.stop = Button("Predict", toggle, "play", "primary"), Button("Stop", stop, "stop")
        self.play.setFixedWidth(122)
        self.seek, self.threshold = _Slider(), _Slider()
        self.threshold.setRange(1, 99)
        self.threshold.setFixedWidth(150)
        self._place, self._level = Label(role="quiet"), Label(role="strong")
        self._place.setMinimumWidth(92)
        self._level.setFixedWidth(34)
        self.setLayout(
            row(
                self.play,
                self.stop,
                6,
                (self.seek, 1),
                self._place,
                14,
                Label("Threshold"),
                self.threshold,
                self._level,
            )
        )

    def display(self, source: Source | None, player: Player | None, threshold: float | None, saving: bool) -> None:
        """A run that is `saving` is one unbroken pass at one threshold."""
        if not player:
            self.play.become("Predict", "play")
        elif player.paused:
            self.play.become("Resume", "play")
        else:
            self.play.become("Pause", "pause")
        self.play.setEnabled(source is not None)
        self.stop.setEnabled(player is not None)
        self.seek.setEnabled(bool(source and source.length > 1 and not saving))
        with QSignalBlocker(self.seek):
            self.seek.setMaximum(max(source.length - 1, 0) if source else 0)
        self.threshold.setEnabled(threshold is not None and not saving)
        self.threshold.set_quietly(round(100 * (threshold or 0)))
        self._level.setText("" if threshold is None else f"{threshold:.2f}")

    def show_position(self, source: Source, position: int) -> None:
        if not self.seek.isSliderDown():
            self.seek.set_quietly(position)
        if source.photos:
            self._place.setText(f"{position + 1:,} / {source.length:,}")
        elif source.live:
            self._place.setText(tr("Live"))
        else:
            self._place.setText(" / ".join(_clock(frames / source.fps) for frames in (position, source.length)))


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:04.1f}"
