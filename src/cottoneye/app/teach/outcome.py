"""What teaching came to: the confusion, and the seeds that look mis-sorted."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QHeaderView, QListWidget, QListWidgetItem, QStackedLayout

from cottoneye.app import theme
from cottoneye.app.banner import Banner
from cottoneye.app.picture import Marks, Picture, PictureView, to_qimage
from cottoneye.app.tasks import Task, Worker
from cottoneye.app.widgets import (
    STRETCH,
    Button,
    Glyph,
    Label,
    Panel,
    ShortLabel,
    Table,
    column,
    holding,
    plain_tip,
    row,
)
from cottoneye.app.words import tr
from cottoneye.media.images import read_image
from cottoneye.seeds.interval import percent
from cottoneye.seeds.pictures import crop

_MAX_SUSPECTS, _CROP_PX = 100, 56
_ROW_PX, _MAX_TABLE_ROWS = 28, 6


class Outcome(Panel):
    """Shows `Taught.to_json`."""

    def __init__(self, banner: Banner, use: Callable[[], None]) -> None:
        self._pages = QStackedLayout()
        super().__init__("card", column(self._pages), 18)
        self.taught: dict[str, Any] | None = None
        self.worker, self._opening = Worker(self, banner), Worker(self, banner)
        self.score, self._basis, self._file = Label(role="hero"), Label(role="quiet", wrap=True), ShortLabel("small")
        self.confusion, self.suspects, self._heading = Table(84), QListWidget(), Label(role="strong", wrap=True)
        self.confusion.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.suspects.setIconSize(QSize(_CROP_PX, _CROP_PX))
        self.suspects.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.suspects.itemClicked.connect(lambda item: self._locate(self.suspects.row(item)))
        self.use_button = Button("Grade a lot with it", use, "grade", "primary")
        tips = (
            Label("Use the same camera, lamp and background as for your lots.", "quiet", wrap=True),
            Label("A photo may hold one seed, or a whole tray of one grade.", "quiet", wrap=True),
            Label("Aim for 100 seeds of each grade, spread over about five photos.", "quiet", wrap=True),
        )
        advice = holding(
            column(
                Label("For a good model", "heading"), *(row(Glyph("check", 18), (tip, 1)) for tip in tips), gap_px=12
            )
        )
        advice.setFixedWidth(380)
        self._pages.addWidget(holding(column(STRETCH, row(STRETCH, advice, STRETCH), STRETCH)))
        result = column(
            row(self.score, 4, (self._basis, 1)),
            self.confusion,
            4,
            self._heading,
            (self.suspects, 1),
            row((self._file, 1), self.use_button),
        )
        self._pages.addWidget(holding(result))

    def display(self, taught: dict[str, Any]) -> None:
        self.taught, suspects = taught, taught["suspects"][:_MAX_SUSPECTS]
        self._pages.setCurrentIndex(1)
        self.suspects.clear()
        for suspect in suspects:
            QListWidgetItem(self.suspects).setToolTip(plain_tip(suspect["path"]))
        self.refresh()

        def work(task: Task) -> None:
            by_photo = sorted(enumerate(suspects), key=lambda pair: pair[1]["path"])
            for path, pairs in groupby(by_photo, lambda pair: pair[1]["path"]):
                image = read_image(path)
                for number, suspect in pairs:
                    task.post(self._set_crop, number, to_qimage(crop(image, np.array(suspect["xyxy"]), 2 * _CROP_PX)))

        self.worker.start(work, lambda _: None, "This cannot be opened")

    def clear(self) -> None:
        self.worker.cancel()
        self.taught = None
        self._pages.setCurrentIndex(0)

    def refresh(self) -> None:
        if not (taught := self.taught):
            return
        scored = taught["confusion"] is not None
        self.score.setText(percent(taught["balanced_accuracy"]) if scored else "–")
        self._basis.setText(
            tr("of seeds were graded correctly on photos that were held out in turn, averaged over the grades.")
            if scored
            else tr("single_photo", grades=taught["single_photo_grades"])
        )
        self._file.setText(tr("Saved as {name}", name=Path(taught["model"]).name))
        self._file.setToolTip(plain_tip(taught["model"]))
        for widget in (self.score, self.confusion, self._heading):
            widget.setVisible(scored)
        if scored:
            self._tabulate(taught["grades"], taught["confusion"], taught["not_found"])
        self._heading.setText(
            tr(
                "Seeds that look mis-sorted: {count:,}. Click one to see it in its photo.",
                count=len(taught["suspects"]),
            )
            if taught["suspects"]
            else tr("No seed looks mis-sorted.")
        )
        for number, suspect in enumerate(taught["suspects"][:_MAX_SUSPECTS]):
            self.suspects.item(number).setText(
                tr("Sorted as {sorted_as}, but looks like {looks_like} ({confidence:.0%})", **suspect)
                + "\n"
                + tr("{name}, seed {number}", name=Path(suspect["path"]).name, number=suspect["number"])
            )

    def _tabulate(self, grades: list[str], confusion: list[list[int]], not_found: list[int]) -> None:
        table = self.confusion
        table.setRowCount(0)
        table.set_titles([tr("You sorted ↓   It called →"), *grades, tr("Not found")])
        table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        for column_number in range(1, len(grades) + 2):
            if title := table.horizontalHeaderItem(column_number):
                title.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if len(grades) <= _MAX_TABLE_ROWS:
                table.horizontalHeader().setSectionResizeMode(column_number, QHeaderView.ResizeMode.Stretch)
        for true, (grade, found, lost) in enumerate(zip(grades, confusion, not_found, strict=True)):
            counts = [*found, lost]
            table.set_row(true, [grade, *(f"{count:,}" for count in counts)])
            for called, count in enumerate(counts):
                if cell := table.item(true, called + 1):
                    ink = theme.colour("accent" if called == true else "bad")
                    ink.setAlphaF(0.4 * (count / max(sum(counts), 1)) ** 0.5)
                    cell.setBackground(ink)
                    cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        table.setFixedHeight(table.horizontalHeader().sizeHint().height() + _ROW_PX * min(len(grades), _MAX_TABLE_ROWS))

    def _set_crop(self, number: int, image: QImage) -> None:
        icon = QIcon(pixmap := QPixmap.fromImage(image))
        icon.addPixmap(pixmap, QIcon.Mode.Selected)
        self.suspects.item(number).setIcon(icon)

    def _locate(self, number: int) -> None:
        assert self.taught
        suspect = self.taught["suspects"][number]

        def done(picture: Picture) -> None:
            dialog, view = QDialog(self), PictureView()
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle(Path(suspect["path"]).name)
            view.display(picture, Marks(chosen=np.array([suspect["xyxy"]])))
            dialog.setLayout(row(view))
            dialog.resize(800, 580)
            dialog.show()

        self._opening.start(lambda task: Picture(read_image(suspect["path"])), done, "This cannot be opened")
