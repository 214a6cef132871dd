"""The grades to teach, each with its name and photos."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton, QWidget

from cottoneye.app.page import Page
from cottoneye.app.photos import PhotoDrop
from cottoneye.app.widgets import STRETCH, Button, column, refresh_all, row, scrolling
from cottoneye.app.words import tr


class GradeRow(QWidget):
    def __init__(self, page: Page, grades: "Grades") -> None:
        super().__init__()
        self.name, self.sound = QLineEdit(), QRadioButton()
        self.name.setFixedWidth(150)
        self.photos = PhotoDrop(page, "Drop this grade's photos here", compact=True)
        self.photos.dropped.connect(self._name_after_folder)
        remove = Button("", lambda: grades.remove(self), "bin", "flat", tip="Remove this grade")
        self.setLayout(row(column(self.name, self.sound, gap_px=4), (self.photos, 1), remove))

    def refresh(self) -> None:
        self.name.setPlaceholderText(tr("Grade name"))
        self.sound.setText(tr("Undamaged grade"))

    def _name_after_folder(self, paths: list[Path]) -> None:
        if not self.name.text() and paths[0].is_dir():
            self.name.setText(paths[0].name)


class Grades(QWidget):
    """The list is remembered between starts, so that a model can be taught again later."""

    changed = Signal()

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._sound = page, QButtonGroup(self)
        self.rows: list[GradeRow] = []
        self._list = column(gap_px=12)
        self.add_button = Button("Add a grade", self.add, "plus", "flat")
        self.setLayout(column(scrolling(column(self._list, row(self.add_button, STRETCH), STRETCH))))

    @property
    def sound(self) -> str | None:
        return next((each.name.text().strip() for each in self.rows if each.sound.isChecked()), None)

    @property
    def entries(self) -> list[tuple[str, list[Path]]]:
        """Name and sources of each grade that is not wholly blank."""
        entries = ((each.name.text().strip(), each.photos.sources) for each in self.rows)
        return [(name, sources) for name, sources in entries if name or sources]

    def fill(self, entries: Sequence[tuple[str, Sequence[Path]]], sound: str | None) -> None:
        for each in list(self.rows):
            self.remove(each)
        for name, sources in entries:
            self.add(name, sources).sound.setChecked(name == sound)

    def add(self, name: str = "", sources: Sequence[Path] = ()) -> GradeRow:
        grade = GradeRow(self._page, self)
        self.rows.append(grade)
        self._list.addWidget(grade)
        self._sound.addButton(grade.sound)
        refresh_all(grade)
        for signal in (grade.name.textChanged, grade.sound.toggled, grade.photos.changed):
            signal.connect(self.changed)
        grade.name.setText(name)
        grade.photos.add(sources)
        return grade

    def remove(self, grade: GradeRow) -> None:
        self.rows.remove(grade)
        grade.photos.clear()
        self._sound.removeButton(grade.sound)
        grade.hide()
        grade.deleteLater()
