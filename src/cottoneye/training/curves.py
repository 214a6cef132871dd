"""A run's curves, as a table and a picture."""

from collections.abc import Sequence
from pathlib import Path

from cottoneye.core.files import write_csv
from cottoneye.media.charts import chart

CURVES_TABLE, CURVES_PICTURE = "curves.csv", "curves.png"


def write_table(folder: Path, curves: Sequence[dict[str, float]]) -> None:
    if curves:
        write_csv(folder / CURVES_TABLE, list(curves[0]), ([round(x, 5) for x in row.values()] for row in curves))


def write_picture(folder: Path, curves: Sequence[dict[str, float]]) -> None:
    terms = [name.removeprefix("train_") for name in curves[0] if name.startswith("train_")]
    panels = {"mAP on a sample of val": {"mAP50": "map50", "mAP50-95": "map50_95"}} if "map50" in curves[0] else {}
    panels |= {f"{term.capitalize()} loss": {"train": f"train_{term}", "val": f"val_{term}"} for term in terms}
    with chart(folder / CURVES_PICTURE, 4.2 * len(panels), 3.4) as figure:
        for axes, (title, lines) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
            for label, column in lines.items():
                if column in curves[0]:
                    axes.plot([row["epoch"] for row in curves], [row[column] for row in curves], ".-", label=label)
            axes.set(title=title, xlabel="Epoch", ylim=(0, 1 if "mAP50" in lines else None), xlim=(0, None))
            axes.grid(alpha=0.3)
            axes.legend(frameon=False)
