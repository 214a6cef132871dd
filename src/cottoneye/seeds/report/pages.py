"""A report as one HTML file, and as a PDF."""

import base64
import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

from cottoneye.media.text import font_families
from cottoneye.seeds.report.content import TEMPLATES, Report

_LAYOUT = Path(__file__).with_name("page.typ")
_LAST_CYRILLIC = 0x52F  # DejaVu Sans has the letters up to here.


def as_html(report: Report) -> bytes:
    sources = {
        name: f"data:image/jpeg;base64,{base64.b64encode(one).decode()}" for name, one in report.pictures.items()
    }
    return TEMPLATES.get_template("page.html").render(report.parts, sources=sources).encode(errors="backslashreplace")


def as_pdf(report: Report) -> bytes:
    """Typst is given every text as data, which it never reads as markup."""
    import typst

    parts = json.dumps(report.parts, ensure_ascii=False).encode(errors="replace")
    if letters := "".join(
        sorted({letter for letter in parts.decode() if letter.isalpha() and ord(letter) > _LAST_CYRILLIC})
    ):
        font_families([letters])  # It warns if no font has them, and Typst does not.
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    fonts = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"  # So that DejaVu Sans is always there.
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in (report.pictures | {"parts.json": parts, _LAYOUT.name: _LAYOUT.read_bytes()}).items():
            Path(scratch, name).write_bytes(content)
        return typst.compile(Path(scratch, _LAYOUT.name), font_paths=[fonts])
