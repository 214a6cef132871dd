"""Pictures of a model's scores."""

from pathlib import Path

import numpy as np

from cottoneye.media.charts import chart
from cottoneye.media.text import drawable_names
from cottoneye.metrics.scores import Scores

RECALLS = np.linspace(0, 1, 101)


def plot_precision_recall(path: Path, scores: Scores) -> None:
    curves, classes = scores.curves, drawable_names(scores.classes)
    labelled = np.flatnonzero(~np.isnan(curves.ap50))
    with chart(path, 7.5, 4.6, classes) as figure:
        axes = figure.subplots()
        lines = [axes.plot(RECALLS, curves.precision[0, :, index], linewidth=1.3)[0] for index in labelled]
        names = [f"{classes[index]}  {100 * curves.ap50[index]:.1f}" for index in labelled]
        if len(labelled) > 1:
            lines += axes.plot(RECALLS, curves.precision[0][:, labelled].mean(1), "k", linewidth=2.5)
            names.append(f"all classes  {100 * curves.map50:.1f}")
        axes.set(title="Precision against recall at IoU 0.5", xlabel="Recall", ylabel="Precision")
        axes.set(xlim=(0, 1), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        figure.legend(lines[-18:], names[-18:], title="AP50", loc="outside right upper", frameon=False)


def plot_confusion(path: Path, scores: Scores) -> None:
    counts, classes = scores.confusion, drawable_names(scores.classes)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    side_in = min(3.2 + 0.42 * len(counts), 20)
    with chart(path, side_in + 0.4, side_in, classes) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink)
        axes.set_xticks(range(len(counts)), [*classes, "(missed)"], rotation=40, ha="right")
        axes.set_yticks(range(len(counts)), [*classes, "(nothing)"])
        axes.set(title=f"Confusion at confidence {scores.threshold:g}", xlabel="Found as", ylabel="Labelled as")
