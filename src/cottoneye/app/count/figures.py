"""The figures of a count: each photo's seeds and weight, the sizes, and the thousand-seed weight."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel

from cottoneye.app.fields import NumberField
from cottoneye.app.widgets import STRETCH, Label, Panel, Table, column, row, set_tone, show_text
from cottoneye.app.words import tr
from cottoneye.counting.counted import Counted
from cottoneye.counting.weight import weight_notes

WIDTH_PX, HISTOGRAM_PX = 450, 190
_ROW_PX = 28


class Figures(Panel):
    photo_chosen = Signal(int)

    def __init__(self) -> None:
        self.total, self.table, self.weight, self.histogram = Label(role="hero"), Table(66), NumberField(), QLabel()
        self.result, self._warning = Label(role="strong", wrap=True), Label(role="note", wrap=True)
        set_tone(self._warning, "warn")
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectRows)
        self.table.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.histogram.setMaximumHeight(HISTOGRAM_PX)
        self.histogram.setMinimumHeight(1)
        self.histogram.setAlignment(Qt.AlignmentFlag.AlignCenter)
        weighing = row(Label("Weight of this photo's seeds"), self.weight, Label("g"), STRETCH)
        heading = row(self.total, Label("seeds", "quiet"), STRETCH)
        super().__init__("card", column(heading, self._warning, (self.table, 1), weighing, self.result, self.histogram))
        self.setFixedWidth(WIDTH_PX)
        self.table.cellClicked.connect(lambda number, _: self.photo_chosen.emit(number))

    def display(self, counted: Counted, current: int) -> None:
        self.total.setText(_seeds(counted.total, counted.lower_bound))
        show_text(self._warning, tr("count_is_lower_bound").replace("\n", " ") if counted.lower_bound else "")
        self.table.set_titles([tr(key) for key in ("column_photo", "seeds", "length", "width", "Grams")])
        self.table.setRowCount(len(counted.photos))
        for number, (photo, grams) in enumerate(zip(counted.photos, counted.weights_g, strict=False)):
            sides = (f"{side:.{2 if counted.unit == 'mm' else 1}f}" if side else "" for side in photo.median_sides)
            count = f"{'≥ ' if photo.lower_bound else ''}{photo.count:,}"
            self.table.set_row(number, [photo.path.name, count, *sides, f"{grams:g}" if grams else ""])
        self.table.selectRow(current)
        notes = weight_notes(counted.weight) if any(counted.weights_g) else []
        show_text(self.result, " ".join(map(tr, notes)))


def _seeds(count: int, lower_bound: bool) -> str:
    return tr("at_least", count=count) if lower_bound else f"{count:,}"
