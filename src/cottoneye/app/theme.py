"""Colours, the style sheet and icons, in light and dark."""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

ART = Path(__file__).with_name("art")

# Light, then dark.
_COLOURS = {
    "window": ("#f3f5f4", "#151918"),
    "card": ("#ffffff", "#1f2523"),
    "well": ("#e9edeb", "#101312"),
    "hover": ("#eef2f0", "#2b3330"),
    "line": ("#dce2df", "#303936"),
    "edge": ("#c2ccc7", "#46524d"),
    "text": ("#1a2320", "#e7ecea"),
    "quiet": ("#5a6863", "#9caaa4"),
    "faint": ("#9ba7a2", "#62706a"),
    "accent": ("#0f7560", "#45c4a4"),
    "accent_hover": ("#0b5f4e", "#67d6ba"),
    "accent_paper": ("#e2f3ee", "#1b3730"),
    "on_accent": ("#ffffff", "#0a1f19"),
    "good": ("#116329", "#6fdc8c"),
    "good_paper": ("#e6f6ea", "#183222"),
    "bad": ("#b3202c", "#ff8f94"),
    "bad_paper": ("#fdecec", "#3d1e20"),
    "warn": ("#845400", "#f2c361"),
    "warn_paper": ("#fff5d6", "#382d14"),
}
VERDICT_TONES = {"pass": "good", "fail": "bad", "undecided": "warn"}
_ROLES = {
    "window": ["Window"],
    "card": ["Base", "Button", "ToolTipBase"],
    "hover": ["AlternateBase"],
    "text": ["WindowText", "Text", "ButtonText", "ToolTipText"],
    "faint": ["PlaceholderText"],
    "accent": ["Highlight", "Accent", "Link"],
    "on_accent": ["HighlightedText"],
}
# Strokes on a grid of 24.
_GLYPHS = {
    "bin": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
    "camera": "M3 8h4l2-3h6l2 3h4v11H3zM8.5 13a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "check": "M5 12.5l4.5 4.5L19 7.5",
    "close": "M6 6l12 12M18 6L6 18",
    "count": "M6 5v14M10 5v14M14 5v14M18 5v14M3 16L21 8",
    "detect": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "export": "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
    "folder": "M3 5h6l2 3h10v11H3z",
    "globe": "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18",
    "grade": "M8 5H5v16h14V5h-3M8 3h8v4H8zM8.5 14l2.5 2.5 4.5-5",
    "home": "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
    "list": "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5",
    "moon": "M20 14.5A8.5 8.5 0 1 1 9.5 4A7 7 0 0 0 20 14.5z",
    "pause": "M8.5 5v14M15.5 5v14",
    "photo": "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M15.5 9h.1",
    "play": "M7 4.5v15L19 12z",
    "plus": "M12 5v14M5 12h14",
    "pointer": "M6 4l13 7-6 2-2.5 6z",
    "stop": "M6 6h12v12H6z",
    "teach": "M2 9l10-5 10 5-10 5zM6 11.5V17c4 3 8 3 12 0v-5.5M22 9v6",
}
_ICON_PX = 72
# Left to itself, Qt may draw Chinese in a Japanese font.
_CHINESE_FONTS = ["Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC"]

_dark = False


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name][_dark])


@cache
def small_font() -> QFont:
    font = QFont([QFontInfo(QFont()).family(), *_CHINESE_FONTS])
    font.setPixelSize(11)
    return font


def apply(window: QWidget, dark: bool) -> None:
    global _dark
    _dark = dark
    palette = QPalette(colour("card"), colour("window"))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(getattr(QPalette.ColorRole, role), colour(name))
    window.setPalette(palette)
    values = {name: pair[dark] for name, pair in _COLOURS.items()}
    fonts = ", ".join(f'"{family}"' for family in small_font().families())
    sheet = Template((ART / "style.qss").read_text(encoding="utf-8"))
    window.setStyleSheet(sheet.substitute(values, art=ART.as_posix(), fonts=fonts))


def icon(glyph: str, ink: str) -> QIcon:
    return _icon(glyph, colour(ink).name(), colour("faint").name())


@cache
def _icon(glyph: str, normal: str, disabled: str) -> QIcon:
    result = QIcon()
    for mode, stroke in ((QIcon.Mode.Normal, normal), (QIcon.Mode.Disabled, disabled)):
        svg = (
            f'<svg viewBox="0 0 24 24"><path d="{_GLYPHS[glyph]}" fill="none" stroke="{stroke}" '
            'stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round"/></svg>'
        )
        pixmap = _blank()
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(svg.encode())).render(painter)
        result.addPixmap(pixmap, mode)
    return result


def swatch(ink: QColor) -> QIcon:
    """The mark that stands beside a grade's or a class's name."""
    pixmap = _blank()
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        painter.drawRoundedRect(pixmap.rect().adjusted(12, 12, -12, -12), 12, 12)
    result = QIcon(pixmap)
    result.addPixmap(pixmap, QIcon.Mode.Selected)
    return result


def _blank() -> QPixmap:
    pixmap = QPixmap(_ICON_PX, _ICON_PX)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap
