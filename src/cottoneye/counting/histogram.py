"""The histogram of a count's sizes."""

from pathlib import Path

import numpy as np

from cottoneye.counting.counted import Counted
from cottoneye.media.charts import chart
from cottoneye.messages import Language, Message

_INKS = "#0f7560", "#d98a00"
_BINS = 40


def draw_histogram(
    result: Counted, path: Path, language: Language = "en", size_in: tuple[float, float] = (7, 4)
) -> None:
    sides = np.concatenate([photo.measured_sides for photo in result.photos])
    names = [Message(key).text(language) for key in ("length", "width", "seeds", f"unit_{result.unit}")]
    with chart(path, *size_in, names) as figure:
        axes, bins = figure.subplots(), np.histogram_bin_edges(sides, _BINS).tolist()
        for values, ink, name in zip(sides.T, _INKS, names, strict=False):
            axes.hist(values, bins, color=ink, alpha=0.7, label=name)
        axes.set(ylabel=names[2], xlabel=names[3])
        axes.locator_params("y", integer=True)
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
