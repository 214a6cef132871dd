"""A comparison's pictures: overlaid curves, and the rows' detections side by side."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.data.dataset import Sample
from cottoneye.media.charts import chart
from cottoneye.media.draw import colour, draw_box
from cottoneye.media.images import read_image, resize
from cottoneye.media.text import drawable_names
from cottoneye.metrics.plots import RECALLS
from cottoneye.training.compare.measure import Bench, Run

_MAP, _LOSSES, _PR, _DETECTIONS = PICTURES = ("map.png", "losses.png", "pr-curves.png", "detections.jpg")
_MAX_CLASS_PANELS = 15
_TILE_PX, _OBJECTS_ACROSS = 320, 12
_NAME_LETTERS = 28


def write_pictures(folder: Path, bench: Bench, runs: dict[str, list[Run]], along: str) -> list[str]:
    """Returns the names of those that were written. `along` is the curves' axis: "minutes" or "epoch"."""
    for name in PICTURES:  # Curves that are left of an earlier comparison would pass for this one's.
        (folder / name).unlink(missing_ok=True)
    columns = {column for own in runs.values() for run in own for point in run.curves for column in point}
    terms = sorted(column.removeprefix("val_") for column in columns if column.startswith("val_"))
    if columns:
        scores = {"map50": "mAP50 on a sample of val", "map50_95": "mAP50-95 on a sample of val"}
        _plot_curves(folder / _MAP, runs, scores, along, across=2, log=False)
        # The two kinds of head weigh their losses very differently.
        losses = {f"{part}_{term}": f"{term.capitalize()} loss, {part}" for part in ("train", "val") for term in terms}
        _plot_curves(folder / _LOSSES, runs, losses, along, across=len(terms), log=True)
    _plot_precision_recall(folder / _PR, bench, runs)
    _plot_detections(folder / _DETECTIONS, bench, runs)
    return list(PICTURES if columns else (_PR, _DETECTIONS))


def _short(name: str) -> str:
    return name if len(name) <= _NAME_LETTERS else f"…{name[1 - _NAME_LETTERS :]}"


def _style(row: int) -> dict[str, Any]:
    return {"color": f"C{row % 10}", "linestyle": ("-", "--", ":")[row // 10 % 3]}


@contextmanager
def _panels(path: Path, titles: Sequence[str], across: int, rows: Sequence[str]) -> Iterator[list[Axes]]:
    """A grid of panels with one legend, which names the rows that have a line."""
    down = math.ceil(len(titles) / across)
    with chart(path, 3.6 * across + 2.4, max(3 * down + 0.3, 0.25 * len(rows)), [*titles, *rows]) as figure:
        panels = [figure.add_subplot(down, across, place, title=title) for place, title in enumerate(titles, 1)]
        yield panels
        for axes in panels:
            axes.grid(alpha=0.3)
        lines = {line.get_gid(): line for axes in panels for line in axes.lines}
        figure.legend(lines.values(), [_short(str(name)) for name in lines], loc="outside right upper", frameon=False)


def _plot_curves(
    path: Path, runs: dict[str, list[Run]], titles: dict[str, str], along: str, across: int, log: bool
) -> None:
    """Each row's mean over its seeds, in a band from the lowest seed to the highest."""
    with _panels(path, list(titles.values()), across, list(runs)) as panels:
        for axes, column in zip(panels, titles, strict=True):
            for row, (name, own) in enumerate(runs.items()):
                if not own[0].curves or column not in own[0].curves[0]:
                    continue
                lines = [np.array([(point[along], point[column]) for point in run.curves]).T for run in own]
                x = lines[0][0]
                y = np.array([np.interp(x, *line) for line in lines])
                axes.plot(x, y.mean(0), marker=".", gid=name, **_style(row))
                axes.fill_between(x, y.min(0), y.max(0), color=_style(row)["color"], alpha=0.15, linewidth=0)
            axes.set(xlabel=along.capitalize(), xlim=(0, None))
            if log:
                axes.set_yscale("log", subs=[])
                axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                axes.yaxis.set_major_formatter("{x:g}")
            else:
                axes.set_ylim(0, None)


def _plot_precision_recall(path: Path, bench: Bench, runs: dict[str, list[Run]]) -> None:
    precision = {name: np.mean([run.precision for run in own], 0) for name, own in runs.items()}
    labelled = np.flatnonzero(~np.isnan(next(iter(precision.values()))[0]))
    names = drawable_names(bench.classes)
    groups = [("All classes", labelled)] if len(labelled) > 1 else []
    groups += [(names[class_id], np.array([class_id])) for class_id in labelled[:_MAX_CLASS_PANELS]]
    with _panels(path, [title for title, _ in groups], min(len(groups), 4), list(runs)) as panels:
        for axes, (_, class_ids) in zip(panels, groups, strict=True):
            for row, (name, curves) in enumerate(precision.items()):
                axes.plot(RECALLS, curves[:, class_ids].mean(1), gid=name, **_style(row))
            axes.set(xlabel="Recall", ylabel="Precision at IoU 0.5", xlim=(0, 1), ylim=(0, 1.02))


def _close_ups(sample: Sample, versions: Sequence[Detections]) -> Iterator[np.ndarray]:
    """One window of a photo, small enough to make out its objects, with each version of its boxes."""
    extent, centres = np.array([sample.width, sample.height]), boxes.centres(sample.labels.xyxy)
    reach = np.minimum(max(_OBJECTS_ACROSS * np.median(boxes.sizes(sample.labels.xyxy)), 64), extent).astype(int)
    middle = centres[np.square(centres - np.median(centres, 0)).sum(1).argmin()]
    x, y = (middle - reach / 2).clip(0, extent - reach).astype(int)
    zoom = _TILE_PX / reach.max()
    window = resize(read_image(sample.path)[y : y + reach[1], x : x + reach[0]], zoom)
    for found in versions:
        tile = window.copy()
        for box, class_id in zip(found.xyxy, found.class_id, strict=True):
            draw_box(tile, (box - (x, y, x, y)) * zoom, colour(class_id), 2)
        yield tile


def _plot_detections(path: Path, bench: Bench, runs: dict[str, list[Run]]) -> None:
    """A photo a line: its labels, then what each row's first seed finds at its threshold."""
    titles, names = ["Labels", *map(_short, runs)], drawable_names(bench.classes)
    seen: set[int] = set()
    with chart(path, 2.5 * len(titles) + 2, 2.5 * len(bench.shown) + 0.3, [*titles, *names]) as figure:
        grid = figure.subplots(len(bench.shown), len(titles), squeeze=False)
        for line, index in enumerate(bench.shown):
            versions = [bench.samples[index].labels, *(own[0].shown[line] for own in runs.values())]
            seen.update(Detections.join(versions).class_id.tolist())
            for axes, title, tile in zip(grid[line], titles, _close_ups(bench.samples[index], versions), strict=True):
                axes.imshow(tile)
                axes.set_axis_off()
                axes.set_title("" if line else title, fontsize=10)
        swatches = [Patch(color=np.divide(colour(class_id), 255).tolist()) for class_id in sorted(seen)]
        figure.legend(swatches, [_short(names[i]) for i in sorted(seen)], loc="outside right upper", frameon=False)
