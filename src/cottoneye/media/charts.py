"""Charts saved as pictures."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cottoneye.core.files import atomic
from cottoneye.media.text import font_families

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 110
_drawing = threading.Lock()  # matplotlib's settings are global.


@contextmanager
def chart(path: Path, width_in: float, height_in: float, texts: Iterable[str] = ()) -> Iterator["Figure"]:
    """A figure that is saved to `path` after the block. It can show `texts` in any script, and never as formulas."""
    import matplotlib
    from matplotlib.figure import Figure

    style = {
        "font.family": font_families(texts),
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with _drawing, matplotlib.rc_context(style):  # type: ignore[arg-type]
        figure = Figure((width_in, height_in), dpi=DPI, layout="constrained")
        yield figure
        with atomic(path) as partial:
            figure.savefig(partial)
