"""Writing Excel workbooks in which text stays text."""

import io
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cottoneye.core.files import write_bytes

_WIDEST, _MEASURED_ROWS = 70, 50


class Share(float):
    """From 0 to 1. It is shown as a percentage."""


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Sequence[Any]]]) -> None:
    """The first row of each sheet is its heading."""
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        bold, share = book.add_format({"bold": True}), book.add_format({"num_format": "0.0##%", "align": "left"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, cells in enumerate(zip(*rows[:_MEASURED_ROWS], strict=True)):
                sheet.set_column(column, column, min(max(map(_width, cells)) + 2, _WIDEST))
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if isinstance(cell, str):  # `write` would take some texts for formulas or links.
                        sheet.write_string(
                            number, column, cell.encode(errors="replace").decode(), None if number else bold
                        )
                    else:
                        sheet.write(number, column, cell, share if isinstance(cell, Share) else None)
    write_bytes(path, content.getvalue())


def _width(cell: Any) -> int:
    if not isinstance(cell, str):
        return 7
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in cell)
