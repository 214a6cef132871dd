"""Fields for numbers."""

import re
import unicodedata

from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit

from cottoneye.app.words import tr

# Keyboards differ in their decimal mark, and a refused mark would turn 2,5 into 25.
_MARK = "[.,。，．]"


class NumberField(QLineEdit):
    def __init__(self, digits: int = 5, decimals: int = 6) -> None:
        super().__init__()
        pattern = f"[0-9０-９]{{0,{digits}}}({_MARK}[0-9０-９]{{0,{decimals}}})?"
        self.setValidator(QRegularExpressionValidator(pattern, self))
        self.setFixedWidth(72)

    @property
    def number(self) -> float | None:
        text = unicodedata.normalize("NFKC", re.sub(_MARK, ".", self.text()))
        return float(text) if text.strip(".") else None

    def set_number(self, number: float | None) -> None:
        self.setText("" if number is None else f"{number:g}")


class LimitField(NumberField):
    def __init__(self) -> None:
        super().__init__(2, 3)

    def refresh(self) -> None:
        self.setPlaceholderText(tr("none"))
        self.setToolTip(tr("The highest share of damaged seeds that may pass"))
