"""A comparison as Markdown and CSV."""

import re
from collections.abc import Sequence
from pathlib import Path

from cottoneye.core.files import write_csv, write_text
from cottoneye.training.compare.measure import FLOPS_PX, Bench
from cottoneye.training.compare.noise import RESAMPLES, Interval
from cottoneye.training.compare.results import Comparison, Figure
from cottoneye.training.recipe import Recipe

REPORT, ROWS_TABLE, DIFFERENCES_TABLE = "report.md", "rows.csv", "differences.csv"

# By the name of a figure: its heading, what it is multiplied by, and its decimals.
Columns = dict[str, tuple[str, float, int]]
SCORES: Columns = {
    "map50": ("mAP50", 100, 1),
    "map50_95": ("mAP50-95", 100, 1),
    "precision": ("Precision", 100, 1),
    "recall": ("Recall", 100, 1),
    "accuracy": ("Accuracy", 100, 1),
}
COSTS: Columns = {
    "parameters": ("Parameters", 1, 0),
    "gflops": ("GFLOPs", 1, 1),
    "steps": ("Steps", 1, 0),
    "float_mb": ("Float MB", 1, 2),
    "float_ms": ("Float ms", 1, 1),
    "int8_mb": ("INT8 MB", 1, 2),
    "int8_ms": ("INT8 ms", 1, 1),
}
Table = tuple[list[str], list[list[str]]]


def figures_table(result: Comparison, columns: Columns) -> Table:
    def cell(figure: Figure | None, factor: float, decimals: int) -> str:
        if figure is None:
            return "-"
        mean, spread = (f"{factor * value:,.{decimals}f}" for value in (figure.mean, figure.spread or 0))
        return f"{mean} ± {spread}" if spread.strip("0.") else mean

    rows = [
        [name, *(cell(figures.get(key), *form) for key, (_, *form) in columns.items())]  # type: ignore[arg-type]
        for name, figures in result.rows.items()
    ]
    return ["Row", *(heading for heading, _, _ in columns.values())], rows


def differences_table(result: Comparison) -> Table:
    """Each row against the first."""

    def span(interval: Interval | None) -> str:
        return f"{100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}" if interval else "unknown"

    first = next(iter(result.rows))
    rows = [
        [d.row, SCORES[d.score][0], f"{100 * d.gap:+.1f}", span(d.over_photos), span(d.over_seeds), d.verdict]
        for d in result.differences
        if d.against == first
    ]
    return [f"Against {first}", "Score", "Difference", "Over photos", "Over seeds", "Verdict"], rows


def write_tables(result: Comparison, bench: Bench) -> None:
    names = [*SCORES, *COSTS, *_class_columns(bench)]
    rows = []
    for row, figures in result.rows.items():
        pairs = ((figures[name].mean, figures[name].spread) if name in figures else (None, None) for name in names)
        rows.append([row, len(figures["map50"].values), *(_rounded(value) for pair in pairs for value in pair)])
    header = ["row", "runs", *(f"{name}{end}" for name in names for end in ("", "_spread"))]
    write_csv(result.folder / ROWS_TABLE, header, rows)

    header = [
        "row",
        "against",
        "score",
        "difference",
        "photos_low",
        "photos_high",
        "seeds_low",
        "seeds_high",
        "verdict",
    ]
    rows = []
    for d in result.differences:
        ends = (end for interval in (d.over_photos, d.over_seeds) for end in interval or (None, None))
        rows.append([d.row, d.against, d.score, *map(_rounded, (d.gap, *ends)), d.verdict])
    write_csv(result.folder / DIFFERENCES_TABLE, header, rows)


def write_report(
    result: Comparison, bench: Bench, data_name: str, rows: dict[str, Recipe | Path], pictures: Sequence[str]
) -> None:
    spread = (
        f"Figures are the mean ± standard deviation over {result.seeds} seeds, where that is above 0."
        if result.seeds > 1
        else "Each row ran with one seed, so the spread over seeds is unknown."
    )
    sections = [
        f"# Comparison on {_escaped(data_name)}",
        f"Scored on {result.photos:,} validation photos: trained rows in float, model files as they are. {spread}",
        _markdown(figures_table(result, SCORES)),
        "Precision, recall and accuracy, which is TP / (TP + FP + FN), hold at each model's own threshold.",
    ]
    if result.differences:
        sections += [
            "## Differences",
            _markdown(differences_table(result)),
            f"Both are 95% intervals: from {RESAMPLES} resamples of the photos, and Welch's over the seeds. "
            "A difference is within the noise if either holds 0. Of many pairs of equal rows, a few will seem "
            f"to differ. {DIFFERENCES_TABLE} has every pair of rows.",
        ]
    sections += [
        "## AP50 by class",
        _markdown(figures_table(result, _class_columns(bench))),
        "## Cost",
        _markdown(figures_table(result, COSTS)),
        f"GFLOPs are for {FLOPS_PX} × {FLOPS_PX} px. Times are of a whole Detector call on a photo of "
        f"{bench.timed.width} × {bench.timed.height} px, on this computer. "
        "A row has INT8 figures only where INT8 kept its score.",
        "## Settings",
        _markdown((["Row", "Training"], [[name, _settings(entry)] for name, entry in rows.items()])),
        "## Pictures",
        *(f"![{Path(name).stem}]({name})" for name in pictures),
    ]
    write_text(result.folder / REPORT, "\n\n".join(sections) + "\n")


def _class_columns(bench: Bench) -> Columns:
    return {f"ap50 {name}": (name, 100, 1) for name in bench.classes}


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 5)


def _settings(entry: Recipe | Path) -> str:
    """The budget, and whatever else is not as in the default recipe."""
    if isinstance(entry, Path):
        return "a model file, not trained here"
    usual = vars(Recipe())
    changes = {name: value for name, value in vars(entry).items() if name != "arch" and value != usual[name]}
    return ", ".join([entry.network.name, entry.network.box_loss, *(f"{k} {v}" for k, v in changes.items())])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def _markdown(table: Table) -> str:
    header, rows = table
    lines = [list(map(_escaped, cells)) for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
