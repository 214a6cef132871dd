"""The form for what a report says beside the result."""

from dataclasses import fields

from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from cottoneye.app.widgets import STRETCH, Button, Label, column, refresh_all, row
from cottoneye.app.words import tr
from cottoneye.seeds.details import MAX_LETTERS, Details

KEPT = ("lab", "standard")
"""These seldom change, so a new lot starts with the last ones."""


class DetailsDialog(QDialog):
    def __init__(self, parent: QWidget, details: Details) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Details for the report"))
        self.lines = {one.name: QLineEdit(getattr(details, one.name)) for one in fields(Details)[:-1]}
        self.remarks, form = QPlainTextEdit(), QFormLayout()
        self.remarks.setPlainText(details.remarks)
        self.remarks.setTabChangesFocus(True)
        self.remarks.setFixedHeight(64)
        for name, line in self.lines.items():
            line.setMaxLength(MAX_LETTERS)
            form.addRow(Label(f"detail_{name}"), line)
        form.addRow(Label("detail_remarks"), self.remarks)
        self._trouble = Label(role="small", wrap=True)
        self.save_button = Button("Save", self._save, role="primary")
        self.save_button.setDefault(True)
        buttons = row((self._trouble, 1), STRETCH, Button("Cancel", self.reject), self.save_button)
        self.setLayout(layout := column(form, 6, buttons))
        layout.setContentsMargins(18, 16, 18, 16)
        self.setMinimumWidth(480)
        refresh_all(self)

    @property
    def details(self) -> Details:
        texts = {name: line.text().strip() for name, line in self.lines.items()}
        return Details(**texts, remarks=self.remarks.toPlainText().strip())

    def _save(self) -> None:
        if len(self.remarks.toPlainText().strip()) > MAX_LETTERS:
            self._trouble.setText(tr("Remarks can have up to {count:,} characters", count=MAX_LETTERS))
        else:
            self.accept()
