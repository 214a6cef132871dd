"""Text in any script, on images and in matplotlib figures.

OpenCV shapes every script, but its own font lacks most, Chinese among them. Those come from this computer's fonts.
"""

import logging
import threading
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cottoneye.messages import Message

if TYPE_CHECKING:
    from matplotlib.font_manager import FontEntry

log = logging.getLogger(__name__)

Colour = tuple[int, int, int]

_FIGURE_FAMILY = "DejaVu Sans"  # Comes with matplotlib.
_drawing = threading.Lock()  # A font face holds its current size.


def draw_label(image: np.ndarray, text: str, corner: tuple[float, float], colour: Colour, height_px: int = 16) -> None:
    """Draw `text` on a patch of `colour` with its top left at `corner`, moved as needed to stay inside the image."""
    patch = label_patch(text, colour, height_px)[: image.shape[0], : image.shape[1]]
    height, width = patch.shape[:2]
    left = max(0, min(int(corner[0]), image.shape[1] - width))
    top = max(0, min(int(corner[1]), image.shape[0] - height))
    image[top : top + height, left : left + width] = patch


@lru_cache(maxsize=2048)
def label_patch(text: str, colour: Colour, height_px: int) -> np.ndarray:
    """`text` in black or white, whichever stands out, on `colour`. The array is shared, so it is read-only."""
    text = text.encode(errors="replace").decode()  # A file name that is not UTF-8 would crash OpenCV.
    size_px, margin_px = max(1, round(0.72 * height_px)), height_px // 5
    ink = (0, 0, 0) if np.dot(colour, (0.299, 0.587, 0.114)) > 140 else (255, 255, 255)
    with _drawing:
        face = _face(_font_for(text) or "sans")
        width = cv2.getTextSize((0, 0), text, (0, 0), face, size_px, 500)[2]
        patch = np.full((height_px, max(width, 1) + 2 * margin_px, 3), colour, np.uint8)
        cv2.putText(patch, text, (margin_px, round(0.76 * height_px)), ink, face, size_px, 500)
    patch.flags.writeable = False
    return patch


def drawable_names(classes: Iterable[str]) -> list[str]:
    """The class names, with its number in place of any that no font on this computer can draw."""
    return [name if _font_for(name) else f"class {number}" for number, name in enumerate(classes)]


def font_families(texts: Iterable[str]) -> list[str]:
    """What to set matplotlib's ``font.family`` to, so that it can draw all of `texts`."""
    entries = (_installed_font(letters) for text in texts if (letters := _beyond_ascii(text)))
    return list(dict.fromkeys([_FIGURE_FAMILY, *(entry.name for entry in entries if entry)]))


def _beyond_ascii(text: str) -> str:
    """The letters that need a font of their own. Joiners and direction marks are never drawn."""
    return "".join(dict.fromkeys(c for c in text if not c.isascii() and unicodedata.category(c) != "Cf"))


def _font_for(text: str) -> str | None:
    letters = _beyond_ascii(text)
    if all(ord(letter) < 0x100 for letter in letters):
        return "sans"
    entry = _installed_font(letters)
    return entry.fname if entry else None


@cache
def _face(font: str) -> cv2.FontFace:
    return cv2.FontFace(font)


@cache
def _installed_font(letters: str) -> "FontEntry | None":
    """The plainest font that has all these letters."""
    from matplotlib import font_manager

    def plainness(entry: "FontEntry") -> tuple:
        weight = font_manager.weight_dict.get(str(entry.weight), entry.weight)
        styled = entry.style != "normal" or any(word in entry.name for word in ("Serif", "Mono", "Math"))
        return entry.name != _FIGURE_FAMILY, styled, abs(int(weight) - 400), "Sans" not in entry.name, entry.name

    def has_letters(entry: "FontEntry") -> bool:
        try:
            font = font_manager.get_font(entry.fname)
        except (OSError, RuntimeError):  # Removed since matplotlib made its list.
            return False
        return all(font.get_char_index(ord(letter)) for letter in letters)

    def search() -> "FontEntry | None":
        # The Last Resort font answers for every letter, with a box.
        entries = (entry for entry in fonts.ttflist if "lastresort" not in entry.name.lower().replace(" ", ""))
        return next(filter(has_letters, sorted(entries, key=plainness)), None)

    fonts = font_manager.fontManager
    if (found := search()) is None:
        # matplotlib lists the fonts once and for all, so it does not know of one that was installed since.
        for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in fonts.ttflist}:
            with suppress(OSError, RuntimeError, ValueError):
                fonts.addfont(path)
        found = search()
    if found is None:
        log.warning(Message("no_font", letters=letters))
    return found
