"""The form that starts a lot, beside the list of earlier ones."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from cottoneye.app import theme
from cottoneye.app.fields import LimitField
from cottoneye.app.page import Page, file_types
from cottoneye.app.photos import PhotoDrop
from cottoneye.app.picker import ModelPicker
from cottoneye.app.widgets import STRETCH, Button, ComboBox, Label, Panel, column, holding, plain_tip, row
from cottoneye.app.words import tr


class LotForm(QWidget):
    record_chosen = Signal(Path)

    def __init__(self, page: Page, submit: Callable[[], None], teach: Callable[[], None]) -> None:
        super().__init__()
        self._settings = page.settings
        self.photos = PhotoDrop(page, "Drop the lot's photos here, or their folder")
        self.photos.setAcceptDrops(False)  # The whole tab takes them, and models and records too.
        self.photos.setMinimumHeight(130)
        self.picker = ModelPicker(page, "grade")
        self.picker.changed.connect(self.refresh)
        self.name, self.limit, self.sound = QLineEdit(), LimitField(), ComboBox()
        self.limit.set_number(page.settings.get("limit"))
        self.barcode = QCheckBox()
        self.barcode.setChecked(page.settings.get("barcode", False))
        self._sound_row = holding(row(Label("Which grade is undamaged?"), (self.sound, 1)))
        self._teach = Button("No model yet? Teach one", teach, "teach", "flat")
        self.submit = Button("Grade the lot", submit, role="primary")
        self.submit.setMinimumHeight(38)
        form = column(
            Label("Grade a new lot", "title"),
            4,
            (self.photos, 1),
            6,
            Label("Model", "strong"),
            row((self.picker, 1), self._teach),
            self.picker.warning,
            self._sound_row,
            6,
            row(
                (column(Label("Lot name", "strong"), self.name), 1),
                column(Label("Damage limit", "strong"), row(self.limit, Label("%"))),
                gap_px=16,
            ),
            10,
            row(self.barcode, STRETCH, self.submit),
        )
        self.recent, self._none = QListWidget(), Label("Lots that you grade will be listed here.", "quiet", wrap=True)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.itemClicked.connect(lambda item: self.record_chosen.emit(item.data(Qt.ItemDataRole.UserRole)))
        earlier = column(
            Label("Recent lots", "heading"),
            self._none,
            (self.recent, 1),
            Button("Open a saved lot…", self._choose_record, "folder"),
        )
        cards = holding(row((Panel("card", form, 22), 2), (Panel("card", earlier, 22), 1), gap_px=14))
        cards.setFixedWidth(980)
        cards.setMaximumHeight(520)
        self.setLayout(column(STRETCH, (row(STRETCH, cards, STRETCH), 100), STRETCH))

    def refresh(self) -> None:
        detector = self.picker.detector
        self._teach.setVisible(detector is None)
        self.name.setPlaceholderText(tr("The folder's name, if left empty"))
        self.barcode.setText(tr("Read the name from a barcode in the first photo"))
        self.sound.setPlaceholderText(tr("Choose a grade"))
        self.sound.offer(detector.classes if detector and detector.card.sound is None else [], -1)
        self._sound_row.setVisible(self.sound.count() > 0)
        self.recent.clear()
        for path in self._settings.recent("lots"):
            item = QListWidgetItem(theme.icon("grade", "quiet"), self._settings.lot_name(path), self.recent)
            item.setData(Qt.ItemDataRole.UserRole, path)
            item.setToolTip(plain_tip(str(path)))
        self._none.setVisible(not self.recent.count())

    def showEvent(self, event: QEvent) -> None:
        self.refresh()

    def _choose_record(self) -> None:
        for path in self._settings.ask_files(self, "lots", tr("Open a lot"), file_types(tr("Lot records"), [".json"])):
            self.record_chosen.emit(path)
