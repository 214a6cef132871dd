"""The field for a lot's limit."""

import re
import unicodedata

from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit

from cottoneye.app.words import tr

# Keyboards differ in their decimal mark, and a refused mark would turn 2,5 into 25.
_MARK = "[.,。，．]"


class LimitField(QLineEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setValidator(QRegularExpressionValidator(f"[0-9０-９]{{0,2}}({_MARK}[0-9０-９]{{0,3}})?", self))
        self.setFixedWidth(72)

    @property
    def percent(self) -> float | None:
        text = unicodedata.normalize("NFKC", re.sub(_MARK, ".", self.text()))
        return float(text) if text.strip(".") else None

    def set_percent(self, percent: float | None) -> None:
        self.setText("" if percent is None else f"{percent:g}")

    def refresh(self) -> None:
        self.setPlaceholderText(tr("none"))
        self.setToolTip(tr("The highest share of damaged seeds that may pass"))
